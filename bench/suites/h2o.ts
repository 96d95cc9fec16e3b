import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BenchOptions, intoTable, rowCount, type Suite, selected } from '../suite.ts';
import { copyInto, generatedFile, queryFiles } from '../tables.ts';

const FEW_GROUPS = 100;
/** A prime above every key, so that multiplying by it permutes the keys. */
const PERMUTER = 2_654_435_761;

const measurement = (stream: number) => `round(100 * uniform(i, ${stream}), 6)`;

/** The benchmark's unsorted table without NULLs: four keys of 100 values, and two of one value for every 100 rows. */
function groupingTables(rows: number): Record<string, string> {
  const key = (values: number, stream: number) => `1 + below(${values}, i, ${stream})`;
  const many = Math.ceil(rows / FEW_GROUPS);
  return {
    x: `SELECT printf('id%03d', ${key(FEW_GROUPS, 1)}) AS id1, printf('id%03d', ${key(FEW_GROUPS, 2)}) AS id2,
      printf('id%010d', ${key(many, 3)}) AS id3, ${key(FEW_GROUPS, 4)} AS id4, ${key(FEW_GROUPS, 5)} AS id5,
      ${key(many, 6)} AS id6, ${key(5, 7)} AS v1, ${key(15, 8)} AS v2, ${measurement(9)} AS v3
      FROM range(${rows}) AS numbers(i)`,
  };
}

/** Three keys, each as a number and as text. Nine tenths of a key's values are on both sides of its join. */
function joinTables(rows: number): Record<string, string> {
  const sizes = [rows / 1e6, rows / 1e3, rows].map((size) => Math.max(10, Math.round(size)));
  const table = (side: 'left' | 'right', keys: number) => {
    const stream = side === 'left' ? 0 : keys * 8;
    const numbers = sizes.slice(0, keys).map((size, at) => {
      const own = Math.floor(size / 10);
      const index = at === keys - 1 ? 'i' : `below(${size}, i, ${stream + at})`;
      return `1 + (${index} + ${side === 'left' ? 0 : own}) * ${PERMUTER} % ${size + own} AS id${at + 1}`;
    });
    const texts = numbers.map((_, at) => `'id' || id${at + 1} AS id${at + 4}`);
    return `SELECT ${[...numbers, ...texts].join(', ')}, ${measurement(stream + 3)} AS v
      FROM range(${sizes[keys - 1]}) AS numbers(i) ORDER BY uniform(i, ${stream + 4})`;
  };
  return { x: table('left', 3), small: table('right', 1), medium: table('right', 2), big: table('right', 3) };
}

/** Each result goes into a table, as in the benchmark's own scripts. */
function workload(options: BenchOptions, kind: string, title: string, tablesAt: typeof joinTables) {
  const { rows = 10_000_000 } = options;
  const folder = join(options.queries, 'h2o');
  const queries = queryFiles(folder, `${kind}-q`).map(({ name, sql }) => intoTable(name, sql));
  return selected(options, `H2O ${title}, ${rowCount(rows)}`, queries, () => ({
    setup: [
      readFileSync(join(folder, `${kind}-schema.sql`), 'utf8'),
      ...Object.entries(tablesAt(rows)).map(([table, select]) =>
        copyInto(table, generatedFile(`h2o-${kind}-${table}-${rows}.parquet`, select)),
      ),
    ],
  }));
}

export const h2o: Suite = function* (options) {
  yield* workload(options, 'groupby', 'grouping', groupingTables);
  yield* workload(options, 'join', 'joins', joinTables);
};
