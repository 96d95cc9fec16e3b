import { parseCall } from './arguments.ts';
import { describeFailure } from './failure.ts';
import { note } from './terminal.ts';
import { UsageError } from './usage.ts';

async function main(): Promise<void> {
  const call = parseCall(process.argv.slice(2));
  if (typeof call === 'string') {
    process.stdout.write(call);
    return;
  }
  const { command } = call;
  const session = await (await import('./session.ts')).openSession(call);
  if (command.kind === 'query') await session.run({ text: command.sql });
  else if (command.kind === 'shell') await (await import('./shell/shell.ts')).runShell(session);
  else await (await command.subcommand.load()).run(session, command.words, command.options, command.lists);
}

// A failed write also reaches its own callback.
process.stdout.on('error', () => undefined);
main().catch((error) => {
  const isUsage = error instanceof UsageError;
  note(`morselvm: ${describeFailure(error)}${isUsage ? '\nSee morselvm --help.' : ''}`);
  process.exitCode = isUsage ? 2 : 1;
});
