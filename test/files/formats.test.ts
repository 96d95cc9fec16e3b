import { readFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { column, tree } from './folder.ts';
import { serve } from './http-server.ts';

async function duckdb(sql) {
  const connection = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  const rows = (await connection.runAndReadAll(sql)).getRowObjectsJson();
  connection.closeSync();
  return rows;
}

async function parquetFolder(queries) {
  const root = testFolder();
  await duckdb(queries.map((query, at) => `COPY (${query}) TO '${root}/${at}.parquet'`).join(';'));
  return root;
}

describe('Parquet files whose types differ', () => {
  const parquetOf = (values) => parquetFolder(values.map((value) => `SELECT ${value} AS v`));

  it.each([
    [
      ['1::INT', '5000000000', 'NULL::TINYINT'],
      [1, 5e9, null],
    ],
    [
      ['1.5::DECIMAL(3, 1)', '0.125::DECIMAL(20, 3)'],
      ['1.500', '0.125'],
    ],
    [
      ['16777217::INT', '0.5::FLOAT'],
      [16_777_217, 0.5],
    ],
    [
      ["DATE '2024-01-02'", "TIMESTAMP '2024-01-02 03:00'"],
      [new Date('2024-01-02Z'), new Date('2024-01-02 03:00Z')],
    ],
    [
      ['{a: 1}', "{b: 'x', a: 5000000000}"],
      [
        { a: 1, b: null },
        { a: 5e9, b: 'x' },
      ],
    ],
  ])('widen %j', async (values, expected) => {
    expect(await column(testDatabase().query(`FROM '${await parquetOf(values)}'`))).toEqual(expected);
  });

  it.each([[['9007199254740993', '0.5::DOUBLE']], [['1', "'1'"]]])('are refused for %j', async (values) => {
    const error = await failureOf(testDatabase().query(`FROM '${await parquetOf(values)}'`));
    expect(error).toMatchObject({ code: 'INPUT', message: expect.stringMatching(/"v".*0\.parquet.*1\.parquet/) });
  });

  it('are filtered in the shared type, and where a column is missing', async () => {
    const root = await parquetFolder(['SELECT 1.5 AS v', "SELECT 0.25 AS v, 'a' AS w", 'SELECT 2 AS v']);
    const where = (test) =>
      column(
        testDatabase().query(`SELECT v::DOUBLE FROM read_parquet('${root}', union_by_name => true) WHERE ${test}`),
      );
    expect([await where('v > 1'), await where('w IS NULL'), await where("w = 'a'")]).toEqual([
      [1.5, 2],
      [1.5, 2],
      [0.25],
    ]);
  });
});

it('reads the partitions that DuckDB writes as DuckDB does', async () => {
  const root = testFolder();
  const rows =
    "SELECT range::INT AS n, ['a b/c', 'é=%', NULL][range % 3 + 1] AS z, DATE '2024-01-01' + range::INT % 2 AS d FROM range(12)";
  await duckdb(`COPY (${rows}) TO '${root}/out' (FORMAT parquet, PARTITION_BY (z, d))`);
  const sql = `FROM read_parquet('${root}/out/**/*.parquet', filename = true) ORDER BY n`;
  expect(JSON.stringify(await testDatabase().query(sql))).toBe(JSON.stringify(await duckdb(sql)));
});

it('unites the keys of JSON files, and copies them by name', async () => {
  const root = tree({ 'a.json': '{"a":1}', 'b.json': '[{"b":"x","a":2.5}]', 'c.json': '' });
  const db = testDatabase();
  expect(await db.query(`FROM '${root}'`).values()).toEqual([
    [1, null],
    [2.5, 'x'],
  ]);
  await db.query(`CREATE TABLE t (b TEXT, c INT DEFAULT 7, a DOUBLE); COPY t FROM '${root}'`);
  expect(await db.query('FROM t').values()).toEqual([
    [null, 7, 1],
    ['x', 7, 2.5],
  ]);
});

it('tells a format by its first bytes', async () => {
  const parquet = readFileSync(`${await parquetFolder(['SELECT 1 AS n'])}/0.parquet`);
  const site = await serve({ a: parquet, b: '{"n": 1}', c: 'PAR1,n\n2,1\n' });
  for (const name of 'abc') expect(await scalar(testDatabase(), `SELECT n FROM '${site.url}/${name}'`)).toBe(1);
});

it('fetches under a tenth of remote Parquet for a selective query, and all of it once for a full one', async () => {
  const path = `${testFolder()}/a.parquet`;
  const rows = 'SELECT range AS id, hash(range) % 1000000 AS a, md5(range::TEXT) AS b FROM range(400000)';
  await duckdb(`COPY (${rows}) TO '${path}' (ROW_GROUP_SIZE 20000)`);
  const bytes = readFileSync(path);
  const site = await serve({ 'a.parquet': bytes });
  for (const [query, share, requests] of [
    ['SELECT count(*) FROM $', 0.01, 3],
    ['FROM $ WHERE id BETWEEN 300000 AND 300002', 0.1, 12],
    ['SELECT max(id), max(a), max(b) FROM $', 1.02, 70],
  ]) {
    Object.assign(site, { sentBytes: 0, requests: [] });
    const from = (place) => testDatabase().query(query.replace('$', `'${place}'`));
    expect(await from(`${site.url}/a.parquet`)).toEqual(await from(path));
    expect(site.sentBytes / bytes.length).toBeLessThan(share);
    expect(site.requests.length).toBeLessThanOrEqual(requests);
  }
});
