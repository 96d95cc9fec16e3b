import { describe, expect, it } from 'vitest';
import { failureOf, testDatabase } from '../support/database.ts';
import { column, tree, write } from './folder.ts';
import { serve } from './http-server.ts';

const lake = () => tree({ 'm=01/a.csv': 'zip,price\n1000,1.50\n', 'm=02/a.csv': 'zip,price\n2000,2.25\n' });
const typesOf = async (db) =>
  (await db.query('FROM t').columns()).map(({ name, type }) => `${name} ${type}`).join(', ');

describe('CREATE EXTERNAL TABLE', () => {
  it.each([
    ['', 'zip BIGINT, price DOUBLE, m VARCHAR', [2000, 2.25, '02']],
    ['STORED AS CSV PARTITIONED BY (m INT)', 'zip BIGINT, price DOUBLE, m INTEGER', [2000, 2.25, 2]],
    ['(z TEXT, p DECIMAL(5, 2)) PARTITIONED BY (m)', 'z VARCHAR, p DECIMAL(5,2), m VARCHAR', ['2000', '2.25', '02']],
    [
      "(m INT, z INT) PARTITIONED BY (m) OPTIONS ('format.has_header' 'true', delim = ',')",
      'm INTEGER, z INTEGER',
      [2, 2000],
    ],
  ])('t %s', async (clauses, types, row) => {
    const db = testDatabase();
    const root = lake();
    await db.query(`CREATE EXTERNAL TABLE t ${clauses} LOCATION '${root}'`);
    write(root, { 'm=03/broken.csv': '"' });
    expect([await typesOf(db), await db.query("FROM t WHERE m = '02'").values()]).toEqual([types, [row]]);
    await db.query('DROP TABLE t');
  });

  it.each([
    ["LOCATION '$/none.csv'", 'IO'],
    ["STORED AS ORC LOCATION '$'", 'BIND'],
    ["PARTITIONED BY (year) LOCATION '$'", 'BIND'],
    ['STORED AS CSV', 'SYNTAX'],
    ["LOCATION '$/..'", 'PERMISSION'],
  ])('t %s fails at once', async (clauses, code) => {
    const root = lake();
    const sql = `CREATE EXTERNAL TABLE t ${clauses.replace('$', root)}`;
    expect((await failureOf(testDatabase({ fileAccess: [root] }).query(sql))).code).toBe(code);
  });
});

it('reads a view over a glob anew', async () => {
  const root = lake();
  const db = testDatabase();
  await db.query(`CREATE VIEW v AS FROM '${root}/*/*.csv'`);
  write(root, { 'm=03/a.csv': 'zip,price\nN1,3\n' });
  expect(await column(db.query('SELECT zip FROM v'))).toEqual(['1000', '2000', 'N1']);
});

it('loads folders and URLs, and keeps their texts', async () => {
  const root = lake();
  const site = await serve({ prices: 'zip,price\n3000,3.10\n' });
  const db = testDatabase();
  await db.query('CREATE TABLE t (zip INT, price TEXT, m TEXT)');
  await db.append('t', root);
  await db.query(`COPY t (zip, price) FROM '${root}/m=01'; COPY t (zip, price) FROM '${site.url}/prices'`);
  expect(await db.query('SELECT price, m FROM t').values()).toEqual([
    ['1.50', '01'],
    ['2.25', '02'],
    ['1.50', null],
    ['3.10', null],
  ]);
});
