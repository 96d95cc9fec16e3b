import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { describe, expect, it } from 'vitest';
import { ENDLESS, failureOf, scalar, testDatabase } from '../support/database.ts';

async function counting() {
  const db = testDatabase();
  await db.query(`CREATE TABLE t (x INTEGER); CREATE TABLE other (x INTEGER);
    CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t`);
  return db;
}

describe('watch', () => {
  it('yields at each change of what it reads, and at no other', async () => {
    const db = await counting();
    const results = db.query('FROM v').watch();
    expect((await results.next()).value).toEqual([{ n: 0 }]);
    const next = results.next();
    await db.query('INSERT INTO other VALUES (1); CREATE TABLE third (x INTEGER); DELETE FROM t WHERE x = 9');
    await new Promise(setImmediate);
    await db.append('t', [{ x: 1 }]);
    expect((await next).value).toEqual([{ n: 1 }]);
  });

  it('yields when a function that it calls is defined again', async () => {
    const db = testDatabase();
    const define = (value: number) => db.function('f', { args: [], returns: 'INTEGER' }, () => value);
    define(1);
    const results = db.query('SELECT f() AS n').watch();
    await results.next();
    const next = results.next();
    await new Promise(setImmediate);
    define(2);
    expect((await next).value).toEqual([{ n: 2 }]);
  });

  it('gives a slow reader only the latest result', async () => {
    const db = await counting();
    const seen: unknown[] = [];
    for await (const [{ n }] of db.query('SELECT count(*) AS n FROM t WHERE x > $1', [0]).watch()) {
      if (seen.push(n) === 3) break;
      for (let x = 1; x <= 3; x++) await db.append('t', [{ x }]);
    }
    expect(seen).toEqual([0, 3, 6]);
  });

  it('follows a name to its new table, and fails once that is gone', async () => {
    const db = await counting();
    const results = db.query('FROM other').watch();
    await results.next();
    await db.register('other', [{ y: 'new' }]);
    expect((await results.next()).value).toEqual([{ y: 'new' }]);
    const failure = failureOf(results.next());
    await db.query('DROP TABLE other');
    expect((await failure).code).toBe('BIND');
  });

  it('ends on its signal, and when the database closes', async () => {
    const db = await counting();
    const control = new AbortController();
    const watches = [{ signal: control.signal }, {}, {}].map((options) => db.query('FROM v', [], options).watch());
    for (const results of watches) await results.next();
    const [signalled, waiting] = watches.slice(0, 2).map((results) => failureOf(results.next()));
    control.abort();
    expect((await signalled).code).toBe('CANCELLED');
    await db.close();
    expect((await waiting).code).toBe('CANCELLED');
    expect((await failureOf(watches[2].next())).code).toBe('CANCELLED');
  });

  it.each([
    ['a change', 'FROM v', 1],
    ['its query', ENDLESS, 0],
  ])('ends at once on return() while it waits for %s', async (_, sql, results) => {
    const watching = (await counting()).query(sql).watch();
    if (results > 0) await watching.next();
    const pending = watching.next();
    await new Promise(setImmediate);
    const done = { done: true, value: undefined };
    expect(await Promise.all([watching.return(), pending])).toEqual([done, done]);
  });

  it('lets a Node.js stream over it close while nothing changes', async () => {
    const stream = Readable.from((await counting()).query('FROM v').watch());
    await once(stream, 'data');
    await new Promise(setImmediate);
    const reason = new Error('The client has left');
    expect(await once(stream.destroy(reason), 'error')).toEqual([reason]);
  });

  it('refuses a statement that would wake itself', async () => {
    const db = await counting();
    expect((await failureOf(db.query('INSERT INTO t VALUES (1)').watch().next())).code).toBe('INPUT');
    expect(await scalar(db, 'FROM v')).toBe(0);
  });
});

describe('append of a stream', () => {
  it('is one commit', async () => {
    const db = await counting();
    async function* rows() {
      yield { x: 1 };
      yield [{ x: 2 }, { x: 3 }];
      expect(await scalar(db, 'FROM v')).toBe(0);
    }
    await db.append('t', rows());
    expect(await scalar(db, 'FROM v')).toBe(3);
  });

  it('commits while the stream is open, with commitEvery', async () => {
    const db = await counting();
    const stream = new PassThrough({ objectMode: true });
    const appending = db.append('t', stream, { commitEvery: 5 });
    for await (const [{ n }] of db.query('FROM v').watch()) {
      if (n === 3) break;
      stream.write({ x: n });
    }
    stream.end({ x: 3 });
    await appending;
    expect(await db.query('FROM t').values()).toEqual([[0], [1], [2], [3]]);
  });

  it('keeps earlier commits and closes the stream when a row is bad', async () => {
    const db = await counting();
    const closed = Promise.withResolvers<void>();
    async function* rows() {
      try {
        yield* [{ x: 1 }, { x: 'bad' }, { x: 3 }];
      } finally {
        closed.resolve();
      }
    }
    expect((await failureOf(db.append('t', rows(), { commitEvery: 0 }))).code).toBe('CONVERSION');
    await closed.promise;
    expect(await db.query('FROM t, v').values()).toEqual([[1, 1]]);
  });

  it('refuses commitEvery for what is no stream', async () => {
    const db = await counting();
    expect((await failureOf(db.append('t', [{ x: 1 }], { commitEvery: 5 }))).code).toBe('INPUT');
  });
});
