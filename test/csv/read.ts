import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { Builder } from '../../src/bytecode/builder.ts';
import { ProgramBuilder } from '../../src/bytecode/program-builder.ts';
import { native } from '../../src/native.ts';
import { Result } from '../../src/results/result.ts';
import { type CsvTuning, csvFormat } from '../../src/sources/csv/format.ts';
import type { CsvOptions } from '../../src/sources/csv/options.ts';
import { FileCollection } from '../../src/sources/files/collection.ts';
import { localEntry } from '../../src/sources/files/local.ts';
import { setOptionsOf } from '../../src/sources/files/options.ts';
import { FileSource } from '../../src/sources/files/source.ts';
import { typeName } from '../../src/types/sql-type.ts';
import { fold } from '../../src/vm/interpreter.ts';
import { Run } from '../../src/vm/run.ts';
import type { TierSetting } from '../../src/vm/tiering.ts';

export const TIERS = ['interpreted', 'baseline', 'optimized'] as const;
export const INSTRUCTIONS = ['portable', 'avx2', 'avx512'] as const;

export interface How extends Partial<CsvTuning> {
  tier?: TierSetting;
  threads?: number;
  columns?: number[];
}

const budget = native().createBudget(1 << 30);
export const folder = mkdtempSync(join(tmpdir(), 'morselvm-csv-'));
afterAll(() => rmSync(folder, { recursive: true }));
let fileCount = 0;

export function fileOf(content: string | Uint8Array): string {
  const path = join(folder, `${++fileCount}.csv`);
  writeFileSync(path, content);
  return path;
}

const collectionOf = (path: string, options: CsvOptions = {}, format = csvFormat()) =>
  new FileCollection(
    { format: undefined, paths: [path], options: {} },
    setOptionsOf(options),
    async () => [localEntry(path)],
    async () => format,
  );

export const openCsv = (path: string) => FileSource.open(collectionOf(path), new AbortController().signal);

export function prepare(source: FileSource, columns = [...source.columns.keys()]) {
  const builder = new ProgramBuilder(fold);
  const fields = columns.map((column) => source.columns[column]);
  const result = new Result(builder, fields);
  const b = new Builder(builder);
  result.sink(b, [...source.scan(b, { columns, bounds: [] }).values]);
  b.finish('scan');
  return { result, program: builder.finish() };
}

export async function scan(source: FileSource, { tier = 'interpreted', threads = 1, columns }: How = {}) {
  const { result, program } = prepare(source, columns);
  const run = new Run(program, { budget, tier, threads });
  try {
    return await result.arrays(run, { timestamps: 'string' });
  } finally {
    run.release();
  }
}

/** Reads a whole file as a query would, starting again whenever a column widens. */
export async function readFile(path: string, options: CsvOptions = {}, how: How = {}, format = csvFormat) {
  const { tier: _tier, threads: _threads, columns: _columns, ...tuning } = how;
  const collection = collectionOf(path, options, format(tuning));
  for (;;) {
    const source = await FileSource.open(collection, new AbortController().signal);
    try {
      const rows = await scan(source, how);
      const names = source.columns.map(({ name }) => name);
      return { source, rows, names, types: source.columns.map(({ type }) => typeName(type)) };
    } catch (error) {
      if (!source.mendsItself(error)) throw error;
    }
  }
}

export const read = (content: string | Uint8Array, options?: CsvOptions, how?: How) =>
  readFile(fileOf(content), options, how);
