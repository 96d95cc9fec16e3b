import { writeFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Database } from '../../src/index.ts';
import { testDatabase, testFolder } from '../support/database.ts';
import { MODES } from '../support/modes.ts';
import { sample } from '../support/sample.ts';

/** `f` is a function that waits. */
const VIEWS = {
  rows: 'SELECT k, f(s) FROM t',
  two: "SELECT f(s), f(k::VARCHAR), f(s || 'x'), f(f(s)::VARCHAR), f(s) + 1, f('constant') FROM t",
  zeros: 'SELECT d, f(d::VARCHAR) FROM t',
  filtered: 'SELECT k FROM t WHERE f(s) > 1 AND k > 0 AND f(d::VARCHAR) <> 2',
  guarded: 'SELECT CASE WHEN k > 1 THEN f(s) END, coalesce(k, f(s)), k = 2 OR f(s) = 1 FROM t',
  grouped: 'SELECT f(s) AS a, count(*), sum(k), max(k) FROM t GROUP BY a',
  summed: 'SELECT sum(f(s)) FILTER (k > 1), count(*) FROM t',
  constant: "SELECT sum(f('one')) FROM t",
  joined: 'SELECT name, f(s || name) FROM t JOIN u USING (k) WHERE f(name) > 0',
  sides: 'SELECT a, b FROM (SELECT k, f(s) AS a FROM t) JOIN (SELECT k, f(name) AS b FROM u) USING (k)',
  self: 'SELECT a, s FROM (SELECT k, f(s) AS a FROM t) JOIN t USING (k)',
  padded: 'SELECT name, a FROM u LEFT JOIN (SELECT k, f(s) AS a FROM t) USING (k)',
  onGroups: "SELECT k, f(string_agg(s, '' ORDER BY s)), f(count(*)::VARCHAR) FROM t GROUP BY k",
  onSums: 'SELECT k, f(count(*)::VARCHAR) FROM t GROUP BY k',
  common: 'WITH c AS (SELECT k, f(s) AS a FROM t) SELECT a, sum(k) FROM c GROUP BY a',
  twice: 'WITH c AS (SELECT k, f(s) AS a FROM t) SELECT x.a, y.a FROM c x JOIN c y USING (k)',
  ranked: 'SELECT rank() OVER (ORDER BY f(s)) FROM t',
  listed: 'SELECT unnest([f(s), 1]) FROM t',
  united: 'SELECT f(s) FROM t UNION ALL SELECT f(name) FROM u',
  known: 'SELECT f(s) FROM t WHERE k IN (SELECT k FROM u)',
  sortedLast: 'SELECT k, s, f(s) FROM t ORDER BY k, s LIMIT 4',
  sortedAll: 'SELECT k, s, f(s) FROM t ORDER BY k DESC, s',
  sortedByAnswer: 'SELECT k, s FROM t ORDER BY f(s), k, s LIMIT 3',
};

const orNull = <T>(values: fc.Arbitrary<T>) => fc.option(values, { freq: 6 });
const key = fc.integer({ min: 0, max: 3 });
const text = fc.constantFrom('a', 'bb', 'ccc', '', 'a text that is too long to lie inline');
const row = fc.record({ k: orNull(key), s: orNull(text), d: orNull(fc.constantFrom(0, -0, 1.5)) });
const where = fc.oneof(
  key.map((k) => `k = ${k}`),
  text.map((s) => `s = '${s}'`),
  fc.constant('k NOT IN (SELECT k FROM u)'),
);
const step = fc.oneof(
  { arbitrary: fc.array(row, { minLength: 1, maxLength: 6 }), weight: 4 },
  where.map((test) => `DELETE FROM t WHERE ${test}`),
  fc.tuple(text, where).map(([s, test]) => `UPDATE t SET s = '${s}' WHERE ${test}`),
  where.map((test) => `UPDATE t SET k = 3 - k WHERE ${test}`),
  fc.tuple(key, text).map(([k, name]) => `INSERT OR REPLACE INTO u VALUES (${k}, '${name}')`),
  fc.tuple(key, text).map(([k, name]) => `UPDATE u SET name = '${name}' WHERE k = ${k}`),
  key.map((k) => `DELETE FROM u WHERE k = ${k}`),
);

/** Gives the texts that the function is asked about. */
function defineNoted(db: Database, name: string): string[] {
  const asked: string[] = [];
  db.function(name, { args: ['VARCHAR'], returns: 'INTEGER' }, async (s) => {
    asked.push(s);
    return s.length === 3 ? null : s.length;
  });
  return asked;
}

