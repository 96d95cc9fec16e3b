import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BenchOptions, type Query, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, copyInto, generatedTable } from '../tables.ts';
import { eventColumns } from './events-data.ts';
import { tpcFiles, tpcSchema } from './tpc.ts';

const DEFAULT_ROWS = 2_000_000;

interface Output {
  readonly name: string;
  readonly options: string;
  /** Whether the file of the run before is still there. */
  readonly replaces?: boolean;
}

const OUTPUTS: Readonly<Record<string, readonly Output[]>> = {
  Parquet: [
    { name: 'snappy', options: 'COMPRESSION snappy' },
    { name: 'zstd', options: 'COMPRESSION zstd, COMPRESSION_LEVEL 3' },
  ],
  CSV: [
    { name: 'a new file', options: 'HEADER' },
    { name: 'over the old file', options: 'HEADER', replaces: true },
  ],
};

/** The event log, with more true doubles and NULLs, and a long text. */
function wideColumns(rows: number): Columns {
  const word = (index: number) => `sometimes(0.8, word(skewed(1001, i * 64 + ${index}, 50)), i, 51)`;
  return {
    ...eventColumns(rows),
    is_mobile: ['BOOLEAN', 'uniform(i, 52) < 0.6'],
    price: ['DECIMAL(12,2)', 'sometimes(0.7, below(10000000, i, 53) / 100, i, 54)'],
    due: ['DATE', `DATE '2024-03-01' + below(400, i, 55)::INTEGER`],
    latitude: ['DOUBLE', 'sometimes(0.9, uniform(i, 56) * 180 - 90, i, 57)'],
    longitude: ['DOUBLE', 'sometimes(0.9, uniform(i, 58) * 360 - 180, i, 57)'],
    review: ['VARCHAR', `concat_ws(' ', 'Well,', ${Array.from({ length: 24 }, (_, index) => word(index))})`],
  };
}

/** Each engine writes files of its own, which it reads back for the check. Their sizes are printed afterwards. */
function* writingOf(options: BenchOptions, format: string, title: string, table: string, setup: () => string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-bench-'));
  const pathOf = (engine: string, { name }: Output) => join(folder, `${engine}, ${name}.${format.toLowerCase()}`);
  const queries = OUTPUTS[format].map((output): Query => {
    const forEach = (text: (path: string) => string) => ({
      morselvm: text(quoted(pathOf('morselvm', output))),
      duckdb: text(quoted(pathOf('duckdb', output))),
    });
    return {
      name: output.name,
      sql: forEach((path) => `COPY ${table} TO ${path} (${output.options})`),
      before: (engine) => output.replaces || rmSync(pathOf(engine, output), { force: true }),
      checksumOf: forEach((path) => `FROM ${path}`),
    };
  });
  try {
    yield* selected(options, `Writing ${format}, ${title}`, queries, () => ({ setup: setup() }));
    for (const output of OUTPUTS[format]) {
      const [ours, theirs] = ['morselvm', 'duckdb'].map(
        (engine) => statSync(pathOf(engine, output), { throwIfNoEntry: false })?.size,
      );
      if (ours && theirs) console.log(`${output.name}: ${ours} bytes, ${(ours / theirs).toFixed(3)} of DuckDB's`);
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const writing: Suite = function* (options) {
  const { scale, rows = DEFAULT_ROWS } = options;
  for (const format of Object.keys(OUTPUTS)) {
    yield* writingOf(options, format, `lineitem at scale factor ${scale}`, 'lineitem', () => [
      tpcSchema(options, 'tpch'),
      copyInto('lineitem', join(tpcFiles('tpch', scale, 'csv'), 'lineitem.csv')),
    ]);
    yield* writingOf(options, format, `${rowCount(rows)} of a wide table`, 'wide', () =>
      generatedTable('wide', wideColumns(rows), rows),
    );
  }
};
