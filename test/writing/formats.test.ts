import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { failureOf, testDatabase, testFolder } from '../support/database.ts';
import { differences, EDGES, everyType, typesOf, workbench } from './support.ts';

const TIERS = ['interpreted', 'baseline', 'optimized'];

async function written(query: string, name: string, options = '') {
  const path = `${testFolder()}/${name}`;
  await testDatabase().query(`COPY (${query}) TO '${path}' ${options && `(${options})`}`);
  return readFileSync(path);
}
const text = async (...args: Parameters<typeof written>) => String(await written(...args));

describe('DuckDB reads back every type', () => {
  it.each([
    ['a.parquet', '', 13],
    ['a.parquet', '', 0],
    ['a.parquet', '(CODEC zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE 21000)', 25_000],
    ['a.parquet', '(COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0)', 25_000],
    ['a.parquet', '(COMPRESSION gzip, ROW_GROUP_SIZE 7)', 100],
    ['a.parquet', '(COMPRESSION brotli)', 100],
    ['a.parquet', '(COMPRESSION lz4)', 100],
    ['a.csv', '', 5000],
    ['a.csv.gz', '', 10_000],
    ['a.csv.zst', '', 100],
    ['a.json', '', 5000],
    ['a.json.gz', '(ARRAY)', 10_000],
  ])('from %s %s with %i rows', async (name, options, rows) => {
    const { db, duckdb, folder } = await workbench();
    // DuckDB reads a number in JSON through a double.
    const held = Object.keys(EDGES).filter((type) => !name.includes('json') || !/^DECIMAL\(\d\d/.test(type));
    const [query, path] = [everyType(rows, held), `'${folder}/${name}'`];
    expect(await db.query(`COPY (${query}) TO ${path} ${options}`)).toEqual([{ Count: rows }]);
    const types = await typesOf(duckdb, query);
    const columns = `columns = {${types.map(([column, type]) => `${column}: '${type}'`)}}`;
    if (name.includes('parquet')) {
      expect(await typesOf(duckdb, `FROM ${path}`)).toEqual(types);
      expect(await differences(duckdb, `FROM ${path}`, query)).toEqual([]);
    } else if (name.includes('csv')) {
      const read = `FROM read_csv(${path}, ${columns}, allow_quoted_nulls = false)`;
      expect(await differences(duckdb, read, query)).toEqual([]);
    } else {
      // A BLOB is written as its text, which DuckDB's reader would take for the bytes themselves.
      const read = `FROM read_json(${path}, ${columns.replace('BLOB', 'VARCHAR')})`;
      expect(await differences(duckdb, read, query)).toEqual([]);
    }
  });
});

describe.each(TIERS)('in the %s tier, rows keep their order', (tier) => {
  it.each(['a.parquet', 'a.csv', 'a.csv.zst', 'a.jsonl'])('in %s', async (name) => {
    const { db, duckdb, folder } = await workbench({ tier, threads: 4 });
    const table = `CREATE TABLE t AS SELECT range AS id, 'the kind of row ' || range % 97 AS kind,
      CASE WHEN range % 5 > 0 THEN 'k' || range % 3 END AS tag, range * 7 % 1000 / 8 AS ratio FROM range(150000)`;
    const query = `FROM t WHERE id % 11 > 0 UNION ALL SELECT id, tag, kind, ratio FROM t WHERE id < 30000`;
    await Promise.all([db.query(`${table}; COPY (${query}) TO '${folder}/${name}'`), duckdb.values(table)]);
    expect(await differences(duckdb, `FROM '${folder}/${name}'`, query)).toEqual([]);
  });
});

describe('CSV', () => {
  it('tells NULL from empty text, and text from what looks like another type', async () => {
    const query = `SELECT NULL AS a, '' AS b, '12' AS c, 12 AS d, 'true' AS e, ' x' AS f, '#x' AS g, '1-URGENT' AS "h,"`;
    expect(await text(query, 'a.csv')).toBe('a,b,c,d,e,f,g,"h,"\n,"","12",12,"true"," x","#x",1-URGENT\n');
  });

  it.each([
    ["DELIMITER '|', HEADER false", `1.5|"a'b""c"|\n`],
    ["QUOTE '''', ESCAPE '\\', NULLSTR 'NA', NEW_LINE '\\r\\n'", `n,t,z\r\n1.5,'a\\'b"c',NA\r\n`],
    ["SEP '.', HEADER 0", `"1.5"."a'b""c".\n`],
    ["NULL '1.5', HEADER 0", `"1.5","a'b""c",1.5\n`],
    ['FORCE_QUOTE *, HEADER 0', `"1.5","a'b""c",\n`],
    ["QUOTE '', DELIM '\\t', HEADER 0", `1.5\ta'b"c\t\n`],
  ])('follows %s', async (options, expected) => {
    expect(await text(`SELECT 1.5 AS n, 'a''b"c' AS t, NULL AS z`, 'a.csv', options)).toBe(expected);
  });

  it('finds a special byte at any place in a text of any length', async () => {
    const query = `SELECT repeat('a', x) || ',' || repeat('b', y) AS t FROM range(40) x, range(40) y ORDER BY t`;
    const rows = await testDatabase().query(query).values();
    expect(await text(query, 'a.csv', 'HEADER false')).toBe(rows.map(([value]) => `"${value}"\n`).join(''));
  });

  it('formats dates and timestamps', async () => {
    const query = "SELECT DATE '2024-02-13' AS d, TIMESTAMP '2024-02-13 05:06:00' AS t";
    expect(await text(query, 'a.tsv', "DATEFORMAT '%d/%m/%Y', TIMESTAMPFORMAT '%H.%M'")).toBe(
      'd\tt\n13/02/2024\t05.06\n',
    );
  });

  it('quotes formulas, and marks them as text when it is for a spreadsheet', async () => {
    const query = `SELECT '=1+1' AS "@a", '+x' AS b, '-x' AS c, chr(9) || '=x' AS d, '''x' AS e, -1 AS f, 'x=' AS g`;
    expect(await text(query, 'a.csv')).toBe(`"@a",b,c,d,e,f,g\n"=1+1","+x","-x","\t=x",'x,-1,x=\n`);
    expect(await text(query, 'a.csv', 'ESCAPE_FORMULAS')).toBe(
      `"'@a",b,c,d,e,f,g\n"'=1+1","'+x","'-x","'\t=x","''x",-1,x=\n`,
    );
  });

  it('is valid with no rows', async () => {
    expect(await text('FROM range(0)', 'a.csv')).toBe('range\n');
    expect(String(gunzipSync(await written('FROM range(0)', 'a.csv.gz', 'HEADER false')))).toBe('');
  });
});

describe('JSON', () => {
  it('is lines or an array, with distinct keys', async () => {
    const query = `SELECT range AS a, chr(1) || '"é' AS a FROM range(2)`;
    const rows = [0, 1].map((a) => ({ a, a_1: '\x01"é' }));
    expect(await text(query, 'a.json')).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
    expect(JSON.parse(await text(query, 'a.json', 'ARRAY true'))).toEqual(rows);
    expect(await text('FROM range(0)', 'a.json', 'ARRAY true')).toBe('[]\n');
  });

  it('has NaN as a word, or as a string', async () => {
    const query = "SELECT 'nan'::FLOAT AS a, ['-inf'::DOUBLE, 'nan'::DOUBLE, 1] AS b";
    expect(await text(query, 'a.json')).toBe('{"a":NaN,"b":[-Infinity,NaN,1.0]}\n');
    expect(await text(query, 'a.json', 'QUOTE_NON_FINITE')).toBe('{"a":"NaN","b":["-Infinity","NaN",1.0]}\n');
  });
});

describe('Arrow', () => {
  it.each([
    ['a.arrow', 'ARROW1'],
    ['a.arrows', '\xff\xff\xff\xff'],
  ])('in %s holds what a result holds', async (name, start) => {
    const query = everyType(30);
    const bytes = await written(query, name, 'ROW_GROUP_SIZE 8');
    expect(bytes.toString('latin1', 0, start.length)).toBe(start);
    const [actual, expected] = [tableFromIPC(bytes), await testDatabase().query(query).arrow()];
    expect(actual.batches.map(({ numRows }) => numRows)).toEqual([8, 8, 8, 6]);
    expect(String(actual.schema)).toBe(String(expected.schema));
    expect(actual.toArray().map(String)).toEqual(expected.toArray().map(String));
  });
});

it.each([
  ['SELECT 1', "'a.csv' (HEADR)", 'BIND', 'Did you mean "HEADER"?'],
  ['SELECT 1', "'a.parquet' (HEADER)", 'BIND', 'no option HEADER for Parquet'],
  ['SELECT 1', "'a.csv' (FORMAT xml)", 'BIND', 'one of csv, parquet'],
  ['SELECT 1', "'a.csv' (COMPRESSION snappy)", 'BIND', 'gzip, zstd'],
  ['SELECT 1', "'a.parquet' (COMPRESSION_LEVEL 3)", 'BIND', 'has levels'],
  ['SELECT 1', "'a.parquet' (ROW_GROUP_SIZE 0)", 'BIND', 'from 1'],
  ['SELECT 1', "'a.parquet.gz'", 'BIND', 'COMPRESSION'],
  ['SELECT 1', "'a.csv' (SEP ';', DELIM ',')", 'BIND', 'one option'],
  ['SELECT 1', "'a.csv' (DELIMITER '\"')", 'BIND', 'must differ'],
  ['SELECT 1', "'a.csv' (NULLSTR 'a,b')", 'BIND', 'NULLSTR'],
  ['SELECT 1 AS city', "'a.csv' (FORCE_QUOTE (cty))", 'BIND', 'Did you mean "city"?'],
  ['SELECT 1', "'a.csv' (APPEND)", 'BIND', 'need PARTITION_BY'],
  ["SELECT 'a,b'", "'a.csv' (QUOTE '')", 'CONVERSION', 'QUOTE'],
  ["SELECT INTERVAL '-1 day' AS wait", "'a.parquet'", 'CONVERSION', '"wait"'],
  ["SELECT [INTERVAL '1 microsecond'] AS wait", "'a.parquet'", 'CONVERSION', 'millisecond'],
  ["SELECT INTERVAL '9000000 hours'", "'a.arrow'", 'CONVERSION', 'nanoseconds'],
  [`SELECT ${10n ** 38n}::HUGEINT AS big`, "'a.parquet'", 'CONVERSION', '39 digits'],
])('refuses to copy %s to %s', async (query, target, code, fragment) => {
  const error = await failureOf(testDatabase().query(`COPY (${query}) TO '${testFolder()}/${target.slice(1)}`));
  expect([error.code, error.message]).toEqual([code, expect.stringContaining(fragment)]);
});
