import { Engine } from '../api/engine.ts';
import { Job } from '../api/job.ts';
import type { Answer, Request } from '../api/script.ts';
import { register } from '../api/tables.ts';
import { harmless } from '../control-codes.ts';
import { type Profile, profileAsJson } from '../profile/profile.ts';
import { loadArrow } from '../results/arrow-library.ts';
import { STANDARD_OUTPUT } from '../sinks/destinations/open.ts';
import { streamOptions } from '../sinks/stream-formats.ts';
import type { WarningListener } from '../warnings.ts';
import type { Call, Printing } from './arguments.ts';
import { exitOnSignals } from './cleanup.ts';
import { type DisplayName, display, isDisplay } from './display.ts';
import { terminalOutput, writeChunks } from './output.ts';
import { endProgressBar, startProgressBar } from './progress-bar.ts';
import { note } from './terminal.ts';
import { asUsage } from './usage.ts';

export const pathOrInput = (path: string): string => (path === '-' ? '/dev/stdin' : path);

/** Plans are many lines long, and would be unreadable as cells. */
async function* explanation({ result, run }: Answer): AsyncGenerator<string> {
  const sections = (await result.arrays(run)).map(([key, text]) => `── ${key} ──\n${text}\n`);
  yield harmless(sections.join('\n'));
}

async function* nothing({ result, run }: Answer): AsyncGenerator<string> {
  await result.discard(run);
  yield* [];
}

const isSilent = ({ kind }: Answer): boolean => kind === 'change' || kind === 'copy';

function queryOfRows(names: readonly string[], rows: readonly (readonly unknown[])[]): Request {
  const text = `FROM (VALUES ${rows.map((row) => `(${row.map(() => '?')})`)}) AS given(${names})`;
  return { text, parameters: rows.flat() as Request['parameters'] };
}

/** A database, and the way in which the command prints its results. */
export class Session {
  readonly engine: Engine;
  readonly printing: Printing;

  constructor(engine: Engine, printing: Printing) {
    this.engine = engine;
    this.printing = printing;
  }

  /** Prints the result of the last statement, and saves its profile if that was asked for. */
  async run(query: Request): Promise<Profile | undefined> {
    const { format, output, profile: path } = this.printing;
    const options = { onProgress: startProgressBar(output), ...query.options };
    const request = { profile: path !== undefined, ...query, options };
    const { profile } = await (isDisplay(format) ? this.show(format, request) : this.write(format, request)).finally(
      endProgressBar,
    );
    if (path !== undefined && profile) {
      const print = /\.html?$/i.test(path) ? (await import('../profile/html.ts')).profileAsHtml : profileAsJson;
      await writeChunks(path, [print(profile)]);
    }
    return profile;
  }

  async printRows(names: readonly string[], rows: readonly (readonly unknown[])[]): Promise<void> {
    await this.run(queryOfRows(names, rows));
  }

  private async show(format: DisplayName, request: Request): Promise<Job> {
    const job = new Job(this.engine, { ...request, asText: true });
    const print = (answer: Answer): AsyncIterable<string> => {
      if (isSilent(answer)) return nothing(answer);
      const isPlan = answer.kind === 'explain' && format !== 'markdown';
      return isPlan ? explanation(answer) : display(format, answer, this.printing);
    };
    await writeChunks(this.printing.output, job.stream(print));
    return job;
  }

  private async write(format: Exclude<Printing['format'], DisplayName>, request: Request): Promise<Job> {
    const { output, escapesFormulas } = this.printing;
    const options = {
      ...(format === 'arrow' && output !== undefined ? { format } : streamOptions(format)),
      ...(format === 'csv' && { escape_formulas: escapesFormulas }),
    };
    const stream = output === undefined ? terminalOutput() : undefined;
    const job = new Job(this.engine, { ...request, into: { path: output ?? STANDARD_OUTPUT, options, stream } });
    // A count or a plan is no query, but its rows can be given to one.
    const reply = await job.collect(async (answer) => {
      const rows = await answer.result.arrays(answer.run);
      const names = answer.fields.map(({ name }) => name);
      return isSilent(answer) || rows.length === 0 ? undefined : queryOfRows(names, rows);
    });
    if (reply) await this.write(format, reply);
    return job;
  }
}

const onWarning: WarningListener = ({ message }) => {
  endProgressBar();
  note(`morselvm: warning: ${message}`);
};

export async function openSession({ command, tables, printing, options }: Call): Promise<Session> {
  exitOnSignals();
  const engine = asUsage(() => new Engine({ ...options, onWarning }, loadArrow));
  // Listing the tables must not wait for input that nobody meant to give.
  if (command.kind === 'query' && /stdin/i.test(command.sql)) await register(engine, 'stdin', pathOrInput('-'), {});
  for (const { name, path } of tables) await register(engine, name, pathOrInput(path), {});
  return new Session(engine, printing);
}
