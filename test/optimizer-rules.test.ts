import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { open } from '../src/index.ts';
import { RULE_NAMES } from '../src/plan/optimize.ts';
import { failureOf, testDatabase } from './support/database.ts';
import { playFile } from './support/sqllogictest.ts';

const db = open({ tier: 'interpreted' });
db.function('slow', { args: ['BIGINT'], returns: 'BIGINT' }, (x) => x);

beforeAll(() =>
  db.query(`
    CREATE TABLE sale AS
      SELECT range AS id, range % 100 AS item, range % 7 AS shop, range % 13 AS price FROM range(20000);
    CREATE TABLE item AS SELECT range AS item_id, 'item ' || range AS name, range % 10 AS kind FROM range(100);
    CREATE TABLE shop AS SELECT range AS shop_id, range % 2 AS area FROM range(7)`),
);
afterAll(() => db.close());

async function explain(sql: string, disabled = '') {
  await db.query(`SET disabled_optimizers = '${disabled}'`);
  return (await db.query(`EXPLAIN (LOGICAL) ${sql}`).values()).map((row) => row.at(-1)).join('\n');
}

const TOTALS = 'SELECT item, sum(price) AS total FROM sale GROUP BY item';

/** For each rule, a query and what its plan shows only with the rule. */
const EFFECTS: Record<string, [string, RegExp]> = {
  foldConstants: ['FROM sale WHERE price < 2 * 3', /price < 6/],
  simplifyExpressions: ['FROM sale WHERE NOT (price >= 2.5)', /price <= 2 /],
  inlineShares: ['WITH t AS (FROM sale) FROM t a, t b WHERE a.id = b.id', /Scan \S*sale[\s\S]*Scan \S*sale/],
  mergeProjections: ['SELECT b + 1 FROM (SELECT price * 2 AS b FROM sale)', /\(price \* 2\) \+ 1/],
  pruneColumns: ['SELECT item FROM (SELECT item, max(price) FROM sale GROUP BY item)', /Aggregate by item /],
  simplifyOuterJoins: ['FROM sale LEFT JOIN item ON item = item_id WHERE kind = 1', /Join inner/],
  pushFilters: [`FROM (${TOTALS}) WHERE item = 3`, /Aggregate.*\n *Filter item = 3/],
  findAntiJoins: ['FROM sale LEFT JOIN item ON item = item_id WHERE item_id IS NULL', /Join anti/],
  groupPartitions: ['SELECT id, avg(price) OVER (PARTITION BY item) FROM sale', /Join.*[\s\S]*Aggregate/],
  filterShares: [`WITH t AS (${TOTALS}) FROM t a, t b WHERE a.item = 1 AND b.item = 2`, /item IN \(1, 2\)/],
  removeEmptyPlans: ['FROM sale JOIN item ON item = item_id WHERE 1 = 2', /Values 0 rows/],
  dropSorts: ['SELECT sum(price) FROM (FROM sale ORDER BY id)', /^(?![\s\S]*Sort)/],
  deriveFilters: ['FROM sale, item WHERE (shop = 1 AND kind = 2) OR (shop = 3 AND kind = 4)', /kind IN \(2, 4\)/],
  inferFilters: ['FROM sale JOIN item ON item = item_id WHERE item_id < 5', /item < 5/],
  pushLimits: ['FROM sale UNION ALL FROM sale LIMIT 3', /Union[\s\S]*Limit 3/],
  shareCommonSubplans: [`FROM (${TOTALS}) a JOIN (${TOTALS}) b ON a.total = b.total`, /SharedScan/],
  orderJoins: ['FROM item, shop, sale WHERE item = item_id AND shop = shop_id', /^(?![\s\S]*cross)/],
  aggregateEarly: [
    'SELECT name, sum(price) FROM sale JOIN item ON item = item_id GROUP BY name',
    /Join.*\n *Aggregate/,
  ],
  chooseBuildSides: ['FROM item WHERE kind = 1 AND item_id IN (SELECT item FROM sale)', /Join right semi/],
  deferExternalCalls: ['SELECT slow(id) FROM sale ORDER BY price LIMIT 3', /slow[\s\S]*Limit/],
};

