import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase } from '../support/database.ts';

const many = (count: number, item: (index: number) => unknown, between = ', ') =>
  Array.from({ length: count }, (_, index) => item(index)).join(between);
const day = (index: number) => new Date(index * 864e5).toISOString().slice(0, 10);
const NUMBERS = 'range(3000) t(i)';
const DOUBLING = many(40, (n) => `c${n + 1} AS NOT MATERIALIZED (SELECT x.a FROM c${n} x, c${n} y)`);

describe('a large statement', () => {
  it.each<[string, () => string, unknown]>([
    ['100,000 items in IN', () => `SELECT count(*) FROM ${NUMBERS} WHERE i IN (${many(1e5, (n) => n * 3)})`, 1000],
    [
      '20,000 items that need a cast',
      () => `SELECT count(*) FROM ${NUMBERS} WHERE i / 2 IN (${many(2e4, (n) => `${n}.5`)})`,
      1500,
    ],
    [
      '10,000 rows in VALUES',
      () => `SELECT sum(n) FROM (VALUES ${many(1e4, (n) => `(${n}, DATE '${day(n)}')`)}) v(n, day)
        WHERE day - DATE '1970-01-01' = n`,
      49_995_000,
    ],
    [
      '2,000 columns',
      () => `CREATE TABLE wide AS SELECT ${many(2000, (n) => `i + ${n} AS c${n}`)} FROM range(50) t(i);
        SELECT c1999, * FROM wide ORDER BY c7 DESC LIMIT 1`,
      2048,
    ],
    [
      '1,000 arms in CASE',
      () => `SELECT sum(CASE ${many(1000, (n) => `WHEN i = ${n} THEN i * 2`, ' ')} END) FROM ${NUMBERS}`,
      999_000,
    ],
    [
      '5,000 terms in OR',
      () => `SELECT count(*) FROM ${NUMBERS} WHERE ${many(5000, (n) => `(i = ${n} AND i % 2 = 0)`, ' OR ')}`,
      1500,
    ],
    [
      'a CUBE of 12',
      () =>
        `SELECT sum(n) FROM (SELECT count(*) AS n FROM range(10) t(i) GROUP BY CUBE (${many(12, (n) => `i % ${n + 2}`)}))`,
      40_960,
    ],
    [
      '200 correlated subqueries',
      () =>
        `SELECT sum(list_sum([${many(200, (n) => `(SELECT count(*) FROM range(300) u(j) WHERE j < i + ${n})`)}])) FROM range(2) t(i)`,
      40_000,
    ],
  ])('works with %s', async (_, sql, expected) => {
    expect(await scalar(testDatabase(), sql())).toBe(expected);
  });

  it('is compiled in parts', async () => {
    const sql = `SELECT sum(CASE ${many(1000, (n) => `WHEN i = ${n} THEN i + 1`, ' ')} END) FROM ${NUMBERS}`;
    expect(await scalar(testDatabase({ tier: 'baseline' }), sql)).toBe(500_500);
  });

  it('fails on a bad constant among many only where a row reaches it', async () => {
    const db = testDatabase();
    const arms = many(100, (n) => `WHEN ${n} THEN '${n === 60 ? 'never' : day(n)}'::DATE`, ' ');
    const sql = (rows: number) => `SELECT max(CASE i ${arms} END) FROM range(${rows}) t(i)`;
    expect(await scalar(db, sql(60))).toBe(day(59));
    expect((await failureOf(db.query(sql(61)))).message).toContain('never');
  });

  it.each<[string, () => string, RegExp]>([
    ['tokens', () => `SELECT ${many(600_000, () => 1)}`, /1000000 tokens/],
    ['columns', () => `SELECT ${many(20_001, () => 1)}`, /20000 columns/],
    [
      'a type that doubles',
      () => `${'SELECT {x: a, y: a} AS a FROM ('.repeat(40)}SELECT 1 AS a${')'.repeat(40)}`,
      /parts/,
    ],
    ['a plan that doubles', () => `WITH c0 AS (SELECT 1 AS a), ${DOUBLING} FROM c40`, /too large/],
    [
      'a view whose plan doubles',
      () => `CREATE TABLE c0 AS SELECT 1 AS a; CREATE MATERIALIZED VIEW v AS WITH ${DOUBLING} FROM c40`,
      /too large/,
    ],
    ['a constant', () => "FROM range(length(repeat('x', 100000000)))", /constant/],
  ])('fails past the limit on %s', async (_, sql, message) => {
    const error = await failureOf(testDatabase().query(sql()));
    expect(error).toMatchObject({ code: 'LIMIT', message: expect.stringMatching(message) });
  });
});

it('ends a recursion after max_recursion rounds', async () => {
  const db = testDatabase();
  const sql = (rounds: number) =>
    `WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < ${rounds}) SELECT max(n) FROM r`;
  expect(await scalar(db, sql(101))).toBe(101);
  await db.query('SET max_recursion = 100');
  expect(await scalar(db, sql(100))).toBe(100);
  expect((await failureOf(db.query(sql(101)))).code).toBe('LIMIT');
});
