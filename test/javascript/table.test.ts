import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';

const IDS = { args: [], columns: { id: 'INTEGER' } };

function* days(count: number, prefix: string) {
  for (let id = 0; id < count; id++) yield { id, day: `2024-01-1${id % 10}`, tags: id % 2 ? [prefix] : undefined };
}

async function* later<T>(items: Iterable<T>) {
  yield* items;
}

const KINDS = { sync: <T>(items: Iterable<T>) => items, async: later };

describe.each(['sync', 'async'] as const)('a %s generator', (kind) => {
  const wrap: <T>(items: Iterable<T>) => Iterable<T> | AsyncIterable<T> = KINDS[kind];

  it.each(TIERS)('gives its rows in order in the %s tier', async (tier) => {
    const db = testDatabase({ tier, threads: 3 });
    const columns = { id: 'INTEGER', day: 'DATE', tags: 'VARCHAR[]' };
    db.tableFunction('days', { args: ['INTEGER', 'VARCHAR'], columns }, (count, prefix) => wrap(days(count, prefix)));
    const expected = `SELECT range, DATE '2024-01-10' + (range % 10)::INTEGER, if(range % 2 = 1, ['A'], NULL) FROM range(9000)`;
    expect(await db.query("FROM days(9000, upper('a'))").values()).toEqual(await db.query(expected).values());
    for (const count of [3, 0, 5]) expect(await scalar(db, "SELECT count(*) FROM days($1, '')", [count])).toBe(count);
    const joined =
      "SELECT a.id, ordinality FROM days(3, '') a JOIN days(2, '') WITH ORDINALITY b USING (id) ORDER BY 1";
    expect(await db.query(joined).values()).toEqual([
      [0, 1],
      [1, 2],
    ]);
  });

  it('without an end is closed by a LIMIT', async () => {
    const db = testDatabase();
    let [made, isClosed] = [0, false];
    function* endless() {
      try {
        for (;;) yield { id: made++ };
      } finally {
        isClosed = true;
      }
    }
    db.tableFunction('endless', IDS, () => wrap(endless()));
    await db.query('EXPLAIN FROM endless()');
    expect(made).toBe(0);
    expect(await db.query('FROM endless() LIMIT 2').values()).toEqual([[0], [1]]);
    await vi.waitFor(() => expect(isClosed).toBe(true));
    expect(made).toBeLessThan(100);
    expect((await failureOf(db.query('SELECT sum(id) FROM endless()', [], { timeout: 20 }))).code).toBe('TIMEOUT');
  });

  it('that throws fails the query after the rows before', async () => {
    const db = testDatabase();
    const cause = new Error('page 2 is gone');
    function* broken() {
      yield* [{ id: 1 }, { id: 2 }];
      throw cause;
    }
    db.tableFunction('broken', IDS, () => wrap(broken()));
    const error = await failureOf(db.query('FROM broken()'));
    expect([error.code, error.cause]).toEqual(['FUNCTION', cause]);
    expect(await db.query('FROM broken() LIMIT 2').values()).toEqual([[1], [2]]);
  });
});

it('rows arrive while a generator waits, and leaving the stream aborts its signal', async () => {
  const db = testDatabase();
  let isAborted = false;
  db.tableFunction('live', IDS, async function* () {
    yield* [{ id: 1 }, { id: 2 }];
    await sleep(60_000, undefined, { signal: this.signal }).catch(() => {
      isAborted = true;
    });
  });
  for await (const { id } of db.query('FROM live()')) if (id === 2) break;
  await vi.waitFor(() => expect(isAborted).toBe(true));
});

it.each<[unknown, string]>([
  [7, 'not an iterable'],
  [[[1]], 'a row is an Array'],
  [[{ id: 'a' }], 'in "id", INTEGER takes'],
  [[{ ident: 1 }], '"ident" was not declared'],
  [[{ day: 'soon' }], 'DATE for "day"'],
])('a table function cannot give %j', async (rows, message) => {
  const db = testDatabase();
  db.tableFunction('given', { args: [], columns: { id: 'INTEGER', day: 'DATE' } }, async () => rows as object[]);
  const error = await failureOf(db.query('FROM given()'));
  expect([error.code, error.message]).toEqual(['FUNCTION', expect.stringContaining(message)]);
});

it('arguments may call functions, and may not be columns', async () => {
  const db = testDatabase();
  db.function('next', { args: ['INTEGER'], returns: 'INTEGER' }, async (x) => x + 1);
  db.tableFunction('one', { ...IDS, args: ['INTEGER'] }, (id) => [{ id }]);
  expect(await db.query('FROM one(next(1)), one(NULL)').values()).toEqual([[2, null]]);
  expect((await failureOf(db.query('FROM one(1) a, one(a.id)'))).code).toBe('UNSUPPORTED');
  expect((await failureOf(db.query("FROM one('x')"))).code).toBe('CONVERSION');
  expect((await failureOf(() => db.tableFunction('range', IDS, () => []))).code).toBe('INPUT');
  expect((await failureOf(() => db.tableFunction('none', { args: [], columns: {} }, () => []))).code).toBe('INPUT');
});
