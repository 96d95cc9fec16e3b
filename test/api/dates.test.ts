import { expect, it } from 'vitest';
import { scalar, testDatabase } from '../support/database.ts';

it('takes a Date parameter as the same instant in every time zone', async () => {
  const db = testDatabase();
  const noon = new Date('2024-06-01T12:00:00Z');
  await db.query("SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (zoned TIMESTAMPTZ, plain TIMESTAMP)");
  await db.sql`INSERT INTO t VALUES (${noon}, ${noon})`;
  await db.append('t', [{ zoned: noon, plain: noon }]);
  expect(await db.query('SELECT DISTINCT * FROM t').texts()).toEqual([
    ['2024-06-01 21:00:00+09', '2024-06-01 12:00:00'],
  ]);
  const tests = ['zoned = $1', 'plain = $1', 'zoned IN ($1, NULL)', 'zoned - INTERVAL 1 HOUR = $1 - INTERVAL 1 HOUR'];
  for (const test of tests) expect(await scalar(db, `SELECT count(*) FROM t WHERE ${test}`, [noon])).toBe(2);
  expect(await scalar(db, 'SELECT count(*) FROM t WHERE zoned = ANY($1)', [[noon]])).toBe(2);
});
