import { execFileSync } from 'node:child_process';
import { benchPath, cachedData } from '../data.ts';
import {
  type BenchOptions,
  type Contender,
  duckdb,
  ours,
  quoted,
  rowCount,
  type Sql,
  type Suite,
  type Workload,
} from '../suite.ts';
import { type WeatherShape, weatherFile } from './weather-data.ts';

export const PLAIN: WeatherShape = { name: 'plain', stations: 413, decimals: 1, delimiter: ';' };
const OTHER_SHAPES: readonly WeatherShape[] = [
  { ...PLAIN, name: '10,000 keys', stations: 10_000 },
  { ...PLAIN, name: 'header and five columns', delimiter: ',', header: true, wide: true },
  { ...PLAIN, name: 'three decimals', decimals: 3 },
  { ...PLAIN, name: 'quoted', delimiter: ',', quoted: true },
];

const columnsOf = ({ header }: WeatherShape) => (header ? ['station', 'temperature'] : ['column_0', 'column_1']);

export function queryOver(shape: WeatherShape, table: string): string {
  const [key, value] = columnsOf(shape);
  return `SELECT ${key} AS city, MIN(${value}) AS min_temp, AVG(${value}) AS mean_temp, MAX(${value}) AS max_temp
    FROM ${table} GROUP BY ${key} ORDER BY ${key}`;
}

/** We get no options. DuckDB is told the dialect and the types, so that it has nothing to detect. */
export function overFile(shape: WeatherShape, rows: number, statement: (table: string) => string): Sql {
  const path = quoted(weatherFile(shape, rows));
  const [key, value] = columnsOf(shape);
  const pair = `${key}: 'VARCHAR', ${value}: 'DOUBLE'`;
  const columns = shape.wide ? `sensor: 'BIGINT', day: 'DATE', ${pair}, note: 'VARCHAR'` : pair;
  const dialect = `delim = '${shape.delimiter}', quote = '"', escape = '"', header = ${shape.header === true}`;
  return {
    morselvm: statement(path),
    duckdb: statement(`read_csv(${path}, auto_detect = false, ${dialect}, columns = {${columns}})`),
  };
}

function fromCsv(shape: WeatherShape, rows: number, contenders: readonly Contender[]): Omit<Workload, 'name'> {
  return {
    contenders,
    setup: [],
    queries: [{ name: 'csv', sql: overFile(shape, rows, (table) => queryOver(shape, table)) }],
  };
}

function fromMemory(shape: WeatherShape, rows: number, contenders: readonly Contender[]): Omit<Workload, 'name'> {
  const load = overFile(shape, rows, (table) => `CREATE TABLE weather AS SELECT ${columnsOf(shape)} FROM ${table}`);
  return { contenders, setup: [load], queries: [{ name: 'memory', sql: queryOver(shape, 'weather') }] };
}

function handWritten(rows: number, threads: number): Contender {
  const source = benchPath('engines', 'weather_loop.cpp');
  const program = cachedData('weather-loop', (path) =>
    execFileSync('c++', ['-std=c++23', '-O3', '-march=native', '-pthread', source, '-o', path]),
  );
  return { ...ours(threads), label: 'hand-written C++', command: [program, weatherFile(PLAIN, rows), String(threads)] };
}

function* matching(
  { only }: BenchOptions,
  rows: number,
  makers: Record<string, () => Omit<Workload, 'name'>>,
): Generator<Workload> {
  for (const [name, make] of Object.entries(makers)) {
    if (only.test(name)) yield { name: `1BRC, ${rowCount(rows)}, ${name}`, ...make() };
  }
}

export const weather: Suite = function* (options) {
  const { threads, rows = 100_000_000 } = options;
  const peers = [ours(threads), duckdb(threads)];
  const variants: Contender[] = [
    ours(threads),
    { ...ours(1), label: 'morselvm, one thread' },
    { label: 'morselvm, baseline code', engine: 'morselvm', threads, tier: 'baseline' },
    { label: 'morselvm, interpreted', engine: 'morselvm', threads, tier: 'interpreted' },
  ];
  for (const shape of [PLAIN, ...OTHER_SHAPES]) {
    yield* matching(options, rows, {
      [`${shape.name}, from CSV`]: () => fromCsv(shape, rows, peers),
      [`${shape.name}, from memory`]: () => fromMemory(shape, rows, peers),
    });
  }
  yield* matching(options, rows, {
    'tiers and threads, from CSV': () => fromCsv(PLAIN, rows, variants),
    'tiers and threads, from memory': () => fromMemory(PLAIN, rows, variants),
  });
};

/** DuckDB's table of a billion rows does not fit in memory beside ours, so that query is set against a hand-written loop. */
export const billionRows: Suite = function* (options) {
  const { threads, rows = 1_000_000_000 } = options;
  yield* matching(options, rows, {
    'from CSV': () => ({ ...fromCsv(PLAIN, rows, [ours(threads), duckdb(threads)]), runs: 0 }),
    'from memory': () => fromMemory(PLAIN, rows, [ours(threads), handWritten(rows, threads)]),
  });
};
