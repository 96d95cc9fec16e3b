import { readdirSync, readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, it } from 'vitest';
import { corpusPath, describeCorpus } from './support/corpus.ts';
import { failureOf, scalar, testDatabase, testFolder } from './support/database.ts';

async function expectColumnsOfDuckDb(schema: string, queries: readonly string[]) {
  const db = testDatabase();
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const duck = await instance.connect();
  await db.query(schema);
  await duck.run(schema);
  for (const sql of queries) {
    const result = await duck.run(sql);
    const expected = result.columnNames().map((name, at) => ({ name, type: String(result.columnType(at)) }));
    await expect.soft(db.query(sql).columns(), sql).resolves.toEqual(expected);
  }
  duck.closeSync();
  instance.closeSync();
}

describeCorpus('the columns of the corpus queries', () => {
  it.each([
    ['tpch', ''],
    ['tpcds', ''],
    ['h2o', 'groupby-'],
    ['h2o', 'join-'],
  ])('are those of DuckDB in %s %s', { timeout: 60_000 }, async (folder, prefix) => {
    const read = (name: string) => readFileSync(corpusPath('queries', folder, name), 'utf8');
    const names = readdirSync(corpusPath('queries', folder)).filter((name) => name.startsWith(`${prefix}q`));
    expect(names.length).toBeGreaterThan(0);
    await expectColumnsOfDuckDb(read(`${prefix}schema.sql`), names.map(read));
  });
});

it('names and types columns as DuckDB does', async () => {
  await expectColumnsOfDuckDb('CREATE TABLE t (a INTEGER, "B" VARCHAR, c DECIMAL(4,1), d TINYINT)', [
    'SELECT A, b, T.b, (a), a + 1, -1, d + 1 AS "Next", next FROM t',
    'SELECT * FROM (SELECT a, a, A, a AS a_1 FROM t)',
    'SELECT * EXCLUDE (a) REPLACE (c + 1 AS C) RENAME (d AS e) FROM t',
    'SELECT s.p, s.*, (s).p FROM (SELECT {p: 1, q: 2.5} AS s)',
    'SELECT * FROM t JOIN (SELECT 1::BIGINT AS A) USING (a)',
    'SELECT * FROM t FULL JOIN (SELECT 1::BIGINT AS a) USING (a)',
    'SELECT * FROM range(1), range(1) AS r, unnest([1]) WITH ORDINALITY, (VALUES (1, 2.5))',
    'SELECT sum(a) OVER w, first(a) OVER (w ROWS 1 PRECEDING) FROM t WINDOW w AS (ORDER BY d)',
    'SELECT d FROM t UNION SELECT c FROM t',
    'SELECT GROUPING(a), count(*), sum(d), avg(c) FROM t GROUP BY ROLLUP (a)',
  ]);
});

const series = (count: number, item: (index: number) => string, separator = ', ') =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);

describe('large statements', { timeout: 60_000 }, () => {
  it('may have 2,000 columns', async () => {
    const db = testDatabase();
    await db.query(`CREATE TABLE wide AS SELECT ${series(2000, (index) => `${index} AS c${index}`)}`);
    const [row] = await db.query(`SELECT ${series(2000, (index) => `c${1999 - index}`)} FROM wide`).values();
    expect([row.length, row[0], row[1999]]).toEqual([2000, 1999, 0]);
  });

  it('may have 100,000 items after IN', async () => {
    const sql = `SELECT count(*) FROM range(1000) WHERE range IN (${series(100_000, (index) => `${index * 2}`)})`;
    expect(await scalar(testDatabase(), sql)).toBe(500);
  });

  it('may have 10,000 rows of VALUES', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (n BIGINT, price DECIMAL(9,2), day DATE, ratio DOUBLE)');
    await db.query(`INSERT INTO t VALUES ${series(10_000, (n) => `(${n}, ${n}.5, '2024-01-1${n % 10}', ${n}.25)`)}`);
    expect(await db.query('SELECT sum(n), sum(price), max(day), sum(ratio) FROM t').values()).toEqual([
      [49_995_000, '50000000.00', '2024-01-19', 49_997_500],
    ]);
  });

  const link = (at: number) => `w${at + 1} AS (SELECT n + 1 AS n FROM w${at})`;
  const chainedTables = (count: number) => `WITH w0 AS (SELECT 0 AS n), ${series(count, link)} FROM w${count}`;

  it('may have long chains', async () => {
    const db = testDatabase();
    expect(await scalar(db, `SELECT ${series(900, () => 'range', ' + ')} FROM range(1, 2)`)).toBe(900);
    expect(await scalar(db, chainedTables(150))).toBe(150);
    expect(await scalar(db, `SELECT count(*) FROM (${series(1000, (at) => `SELECT ${at}`, ' UNION ALL ')})`)).toBe(
      1000,
    );
  });

  it.each([
    ['operators', `SELECT ${series(50_000, () => '1', ' + ')}`],
    ['joins', `SELECT 1 FROM ${series(20_000, (at) => `range(1) AS t${at}`, ' CROSS JOIN ')}`],
    ['tables', `SELECT 1 FROM ${series(20_000, (at) => `range(1) AS t${at}`)}`],
    ['set operations', series(20_000, () => 'SELECT 1', ' EXCEPT ')],
    ['common tables', chainedTables(5000)],
    ['aliases that double', `SELECT true AS a0, ${series(60, (at) => `a${at} AND a${at} AS a${at + 1}`)}`],
    ['operands that double', `SELECT ${'('.repeat(60)}true${' BETWEEN false AND true)'.repeat(60)}`],
  ])('fail with LIMIT on too many %s', async (_, sql) => {
    expect((await failureOf(testDatabase().query(sql))).code).toBe('LIMIT');
  });
});

