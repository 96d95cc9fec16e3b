import { type Contender, duckdb, named, ours, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { tpchFromParquet } from './tpc.ts';

const OPERATOR_LIMIT = '128MB';
/** Each has two integers and a text of 26 bytes, which makes ten times the limit. */
const ROWS = 32e6;
const TPCH_MEGABYTES_FOR_SCALE = 51.2;

/** Rows are computed as they are read, so that little of the time is the scan's, and none of the memory. */
const rowsView = (rows: number) => `CREATE VIEW t AS SELECT
  i, (i * 2654435761) % 1099511627689 AS k, 'a note about row ' || (100000000 + i) AS note
  FROM range(${rows}) AS numbers(i)`;

/** Each ends in a few values that depend on all rows. */
const OPERATORS = named({
  grouping: `SELECT count(*), sum(n), sum(total), max(note)
    FROM (SELECT k, note, count(*) AS n, sum(i) AS total FROM t GROUP BY k, note)`,
  join: 'SELECT count(*), sum(a.i + b.i), max(a.note), min(b.note) FROM t a JOIN t b ON a.k = b.k',
  sort: 'SELECT first(note), last(note), first(i), last(i) FROM (SELECT * FROM t ORDER BY k)',
  window: `SELECT sum(total), sum(place * i), max(note) FROM (
    SELECT i, note, sum(i) OVER w AS total, rank() OVER w AS place
    FROM t WINDOW w AS (PARTITION BY i % 100003 ORDER BY k))`,
  'window of all rows': `SELECT sum(place * i), sum(previous % 1000 * i), max(note) FROM (
    SELECT i, note, row_number() OVER w AS place, lag(i) OVER w AS previous FROM t WINDOW w AS (ORDER BY k))`,
});

const within = (limit: string, contender: Contender, setup: readonly string[]): Contender => ({
  ...contender,
  setup: [`SET memory_limit = ${quoted(limit)}`, ...setup],
});

export const spilling: Suite = async function* (options) {
  const { threads, scale, rows = ROWS } = options;
  const setup = [rowsView(rows)];
  yield* selected(options, `Operators on ${rowCount(rows)}, within ${OPERATOR_LIMIT}`, OPERATORS, () => ({
    setup,
    contenders: [
      within(OPERATOR_LIMIT, ours(threads), setup),
      { ...ours(threads), label: 'morselvm, no limit' },
      within(OPERATOR_LIMIT, duckdb(threads), setup),
    ],
  }));

  const limit = `${scale * TPCH_MEGABYTES_FOR_SCALE}MB`;
  for await (const workload of tpchFromParquet(options)) {
    const contenders = workload.contenders.map((each) => within(limit, each, workload.setup.map(String)));
    yield { ...workload, name: `${workload.name}, within ${limit}`, contenders };
  }
};
