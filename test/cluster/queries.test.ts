import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Database, open } from '../../src/index.ts';
import { profileAsHtml } from '../../src/profile/html.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { startWorkers, type TestWorkers } from './workers.ts';

const TABLES = {
  sales: `SELECT i AS id, i * 7919 % 30011 AS item, i % 7 AS shop, nullif(i * 31 % 1009, 0) AS amount, 'n' || i % 977 AS note
    FROM range(90000) r(i)`,
  items: `SELECT i AS item, 'item ' || i AS name, i % 50 AS kind FROM range(5000, 45000) r(i)`,
};

let running: TestWorkers;
let local: Database;
let db: Database;
const folder = mkdtempSync(join(tmpdir(), 'morselvm-test-'));

async function withTables(database: Database): Promise<Database> {
  for (const table of Object.keys(TABLES)) await database.register(table, join(folder, `${table}.parquet`));
  return database;
}

beforeAll(async () => {
  running = await startWorkers(3);
  local = await withTables(open());
  db = await withTables(open({ cluster: running.cluster }));
  for (const [table, rows] of Object.entries(TABLES))
    await local.query(`COPY (${rows}) TO '${join(folder, table)}.parquet' (ROW_GROUP_SIZE 7000)`);
});
afterAll(async () => {
  await Promise.all([local.close(), db.close(), running[Symbol.asyncDispose]()]);
  rmSync(folder, { recursive: true });
});

const joined = (rows: readonly unknown[][]) => rows.map((row) => JSON.stringify(row)).join('\n');
const stagesOf = async (sql: string) => String(await db.query(`EXPLAIN (STAGES) ${sql}`).values());

/** The same rows in the same order as one process gives. */
async function expectAsLocal(sql: string, database = db): Promise<void> {
  const [actual, expected] = await Promise.all([database, local].map((each) => each.query(sql).texts()));
  expect(expected.length).toBeGreaterThan(0);
  expect(joined(actual) === joined(expected)).toBe(true);
}

describe('rows keep their order', () => {
  it.each([
    ['a scan', 'SELECT id, note FROM sales WHERE amount % 3 = 0', 'gather'],
    ['a limit', 'SELECT id FROM sales WHERE shop = 1 LIMIT 3000 OFFSET 4000', 'gather'],
    ['ties under a limit', 'SELECT id FROM sales ORDER BY shop DESC LIMIT 20 OFFSET 5000', 'gather'],
    ['ties in a sort', 'SELECT id FROM sales ORDER BY amount', 'range by amount'],
    ['a descending sort', 'SELECT id FROM sales ORDER BY amount DESC NULLS FIRST, note', 'range by amount'],
    ['a sort by text', `SELECT id FROM sales ORDER BY note || 'x' DESC`, 'range'],
    ['a sort by lists', 'SELECT id FROM sales ORDER BY [amount, shop]', 'range'],
    [
      'a union',
      'FROM (SELECT id FROM sales UNION ALL SELECT 5 UNION ALL SELECT item FROM items) ORDER BY id % 9',
      'forward',
    ],
    [
      'aggregates',
      'SELECT shop, first(note), last(id), md5(string_agg(id)) FROM sales GROUP BY 1 ORDER BY 1',
      'hash by shop',
    ],
    [
      'ties in a window',
      'SELECT id, row_number() OVER (PARTITION BY note ORDER BY shop) FROM sales ORDER BY id',
      'hash by note',
    ],
    ['row numbers', 'SELECT id, row_number() OVER () FROM sales WHERE shop = 3', 'gather'],
    [
      'a sort below a join',
      'SELECT id, name FROM (FROM sales ORDER BY id DESC) LEFT JOIN items USING (item)',
      'range by id',
    ],
  ])('in %s', async (_, sql, exchange) => {
    expect(await stagesOf(sql)).toContain(`→ ${exchange}`);
    await expectAsLocal(sql);
  });
});

