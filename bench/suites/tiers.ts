import { type Contender, named, ours, rowCount, type Suite, selected } from '../suite.ts';

const FORCED_TIERS = ['interpreted', 'baseline', 'optimized'];
/** Runs of under a millisecond vary more, so small tables get more of them. */
const SMALL = { rows: 100_000, runsFactor: 5 };

const QUERIES = named({
  filter: 'SELECT count(*), sum(price * quantity) FROM sales WHERE quantity < 25 AND price BETWEEN 100 AND 600',
  group: `SELECT store % 20, count(*), sum(price * (1 - quantity / 100)), min(day), max(quantity)
    FROM sales GROUP BY 1 ORDER BY 1`,
  join: `SELECT region, sum(price) FROM sales JOIN stores USING (store) WHERE year(day) = 2021 GROUP BY 1 ORDER BY 1`,
  top: 'SELECT price * quantity AS total, store, day FROM sales ORDER BY 1 DESC, 2, 3 LIMIT 10',
});

/** Each column steps through its range by a prime, so that no tier needs a file. */
const tables = (rows: number) => [
  `CREATE TABLE sales AS SELECT (i * 7919 % 97)::INTEGER AS store, (1 + i * 104729 % 53)::INTEGER AS quantity,
    i * 1299709 % 100003 / 100 AS price, DATE '2020-01-01' + (i * 15485863 % 1459)::INTEGER AS day
    FROM range(${rows}) AS numbers(i)`,
  `CREATE TABLE stores AS SELECT i::INTEGER AS store, 'region ' || i % 7 AS region FROM range(97) AS numbers(i)`,
];

/** The adaptive tier against each forced one, at each power of ten up to `--rows`. */
export const tiers: Suite = function* (options) {
  const { threads, rows: most = 100_000_000 } = options;
  const contenders: Contender[] = [
    { ...ours(threads), label: 'adaptive' },
    ...FORCED_TIERS.map((tier) => ({ ...ours(threads), label: tier, tier })),
  ];
  for (let rows = 100; rows <= most; rows *= 10) {
    const runs = options.runs * (rows <= SMALL.rows ? SMALL.runsFactor : 1);
    yield* selected(options, `Tiers, ${rowCount(rows)}`, QUERIES, () => ({ contenders, runs, setup: tables(rows) }));
  }
};