describe.each(RULE_NAMES)('%s', (rule) => {
  it('changes the plan, and can be switched off', async () => {
    const [sql, effect] = EFFECTS[rule];
    expect(await explain(sql)).toMatch(effect);
    expect(await explain(sql, rule)).not.toMatch(effect);
  });

  it('changes no result when it is off', async () => {
    const folder = fileURLToPath(new URL('sql/optimizer/', import.meta.url));
    for (const file of readdirSync(folder)) {
      const setup = [`SET disabled_optimizers = '${rule}'`];
      expect((await playFile(folder + file, { tier: 'interpreted', setup })).failures).toEqual([]);
    }
  });
});

it('refuses to switch off a rule that it does not have', async () => {
  const error = await failureOf(db.query("SET disabled_optimizers = 'pushFilters, pushFilter'"));
  expect(error.message).toContain('no rule named "pushFilter"');
});

it('pushes a cast of a parameter below a join, and keeps a cast of a column above it', async () => {
  const sql = 'EXPLAIN (LOGICAL) FROM sale JOIN item ON item = item_id WHERE kind = CAST($1 AS INT) AND name::INT > 0';
  await db.query('RESET disabled_optimizers');
  expect(String(await db.query(sql, ['3']).values())).toMatch(/CAST\(name[\s\S]*Join[\s\S]*Filter kind = /);
});

describe('unnesting', () => {
  it.each([
    ['EXISTS', 'FROM sale WHERE EXISTS (FROM item WHERE item_id = item AND kind < price)', /Join semi/],
    ['NOT EXISTS', 'FROM sale WHERE NOT EXISTS (FROM item WHERE item_id = item)', /Join anti/],
    ['an aggregate', 'FROM item WHERE kind < (SELECT max(price) FROM sale WHERE item = item_id)', /Join inner/],
    [
      'LIMIT',
      'SELECT (SELECT id FROM sale WHERE item = item_id ORDER BY price LIMIT 1) FROM item',
      /partition by item/,
    ],
  ])('needs no domain for %s on equalities', async (_, sql, shape) => {
    const plan = await explain(sql);
    expect(plan).toMatch(shape);
    expect(plan).not.toContain('Share');
  });

  it('joins NOT IN on its key', async () => {
    expect(await explain('FROM sale WHERE item NOT IN (SELECT item_id FROM item)')).toContain('anti on item = item_id');
  });
});

describe('estimates', () => {
  const estimate = async (sql: string) => Number(/~(\d+) rows/.exec(await explain(sql))?.[1]);

  it('measure on a sample what no statistic tells', async () => {
    const rows = await estimate('FROM sale JOIN item ON item = item_id WHERE (id + price) * 0 = 0');
    expect(rows).toBeGreaterThan(19000);
  });

  it('count the values of a function of a nearly unique column', async () => {
    await db.query('CREATE TABLE visit AS SELECT make_timestamp(range * 3000000) AS seen FROM range(600000)');
    expect(await estimate("SELECT date_trunc('hour', seen), count(*) FROM visit GROUP BY 1")).toBeCloseTo(500, -2);
    expect(await estimate('SELECT epoch(seen), count(*) FROM visit GROUP BY 1')).toBeGreaterThan(500_000);
  });

  it('count equalities that follow from others once', async () => {
    const rows = await estimate(
      'FROM sale, item a, item b WHERE item = a.item_id AND item = b.item_id AND a.item_id = b.item_id',
    );
    expect(rows).toBe(20000);
  });

  it('take the columns of a compound key together', async () => {
    expect(await estimate('FROM sale a JOIN sale b USING (id, item, shop)')).toBeCloseTo(20000, -4);
  });
});

it('joins a shuffled chain of 64 tables with no cross product', async () => {
  const chain = testDatabase({ tier: 'interpreted' });
  await chain.query('CREATE TABLE link AS SELECT range AS here, (range + 1) % 10 AS next FROM range(10)');
  const tables = Array.from({ length: 64 }, (_, index) => `link t${(index * 37) % 64}`);
  const links = Array.from({ length: 63 }, (_, index) => `t${index}.next = t${index + 1}.here`);
  const sql = `SELECT t63.here FROM ${tables} WHERE ${links.join(' AND ')} AND t0.here = 2`;
  expect(String(await chain.query(`EXPLAIN (LOGICAL) ${sql}`).values())).not.toContain('cross');
  expect(await chain.query(sql).values()).toEqual([[5]]);
});