describe('the planner', () => {
  it('groups in each task before it shuffles', async () => {
    const sql = 'SELECT shop, avg(amount), count(*) FROM sales GROUP BY shop ORDER BY shop';
    expect((await db.query(sql).profile()).stages).toMatchObject([{ exchange: 'gather', tasks: 3, rows: 21 }]);
    await expectAsLocal(sql);
  });

  it('copies a small side of a join, and shuffles where it cannot', async () => {
    expect(await stagesOf('SELECT count(*) FROM sales JOIN items USING (item) WHERE kind = 1')).not.toContain('hash');
    const full = 'SELECT count(id), count(name), count(*) FROM sales FULL JOIN items USING (item)';
    expect((await stagesOf(full)).match(/hash by item/g)).toHaveLength(2);
    await expectAsLocal(full);
  });

  it('shuffles two large sides where there are many workers', async () => {
    const urls = Array.from({ length: 50 }, () => running.cluster.urls[0]);
    const wide = await withTables(testDatabase({ cluster: { ...running.cluster, urls } }));
    const many = '(SELECT s.id + i.item AS id FROM sales s, items i)';
    const plan = String(await wide.query(`EXPLAIN (STAGES) FROM ${many} a LEFT JOIN ${many} b USING (id)`).values());
    expect(plan.match(/50 tasks on workers → hash by id/g)).toHaveLength(2);
  });

  it("sends a join's keys into the stage that feeds it", async () => {
    const eager = await withTables(testDatabase({ cluster: running.cluster }));
    await eager.query(`SET force_distribution = 'shuffle'`);
    const sql = 'SELECT count(*), sum(amount) FROM sales JOIN items USING (item) WHERE kind = 1';
    const { stages = [] } = await eager.query(sql).profile();
    expect(stages.map(({ rows }) => rows)).toContain(await scalar(local, sql));
    await expectAsLocal(sql, eager);
  });

  it.each([
    [
      'a recursion',
      `WITH RECURSIVE walk(place, n) AS (SELECT 1::BIGINT, 0 UNION ALL
      SELECT item, n + 1 FROM walk JOIN sales ON id = place WHERE n < 5) FROM walk`,
    ],
    [
      'shared rows',
      `WITH t AS MATERIALIZED (SELECT item, sum(amount) AS total FROM sales GROUP BY item)
      SELECT item FROM t WHERE total = (SELECT max(total) FROM t) ORDER BY item`,
    ],
    [
      'aggregates that cannot be split',
      'SELECT median(amount), count(DISTINCT item), round(stddev(amount), 6) FROM sales',
    ],
    ['no columns', 'SELECT count(*) FROM (FROM sales LIMIT 50000), (FROM items LIMIT 3)'],
  ])('gives the answer for %s', (_, sql) => expectAsLocal(sql));

  it('draws a volatile key of a window once', async () => {
    const places = 'SELECT row_number() OVER (PARTITION BY floor(random() * 4)) AS place FROM sales';
    expect(await stagesOf(places)).toContain('→ hash');
    expect(await scalar(db, `SELECT count(*) FROM (${places}) WHERE place = 1`)).toBe(4);
  });

  it('leaves a query without shared files in this process', async () => {
    const unreachable = testDatabase({ cluster: { urls: ['grpc://127.0.0.1:1'], token: 'none' } });
    expect(await unreachable.query('SELECT sum(range) FROM range(5)').profile()).not.toHaveProperty('stages');
  });

  it('needs no cluster to describe files', async () => {
    const unreachable = await withTables(testDatabase({ cluster: 'http://127.0.0.1:1' }));
    expect(await unreachable.query('FROM items').columns()).toHaveLength(3);
    expect(await unreachable.query('DESCRIBE items')).toHaveLength(3);
    expect((await failureOf(unreachable.query('SELECT (SELECT max(item) FROM items)'))).message).toContain('Ray head');
  });
});

describe('what crosses an exchange', () => {
  it('is every value of every type', () =>
    expectAsLocal(`SELECT -170141183460469231731687303715884105727 + id, (18446744073709551615 - id)::UBIGINT,
      to_days(id::INTEGER) + INTERVAL 200000000 HOUR, md5(note)::UUID, NULL, amount::DECIMAL(38, 20), id % 2 = 0,
      (amount % 100)::TINYINT, amount::FLOAT / 3, 'infinity'::DATE, note::BLOB, {a: [amount, NULL], b: MAP {note: id}}
      FROM sales WHERE id % 1000 = 0`));

  it('takes the parameters of each run', async () => {
    for (const shop of [1, 2, 3]) {
      const rows = await db.sql`SELECT min(id) AS least FROM sales WHERE shop = ${shop} AND note <> ${'n0'}`;
      expect(rows).toEqual([{ least: shop }]);
    }
  });

  it('sees one clock', async () => {
    const sql =
      'SELECT count(DISTINCT t) = 1 AND min(t) = now() FROM (SELECT epoch_ms(epoch_ms(now()) + id // 100000)::TIMESTAMPTZ AS t FROM sales)';
    expect(await scalar(db, sql)).toBe(true);
  });

  it('is worked out in the time zone of the coordinator', async () => {
    const east = await withTables(testDatabase({ cluster: running.cluster }));
    await east.query(`SET TimeZone = 'Asia/Tokyo'`);
    expect(await scalar(east, 'SELECT max(hour(to_timestamp(shop))) FROM sales')).toBe(9);
  });

  it('includes a memory table, as it is when the query starts', async () => {
    await db.register('shops', [{ shop: 1, city: 'Oslo' }]);
    const sql = 'SELECT city, count(DISTINCT id) AS n FROM sales JOIN shops USING (shop) GROUP BY city ORDER BY city';
    expect(await stagesOf(sql)).toContain('on the coordinator → broadcast');
    expect(await db.query(sql)).toEqual([{ city: 'Oslo', n: 12857 }]);
    const [during] = await Promise.all([db.query(sql), db.append('shops', [{ shop: 0, city: 'Lima' }])]);
    expect(during).toHaveLength(1);
    expect(await db.query(sql)).toHaveLength(2);
  });

  it('is never a JavaScript function', async () => {
    db.function('risk', { args: ['BIGINT'], returns: 'BIGINT' }, (x) => x);
    const failure = await failureOf(db.query('SELECT sum(risk(id)) FROM sales'));
    expect(failure).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('"risk"') });
    await db.query('CREATE TABLE few AS FROM sales LIMIT 3');
    expect(await scalar(db, 'SELECT sum(risk(id)) FROM few')).toBe(3);
  });

  it('is an error with its place in the SQL', async () => {
    const sql = 'SELECT sum(1 // (id - 80000)) FROM sales';
    const [actual, expected] = await Promise.all([db, local].map((each) => failureOf(each.query(sql))));
    expect(actual).toMatchObject({ code: 'DIVISION_BY_ZERO', message: expected.message });
  });
});

