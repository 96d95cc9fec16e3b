import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Database } from '../../src/index.ts';
import { failureOf, testDatabase } from '../support/database.ts';
import { MODES } from '../support/modes.ts';
import { NestedQueries } from '../support/nested-queries.ts';
import { sample } from '../support/sample.ts';

const TABLES = `
  CREATE TABLE sales (shop INTEGER, item VARCHAR, units INTEGER, price DECIMAL(9,2), weight DOUBLE);
  CREATE TABLE shops (shop INTEGER PRIMARY KEY, region VARCHAR)`;

/** A name after `@` is that of an earlier view. */
const VIEWS = {
  filtered: 'SELECT shop, upper(item) AS item, units * 2 AS units, weight FROM sales WHERE units > 0',
  joined: 'SELECT region, item, units FROM sales JOIN shops USING (shop)',
  padded: 'SELECT region, item FROM sales LEFT JOIN shops USING (shop)',
  mirrored: 'SELECT region, item FROM shops RIGHT JOIN sales USING (shop)',
  pairs: 'SELECT a.item, b.units FROM sales a, sales b WHERE a.shop = b.shop AND a.units = b.units + 1',
  united: 'SELECT shop, item FROM sales UNION ALL SELECT shop, region FROM shops UNION ALL SELECT 1, NULL',
  known: 'SELECT item FROM sales WHERE shop IN (SELECT shop FROM shops)',
  unknown: 'SELECT item FROM sales s WHERE NOT EXISTS (FROM shops WHERE shop = s.shop)',
  marked: 'SELECT item, shop NOT IN (SELECT shop FROM shops WHERE region > item) AS is_new FROM sales',
  lookedUp: 'SELECT item, (SELECT region FROM shops WHERE shop = s.shop) AS region FROM sales s',
  lateral: 'SELECT item, last FROM sales s, LATERAL (SELECT max(region) AS last FROM shops WHERE shop <= s.shop)',
  nearest: 'SELECT item, region FROM sales ASOF JOIN shops ON sales.shop >= shops.shop',
  both: 'SELECT item, region FROM sales FULL JOIN shops USING (shop)',
  crossed: 'SELECT region, count(*), sum(units) FROM sales, shops GROUP BY region',
  called: 'SELECT item, halved(units) AS half FROM sales WHERE halved(shop) < 2',
  calledSums: 'SELECT halved(shop) AS k, sum(halved(units)), max(halved(units)) FROM sales GROUP BY k',
  byFloat: 'SELECT weight, [shop % 2] AS list, count(*), bool_and(units > 0) FROM sales GROUP BY ALL',
  unitedSums: 'SELECT shop, count(*) FROM (SELECT shop FROM sales UNION ALL SELECT shop FROM shops) GROUP BY shop',
  regrouped: 'SELECT n, count(*) FROM (SELECT shop, count(*) AS n FROM sales GROUP BY shop) GROUP BY n',
  twice: 'WITH s AS (SELECT shop FROM sales) SELECT shop FROM s EXCEPT ALL SELECT shop + 1 FROM s',
  chain: `WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT n + 1 FROM r JOIN sales ON shop = n)
    SELECT n FROM r`,
  listed: 'WITH s AS (SELECT item, [units, shop] AS xs FROM sales) SELECT item, xs, unnest(xs) FROM s',
  sums: `SELECT item, count(*) AS n, count(units), sum(units) AS units, avg(price), count_if(units > 1),
    sum(price) FILTER (shop > 2) FROM sales GROUP BY item`,
  extremes:
    'SELECT shop % 3 AS k, min(units), max(item), sum(weight), avg(weight), bool_or(units > 2) FROM sales GROUP BY k',
  total: 'SELECT count(*), sum(price), avg(units) FROM sales WHERE shop < 3',
  bounds: 'SELECT min(price), max(weight) FROM sales',
  regions: 'SELECT region, sum(units) AS units, max(price) FROM sales JOIN shops USING (shop) GROUP BY ALL',
  counted: 'SELECT region, count(*) FROM sales JOIN shops USING (shop) GROUP BY ALL HAVING count(*) > 2',
  distinct: 'SELECT DISTINCT shop, item FROM sales',
  best: 'SELECT item, sum(units) AS units FROM sales GROUP BY item ORDER BY units DESC, item LIMIT 2',
  named: 'SELECT region, n FROM (SELECT shop, count(*) AS n FROM sales GROUP BY shop) JOIN shops USING (shop)',
  medians: 'SELECT shop, median(units), count(DISTINCT item) FROM sales GROUP BY shop',
  rolled: 'SELECT shop, item, sum(units) FROM sales GROUP BY ROLLUP (shop, item)',
  ranked: 'SELECT item, rank() OVER (ORDER BY units) AS place FROM sales',
  above: 'SELECT item FROM sales s WHERE units > (SELECT avg(units) FROM sales WHERE shop = s.shop)',
  onRows: 'SELECT item, sum(units) AS units, count(*) FROM @filtered GROUP BY item',
  onJoin: 'SELECT region, min(units) FROM @joined GROUP BY region',
  onGroups: 'SELECT item, units FROM @sums WHERE n > 1',
  onBoth: 'SELECT item, n, region FROM @sums JOIN @joined USING (item)',
  onRanks: 'SELECT place, count(*) FROM @ranked GROUP BY place',
  onDeep: 'SELECT count(*), sum(units) FROM @onRows',
  diamond: 'SELECT f.item, count(*) FROM @filtered f JOIN sales s ON f.shop = s.shop GROUP BY ALL',
};

