import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { testDatabase, testFolder } from '../support/database.ts';
import { differences, EDGES, everyType, workbench } from './support.ts';

const SEEDED = { seed: 4, numRuns: 25 };

const textsOf = async (db, query: string) => await db.query(`SELECT COLUMNS(*)::VARCHAR FROM (${query})`).values();

it.each([
  ['a.parquet', ['snappy', 'zstd', 'none']],
  ['a.arrow', ['none', 'zstd']],
  ['a.arrows', ['none', 'lz4']],
])('%s gives back any types, in groups of any size', async (name, codecs) => {
  const [db, path] = [testDatabase(), `'${testFolder()}/${name}'`];
  const types = fc.shuffledSubarray(Object.keys(EDGES), { minLength: 1, maxLength: 8 });
  const [rows, groupRows] = [fc.integer({ min: 0, max: 3000 }), fc.integer({ min: 20, max: 2500 })];
  const property = fc.property(
    types,
    rows,
    groupRows,
    fc.constantFrom(...codecs),
    async (chosen, count, size, codec) => {
      const query = everyType(count, chosen);
      await db.query(`COPY (${query}) TO ${path} (CODEC ${codec}, ROW_GROUP_SIZE ${size})`);
      expect(await textsOf(db, `FROM ${path}`)).toEqual(await textsOf(db, query));
    },
  );
  await fc.assert(property, SEEDED);
});

it.each([
  [
    'a.csv',
    (path: string) => `read_csv(${path}, delim => ',', header => true, types => ['BIGINT', 'VARCHAR', 'DOUBLE'])`,
  ],
  ['a.json', (path: string) => path],
  ['a.parquet', (path: string) => path],
])('%s gives back any text and any double', async (name, read) => {
  const [db, path] = [testDatabase(), `'${testFolder()}/${name}'`];
  const unit = fc.constantFrom(...'",\n\r\t \\=\'#-1a\x01é😀', 'some plain words');
  const row = fc.tuple(
    fc.option(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
    fc.option(fc.string({ unit })),
    fc.option(fc.double()),
  );
  const property = fc.property(fc.array(row, { maxLength: 60, size: 'max' }), async (random) => {
    const rows = [[1n, 'text', 0.5], [null, null, null], ...random];
    await db.query('CREATE OR REPLACE TABLE t (n BIGINT, t VARCHAR, d DOUBLE)');
    await db.append(
      't',
      rows.map(([n, t, d]) => ({ n, t, d })),
    );
    await db.query(`COPY t TO ${path}`);
    expect(await db.query(`FROM ${read(path)}`)).toEqual(await db.query('FROM t'));
  });
  await fc.assert(property, SEEDED);
});

it('CSV gives back, with no options, text that looks like another type and rows of NULLs', async () => {
  const { db, duckdb, folder } = await workbench();
  const query = `FROM (VALUES ('12', 1, '1.50', 'true', ''), (NULL, NULL, NULL, NULL, NULL), ('7', 2, '1e3', 'FALSE', ' a'))`;
  await db.query(`COPY (${query}) TO '${folder}/a.csv'; COPY (FROM (VALUES (1), (NULL), (2))) TO '${folder}/b.csv'`);
  expect(await db.query(`FROM '${folder}/a.csv'`)).toEqual(await db.query(query));
  expect(await db.query(`FROM '${folder}/b.csv'`).values()).toEqual([[1], [null], [2]]);
  expect(await duckdb.values(`FROM '${folder}/b.csv'`)).toEqual([[1n], [null], [2n]]);
});

it('page indexes let our reader skip only what it may', async () => {
  const [db, path] = [testDatabase(), `'${testFolder()}/a.parquet'`];
  await db.query(`CREATE TABLE t AS SELECT range AS n, repeat('é', 40) || lpad(range::VARCHAR, 6, '0') AS long,
    'k' || range // 10000 AS coded, CASE WHEN range = 50000 THEN 'nan'::DOUBLE WHEN range > 45000 THEN range END AS d,
    CASE WHEN range > 45000 THEN -range END AS sparse, [range, NULL] AS list FROM range(100000); COPY t TO ${path}`);
  const tests = [
    'n BETWEEN 20479 AND 20480',
    "long = repeat('é', 40) || '070000'",
    "coded = 'k6'",
    'd > 99990',
    'sparse IS NULL',
    'sparse >= -45002',
  ];
  for (const test of tests) {
    const from = (source: string) => db.query(`SELECT count(*), sum(n), sum(list[1]) FROM ${source} WHERE ${test}`);
    expect(await from(path), test).toEqual(await from('t'));
  }
});

it("snappy's runs, repeats and noise of every length read back in DuckDB", async () => {
  const { db, duckdb, folder } = await workbench();
  const query = `SELECT repeat(left(md5((range // 3)::VARCHAR), range % 33), range * 7 % 41) || left(md5(range::VARCHAR), range % 19),
    CASE WHEN range % 1000 = 7 THEN repeat('z', 70000 + range) END, range * range FROM range(4000)`;
  for (const rows of [3, 4000]) {
    await db.query(`COPY (${query}) TO '${folder}/a.parquet' (ROW_GROUP_SIZE ${rows}, DICTIONARY_SIZE_LIMIT 0)`);
    expect(await differences(duckdb, `FROM '${folder}/a.parquet'`, query)).toEqual([]);
  }
});
