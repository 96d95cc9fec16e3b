import { getEventListeners } from 'node:events';
import { describe, expect, it } from 'vitest';
import { open } from '../../src/index.ts';
import { ENDLESS, failureOf, scalar, testDatabase } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';

describe('consuming a query', () => {
  const sql = "SELECT range AS n, 'x' || range AS label FROM range(2)";

  it('gives objects, arrays, text and Arrow', async () => {
    const query = testDatabase().query(sql);
    const objects = [
      { n: 0, label: 'x0' },
      { n: 1, label: 'x1' },
    ];
    expect(await query).toEqual(objects);
    expect(await query.values()).toEqual(objects.map(Object.values));
    expect((await query.texts()).flat()).toEqual(['0', 'x0', '1', 'x1']);
    expect([...(await query.arrow()).getChild('label')]).toEqual(['x0', 'x1']);
  });

  it('is lazy, runs once when awaited twice, and again for each other way', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (n INTEGER)');
    const insert = db.query('INSERT INTO t VALUES (1)');
    expect(await insert.columns()).toEqual([{ name: 'Count', type: 'BIGINT' }]);
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(0);
    expect(await Promise.all([insert, insert.finally(() => {}), insert.catch(() => {})])).toEqual(
      Array(3).fill([{ Count: 1 }]),
    );
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(1);
    await insert.values();
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(2);
  });

  it('describes columns without running', async () => {
    const query = testDatabase().query(`SELECT 1.50 AS price, (${ENDLESS}) AS never`);
    expect(await query.columns()).toEqual([
      { name: 'price', type: 'DECIMAL(3,2)' },
      { name: 'never', type: 'BIGINT' },
    ]);
  });

  it.each(TIERS)('streams rows and batches in order (%s)', async (tier) => {
    const query = testDatabase({ tier, threads: 3 }).query('SELECT range * 2 AS n FROM range(300000)');
    let inOrder = 0;
    for await (const { n } of query) if (n === inOrder * 2) inOrder++;
    let batched = 0;
    for await (const batch of query.batches()) batched += batch.numRows;
    expect([inOrder, batched]).toEqual([300000, 300000]);
  });

  it.each(TIERS)('holds back a stream that nobody reads, and ends it on break (%s)', async (tier) => {
    const db = testDatabase({ tier, memoryLimit: '200MB' });
    for (let round = 0; round < 20; round++) {
      for await (const row of db.query('SELECT range + 1 AS n FROM range(1000000000000)')) {
        expect(row).toEqual({ n: 1 });
        expect(await scalar(db, 'SELECT count(*) FROM range(100000)')).toBe(100000);
        break;
      }
    }
  });

  it('gives the last result of several statements, and runs none if one does not parse', async () => {
    const db = testDatabase();
    const text = 'CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (?); SELECT 5; SELECT n + ? AS n FROM t;';
    expect((await failureOf(db.query(`${text} SELEC`, [1, 2]))).code).toBe('SYNTAX');
    expect(await db.query(text, [1, 2])).toEqual([{ n: 3 }]);
    expect(await db.query('DROP TABLE t')).toEqual([]);
  });

  it('follows the options for values', async () => {
    const text = "SELECT 1::BIGINT, 2.50, TIMESTAMP '2020-01-02 03:04:05.678901'";
    expect(await testDatabase().query(text).values()).toEqual([[1, '2.50', new Date('2020-01-02T03:04:05.678Z')]]);
    const db = testDatabase({ bigints: 'always', decimals: 'number', timestamps: 'string' });
    expect(await db.query(text).values()).toEqual([[1n, 2.5, expect.stringContaining('05.678901')]]);
  });
});

