import { expect, it } from 'vitest';
import { differences, workbench } from './support.ts';

async function metadata(query: string, columns: string, options = '') {
  const { db, duckdb, folder } = await workbench();
  const path = `'${folder}/a.parquet'`;
  await db.query(`COPY (${query}) TO ${path} ${options}`);
  expect(await differences(duckdb, `FROM ${path}`, query)).toEqual([]);
  return duckdb.values(`SELECT ${columns} FROM parquet_metadata(${path})`);
}

const BOUNDS = 'stats_min_value, stats_max_value';

it('chooses a dictionary for each row group where values repeat', async () => {
  const query = `SELECT 'v' || CASE WHEN range < 1000 THEN range % 10 ELSE range END FROM range(2000)`;
  expect(await metadata(query, "encodings LIKE '%DICTIONARY%', row_group_num_rows", '(ROW_GROUP_SIZE 1000)')).toEqual([
    [true, 1000n],
    [false, 1000n],
  ]);
});

it('packs dictionary indexes of every width', async () => {
  const columns = Array.from({ length: 18 }, (_, bits) => `range * 7919 % ${2 ** bits + 1} * 1000003 AS c${bits}`);
  const options = '(DICTIONARY_SIZE_LIMIT 200000, ROW_GROUP_SIZE 200000)';
  const rows = await metadata(`SELECT ${columns} FROM range(135003)`, "encodings LIKE '%DICTIONARY%'", options);
  expect(rows).toEqual(columns.map(() => [true]));
});

it('orders bounds as each type does, and counts NULLs', async () => {
  const query = `FROM (VALUES (1::UINTEGER, 1::UBIGINT, -5::DECIMAL(30,1), 'z', 0.0::DOUBLE), (NULL, NULL, NULL, NULL, NULL),
    (4000000000::UINTEGER, 18446744073709551615::UBIGINT, 3::DECIMAL(30,1), 'é', 0.0::DOUBLE))`;
  expect(await metadata(query, `${BOUNDS}, stats_null_count`)).toEqual([
    ['1', '4000000000', 1n],
    ['1', '18446744073709551615', 1n],
    ['-5.0', '3.0', 1n],
    ['z', 'é', 1n],
    ['-0.0', '0.0', 1n],
  ]);
});

it('gives no bounds where there is a NaN', async () => {
  const query = "SELECT x::DOUBLE FROM (VALUES ('1'), ('nan'), ('2'), ('3')) t(x)";
  expect(await metadata(query, BOUNDS, '(ROW_GROUP_SIZE 2)')).toEqual([
    [null, null],
    ['2.0', '3.0'],
  ]);
});

it('shortens the bounds of long values, and keeps them bounds', async () => {
  const query = `SELECT repeat('東', 30), 'a' || repeat(chr(1114111), 20), repeat(chr(1114111), 20),
    ('a' || repeat('\\xFF', 80))::BLOB`;
  expect(await metadata(query, `${BOUNDS}, max_is_exact`)).toEqual([
    ['東'.repeat(21), `${'東'.repeat(20)}杲`, false],
    [`a${'\u{10ffff}'.repeat(15)}`, 'b', false],
    [null, null, null],
    [`a${'\\xFF'.repeat(63)}`, 'b', false],
  ]);
});

it('ends row groups at a size, and keeps metadata', async () => {
  const { db, duckdb, folder } = await workbench();
  const path = `'${folder}/a.parquet'`;
  await db.query(`COPY (FROM range(100000)) TO ${path} (ROW_GROUP_SIZE_BYTES '200KB', KV_METADATA {owner: 'me'})`);
  expect((await duckdb.values(`FROM parquet_metadata(${path})`)).length).toBeGreaterThan(3);
  expect(await duckdb.values(`SELECT decode(key), decode(value) FROM parquet_kv_metadata(${path})`)).toEqual([
    ['owner', 'me'],
  ]);
});

it('holds a HUGEINT as a decimal, and a column of untyped NULLs', async () => {
  const query = `SELECT ${10n ** 38n - 1n}::HUGEINT AS big, NULL AS nothing`;
  expect(await metadata(query, 'type')).toEqual([['FIXED_LEN_BYTE_ARRAY'], ['INT32']]);
});
