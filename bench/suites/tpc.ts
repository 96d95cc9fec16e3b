import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedData } from '../data.ts';
import { type BenchOptions, type Query, quoted, type Suite, selected } from '../suite.ts';
import { copyInto, queryFiles, runInDuckdb, tablesOf } from '../tables.ts';

const GENERATORS = { tpch: ['tpchgen-cli'], tpcds: ['tpcgen-cli', 'tpcds'] } as const;
type Benchmark = keyof typeof GENERATORS;

/** Above this scale, two engines' tables would take most of a small machine's memory. */
const LARGEST_SCALE_TOGETHER = 5;

/** The folder with a file for each table. */
export function tpcFiles(benchmark: Benchmark, scale: number, format: 'csv' | 'parquet'): string {
  const [program, ...args] = GENERATORS[benchmark];
  return cachedData(`${benchmark}-sf${scale}${format === 'csv' ? '' : `-${format}`}`, (folder) => {
    const options = [format, '--scale-factor', String(scale), '--output-dir', folder];
    const { error, status } = spawnSync(program, [...args, ...options], { stdio: 'inherit' });
    if (error || status !== 0)
      throw new Error(`${program} makes this suite's data. Install it with: pip install ${program}`, { cause: error });
  });
}

export const tpcSchema = ({ queries }: BenchOptions, benchmark: Benchmark): string =>
  readFileSync(join(queries, benchmark, 'schema.sql'), 'utf8');

export const tpcQueries = ({ queries }: BenchOptions, benchmark: Benchmark): Query[] =>
  queryFiles(join(queries, benchmark), 'q').map((query) => ({ ...query, ties: true }));

export const loadedFrom = (schema: string, folder: string, format = 'csv'): string[] => [
  schema,
  ...tablesOf(schema).map((table) => copyInto(table, join(folder, `${table}.${format}`))),
];

function inMemory(options: BenchOptions, benchmark: Benchmark, name: string, makeFiles: () => string, format?: string) {
  return selected(options, name, tpcQueries(options, benchmark), () => ({
    setup: loadedFrom(tpcSchema(options, benchmark), makeFiles(), format),
    apart: options.scale > LARGEST_SCALE_TOGETHER,
  }));
}

/** Rows are in random order, and each key is multiplied by an odd number, modulo 2^62, which keeps keys distinct. */
function shuffledFiles(options: BenchOptions): string {
  const schema = tpcSchema(options, 'tpch');
  return cachedData(`tpch-sf${options.scale}-shuffled-parquet`, (folder) => {
    const source = tpcFiles('tpch', options.scale, 'parquet');
    mkdirSync(folder);
    for (const table of tablesOf(schema)) {
      const declaration = schema.slice(schema.indexOf(`TABLE ${table} `)).split(';')[0];
      const keys = declaration.match(/\w+_(order|cust|part|supp)key/g) ?? [];
      const scattered = keys.map((key) => `(${key}::HUGEINT * 2862933555777941757 % ${2n ** 62n})::BIGINT AS ${key}`);
      runInDuckdb(`COPY (
        SELECT * ${keys.length > 0 ? `REPLACE (${scattered.join(', ')})` : ''}
        FROM ${quoted(join(source, `${table}.parquet`))} AS source ORDER BY hash(source)
      ) TO ${quoted(join(folder, `${table}.parquet`))}`);
    }
  });
}

export const tpch: Suite = (options) =>
  inMemory(options, 'tpch', `TPC-H at scale factor ${options.scale}, in memory`, () =>
    tpcFiles('tpch', options.scale, 'csv'),
  );

export const tpcds: Suite = (options) =>
  inMemory(options, 'tpcds', `TPC-DS at scale factor ${options.scale}, in memory`, () =>
    tpcFiles('tpcds', options.scale, 'csv'),
  );

export const tpchShuffled: Suite = (options) =>
  inMemory(
    options,
    'tpch',
    `TPC-H at scale factor ${options.scale}, shuffled, with scattered keys`,
    () => shuffledFiles(options),
    'parquet',
  );

export const tpchFromParquet: Suite = (options) =>
  selected(options, `TPC-H at scale factor ${options.scale}, from Parquet`, tpcQueries(options, 'tpch'), () => {
    const folder = tpcFiles('tpch', options.scale, 'parquet');
    return {
      setup: tablesOf(tpcSchema(options, 'tpch')).map(
        (table) => `CREATE VIEW ${table} AS SELECT * FROM ${quoted(join(folder, `${table}.parquet`))}`,
      ),
    };
  });