describe('parameters', () => {
  it('come by position and by name', async () => {
    const db = testDatabase();
    expect(await db.query('SELECT $2, $1, $2', ['a', 2]).values()).toEqual([[2, 'a', 2]]);
    expect(await db.query('SELECT ? - ?', [5, 3]).values()).toEqual([[2]]);
    expect(await db.query('SELECT $low + $high', { low: 1, high: 2, spare: 3 }).values()).toEqual([[3]]);
  });

  it('keep their values and types through one text', async () => {
    const db = testDatabase();
    const values = [null, true, 7, -0.5, 2n ** 70n, "it's", new Date(86_400_123), new Uint8Array([0, 255]), [1, null]];
    for (const value of [...values, ...values]) expect(await scalar(db, 'SELECT $1', [value])).toEqual(value);
  });

  it('are those of the moment when the query was made', async () => {
    const values = [1];
    const query = testDatabase().query('SELECT $1 AS n', values);
    values[0] = 2;
    expect(await query).toEqual([{ n: 1 }]);
  });

  it.each([
    ['SELECT $1, $2', [1], 'BIND', '$2 has no value'],
    ['SELECT $1', [1, 2], 'BIND', '$2, which the SQL does not use'],
    ['SELECT $a', [1], 'BIND', 'an object with the key "a"'],
    ['SELECT $constructor', {}, 'BIND', 'has no value'],
    ['SELECT $1', [undefined], 'INPUT', 'Pass null'],
    ['SELECT $1', 'one', 'INPUT', 'an array or an object'],
  ])('must fit the text: %s with %j', async (text, values, code, fragment) => {
    const db = testDatabase();
    await db.query('SELECT $1', [1]);
    expect(await failureOf(db.query(text, values))).toMatchObject({ code, message: expect.stringContaining(fragment) });
  });
});

describe('db.sql', () => {
  it('passes values as data, and nests fragments', async () => {
    const { sql } = testDatabase();
    const wanted = sql`range = ANY(${[1, 3, 4]}) -- picked`;
    const filter = sql`WHERE ${wanted} AND range < ${4} ${sql``}`;
    const label = "'; DROP TABLE t; --";
    expect(await sql`SELECT ${label} AS label, sum(range) AS total FROM range(${9}) ${filter}`).toEqual([
      { label, total: 4 },
    ]);
  });

  it('refuses a plain call, and a value inside quotes', async () => {
    const { sql } = testDatabase();
    expect((await failureOf(() => sql('SELECT 1'))).message).toContain('template tag');
    expect((await failureOf(sql`SELECT '${1}'`)).message).toContain('inside quotes');
  });
});

describe.each(TIERS)('stopping a query (%s)', (tier) => {
  it('by a signal', async () => {
    const db = testDatabase({ tier });
    const controller = new AbortController();
    setTimeout(() => controller.abort('enough'), 20);
    const options = { signal: controller.signal };
    expect(await failureOf(db.query(ENDLESS, [], options))).toMatchObject({ code: 'CANCELLED', cause: 'enough' });
    expect((await failureOf(db.query('CREATE TABLE t (n INTEGER)', [], options))).code).toBe('CANCELLED');
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    expect(await db.query('SHOW TABLES')).toEqual([]);
  });

  it('by a timeout, also of a stream that waits for its reader', async () => {
    const db = testDatabase({ tier });
    expect((await failureOf(db.query(ENDLESS, [], { timeout: 20 }))).code).toBe('TIMEOUT');
    const read = async () => {
      for await (const _ of db.query('FROM range(1000000000000)', [], { timeout: 20 })) {
        await new Promise((resolve) => setTimeout(resolve, 30));
      }
    };
    expect((await failureOf(read)).code).toBe('TIMEOUT');
  });

  it('by closing the database', async () => {
    const db = open({ tier });
    const running = failureOf(db.query(ENDLESS));
    const stream = db.query('FROM range(1000000000000)').batches();
    await stream.next();
    await Promise.all([db.close(), db.close()]);
    const errors = [await running, await failureOf(stream.next()), await failureOf(db.query('SELECT 1'))];
    for (const error of errors)
      expect(error).toMatchObject({ code: 'CANCELLED', message: expect.stringMatching(/closed/) });
  });
});
