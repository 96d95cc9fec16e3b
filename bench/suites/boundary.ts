import { benchPath } from '../data.ts';
import { duckdb, ours, type Query, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, generatedFile, generatedRows, generatedTable } from '../tables.ts';
import { overFile, PLAIN, queryOver } from './weather.ts';

const SMALL_ROWS = 1000;
const ROWS_IN_A_MEGABYTE = 16_000;

const ORDERS: Columns = {
  id: ['INTEGER', 'i'],
  customer: ['VARCHAR', "word(below(1001, i, 1)) || ' ' || word(below(1001, i, 2))"],
  city: ['VARCHAR', 'word(skewed(20, i, 3))'],
  amount: ['DOUBLE', 'round(1000 * uniform(i, 4), 2)'],
  paid: ['BOOLEAN', 'uniform(i, 5) < 0.8'],
  placed: ['TIMESTAMP', "TIMESTAMP '2024-01-01' + to_seconds(below(3e7, i, 6))"],
};

/** A task of engines/boundary.mjs. */
const task = (name: string, argument: string | number = ''): Query => ({ name, sql: `@${name}:${argument}` });

/** Work in which JavaScript's share matters more than the operators'. */
export const boundary: Suite = function* (options) {
  const { threads, rows = 1_000_000 } = options;
  const command = [process.execPath, benchPath('engines', 'boundary.mjs')];
  const contenders = [ours(threads), duckdb(threads)].map((contender) => ({ ...contender, command }));
  const workload = (name: string, queries: readonly Query[], setup: () => string[], runs = options.runs) =>
    selected(options, name, queries, () => ({ contenders, runs, setup: setup() }));

  yield* workload(`1,000 small queries with a changing literal`, [task('as text'), task('prepared')], () =>
    generatedTable('orders', ORDERS, SMALL_ROWS),
  );
  yield* workload(`${rowCount(rows)} out as objects`, [task('rows out')], () => generatedTable('orders', ORDERS, rows));
  const appending = {
    ...task('objects in'),
    reset: 'CREATE OR REPLACE TABLE appended AS SELECT * FROM orders LIMIT 0',
    checksumOf: 'SELECT * FROM appended',
  };
  yield* workload(`${rowCount(rows)} in as objects`, [appending], () => [
    ...generatedTable('orders', ORDERS, rows),
    task('make objects').sql as string,
  ]);
  yield* workload('A new process to SELECT 1', [task('new process')], () => [], options.runs * 3);
  const file = generatedFile(`orders-${ROWS_IN_A_MEGABYTE}.csv`, generatedRows(ORDERS, ROWS_IN_A_MEGABYTE));
  const byCity = `SELECT city, count(*) AS n, avg(amount) AS mean FROM ${quoted(file)} GROUP BY city ORDER BY city`;
  yield* workload('The command on 1 MB of CSV', [task('command line', byCity)], () => [], options.runs * 3);
  const readings = options.rows ?? 100_000_000;
  yield* selected(options, `The command on 1BRC, ${rowCount(readings)}`, [task('command line')], () => {
    const sql = overFile(PLAIN, readings, (table) => task('command line', queryOver(PLAIN, table)).sql as string);
    return { contenders, setup: [], queries: [{ name: 'command line', sql }] };
  });
};