it('writes a file and partitions', async () => {
  const out = testFolder();
  const rows = 'SELECT id, name, shop FROM sales JOIN items USING (item) ORDER BY id';
  await db.query(
    `COPY (${rows}) TO '${out}/one.parquet'; COPY (${rows}) TO '${out}/parts' (FORMAT parquet, PARTITION_BY shop)`,
  );
  const expected = joined(await local.query(rows).values());
  for (const written of [`FROM '${out}/one.parquet'`, `FROM '${out}/parts' ORDER BY id`])
    expect(joined(await local.query(written).values()) === expected).toBe(true);
});

it('has workers write partitions, in order, and all or nothing', async () => {
  const out = join(testFolder(), 'parts');
  const copy = (amount: string) =>
    `COPY (SELECT id, shop, id % 2 AS odd, ${amount} AS amount FROM sales) TO '${out}' (PARTITION_BY (shop, odd), OVERWRITE)`;
  expect(await scalar(db, copy('amount'))).toBe(90000);
  expect((await db.query(copy('amount')).profile()).stages?.at(-1)).toMatchObject({
    exchange: 'files',
    rows: 90000,
    bytes: 0,
  });
  expect((await failureOf(db.query(copy('1 // (id - 80000)')))).code).toBe('DIVISION_BY_ZERO');
  expect(readdirSync(out).sort()).toEqual([0, 1, 2, 3, 4, 5, 6].map((shop) => `shop=${shop}`));
  const expected = await local.query('SELECT id, amount FROM sales ORDER BY shop, id % 2').values();
  expect(joined(await local.query(`SELECT id, amount FROM '${out}'`).values()) === joined(expected)).toBe(true);
});

it('shows stages and their bytes in the profile', async () => {
  const sql = 'SELECT count(*) FROM (SELECT DISTINCT id FROM sales)';
  const profile = await db.query(sql).profile();
  const [first] = profile.stages ?? [];
  expect(first).toMatchObject({ stage: 1, place: 'workers', exchange: 'hash by id', rows: 90000, reruns: 0 });
  expect(first.shuffledBytes / first.bytes).toBeCloseTo(2 / 3, 1);
  expect(profile.bytesRead).toBeGreaterThan(90000);
  expect(profileAsHtml(profile)).toContain('3 tasks on workers → hash by id');
  expect(String(await db.query(`EXPLAIN ANALYZE ${sql}`).values())).toMatch(/90,000 rows, .* shuffled \d+\.\d kB/);
});

it('takes more queries at once than a connection takes calls', async () => {
  const one = await withTables(
    testDatabase({ cluster: { ...running.cluster, urls: running.cluster.urls.slice(0, 1) } }),
  );
  const items = Array.from({ length: 300 }, (_, index) => 5000 + index);
  expect(await Promise.all(items.map((item) => scalar(one, 'SELECT item FROM items WHERE item = $1', [item])))).toEqual(
    items,
  );
});

it('spills on a worker that is short of memory', async () => {
  await using small = await startWorkers(2, { memoryLimit: '24MB' });
  const tight = await withTables(testDatabase({ cluster: small.cluster }));
  const long = `SELECT DISTINCT repeat('x', 600) || id AS text FROM sales`;
  await expectAsLocal(`SELECT count(*), sum(length(text)) FROM (${long})`, tight);
});
