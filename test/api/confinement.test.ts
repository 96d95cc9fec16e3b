import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

describe('fileAccess', () => {
  function confined() {
    const root = testFolder();
    const [inside, outside] = ['in', 'in-not'].map((name) => join(root, name));
    for (const folder of [inside, outside, join(inside, 'parts')]) mkdirSync(folder);
    for (const folder of [inside, outside]) writeFileSync(join(folder, 'a.csv'), 'a\n1\n');
    symlinkSync(outside, join(inside, 'folder'));
    symlinkSync(outside, join(inside, 'parts', 'a=1'));
    symlinkSync(join(outside, 'a.csv'), join(inside, 'link.csv'));
    symlinkSync(join(outside, 'new.csv'), join(inside, 'dangling.csv'));
    return { inside, outside, db: testDatabase({ fileAccess: [inside] }) };
  }

  it.each([
    "FROM '$in/../in-not/a.csv'",
    "FROM 'file://$out/a.csv'",
    "FROM '$in/folder/a.csv'",
    "FROM '$in/folder/../in-not/a.csv'",
    "FROM '$in/l*.csv'",
    "FROM '$in/f*/*.csv'",
    "FROM '$in*/a.csv'",
    "FROM read_csv(['$in/a.csv', '$out/a.csv'])",
    "FROM read_json('$in/link.csv')",
    "FROM read_parquet('$in/link.csv')",
    "FROM read_arrow('$in/link.csv')",
    "DESCRIBE FROM '$out/a.csv'",
    "CREATE VIEW v AS FROM '$in/link.csv'; FROM v",
    "CREATE TABLE t (a INTEGER); COPY t FROM '$in/link.csv'",
    "COPY (SELECT 2 AS a) TO '$in/link.csv'",
    "COPY (SELECT 2 AS a) TO '$in/dangling.csv'",
    "COPY (SELECT 2 AS a) TO '$in/folder/new.csv'",
    "COPY (SELECT 2 AS a) TO '$in/missing/../../in-not/new.csv'",
    "COPY (SELECT 1 AS a, 2 AS b) TO '$in/folder' (FORMAT csv, PARTITION_BY a, OVERWRITE)",
    "PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '$in/dangling.csv'; SELECT 1",
  ])('refuses %s', async (text) => {
    const { inside, outside, db } = confined();
    const error = await failureOf(db.query(text.replaceAll('$in', inside).replaceAll('$out', outside)));
    expect(error.code, error.message).toBe('PERMISSION');
    expect(readdirSync(outside)).toEqual(['a.csv']);
    expect(readFileSync(join(outside, 'a.csv'), 'utf8')).toBe('a\n1\n');
  });

  it('appends to no partition that is a link', async () => {
    const { inside, outside, db } = confined();
    const sql = `COPY (SELECT 1 AS a, 2 AS b) TO '${inside}/parts' (FORMAT csv, PARTITION_BY a, APPEND)`;
    expect((await failureOf(db.query(sql))).code).toBe('IO');
    expect(readdirSync(outside)).toEqual(['a.csv']);
  });

  it('keeps the value of a partition from naming a folder outside', async () => {
    const { inside, outside, db } = confined();
    await db.query(`COPY (SELECT '/../../../in-not' AS a, 2 AS b) TO '${inside}/new' (FORMAT csv, PARTITION_BY a)`);
    expect(readdirSync(outside)).toEqual(['a.csv']);
    expect(await scalar(db, `SELECT a FROM '${inside}/new/*/*.csv'`)).toBe('/../../../in-not');
  });

  it.each(['file_access', 'enable_external_access', 'allowed_directories', 'temp_directory'])(
    'has no setting %s',
    async (name) => {
      expect((await failureOf(confined().db.query(`SET ${name} = 'true'`))).code).toBe('BIND');
    },
  );
});

it('lets SQL take no more memory or threads than open gave', async () => {
  const db = testDatabase({ memoryLimit: '100MB', threads: 1, tier: 'optimized' });
  for (const sql of ["SET memory_limit = '101MB'", "PRAGMA memory_limit = '1TB'"])
    expect((await failureOf(db.query(sql))).code).toBe('PERMISSION');
  await db.query("SET memory_limit = '50MB'; RESET memory_limit; SET threads = 8");
  expect((await failureOf(db.query('SELECT len(list(range)) FROM range(20000000)'))).code).toBe('OUT_OF_MEMORY');
  const { pipelines } = await db.query('SELECT max(range % 1001) FROM range(20000000)').profile();
  expect(Math.max(...pipelines.map(({ threads }) => threads.length))).toBe(1);
});

it.each(['__proto__', 'constructor', 'toString', 'a"b\'c`d', 'line\nbreak\u2028', '"}); throw 1; ({"', '\\'])(
  'takes %j as only a name',
  async (name) => {
    const db = testDatabase();
    const quoted = `"${name.replaceAll('"', '""')}"`;
    const row = { [name]: { [name]: 1 } };
    const entries = (value: object): unknown => {
      expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
      return Object.entries(value).map(([key, inner]) => [key, typeof inner === 'object' ? entries(inner) : inner]);
    };
    await db.register('t', [row]);
    await db.append('t', { [name]: [row[name]] });
    const folder = testFolder();
    const sources = ['t', `(SELECT {${quoted}: 1} AS ${quoted} FROM range(2))`];
    for (const format of ['parquet', 'json', 'arrow']) {
      await db.query(`COPY t TO '${folder}/t.${format}'`);
      sources.push(`'${folder}/t.${format}'`);
    }
    for (const source of sources)
      expect((await db.query(`SELECT ${quoted} FROM ${source}`)).map(entries)).toEqual([row, row].map(entries));
  },
);
