import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { serve } from '../files/http-server.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { failureOf, testDatabase, testFolder } from '../support/database.ts';
import { bytesRead, useOracle } from './support.ts';

const oracle = useOracle();

/** The same filter over a loaded table, which knows nothing of the file's statistics. */
async function expectAsLoaded(path: string, filters: readonly string[], columns = '*'): Promise<void> {
  const db = testDatabase();
  await db.query(`CREATE TABLE loaded AS FROM '${path}'`);
  for (const filter of filters) {
    const rowsOf = (table: string) => db.query(`SELECT ${columns} FROM ${table} WHERE ${filter}`).values();
    expect(await rowsOf(`'${path}'`), filter).toEqual(await rowsOf('loaded'));
  }
}

/** A query that succeeds on this copy has not read that page. */
const withBrokenFirstPage = (path: string) =>
  join(testFolder({ 'x.parquet': readFileSync(path).fill(0xff, 4, 12) }), 'x.parquet');

const comparisons = (column: string, values: readonly string[]) =>
  values.flatMap((value) => ['=', '<>', '<', '<=', '>', '>='].map((operator) => `${column} ${operator} ${value}`));

describe('row groups', () => {
  let path: string;
  beforeAll(async () => {
    const query = `SELECT i, (i * 100000)::UINTEGER AS unsigned, (i - 20000)::DECIMAL(25,2) AS price, i / 4 AS share,
      DATE '2020-01-01' + (i // 100)::INTEGER AS day, (TIMESTAMP '2020-01-01' + to_seconds(i))::TIMESTAMP_MS AS moment,
      CASE WHEN i < 38912 THEN 'name ' ELSE 'ñame ' END || lpad(i::VARCHAR, 5, '0') AS name,
      CASE WHEN i >= 38912 THEN i END AS late, i % 10 * 1000 + i // 2048 AS scattered, 'tag' || scattered AS tag,
      md5(i::VARCHAR) AS payload FROM range(40960) t(i)`;
    path = await oracle.write('sorted.parquet', query, 'ROW_GROUP_SIZE 2048');
  });

  it.each([
    'i = 2048',
    'i BETWEEN 2047 AND 2048',
    'i IN (5, 40000)',
    'i = 5 OR i = 40000',
    'unsigned > 4000000000',
    'price < -19000.5',
    'share <= 511.75',
    `day = DATE '2020-02-01'`,
    `moment >= TIMESTAMP '2020-01-01 11:00:00'`,
    `name = 'name 12345'`,
    `name > 'z'`,
    `name LIKE 'name 123_5%'`,
    `starts_with(name, 'ñ')`,
    'late IS NOT NULL',
    'late > 0',
    'scattered = 5007',
    `tag IN ('tag5007', 'tag4444')`,
    'i IN (SELECT j + 3000 FROM range(10) t(j))',
  ])('are skipped for %s', async (filter) => {
    const db = testDatabase();
    await oracle.agree(db, ['count(*)', 'min(i)', 'max(payload)'], `'${path}' WHERE ${filter}`);
    const read = await bytesRead(db, `SELECT max(payload) FROM '${path}' WHERE ${filter}`);
    expect(read).toBeGreaterThan(0);
    expect(read).toBeLessThan(statSync(path).size / 8);
  });

  it('are skipped by the values of each run', async () => {
    const db = testDatabase();
    for (const row of [7, 30000, 12345, 7]) {
      const name = `name ${String(row).padStart(5, '0')}`;
      expect(await db.query(`SELECT i FROM '${path}' WHERE name = $1`, [name]).values()).toEqual([[row]]);
      expect(await db.query(`SELECT i FROM '${path}' WHERE name LIKE '${name}%'`).values()).toEqual([[row]]);
    }
  });

  it('are not fetched from a server', async () => {
    const site = await serve({ 'x.parquet': readFileSync(path) });
    const sql = `SELECT i, late, payload = md5(i::VARCHAR) FROM '${site.url}/x.parquet' WHERE name = 'name 12345'`;
    expect(await testDatabase().query(sql).values()).toEqual([[12345, null, true]]);
    expect(site.sentBytes).toBeLessThan(statSync(path).size / 10);
  });

  it('are not read to be counted', async () => {
    const db = testDatabase();
    expect(await db.query(`SELECT count(*) FROM '${path}'`).values()).toEqual([[40960]]);
    expect(await bytesRead(db, `SELECT count(*) FROM '${path}'`)).toBe(0);
  });

  it('leave a column unread where no row survives the filter', async () => {
    const read = await bytesRead(testDatabase(), `SELECT max(payload) FROM '${path}' WHERE name LIKE '%12345'`);
    expect(read).toBeLessThan(statSync(path).size / 4);
  });
});

