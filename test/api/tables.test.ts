import { tableFromArrays } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { open } from '../../src/index.ts';
import { ENDLESS, failureOf, scalar, testDatabase } from '../support/database.ts';

const rows = [
  { id: 1, name: 'a' },
  { id: 2, name: 'b' },
];
const arrow = () => tableFromArrays({ id: Int32Array.of(1, 2), name: ['a', 'b'] });
const FORMS = {
  objects: () => rows,
  columns: () => ({ id: Int32Array.of(1, 2), name: ['a', 'b'] }),
  table: arrow,
  batch: () => arrow().batches[0],
  iterable: () => new Set(rows),
  async *'async rows'() {
    yield* rows;
  },
  async *'async batches'() {
    yield* [arrow().slice(0, 1).batches[0], arrow().slice(1).batches[0]];
  },
};

describe('register and append', () => {
  it.each(Object.keys(FORMS))('take %s', async (form) => {
    const db = testDatabase();
    await db.register('t', FORMS[form]());
    await db.append('t', FORMS[form]());
    expect(await db.query('FROM t')).toEqual([...rows, ...rows]);
  });

  it('copy the data, and replace a table of the same name', async () => {
    const db = testDatabase();
    const n = Float64Array.of(1, 2);
    await db.register('t', { n });
    n.fill(9);
    expect(await scalar(db, 'SELECT sum(n) FROM t')).toBe(3);
    await db.register('T', { n });
    expect(await scalar(db, 'SELECT sum(n) FROM t')).toBe(18);
  });

  it('take qualified and quoted names', async () => {
    const db = testDatabase();
    expect((await failureOf(db.register('sales.t', rows))).code).toBe('BIND');
    await db.query('CREATE SCHEMA sales');
    await db.register('sales."a.b"', rows);
    await db.register('my order', rows);
    expect(await scalar(db, 'SELECT count(*) FROM memory.sales."a.b", "my order"')).toBe(4);
    for (const name of ['', 'a..b', 'a.b.c.d', 7])
      expect((await failureOf(db.register(name, rows))).code).toBe('INPUT');
  });

  it('borrow the buffers of a result, which then cannot change', async () => {
    const db = testDatabase();
    await db.register('t', await db.query('FROM range(5000)').arrow(), { borrow: true });
    expect(await scalar(db, 'SELECT max(range) FROM t')).toBe(4999);
    expect((await failureOf(db.append('t', [{ range: 1 }]))).code).toBe('BIND');
    expect((await failureOf(db.register('u', rows, { borrow: true }))).code).toBe('INPUT');
    expect((await failureOf(db.register('u', rows, { header: true }))).code).toBe('INPUT');
  });

  it('match columns by name, and fill the others with their defaults', async () => {
    const db = testDatabase();
    await db.query("CREATE TABLE t (id SMALLINT, price DECIMAL(5,2), name VARCHAR DEFAULT 'unknown')");
    await db.append('t', [{ PRICE: '1.5', id: 1 }]);
    expect(await db.query('FROM t')).toEqual([{ id: 1, price: '1.50', name: 'unknown' }]);
    expect((await failureOf(db.append('t', [{ id: 2, prize: 3 }]))).message).toContain('prize');
  });

  it('append all or nothing', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (id INTEGER PRIMARY KEY)');
    function* endingIn(last: () => object) {
      for (let id = 0; id < 300000; id++) yield { id };
      yield last();
    }
    const fail = () => {
      throw new Error('The feed broke');
    };
    expect(
      (
        await failureOf(
          db.append(
            't',
            endingIn(() => ({ id: 0 })),
          ),
        )
      ).code,
    ).toBe('CONSTRAINT');
    expect(
      (
        await failureOf(
          db.append(
            't',
            endingIn(() => ({ id: 2 ** 40 })),
          ),
        )
      ).code,
    ).toBe('CONVERSION');
    expect(await failureOf(db.append('t', endingIn(fail)))).toMatchObject({
      code: 'INPUT',
      message: expect.stringMatching(/feed broke/),
    });
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(0);
  });

  it('let the source write to the same database, and end when it is closed', async () => {
    const db = open();
    await db.query('CREATE TABLE t (id INTEGER)');
    let stalled: () => void;
    async function* source() {
      await db.query('INSERT INTO t VALUES (1)');
      yield { id: 2 };
      await new Promise(() => stalled());
    }
    const appending = failureOf(db.append('t', source()));
    await new Promise<void>((resolve) => {
      stalled = resolve;
    });
    await db.close();
    expect((await appending).code).toBe('CANCELLED');
  });
});

describe('writes', () => {
  it('happen one at a time', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t AS SELECT 0 AS n FROM range(50000)');
    const write = (round: number) =>
      round % 2 ? db.query('UPDATE t SET n = n + 1') : db.query('INSERT INTO t SELECT max(n) FROM t');
    await Promise.all(Array.from({ length: 20 }, (_, round) => write(round)));
    expect(await db.query('SELECT n, count(*) FROM t GROUP BY n').values()).toEqual([[10, 50010]]);
  });

  it('count their rows', async () => {
    const db = testDatabase();
    expect(await scalar(db, 'CREATE TABLE t AS FROM range(10)')).toBe(10);
    expect(await scalar(db, 'UPDATE t SET range = 0 WHERE range > 6')).toBe(3);
    expect(await scalar(db, 'DELETE FROM t WHERE range = 0')).toBe(4);
  });

  it('leave nothing behind when they fail', async () => {
    const db = testDatabase();
    const failing = 'SELECT (range * 10000)::INTEGER AS n FROM range(300000)';
    await failureOf(db.query(`CREATE TABLE t AS ${failing}`));
    await db.query('CREATE TABLE t (n INTEGER)');
    await failureOf(db.query(`INSERT INTO t ${failing}`));
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(0);
  });

  it('can time out while they wait for their turn, and do not hold up readers', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (n BIGINT)');
    const controller = new AbortController();
    const first = failureOf(db.query(`INSERT INTO t ${ENDLESS}`, [], { signal: controller.signal }).values());
    const second = failureOf(db.query('INSERT INTO t VALUES (2)', [], { timeout: 10 }).values());
    const third = db.query('INSERT INTO t VALUES (3)').values();
    expect((await second).code).toBe('TIMEOUT');
    expect(await db.query('FROM t')).toEqual([]);
    controller.abort();
    await Promise.all([first, third]);
    expect(await db.query('FROM t')).toEqual([{ n: 3 }]);
  });

  it('do not disturb a stream that has started', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t AS FROM range(1000000)');
    let seen = 0;
    for await (const batch of db.query('FROM t').batches()) {
      if (seen === 0) await db.query('INSERT INTO t VALUES (1); DELETE FROM t WHERE range > 5; DROP TABLE t');
      seen += batch.numRows;
    }
    expect(seen).toBe(1000000);
  });
});
