import { getEventListeners } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { ENDLESS, failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

/** Each would take minutes inside one call of the runtime, or in one round after another. */
const LONG_WORK = {
  'one edit distance': "SELECT levenshtein(repeat('ab', 125000) || i, repeat('ba', 125000)) FROM range(64) t(i)",
  'a vector of digests': "SELECT max(sha256(s[i + 1:])) FROM (SELECT repeat('x', 50000000) AS s), range(2048) t(i)",
  'one glob': "SELECT repeat('a', 2000000 + i::INTEGER) GLOB '*' || repeat('[a]', 50000) || 'b' FROM range(1) t(i)",
  'a recursive CTE': 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r',
};

describe('long work', () => {
  it.each(Object.entries(LONG_WORK))('in %s leaves the JS thread free, and stops on a signal', async (_, sql) => {
    const db = testDatabase({ threads: 1 });
    const controller = new AbortController();
    // A write waits until its workers have stopped.
    const failure = failureOf(db.query(`CREATE TABLE t AS ${sql}`, [], { signal: controller.signal }));
    await sleep(100);
    expect(await scalar(db, 'SELECT count(*) FROM range(3000000) WHERE range % 3 = 0')).toBe(1000000);
    controller.abort();
    expect((await failure).code).toBe('CANCELLED');
    expect((await failureOf(db.query('FROM t'))).code).toBe('BIND');
  });

  it('in the planner stops at the timeout', async () => {
    const doubled = Array.from({ length: 13 }, (_, index) => `i % ${index + 2}`);
    const sql = `SELECT count(DISTINCT i) FROM range(10) t(i) GROUP BY CUBE (${doubled})`;
    expect((await failureOf(testDatabase().query(sql, [], { timeout: 20 }))).code).toBe('TIMEOUT');
  });

  it('gives the same rows where it moves to a worker in the middle of a vector', async () => {
    const sql = `SELECT i, md5(s), regexp_replace(s, 'b(a)', '\\1', 'g')[-9:], len(string_split(s, 'b')), s LIKE '%b_b7%',
        list_sort(range(3000 + i, 0, -1))[-1], list_distinct(range(i * 20))[:2], to_json(s)[-5:]
      FROM (SELECT i, repeat('ab', 9000) || i AS s FROM range(300) t(i))`;
    const expected = await testDatabase({ tier: 'interpreted' }).query(sql).values();
    expect(expected).toHaveLength(300);
    expect(await testDatabase().query(sql).values()).toEqual(expected);
  });

  it('on a constant is left to the run', async () => {
    const sql = "SELECT count(*) FROM range(100000) WHERE range < length(repeat('x', 50000000)) // 1000";
    expect(await scalar(testDatabase(), sql)).toBe(50000);
  });
});

it('waits for the memory of a cancelled query whose worker is still inside one value', async () => {
  const db = testDatabase({ threads: 1, tier: 'baseline' });
  const sql = 'SELECT len(list_sort(list_transform(range(i + 3000000), x -> x * 7919 % 1000003))) FROM range(1) t(i)';
  const started = performance.now();
  const { peakMemoryBytes } = await db.query(sql).profile();
  const tookMs = performance.now() - started;
  await db.query(`SET memory_limit = '${Math.ceil((1.1 * peakMemoryBytes) / 1e6)}MB'`);
  for (const share of [0.2, 0.4, 0.6]) {
    await Promise.allSettled([db.query(sql, [], { timeout: share * tookMs })]);
    expect(await scalar(db, sql)).toBe(3000000);
  }
});

it('cuts a vector of large values into batches, and keeps its rows and NULLs', async () => {
  const sql =
    'SELECT i, CASE WHEN i % 3 > 0 THEN range(i, i + 1000) END AS list, i % 2 = 0 AS even FROM range(2000) t(i)';
  const batches = await Array.fromAsync(testDatabase().query(sql).batches());
  expect(Math.max(...batches.map(({ data }) => data.byteLength))).toBeLessThan(3e6);
  const rows = batches.flatMap((batch) => batch.toArray()).map(({ i, list, even }) => [i, list?.get(999), even]);
  const expected = (_: unknown, i: number) => [BigInt(i), i % 3 > 0 ? BigInt(i + 999) : undefined, i % 2 === 0];
  expect(rows).toEqual(Array.from({ length: 2000 }, expected));
});

it('starts no statement of any kind once the signal is aborted', async () => {
  const folder = testFolder({ 'in.csv': 'a\n1\n' });
  const db = testDatabase();
  await db.query('CREATE TABLE t AS SELECT 1 AS a');
  const statements = ['FROM t', 'DELETE FROM t', 'DROP TABLE t', `FROM '${join(folder, 'in.csv')}'`];
  for (const sql of [...statements, `COPY t TO '${join(folder, 'out.csv')}'`])
    expect((await failureOf(db.query(sql, [], { signal: AbortSignal.abort() }))).code).toBe('CANCELLED');
  expect(await db.query('FROM t')).toEqual([{ a: 1 }]);
  expect(readdirSync(folder)).toEqual(['in.csv']);
});

it('ends a stream that is dropped, and no stream that is kept', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const db = testDatabase();
  const { signal } = new AbortController();
  const query = db.query('FROM range(1000000000000)', [], { signal });
  const kept = query[Symbol.asyncIterator]();
  await Promise.all([kept.next(), query[Symbol.asyncIterator]().next(), query.batches().next()]);
  const openStreams = () => {
    collectGarbage();
    return getEventListeners(signal, 'abort').length;
  };
  await expect.poll(openStreams, { timeout: 20_000 }).toBe(1);
  expect((await kept.next()).value).toEqual({ range: 1 });
});

it('closes during queries, writes, parked streams and a register that never ends', async () => {
  const db = testDatabase();
  const stream = db.query('FROM range(1000000000000)')[Symbol.asyncIterator]();
  await stream.next();
  async function* stuck() {
    yield { a: 1 };
    await new Promise(() => undefined);
  }
  const texts = [
    ENDLESS,
    `CREATE TABLE t AS ${ENDLESS}`,
    'CREATE TABLE waiting (a INTEGER)',
    ...Object.values(LONG_WORK),
  ];
  const failures = [...texts.map((sql) => db.query(sql)), db.register('u', stuck())].map(failureOf);
  await sleep(50);
  await db.close();
  for (const { code } of await Promise.all([...failures, failureOf(stream.next())])) expect(code).toBe('CANCELLED');
});
