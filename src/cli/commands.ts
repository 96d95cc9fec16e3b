import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Engine } from '../api/engine.ts';
import { Job } from '../api/job.ts';
import { type Profile, profileAsJson } from '../profile/profile.ts';
import { printProfile } from '../profile/text.ts';
import type { Answer, Request } from '../api/script.ts';
import { register } from '../api/tables.ts';
import { loadArrow } from '../results/arrow-library.ts';
import { STANDARD_OUTPUT } from '../sinks/destinations/open.ts';
import type { WarningListener } from '../warnings.ts';
import { asUsage, type Call } from './arguments.ts';
import { exitOnSignals, removingAfter } from './cleanup.ts';
import { copyOptions, display } from './formats.ts';
import { inspect } from './inspect.ts';
import { terminalOutput, writeChunks } from './output.ts';
import { harmless } from './terminal.ts';

const WEATHER_QUERY = `SELECT column_0 AS city,
       MIN(column_1) AS min_temp, AVG(column_1) AS mean_temp, MAX(column_1) AS max_temp
FROM weather GROUP BY column_0 ORDER BY column_0;`;

const STANDARD_INPUT = '/dev/stdin';

const note = (text: string) => process.stderr.write(`${harmless(text)}\n`);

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

async function show(engine: Engine, call: Call, format: 'table' | 'markdown', request: Request): Promise<Job> {
  const job = new Job(engine, { ...request, asText: true });
  const print = (answer: Answer): AsyncIterable<string> => {
    if (isSilent(answer)) return nothing(answer);
    return answer.kind === 'explain' && format === 'table' ? explanation(answer) : display(format, answer);
  };
  await writeChunks(call.output, job.stream(print));
  return job;
}

function queryOfRows(names: readonly string[], rows: readonly (readonly unknown[])[]): Request {
  const text = `FROM (VALUES ${rows.map((row) => `(${row.map(() => '?')})`)}) AS given(${names})`;
  return { text, parameters: rows.flat() as Request['parameters'] };
}

async function write(engine: Engine, call: Call, request: Request): Promise<Job> {
  const stream = call.output === undefined ? terminalOutput() : undefined;
  const into = { path: call.output ?? STANDARD_OUTPUT, options: copyOptions(call), stream };
  const job = new Job(engine, { ...request, into });
  // A count or a plan is no query, but its rows can be given to one.
  const reply = await job.collect(async (answer) => {
    const rows = await answer.result.arrays(answer.run);
    const names = answer.fields.map(({ name }) => name);
    return isSilent(answer) || rows.length === 0 ? undefined : queryOfRows(names, rows);
  });
  if (reply) await write(engine, call, reply);
  return job;
}

async function runQuery(engine: Engine, call: Call, query: Request): Promise<Profile | undefined> {
  const { format } = call;
  const request = { profile: call.profile !== undefined, ...query };
  const isShown = format === 'table' || format === 'markdown';
  const { profile } = await (isShown ? show(engine, call, format, request) : write(engine, call, request));
  if (call.profile !== undefined && profile) await writeChunks(call.profile, [profileAsJson(profile)]);
  return profile;
}

async function runDemo(engine: Engine, call: Call, rows: number): Promise<void> {
  const { weatherChunks } = await import('./weather.ts');
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-demo-'));
  await removingAfter(folder, async () => {
    const path = join(folder, 'weather.csv');
    note(`Writing ${rows.toLocaleString('en')} rows to ${path}`);
    await writeChunks(path, weatherChunks(rows));
    await register(engine, 'weather', path, {});
    note(`\n${WEATHER_QUERY}\n`);
    note(`\n${printProfile((await runQuery(engine, call, { text: WEATHER_QUERY, profile: true })) as Profile)}`);
  });
}

async function runInspect(engine: Engine, call: Call, path: string): Promise<void> {
  const properties = await inspect(engine, path === '-' ? STANDARD_INPUT : path);
  await runQuery(engine, call, queryOfRows(['property', 'value'], properties));
}

const onWarning: WarningListener = ({ message }) => process.stderr.write(`morselvm: warning: ${harmless(message)}\n`);

export async function runCommand(call: Call): Promise<void> {
  const { command } = call;
  exitOnSignals();
  const engine = asUsage(() => new Engine({ ...call.options, onWarning }, loadArrow));
  // Listing the tables must not wait for input that nobody meant to give.
  if (command.kind === 'query' && /stdin/i.test(command.sql)) await register(engine, 'stdin', STANDARD_INPUT, {});
  for (const { name, path } of call.tables) await register(engine, name, path === '-' ? STANDARD_INPUT : path, {});
  if (command.kind === 'demo') await runDemo(engine, call, command.rows);
  else if (command.kind === 'inspect') await runInspect(engine, call, command.path);
  else await runQuery(engine, call, { text: command.sql });
}
