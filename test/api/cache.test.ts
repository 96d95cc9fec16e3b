import { describe, expect, it } from 'vitest';
import type { Database } from '../../src/index.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';

async function hits(db: Database, texts: string[]): Promise<boolean[]> {
  const found = [];
  for (const text of texts) found.push((await db.query(text).profile()).cacheHit);
  return found;
}

describe('the program cache', () => {
  const below = (limit: number) => `SELECT count(*) FROM range(100) WHERE range < ${limit}`;

  it('plans twice for a literal that changes, and then never again', async () => {
    const db = testDatabase();
    expect(await hits(db, [1, 1, 2, 3, 1, 99].map(below))).toEqual([false, true, false, true, true, true]);
    for (const limit of [0, 7, 50]) expect(await scalar(db, below(limit))).toBe(limit);
  });

  it('keeps a program for each value that a plan depends on', async () => {
    const db = testDatabase();
    const sorted = (column: number) => `SELECT range AS up, -range AS down FROM range(3) ORDER BY ${column}`;
    expect(await hits(db, [1, 2, 1, 2].map(sorted))).toEqual([false, false, true, true]);
    expect([await scalar(db, sorted(1)), await scalar(db, sorted(2))]).toEqual([0, 2]);
    for (const count of [1, 2, 3, 1]) expect(await db.query('FROM range(9) LIMIT $1', [count])).toHaveLength(count);
  });

  it('follows literals into names and types', async () => {
    const db = testDatabase();
    for (const n of [2, 3, 4, 2]) {
      expect(await db.query(`SELECT ${n}`)).toEqual([{ [n]: n }]);
      expect(await scalar(db, `SELECT 1::DECIMAL(9, ${n}) AS n`)).toBe((1).toFixed(n));
    }
  });

  it.each(TIERS)('does not outlive the statistics that it used (%s)', async (tier) => {
    const db = testDatabase({ tier });
    await db.query("CREATE TABLE t AS SELECT 1 AS n, 'a' AS label");
    const summary = db.query('SELECT count(n), count(*) FILTER (n > 50), max(n), count(DISTINCT label) FROM t');
    expect(await summary.values()).toEqual([[1, 0, 1, 1]]);
    await db.query("INSERT INTO t VALUES (75, 'b')");
    expect(await summary.values()).toEqual([[2, 1, 75, 2]]);
    await db.query(
      "INSERT INTO t SELECT 2000000000 - range, 'c' || range FROM range(70000) UNION ALL SELECT NULL, NULL",
    );
    expect(await summary.values()).toEqual([[70002, 70001, 2000000000, 70002]]);
  });

  it('does not outlive a definition or a setting', async () => {
    const db = testDatabase();
    const half = 'SELECT n / 2 FROM t';
    await db.query('CREATE TABLE t AS SELECT 7 AS n');
    expect(await scalar(db, half)).toBe(3.5);
    await db.query('SET integer_division = true');
    expect(await scalar(db, half)).toBe(3);
    await db.query('DROP TABLE t; CREATE VIEW t AS SELECT 9 AS n');
    expect(await scalar(db, half)).toBe(4);
    await db.query('DROP VIEW t');
    expect((await failureOf(db.query(half))).code).toBe('BIND');
  });

  it('tells parameters apart by type and by being NULL', async () => {
    const db = testDatabase();
    const answers = [];
    for (const value of [1, null, 1.5, 2 ** 40, 2, null]) answers.push(await scalar(db, 'SELECT $1 + 1', [value]));
    expect(answers).toEqual([2, null, 2.5, 2 ** 40 + 1, 3, null]);
  });

  it('serves inserts, and never a stored result', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (n INTEGER)');
    const found = await hits(
      db,
      [...Array(40).keys()].map((n) => `INSERT INTO t VALUES (${n})`),
    );
    expect(found.filter(Boolean)).toHaveLength(38);
    expect(await scalar(db, 'SELECT sum(n) FROM t')).toBe(780);
    expect(await scalar(db, 'SELECT random()')).not.toBe(await scalar(db, 'SELECT random()'));
  });

  it('drops the program that was used longest ago, and may be off', async () => {
    const texts = [...'abacab'].map((name) => `SELECT 1 AS ${name}`);
    expect(await hits(testDatabase({ cacheSize: 2 }), texts)).toEqual([false, false, true, false, true, false]);
    expect(await hits(testDatabase({ cacheSize: 0 }), texts)).not.toContain(true);
  });

  it.each(TIERS)('lets a run outlast the eviction of its program (%s)', async (tier) => {
    const db = testDatabase({ cacheSize: 1, tier });
    let rows = 0;
    for await (const batch of db.query('SELECT range + 1 FROM range(1000000)').batches()) {
      if (rows === 0) await db.query('SELECT 1');
      rows += batch.numRows;
    }
    expect(rows).toBe(1000000);
  });

  it('serves many runs of one program at once', async () => {
    const db = testDatabase();
    const limits = [...Array(50).keys()];
    const count = (limit: number) => scalar(db, 'SELECT count(*) FROM range(100000) WHERE range < $1', [limit]);
    for (const _ of ['cold', 'warm']) expect(await Promise.all(limits.map(count))).toEqual(limits);
  });
});