const orNull = <T>(values: fc.Arbitrary<T>) => fc.option(values, { freq: 6 });
const shop = fc.integer({ min: 0, max: 5 });
const units = fc.oneof({ arbitrary: fc.integer({ min: -2, max: 4 }), weight: 9 }, fc.integer({ min: -1e6, max: 1e6 }));
const text = fc.constantFrom('a', 'b', 'c', '', 'a text that is too long to lie inline');
const sale = fc.record({
  shop: orNull(shop),
  item: orNull(text),
  units: orNull(units),
  price: orNull(fc.constantFrom('0.10', '19.99', '-3.00')),
  // Their sums are exact in any order.
  weight: orNull(fc.constantFrom(0.5, 0.25, -8, 3, 2 ** -12, Number.POSITIVE_INFINITY)),
});
const condition = fc.oneof(
  shop.map((value) => `shop = ${value}`),
  units.map((value) => `units > ${value}`),
  text.map((value) => `item = '${value}'`),
  fc.constantFrom('item IS NULL', 'random() < 0.3', 'shop NOT IN (SELECT shop FROM shops)'),
);
const assignment = fc.constantFrom('units = units - 1', 'shop = 5 - shop', "item = 'c', price = NULL", 'weight = 1');

type Step = string | object[];

const step: fc.Arbitrary<Step> = fc.oneof(
  { arbitrary: fc.array(sale, { maxLength: 12 }), weight: 5 },
  {
    arbitrary: fc.tuple(assignment, condition).map(([set, where]) => `UPDATE sales SET ${set} WHERE ${where}`),
    weight: 3,
  },
  { arbitrary: condition.map((where) => `DELETE FROM sales WHERE ${where}`), weight: 2 },
  {
    arbitrary: fc.tuple(shop, text).map(([id, name]) => `INSERT OR IGNORE INTO shops VALUES (${id}, '${name}')`),
    weight: 3,
  },
  fc.tuple(shop, text).map(([id, name]) => `INSERT OR REPLACE INTO shops VALUES (${id}, '${name}')`),
  fc.tuple(shop, text).map(([id, name]) => `UPDATE shops SET region = '${name}' WHERE shop >= ${id}`),
  shop.map((id) => `DELETE FROM shops WHERE shop = ${id}`),
  fc.constantFrom('INSERT INTO sales FROM sales LIMIT 5', 'TRUNCATE sales', 'REFRESH kept_filtered'),
);

