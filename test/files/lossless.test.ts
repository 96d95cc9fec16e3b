import { describe, expect, test } from 'vitest';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { range, tree } from './folder.ts';

const WAYS = {
  'CSV types': (folder, type) => `SELECT v::VARCHAR FROM read_csv('${folder}/v.csv', types => {'v': '${type}'})`,
  'JSON types': (folder, type) => `SELECT v::VARCHAR FROM read_json('${folder}/v.jsonl', types => {'v': '${type}'})`,
  ...Object.fromEntries(
    ['csv', 'jsonl'].flatMap((extension) => [
      [
        `COPY from ${extension}`,
        (folder, type) =>
          `CREATE TABLE t (k INT, v ${type}); COPY t FROM '${folder}/v.${extension}'; SELECT v::VARCHAR FROM t`,
      ],
      [
        `an external table of ${extension}`,
        (folder, type) =>
          `CREATE EXTERNAL TABLE t (k INT, v ${type}) LOCATION '${folder}/v.${extension}'; SELECT v::VARCHAR FROM t`,
      ],
    ]),
  ),
};

const saved = (value) =>
  tree({ 'v.csv': `k,v\n1,${value}\n`, 'v.jsonl': `{"k":1,"v":${Number.isNaN(+value) ? `"${value}"` : value}}\n` });

describe.each(Object.entries(WAYS))('%s', (_, sql) => {
  test.each([
    ['1.5', 'INTEGER'],
    ['1.255', 'DECIMAL(6,2)'],
    ['1e60', 'FLOAT'],
    ['2024-02-13 10:30:00', 'DATE'],
    ['2024-02-13 10:30:00.123456789', 'TIMESTAMP'],
    ['2024-02-13 10:30:00', 'TIME'],
  ])('refuses %s as %s', async (value, type) => {
    const { code } = await failureOf(testDatabase().query(sql(saved(value), type)));
    expect(code).toBe('CONVERSION');
  });

  test.each([
    ['2.0', 'INTEGER', '2'],
    ['1.250', 'DECIMAL(6,2)', '1.25'],
    ['0.1', 'FLOAT', '0.1'],
    ['1234567890123456.78', 'DECIMAL(20,2)', '1234567890123456.78'],
    ['2024-02-13 00:00:00', 'DATE', '2024-02-13'],
    ['2024-02-13T10:30:00Z', 'TIMESTAMP', '2024-02-13 10:30:00'],
    ['10:30', 'TIME', '10:30:00'],
  ])('takes %s as %s', async (value, type, text) => {
    expect(await scalar(testDatabase(), sql(saved(value), type))).toBe(text);
  });
});

test.each(Object.keys(WAYS))('%s drops no offset', async (way) => {
  const outcome = scalar(testDatabase(), WAYS[way](saved('2024-02-13 10:30:00+02'), 'TIMESTAMP'));
  // JSON that no option gives a type has an instant, which converts to the database's zone.
  if (way.endsWith('jsonl')) expect(await outcome).toBe('2024-02-13 08:30:00');
  else expect((await failureOf(outcome)).code).toBe('CONVERSION');
});

test.each([
  ['its escapes', '1,x', '2,"say \\"hi\\""', 'say "hi"'],
  ['its quotes', '1,"a" b', '2,"c"', 'c'],
  ['its quoted numbers', '1,5', '2,"6"', '6'],
  ['its doubtful dates', '1,13/02/2024', '2,01/02/2024', '01/02/2024'],
])('the last of many CSV files is read as it would be alone: %s', async (_, usual, last, value) => {
  const files = range(40, 10).map((name) => [`${name}.csv`, `k,v\n${name === 49 ? last : usual}\n`]);
  expect(await scalar(testDatabase(), `SELECT v FROM '${tree(Object.fromEntries(files))}' WHERE k = 2`)).toBe(value);
});

describe('COPY FROM', () => {
  const copied = (columns, name, content, listed = '') =>
    testDatabase()
      .query(`CREATE TABLE t (${columns}); COPY t ${listed} FROM '${tree({ [name]: content })}/${name}'; FROM t`)
      .values();

  test('gives a text column the strings of JSON without their quotes', async () => {
    expect(await copied('v TEXT', 'a.jsonl', '{"v":"007"}\n{"v":5}')).toEqual([['007'], ['5']]);
  });

  test.each(['', '[]'])('takes JSON with no records: %j', async (content) => {
    expect(await copied('k INT, v TEXT', 'a.json', content)).toEqual([]);
    const location = `${tree({ 'a.json': content })}/a.json`;
    const sql = `CREATE EXTERNAL TABLE t (k INT, v TEXT) LOCATION '${location}'; SELECT count(k) FROM t`;
    expect(await scalar(testDatabase(), sql)).toBe(0);
  });

  test('reads lists and structs from CSV', async () => {
    const columns = 'l INT[], s STRUCT(a TEXT)';
    expect(await copied(columns, 'a.csv', `l,s\n"[1, 2]",{'a': x}\n`)).toEqual([[[1, 2], { a: 'x' }]]);
    expect((await failureOf(copied(columns, 'a.csv', 'l,s\n[1.5],\n'))).code).toBe('CONVERSION');
  });

  test('refuses a header with the same names in another order, unless they are listed', async () => {
    expect((await failureOf(copied('k INT, v INT', 'a.csv', 'v,k\n1,2\n'))).message).toContain('(v, k)');
    expect(await copied('k INT, v INT', 'a.csv', 'v,k\n1,2\n', '(v, k)')).toEqual([[2, 1]]);
  });

  test('says that a workbook is not CSV', async () => {
    expect((await failureOf(copied('k INT', 'a.xlsx', 'PK\x03\x04\0'))).message).toContain('Excel workbook');
  });
});
