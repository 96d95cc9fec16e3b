import { mkdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { FunctionOptions, OpenOptions } from '../../src/index.ts';
import { scalar, testDatabase, testFolder } from '../support/database.ts';

/** `spy(id)` and `spy_text(text)` give their argument, and note it. */
async function spied(open: OpenOptions = {}, options: Partial<FunctionOptions> = {}) {
  const db = testDatabase({ threads: 3, ...open });
  const seen: unknown[] = [];
  const note = (value: unknown) => seen[seen.push(value) - 1];
  db.function('spy', { args: ['BIGINT'], returns: 'BIGINT', ...options }, note);
  db.function('spy_text', { args: ['VARCHAR'], returns: 'VARCHAR', ...options }, note);
  await db.query(`CREATE TABLE t AS SELECT range AS id, range % 1000 AS k, 'name ' || range % 4 AS name FROM range(20000);
    CREATE TABLE few AS SELECT range * 5 AS id FROM range(3)`);
  return { db, seen };
}

const times = (count: number, value: unknown) => new Array(count).fill(value);

describe.each(['interpreted', 'optimized'] as const)('when %s, a function sees only its rows', (tier) => {
  it.each<[string, unknown[]]>([
    ['SELECT spy(id) FROM t WHERE id < 2', [0, 1]],
    ['SELECT sum(spy(id)) FROM t WHERE id + 0 < 2', [0, 1]],
    ['SELECT CASE WHEN id > 1 THEN 0 WHEN id = 0 THEN spy(id) ELSE spy(-id) END FROM t', [-1, 0]],
    ['SELECT coalesce(nullif(id, 7), spy(id)), id > 1 OR spy(id) = 0 FROM t', [0, 1, 7]],
    ['SELECT sum(spy(id)) FILTER (id = 3) FROM t', [3]],
    ['SELECT spy(CASE WHEN id = 3 THEN id END) FROM t', [3]],
    ['SELECT list_transform(range(id), lambda n: spy(n)) FROM t WHERE id < 3', [0, 0, 1]],
    ['SELECT CASE WHEN id < 0 THEN spy(1) END FROM t', []],
    ['SELECT spy(1) FROM t WHERE id < 0', []],
    ['SELECT spy(1) FROM few', [1, 1, 1]],
    ['FROM t WHERE id = spy(4) AND k = 4 AND id < 2000', [4, 4]],
    ['SELECT count(*) FROM (SELECT spy(id) FROM t)', []],
    ['EXPLAIN SELECT spy(1) FROM t JOIN few USING (id) WHERE spy(k) = 0', []],
    ['SELECT spy_text(name) FROM t WHERE id % 5000 = 1', times(4, 'name 1')],
    ["FROM t WHERE spy_text(name) = 'name 1' AND k = 1", times(20, 'name 1')],
    ['UPDATE t SET k = spy(id) WHERE id < 2', [0, 1]],
    ['UPDATE t SET k = 1, name = NULL WHERE spy(id) = 1 AND id < 2', [0, 1]],
    ['DELETE FROM t WHERE spy(id) = 1 AND id < 2', [0, 1]],
    ['INSERT INTO few VALUES (spy(1)), (spy(2))', [1, 2]],
    // The cheap work comes first.
    ['FROM t WHERE spy(id) > 0 AND id < 2', [0, 1]],
    ['FROM t JOIN few USING (id) WHERE spy(k) > 0', [0, 5, 10]],
    ['FROM t JOIN few USING (id) WHERE spy(k) = t.id', [0, 5, 10]],
    ['FROM t JOIN few ON spy(k) > 0 AND t.id = few.id', [0, 5, 10]],
    ['FROM t, few WHERE spy(k) > 0 AND t.id = few.id', [0, 5, 10]],
    ['FROM t WHERE spy(k) > 0 AND id IN (FROM few)', [0, 5, 10]],
    ['FROM t WHERE spy(k) > 0 AND id < (SELECT count(*) FROM few)', [0, 1, 2]],
    ['FROM (SELECT id, spy(k) FROM t) JOIN few USING (id)', [0, 5, 10]],
    ['FROM (SELECT id, spy(k) AS s FROM t) WHERE s > 0 AND id < 2', [0, 1]],
    ['SELECT spy(id) FROM t LIMIT 2 OFFSET 5', [5, 6]],
    ['SELECT spy(id), k + 1 AS next FROM t ORDER BY next DESC, id LIMIT 2', [999, 1999]],
    // Equal calls are made once.
    ['SELECT spy(id) AS s, s + 1 FROM few WHERE spy(id) BETWEEN 1 AND 7', [0, 5, 10]],
    ['SELECT CASE spy(id) WHEN 0 THEN 1 WHEN 5 THEN 2 END FROM few', [0, 5, 10]],
    ['SELECT spy(id), count(*) FROM few GROUP BY spy(id)', [0, 5, 10]],
    ['FROM few JOIN t ON spy(few.id) = t.k', [0, 5, 10]],
    ['WITH s AS (SELECT spy(id) AS s FROM few) FROM s a, s b', [0, 5, 10]],
    ['FROM (SELECT spy(id) FROM few), t', [0, 5, 10]],
  ])('in %s', async (sql, expected) => {
    const { db, seen } = await spied({ tier });
    await db.query(sql).profile();
    expect(seen.toSorted((a, b) => Number(a) - Number(b))).toEqual(expected);
  });

  it('and few more than a LIMIT needs in a filter', async () => {
    const { db, seen } = await spied({ tier });
    expect(await db.query('SELECT id FROM t WHERE spy(id) % 10 = 9 LIMIT 3').values()).toEqual([[9], [19], [29]]);
    expect(seen.length).toBeLessThan(64);
  });

  it('also where the filter reads one column of a dictionary', async () => {
    const { db } = await spied({ tier });
    let calls = 0;
    db.function('passes', { args: ['VARCHAR'], returns: 'BOOLEAN' }, () => ++calls > 0);
    await db.query("FROM t WHERE passes(name) AND id::VARCHAR LIKE '1999_'");
    await db.query('FROM t WHERE passes(name) LIMIT 3');
    expect(calls).toBe(13);
  });

  it('also after a sort, if it waits', async () => {
    const { db, seen } = await spied({ tier }, { concurrency: 4 });
    const sql = 'SELECT id + 1 AS next FROM t WHERE spy(id) % 10 = 0 ORDER BY next DESC LIMIT 2';
    expect(await db.query(sql).values()).toEqual([[19_991], [19_981]]);
    expect(seen.length).toBeLessThan(64);
  });
});

it('a call still guards what comes after it', async () => {
  const db = testDatabase();
  db.function('is_number', { args: ['VARCHAR'], returns: 'BOOLEAN' }, async (text) => /^\d+$/.test(text));
  await db.query("CREATE TABLE t AS FROM (VALUES ('1'), ('x'), ('7')) t(s)");
  expect(await db.query('FROM t WHERE is_number(s) AND s::INTEGER > 3').values()).toEqual([['7']]);
  expect(await scalar(db, 'SELECT s::INTEGER AS n FROM t WHERE is_number(s) ORDER BY n DESC LIMIT 1')).toBe(7);
});

it('a volatile function is called for each use, and once for a row that a join repeats', async () => {
  const db = testDatabase();
  let count = 0;
  db.function('next_id', { args: ['INTEGER'], returns: 'INTEGER', volatile: true }, (step) => (count += step));
  expect(await db.query('SELECT next_id(1), next_id(1)').values()).toEqual([[1, 2]]);
  expect(await db.query('FROM (SELECT next_id(1)), range(2)').values()).toEqual([
    [3, 0],
    [3, 1],
  ]);
});

it('the few rows that pass a filter are gathered into full batches', async () => {
  const { db } = await spied();
  const sizes: number[] = [];
  db.function('model', { args: ['BIGINT'], returns: 'BIGINT', by: 'batch', batchSize: 16 }, (ids) => {
    sizes.push(ids.length);
    return ids;
  });
  expect(await db.query('SELECT model(id) FROM t WHERE k = 1')).toHaveLength(20);
  expect(await db.query('FROM t WHERE model(id) > 1 AND k = 1')).toHaveLength(19);
  expect(sizes).toEqual([16, 4, 16, 4]);
});

it('a filter on a column from the path runs on rows, and not on paths', async () => {
  const { db, seen } = await spied();
  const folder = `${testFolder()}/parts`;
  mkdirSync(folder);
  await db.query(
    `COPY (SELECT id, id // 2 AS part FROM t LIMIT 3) TO '${folder}' (FORMAT parquet, PARTITION_BY (part))`,
  );
  expect(await scalar(db, `SELECT count(*) FROM '${folder}/*/*.parquet' WHERE spy(part) = 0`)).toBe(2);
  expect(seen.sort()).toEqual([0, 0, 1]);
});