const rowsOf = async (db: Database, name: string) =>
  (await db.query(`FROM ${name}`).texts()).map((row) => JSON.stringify(row)).sort();

async function expectEqualViews(db: Database, name: string, history: unknown): Promise<void> {
  const rows = await rowsOf(db, `kept_${name}`);
  expect(rows, `${name} after ${JSON.stringify(history)}`).toEqual(await rowsOf(db, `plain_${name}`));
}

const RUNS = [
  { mode: 'interpreted', seed: 1, steps: 60 },
  { mode: 'adaptive', seed: 2, steps: 40 },
  { mode: 'baseline', seed: 3, steps: 10 },
  { mode: 'unoptimized', seed: 4, steps: 15 },
  { mode: 'spilling', seed: 5, steps: 10 },
];

it.each(RUNS)('every view equals its query after each random change ($mode)', async ({ mode, seed, steps }) => {
  const { tier = 'interpreted', threads, setup = [] } = MODES[mode];
  const db = testDatabase({ tier, threads });
  db.function('halved', { args: ['INTEGER'], returns: 'INTEGER' }, (value: number) => value >> 1);
  for (const statement of [...setup, TABLES]) await db.query(statement);
  for (const [name, query] of Object.entries(VIEWS)) {
    await db.query(`CREATE VIEW plain_${name} AS ${query.replaceAll('@', 'plain_')}`);
    await db.query(`CREATE MATERIALIZED VIEW kept_${name} AS ${query.replaceAll('@', 'kept_')}`);
  }
  const history: Step[] = [];
  for (const change of sample(step, { seed, numRuns: steps }) as Step[]) {
    history.push(change);
    await (typeof change === 'string' ? db.query(change) : db.append('sales', change));
    for (const name of Object.keys(VIEWS)) await expectEqualViews(db, name, history);
  }
});

it.each([0, 1])('random nested queries stay right as views (seed %i)', async (seed) => {
  const random = new NestedQueries(seed);
  const db = testDatabase({ tier: 'interpreted' });
  for (const statement of random.tables()) await db.query(statement);
  const queries = Array.from({ length: 25 }, () => random.query()).filter(({ length }) => length < 600);
  for (const [name, query] of queries.entries()) {
    await db.query(`CREATE VIEW plain_${name} AS ${query}; CREATE MATERIALIZED VIEW kept_${name} AS ${query}`);
  }
  for (const [table] of await db
    .query("SELECT table_name FROM information_schema.tables WHERE table_type <> 'VIEW'")
    .values()) {
    const [{ name: column }] = await db.query(`FROM ${table}`).columns();
    for (const change of [`INSERT INTO ${table} FROM ${table} LIMIT 2`, `DELETE FROM ${table} WHERE ${column} = 1`]) {
      await db.query(change);
      for (const [name, query] of queries.entries()) await expectEqualViews(db, `${name}`, [query, change]);
    }
  }
});

it('stays right while the log of its groups is merged and the layouts of its rows change', async () => {
  const db = testDatabase();
  const query = 'SELECT k, s, count(*), sum(x), min(x), max(d) FROM t GROUP BY ALL';
  await db.query(`CREATE TABLE t (k BIGINT, s VARCHAR, x BIGINT, d DOUBLE);
    CREATE VIEW plain_v AS ${query}; CREATE MATERIALIZED VIEW kept_v AS ${query}`);
  for (let round = 0; round < 24; round++) {
    const text = round % 5 === 3 ? 'NULL' : `'text ' || i % ${1 + round * 20}`;
    await db.query(`INSERT INTO t SELECT i % 150, ${text}, (i - 100) * ${5 ** round}::BIGINT // 1, i / ${2 ** (round % 12)}
      FROM range(${round % 2 ? 300 : 700}) r(i)`);
    await expectEqualViews(db, 'v', round);
  }
  const error = await failureOf(db.query('INSERT INTO kept_v FROM plain_v'));
  expect(error.message).toContain('cannot be changed');
});