describe('a query that comes again with other values', () => {
  it.each([
    ['LIMIT', (n: number) => `SELECT count(*) FROM (FROM range(9) LIMIT ${n})`, [1, 2, 3, 4]],
    ['a series', (n: number) => `SELECT count(*) FROM range(${n})`, [1, 2, 3, 4]],
    ['a sign', (n: number) => `SELECT -${n} AS x`, [-1, -2, -3, -4]],
    ['a position', (n: number) => `SELECT max(x) FROM (SELECT 'p' AS x, 'q', 'r', 's' ORDER BY ${n})`, [...'pppp']],
    [
      'a narrow type',
      (n: number) => `SELECT typeof(0::TINYINT + ${n * 40}) AS x`,
      ['TINYINT', 'TINYINT', 'TINYINT', 'INTEGER'],
    ],
  ])('follows them in %s', async (_, sql, expected) => {
    const db = testDatabase();
    for (const [at, value] of expected.entries()) expect(await scalar(db, sql(at + 1))).toBe(value);
  });

  it('follows them in the names of columns, and leaves the literals of views alone', async () => {
    const db = testDatabase();
    await db.query('CREATE VIEW v AS SELECT 100 AS x');
    for (const n of [1, 2, 3, 4]) {
      expect(await db.query(`SELECT x + ${n} FROM v`)).toEqual([{ [`(x + ${n})`]: 100 + n }]);
      expect(await db.query(`SELECT x + ${n} AS y FROM v`)).toEqual([{ y: 100 + n }]);
    }
  });

  it('reads a text parameter as the type that it meets', async () => {
    const db = testDatabase();
    const sql = "SELECT DATE '2024-01-02' > $1";
    expect(await scalar(db, sql, ['2024-01-01'])).toBe(true);
    expect(await scalar(db, sql, [null])).toBe(null);
    expect(await scalar(db, sql, ['2024-01-03'])).toBe(false);
  });
});

describe('files', () => {
  it('are named after their base name, and take options of every shape', async () => {
    const folder = testFolder({ 'trips.csv': 'id;fare\n1;2.5\n' });
    const db = testDatabase();
    const path = `${folder}/trips.csv`;
    expect(await scalar(db, `SELECT trips.fare FROM '${path}'`)).toBe(2.5);
    expect(await scalar(db, `SELECT fare FROM "${path}"`)).toBe(2.5);
    const options = "delim = ';', header => true, types => {fare: 'DECIMAL(3,2)'}";
    expect(await scalar(db, `SELECT fare FROM read_csv('${folder}' || '/trips.csv', ${options})`)).toBe('2.50');
    expect(await db.query('FROM read_csv($1, names => $2)', [path, ['a', 'b']])).toEqual([{ a: 1, b: 2.5 }]);
  });

  it('are copied into a table with its types, defaults and constraints', async () => {
    const folder = testFolder({ 'codes.csv': 'code,id\n007,1\n' });
    const db = testDatabase();
    await db.query('CREATE TABLE t (id INTEGER PRIMARY KEY, code VARCHAR, seen BOOLEAN DEFAULT true)');
    const copy = `COPY t (code, id) FROM '${folder}/codes.csv' (FORMAT csv, HEADER)`;
    await db.query(copy);
    expect((await failureOf(db.query(copy))).code).toBe('CONSTRAINT');
    expect(await db.query('FROM t')).toEqual([{ id: 1, code: '007', seen: true }]);
  });
});

it('points at the use of a view that fails', async () => {
  const db = testDatabase();
  await db.query('CREATE TABLE t (a INTEGER); CREATE VIEW v AS SELECT a FROM t; DROP TABLE t');
  expect((await failureOf(db.query('SELECT 1 FROM v'))).span).toEqual({ start: 14, end: 15 });
});
