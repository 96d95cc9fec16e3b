import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BenchOptions, type Query, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, copyInto, generatedTable } from '../tables.ts';
import { eventColumns } from './events-data.ts';
import { tpcFiles, tpcSchema } from './tpc.ts';

const DEFAULT_ROWS = 2_000_000;

const OUTPUTS = [
  { name: 'Parquet, snappy', extension: 'parquet', options: 'FORMAT parquet, COMPRESSION snappy' },
  { name: 'Parquet, zstd', extension: 'parquet', options: 'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 3' },
  { name: 'CSV', extension: 'csv', options: 'FORMAT csv' },
  { name: 'JSON lines', extension: 'json', options: 'FORMAT json' },
];

function wideColumns(rows: number): Columns {
  const words = Array.from(
    { length: 24 },
    (_, index) => `sometimes(0.8, word(skewed(1001, i * 64 + ${index}, 50)), i, 51)`,
  );
  return {
    ...eventColumns(rows),
    is_mobile: ['BOOLEAN', 'uniform(i, 52) < 0.6'],
    price: ['DECIMAL(12,2)', 'sometimes(0.7, below(10000000, i, 53) / 100, i, 54)'],
    due: ['DATE', `DATE '2024-03-01' + below(400, i, 55)::INTEGER`],
    latitude: ['DOUBLE', 'sometimes(0.9, uniform(i, 56) * 180 - 90, i, 57)'],
    longitude: ['DOUBLE', 'sometimes(0.9, uniform(i, 58) * 360 - 180, i, 57)'],
    review: ['VARCHAR', `concat_ws(' ', 'Well,', ${words.join(', ')})`],
  };
}

/** Each engine writes a file of its own, which it reads back for the check. The sizes are printed afterwards. */
function* writingOf(options: BenchOptions, title: string, table: string, setup: () => string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-bench-'));
  const pathOf = (engine: string, index: number) => join(folder, `${engine}-${index}.${OUTPUTS[index].extension}`);
  const forEach = (text: (path: string) => string, index: number) => ({
    morselvm: text(quoted(pathOf('morselvm', index))),
    duckdb: text(quoted(pathOf('duckdb', index))),
  });
  const queries = OUTPUTS.map(
    (output, index): Query => ({
      name: output.name,
      sql: forEach((path) => `COPY ${table} TO ${path} (${output.options})`, index),
    }),
  );
  try {
    yield* selected(options, title, queries, () => ({ setup: setup() }));
    for (const [index, { name }] of OUTPUTS.entries()) {
      const [ours, theirs] = ['morselvm', 'duckdb'].map(
        (engine) => statSync(pathOf(engine, index), { throwIfNoEntry: false })?.size,
      );
      if (ours && theirs) console.log(`${name}: ${ours} bytes, ${(ours / theirs).toFixed(3)}x the size of DuckDB's`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const writing: Suite = function* (options) {
  const { scale, rows = DEFAULT_ROWS } = options;
  yield* writingOf(options, `Writing TPC-H lineitem at scale factor ${scale}`, 'lineitem', () => [
    tpcSchema(options, 'tpch'),
    copyInto('lineitem', join(tpcFiles('tpch', scale, 'csv'), 'lineitem.csv')),
  ]);
  yield* writingOf(options, `Writing a wide table of ${rowCount(rows)}`, 'wide', () =>
    generatedTable('wide', wideColumns(rows), rows),
  );
};