describeCorpus('statistics of other writers', () => {
  const file = (name: string) => corpusPath('parquet', `${name}.parquet`);
  const FLOATS = ['-2', '0', `'-0'::FLOAT`, '3', '5', '100', `'nan'::FLOAT`];

  it.each(['float_ieee754', 'double_typedef', 'float16_typedef'])('mind NaN in %s', (column) =>
    expectAsLoaded(file('floating_orders_nan_count'), comparisons(column, FLOATS), column),
  );

  it('mind NaN as a bound', () => expectAsLoaded(file('nan_in_stats'), comparisons('x', FLOATS)));

  it('mind truncated bounds', () =>
    expectAsLoaded(file('binary_truncated_min_max'), [
      ...comparisons('utf8_full_truncation', [`'Al'`, `'Kevin Bacon'`, `'Kf'`]),
      ...comparisons('utf8_partial_truncation', [`'Alice Johnson'`, `'🚀Kevin Bacon'`]),
      `utf8_full_truncation LIKE 'Alice%'`,
    ]));

  it.each(['fixed_length_decimal', 'fixed_length_decimal_legacy', 'byte_array_decimal', 'int32_decimal'])(
    'mind the order of %s',
    (name) => expectAsLoaded(file(name), comparisons('value', ['1', '2', '24'])),
  );

  it.each(['data_index_bloom_encoding_stats', 'data_index_bloom_encoding_with_length'])(
    'use the Bloom filter of %s',
    async (name) => {
      const db = testDatabase();
      const present = (await db.query(`FROM '${file(name)}'`).values()).flat();
      await expectAsLoaded(
        file(name),
        present.map((text) => `String = '${text}'`),
      );
      const broken = withBrokenFirstPage(file(name));
      expect(await db.query(`FROM '${broken}' WHERE String = 'absent'`).values()).toEqual([]);
      expect((await failureOf(db.query(`FROM '${broken}' WHERE String = 'dog'`))).code).toBe('INPUT');
    },
  );

  it('skip pages by their index', async () => {
    const path = file('alltypes_tiny_pages');
    await expectAsLoaded(path, [
      ...['id = 0', 'id BETWEEN 3000 AND 3100', 'id IN (1, 3650, 7299)', 'id > 7290 AND month = 12', 'year < 2009'],
      ...[`date_string_col = '03/01/10'`, `date_string_col LIKE '12/3%' AND bool_col`, 'month = 2 AND id < 2000'],
    ]);
    const db = testDatabase();
    const broken = withBrokenFirstPage(path);
    expect(await db.query(`SELECT id FROM '${broken}' WHERE id = 4000`).values()).toEqual([[4000]]);
    expect((await failureOf(db.query(`SELECT id FROM '${broken}' WHERE id = 122`))).code).toBe('INPUT');
  });

  it.each([
    ['alltypes_tiny_pages', 'true'],
    ['alltypes_tiny_pages', 'id IN (1, 3650, 7299) OR id = 5'],
    ['nullable.impala', 'id > 2'],
    ['data_index_bloom_encoding_stats', `String = 'dog'`],
  ])('serve %s from a server, where %s', async (name, filter) => {
    const [db, site] = [testDatabase({ threads: 3 }), await serve({ 'x.parquet': readFileSync(file(name)) })];
    const rowsOf = (path: string) => db.query(`FROM '${path}' WHERE ${filter}`).values();
    expect(await rowsOf(`${site.url}/x.parquet`)).toEqual(await rowsOf(file(name)));
  });

  it('skip pages of NULLs', () =>
    expectAsLoaded(file('int32_with_null_pages'), [
      'int32_field IS NULL',
      'int32_field IS NOT NULL',
      'int32_field > 2100000000',
    ]));
});