it.each([
  { mode: 'interpreted', seed: 1, steps: 14 },
  { mode: 'adaptive', seed: 2, steps: 5 },
  { mode: 'unoptimized', seed: 3, steps: 6 },
])('views that keep answers equal their queries after each change ($mode)', async ({ mode, seed, steps }) => {
  const { tier = 'interpreted', threads, setup = [] } = MODES[mode];
  const db = testDatabase({ tier, threads });
  for (const statement of setup) await db.query(statement);
  await db.query(`CREATE TABLE t (k INTEGER, s VARCHAR, d DOUBLE);
    CREATE TABLE u (k INTEGER PRIMARY KEY, name VARCHAR); INSERT INTO u VALUES (1, 'a'), (2, 'bb')`);
  const asked = defineNoted(db, 'f');
  for (const [name, query] of Object.entries(VIEWS)) await db.query(`CREATE MATERIALIZED VIEW v_${name} AS ${query}`);
  const history = [];
  for (const change of sample(step, { seed, numRuns: steps }) as (string | object[])[]) {
    history.push(change);
    await (typeof change === 'string' ? db.query(change) : db.append('t', change));
    asked.length = 0;
    await db.query('UPDATE t SET k = k; INSERT OR REPLACE INTO u FROM u');
    expect(asked, JSON.stringify(history)).toEqual([]);
    for (const [name, query] of Object.entries(VIEWS)) {
      const [kept, plain] = await Promise.all([`FROM v_${name}`, query].map((sql) => db.query(sql).texts()));
      const arranged = (rows: unknown[]) =>
        rows.map((one) => JSON.stringify(one))[name.startsWith('sorted') ? 'slice' : 'sort']();
      expect(arranged(kept), `${name} after ${JSON.stringify(history)}`).toEqual(arranged(plain));
    }
  }
});

it.each([
  ['SELECT k FROM t WHERE f(s) > 0 AND k < 2', ['0', '1']],
  ['FROM (SELECT k, f(s) FROM t) WHERE k < 2', ['0', '1']],
  ['SELECT f(s) FROM t ORDER BY k DESC LIMIT 1', ['9']],
  ['SELECT CASE WHEN k = 3 THEN f(s) END FROM t', ['3']],
  ['SELECT sum(f(s)) FILTER (k = 3) FROM t', ['3']],
  ['SELECT k FROM t, (VALUES (5)) v(j) WHERE f(s) > 0 AND k = j', ['5']],
  ['SELECT k FROM (SELECT k, f(s) FROM t)', []],
])('asks only about the rows that reach the call: %s', async (query, expected) => {
  const db = testDatabase();
  const asked = defineNoted(db, 'f');
  await db.query(`CREATE TABLE t AS SELECT range AS k, range::VARCHAR AS s FROM range(10);
    CREATE MATERIALIZED VIEW v AS ${query}`);
  expect(asked.sort()).toEqual(expected);
});

it('keeps the answers for files that have changed', async () => {
  const folder = testFolder({ 'a.csv': 's,k\na,1\nbb,1\n' });
  const db = testDatabase();
  const asked = defineNoted(db, 'f');
  await db.query(`CREATE MATERIALIZED VIEW v AS SELECT sum(f(s)) FROM '${folder}/*.csv'`);
  writeFileSync(`${folder}/b.csv`, 's,k\na,1\ndddd,1\n');
  expect(await db.query('REFRESH v; FROM v').values()).toEqual([[8]]);
  writeFileSync(`${folder}/a.csv`, 's,k\nbb,1\neeeee,1\n');
  expect(await db.query('REFRESH v; FROM v').values()).toEqual([[12]]);
  expect(asked.sort()).toEqual(['a', 'bb', 'dddd', 'eeeee']);
});

it('loses no row of a file that is written while the function is asked', async () => {
  const folder = testFolder({ 'a.csv': 's,k\na,1\nbb,1\n' });
  const db = testDatabase();
  db.function('f', { args: ['VARCHAR'], returns: 'INTEGER' }, async (s) => {
    if (s === 'bb') writeFileSync(`${folder}/a.csv`, 's,k\nccc,1\ndddd,1\n');
    return s.length;
  });
  const make = `CREATE MATERIALIZED VIEW v AS SELECT sum(f(s)) FROM '${folder}/*.csv'`;
  expect((await db.query(`EXPLAIN ${make}`).values())[0][1]).toContain('added rows: incremental');
  expect(await db.query(`${make}; FROM v`).values()).toEqual([[3]]);
  expect(await db.query('REFRESH v; FROM v').values()).toEqual([[7]]);
});

it('is explained as incremental', async () => {
  const db = testDatabase();
  defineNoted(db, 'f');
  await db.query('CREATE TABLE t (s VARCHAR)');
  const [[, upkeep]] = await db
    .query('EXPLAIN CREATE MATERIALIZED VIEW v AS SELECT f(s), count(*) FROM t GROUP BY 1')
    .values();
  expect(upkeep).toBe(
    'v: incremental\n  t: added rows: incremental; removed rows: incremental\n  the answers of slow functions are kept',
  );
});
