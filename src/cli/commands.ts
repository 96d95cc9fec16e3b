import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Engine } from '../api/engine.ts';
import { Job } from '../api/job.ts';
import type { Profile } from '../api/profile.ts';
import { profileAsJson } from '../api/profile-output.ts';
import { printProfile } from '../api/profile-text.ts';
import type { Answer, Request } from '../api/script.ts';
import { register } from '../api/tables.ts';
import { loadArrow } from '../results/arrow-library.ts';
import { asUsage, type Call } from './arguments.ts';
import { removingAfter } from './cleanup.ts';
import { FORMATS } from './formats.ts';
import { inspect } from './inspect.ts';
import { type Chunks, writeToFile, writeToStandardOutput } from './output.ts';
import { harmless } from './terminal.ts';

const WEATHER_QUERY = `SELECT column_0 AS city,
       MIN(column_1) AS min_temp, AVG(column_1) AS mean_temp, MAX(column_1) AS max_temp
FROM weather GROUP BY column_0 ORDER BY column_0;`;

const STANDARD_INPUT = '/dev/stdin';

const note = (text: string) => process.stderr.write(`${harmless(text)}\n`);

const deliver = ({ output }: Call, chunks: Chunks) =>
  output === undefined ? writeToStandardOutput(chunks) : writeToFile(output, chunks);

/** Plans are many lines long, and would be unreadable as cells. */
async function* explanation({ result, run }: Answer): AsyncGenerator<string> {
  const sections = (await result.arrays(run)).map(([key, text]) => `── ${key} ──\n${text}\n`);
  yield harmless(sections.join('\n'));
}

async function* nothing({ result, run }: Answer): AsyncGenerator<string> {
  await result.discard(run);
  yield* [];
}

async function runQuery(engine: Engine, call: Call, request: Request): Promise<Profile | undefined> {
  const { asText, write } = FORMATS[call.format];
  const job = new Job(engine, { profile: call.profile !== undefined, ...request, asText });
  const print = (answer: Answer): AsyncIterable<string | Uint8Array> => {
    if (answer.kind === 'change') return nothing(answer);
    return answer.kind === 'explain' && call.format === 'table' ? explanation(answer) : write(answer);
  };
  await deliver(call, job.stream(print));
  if (call.profile !== undefined && job.profile) await writeToFile(call.profile, [profileAsJson(job.profile)]);
  return job.profile;
}

async function runDemo(engine: Engine, call: Call, rows: number): Promise<void> {
  const { weatherChunks } = await import('./weather.ts');
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-demo-'));
  await removingAfter(folder, async () => {
    const path = join(folder, 'weather.csv');
    note(`Writing ${rows.toLocaleString('en')} rows to ${path}`);
    await writeToFile(path, weatherChunks(rows));
    await register(engine, 'weather', path, {});
    note(`\n${WEATHER_QUERY}\n`);
    note(`\n${printProfile((await runQuery(engine, call, { text: WEATHER_QUERY, profile: true })) as Profile)}`);
  });
}

async function runInspect(engine: Engine, call: Call, path: string): Promise<void> {
  const properties = await inspect(engine, path === '-' ? STANDARD_INPUT : path);
  const text = `SELECT * FROM (VALUES ${properties.map(() => '(?, ?)')}) AS detected(property, value)`;
  await runQuery(engine, call, { text, parameters: properties.flat() });
}

export async function runCommand(call: Call): Promise<void> {
  const { command } = call;
  const engine = asUsage(() => new Engine(call.options, loadArrow));
  // Listing the tables must not wait for input that nobody meant to give.
  if (command.kind === 'query' && /stdin/i.test(command.sql)) await register(engine, 'stdin', STANDARD_INPUT, {});
  for (const { name, path } of call.tables) await register(engine, name, path === '-' ? STANDARD_INPUT : path, {});
  if (command.kind === 'demo') await runDemo(engine, call, command.rows);
  else if (command.kind === 'inspect') await runInspect(engine, call, command.path);
  else await runQuery(engine, call, { text: command.sql });
}
