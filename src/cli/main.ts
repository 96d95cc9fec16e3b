import { MorselError } from '../errors.ts';
import { parseCall, UsageError } from './arguments.ts';
import { harmless } from './terminal.ts';

async function main(): Promise<void> {
  const call = parseCall(process.argv.slice(2));
  if (typeof call === 'string') {
    process.stdout.write(call);
    return;
  }
  const { runCommand } = await import('./commands.ts');
  await runCommand(call);
}

function report(error: unknown): void {
  // Whoever closed the pipe has all that they wanted.
  if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'EPIPE') process.exit();
  const text =
    error instanceof UsageError
      ? `${error.message}\nSee morselvm --help.`
      : error instanceof MorselError
        ? `${error.code} error: ${error.message}`
        : String(error);
  process.stderr.write(`morselvm: ${harmless(text)}\n`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}

// A failed write also reaches its own callback.
process.stdout.on('error', () => undefined);
main().catch(report);
