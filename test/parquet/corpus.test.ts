import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Database, open } from '../../src/index.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { openOracle } from '../support/duckdb.ts';

/** DuckDB cannot read the first two, and the third has instants that it does not print. */
const CHECKED_APART = ['byte_stream_split_extended.gzip.parquet', 'map_no_value.parquet', 'int96_from_spark.parquet'];

describeCorpus('the Parquet corpus', () => {
  let db: Database;
  let oracle: Awaited<ReturnType<typeof openOracle>>;
  beforeAll(async () => {
    db = open();
    oracle = await openOracle();
  });
  afterAll(async () => {
    await db.close();
    oracle.close();
  });
  const from = (file: string) => `FROM '${corpusPath('parquet', file)}'`;
  const values = (sql: string) => db.query(sql).values();
  const files = readdirSync(corpusPath('parquet'), { recursive: true, encoding: 'utf8' });

  it.each(files.filter((file) => file.endsWith('.parquet') && !CHECKED_APART.includes(file)))(
    'reads %s',
    async (file) => {
      const described = await oracle.values(`DESCRIBE ${from(file)}`);
      const isGeometry = (type: unknown) => String(type).startsWith('GEOMETRY');
      const expectedTypes = described.map(([name, type]) => [
        name,
        isGeometry(type) ? 'BLOB' : String(type).replace('"NULL"', 'NULL'),
      ]);
      expect((await values(`DESCRIBE ${from(file)}`)).map((row) => row.slice(0, 2))).toEqual(expectedTypes);

      const select = (wrap: string) =>
        `SELECT ${described.map(([name, type], at) => `${isGeometry(type) ? wrap : ''}("${name}")::VARCHAR AS c${at}`)} ${from(file)}`;
      const expected = (await oracle.values(select('st_aswkb'))).map((row) =>
        row.map((text) => (text === '-nan' ? 'nan' : text)),
      );
      expect(await values(select(''))).toEqual(expected);
      const count = `SELECT count(*)::INTEGER ${from(file)}`;
      expect(await values(count)).toEqual(await oracle.values(count));
    },
  );

  it.each(files.filter((file) => file.endsWith('_expect.csv')))('has the values of %s', async (file) => {
    const rows = await values(from(file.replace('_expect.csv', '.parquet')));
    const read = rows.map((row) => row.map((value) => (value === null ? null : String(value))));
    const path = corpusPath('parquet', file);
    expect(read.length).toBeGreaterThan(0);
    expect(read).toEqual(await oracle.values(`FROM read_csv('${path}', all_varchar = true, header = true)`));
  });

  it('reads split byte streams as it reads their plain twins', async () => {
    const pairs = ['float16', 'float', 'double', 'int32', 'int64', 'flba5', 'decimal'];
    const counts = pairs.map((name) => `count(*) FILTER (${name}_plain = ${name}_byte_stream_split)::INTEGER`);
    expect(await values(`SELECT ${counts} ${from(CHECKED_APART[0])}`)).toEqual([pairs.map(() => 200)]);
  });

  it('reads a map with no values as a list of its keys', async () => {
    expect(await values(`SELECT my_map::VARCHAR, my_map_no_v, my_list ${from(CHECKED_APART[1])} LIMIT 2`)).toEqual([
      ['{1=NULL, 2=NULL, 3=NULL}', [1, 2, 3], [1, 2, 3]],
      ['{4=NULL, 5=NULL, 6=NULL}', [4, 5, 6], [4, 5, 6]],
    ]);
  });

  it('reads the INT96 timestamps of Spark, up to the year 290,000', async () => {
    expect((await values(`SELECT epoch_us(a)::VARCHAR ${from(CHECKED_APART[2])}`)).flat()).toEqual([
      ...['1704141296123456', '1704070800000000', '253402225200000000', '1735599600000000'],
      ...[null, '9089380393200000000'],
    ]);
  });
});
