import { setTimeout as sleep } from 'node:timers/promises';
import * as Arrow from 'apache-arrow';
import { describe, expect, test, vi } from 'vitest';
import { connector, MorselError } from '../../src/index.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';

const schema = new Arrow.Schema([new Arrow.Field('id', new Arrow.Int32()), new Arrow.Field('name', new Arrow.Utf8())]);
const ids = (first, count) => Int32Array.from({ length: count }, (_, row) => first + row);
const idBatch = (first, count) => Arrow.tableFromArrays({ id: ids(first, count) });
const batch = (first, count) =>
  Arrow.tableFromArrays({
    name: Array.from(ids(first, count), (id) => `a name, number ${id % 50}`),
    id: ids(first, count),
  });
const forever = () => new Promise(() => {});

async function withTable(definition, options = {}) {
  const db = testDatabase({ threads: 3, ...options });
  await db.register('t', connector({ schema, ...definition }));
  return db;
}

describe.each(['adaptive', 'interpreted', 'optimized'])('%s', (tier) => {
  test('rows keep their order, though later splits answer first', async () => {
    let [open, mostOpen] = [0, 0];
    const read = async function* (split) {
      mostOpen = Math.max(mostOpen, ++open);
      await sleep(12 - split);
      for (let part = 0; part < 3; part++) yield batch(split * 9000 + part * 3000, 3000);
      open--;
    };
    const db = await withTable({ splits: () => ids(0, 10), read, concurrency: 3 }, { tier });
    const rows = await db.query('SELECT id, name FROM t').values();
    expect(rows).toHaveLength(90_000);
    expect(rows.every(([id, name], row) => id === row && name === `a name, number ${row % 50}`)).toBe(true);
    expect(mostOpen).toBe(3);
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(90_000);
    expect(await scalar(db, 'SELECT count(*) FROM t a JOIN t b ON a.id = b.id + 10')).toBe(89_990);
  });

  test('a recursive query scans it again', async () => {
    const db = await withTable({ read: () => idBatch(0, 5) }, { tier });
    const sql =
      'WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT id FROM r JOIN t ON id = n + 1) SELECT sum(n) FROM r';
    expect(await scalar(db, sql)).toBe(10);
  });

  test('a LIMIT ends a source that has fallen silent, and one that fails later', async () => {
    for (const end of [forever, () => Promise.reject(new Error('late'))]) {
      let seen = new AbortController().signal;
      const read = async function* (_, { signal }) {
        seen = signal;
        yield idBatch(0, 100);
        await end();
      };
      const db = await withTable({ read }, { tier });
      expect(await db.query('SELECT id FROM t LIMIT 2').values()).toEqual([[0], [1]]);
      await vi.waitFor(() => expect(seen.aborted).toBe(true));
    }
  });

  test('a slow reader holds the source back, and break closes it', async () => {
    let [made, closed] = [0, 0];
    const read = function* () {
      try {
        for (;;) yield idBatch(made++, 50_000);
      } finally {
        closed++;
      }
    };
    const db = await withTable({ splits: () => [0, 1], read }, { tier });
    for await (const _ of db.query('SELECT id FROM t').batches()) {
      await sleep(300);
      break;
    }
    expect(made).toBeLessThan(80);
    await vi.waitFor(() => expect(closed).toBe(2));
  });

  test('rows reach the reader while the source waits', async () => {
    const read = async function* () {
      yield idBatch(7, 1);
      await forever();
    };
    const db = await withTable({ read }, { tier });
    const rows = db.query('SELECT id FROM t')[Symbol.asyncIterator]();
    expect((await rows.next()).value).toEqual({ id: 7 });
    await rows.return();
  });

  test('an error keeps its cause, and names the first split that failed', async () => {
    const errors = [undefined, new Error('one'), new Error('two')];
    const read = async (split) => {
      await sleep(6 - 3 * split);
      return errors[split] ? Promise.reject(errors[split]) : idBatch(0, 70_000);
    };
    const db = await withTable({ splits: () => [0, 1, 2], read }, { tier });
    const error = await failureOf(db.query('SELECT sum(id) FROM t'));
    expect(error).toMatchObject({ code: 'IO', detail: { table: 't', split: '1' } });
    expect(error.cause).toBe(errors[1]);
    expect(await scalar(db, 'SELECT 1')).toBe(1);
  });

  test('a timeout aborts the signal of a source that never answers', async () => {
    const read = vi.fn(forever);
    const db = await withTable({ read }, { tier });
    expect((await failureOf(db.query('SELECT sum(id) FROM t', [], { timeout: 300 }))).code).toBe('TIMEOUT');
    await vi.waitFor(() => expect(read.mock.calls[0][1].signal.aborted).toBe(true));
  });
});

test('columns and filters are pushed down with the values of each run, and applied again', async () => {
  const read = vi.fn(() => batch(0, 100));
  const db = await withTable({ read });
  for (const least of [90, 95, 98]) {
    expect(await scalar(db, 'SELECT count(*) FROM t WHERE id >= $1', [least])).toBe(100 - least);
    const filters = [{ column: 'id', operator: '>=', value: least }];
    expect(read.mock.lastCall[1]).toMatchObject({ columns: ['id'], filters });
  }
});

test.each([
  ["d = DATE '2024-02-29'", [{ column: 'd', operator: '=', value: '2024-02-29' }]],
  ['9007199254740993 < n', [{ column: 'n', operator: '>', value: 9007199254740993n }]],
  ['m <= 1.5', [{ column: 'm', operator: '<=', value: '1.50' }]],
  ['x < 0.25', [{ column: 'x', operator: '<', value: 0.25 }]],
  ["s IN ('a', 'é')", [{ column: 's', operator: 'in', values: ['a', 'é'] }]],
  ["s LIKE 'ab%'", [{ column: 's', operator: 'starts with', value: 'ab' }]],
  ['s IS NULL', [{ column: 's', operator: 'is null' }]],
  ["ts > '2024-01-01 00:00:00.5'", [{ column: 'ts', operator: '>', value: new Date('2024-01-01T00:00:00.5Z') }]],
  ["ts < '2024-01-01 00:00:00.000001'", []],
  ["n = 1 OR s = 'a'", []],
])('the filters of %s', async (condition, filters) => {
  const types = {
    ...{ d: new Arrow.DateDay(), n: new Arrow.Int64(), m: new Arrow.Decimal(2, 10), x: new Arrow.Float64() },
    ...{ s: new Arrow.Utf8(), ts: new Arrow.TimestampMicrosecond() },
  };
  const splits = vi.fn(() => []);
  const fields = Object.entries(types).map(([name, type]) => new Arrow.Field(name, type));
  const db = await withTable({ schema: new Arrow.Schema(fields), splits, read: forever });
  expect(await db.query(`SELECT * FROM t WHERE ${condition}`)).toEqual([]);
  expect(splits.mock.lastCall[0].filters).toEqual(filters);
});

test('memory does not grow with the source, which may reuse its buffers', async () => {
  const values = new Int32Array(100_000);
  const read = function* () {
    for (let round = 0; round < 500; round++) yield Arrow.tableFromArrays({ id: values.fill(round) });
  };
  const db = await withTable({ read }, { memoryLimit: '16MB' });
  expect(await scalar(db, 'SELECT sum(id) FROM t')).toBe(((499 * 500) / 2) * 100_000);
});

test('planning calls nothing', async () => {
  const read = vi.fn();
  const db = await withTable({ read });
  expect((await db.query('SELECT * FROM t').columns()).map(({ type }) => type)).toEqual(['INTEGER', 'VARCHAR']);
  expect(JSON.stringify(await db.query('EXPLAIN SELECT * FROM t WHERE id > 1'))).toContain('connector');
  expect(read).not.toHaveBeenCalled();
});

test('append copies its rows, and a Null column serves for any type', async () => {
  const db = testDatabase();
  await db.query('CREATE TABLE copy (id BIGINT, name VARCHAR)');
  await db.append(
    'copy',
    connector({
      schema,
      read: () =>
        new Arrow.Table({ id: Arrow.makeVector(ids(4, 1)), name: Arrow.vectorFromArray([null], new Arrow.Null()) }),
    }),
  );
  expect(await db.query('FROM copy')).toEqual([{ id: 4, name: null }]);
});

test.each([
  [{ read: () => idBatch(0, 1) }, 'INPUT', /lacks the column "name"/],
  [{ read: () => Arrow.tableFromArrays({ id: [1.5], name: ['a'] }) }, 'INPUT', /INTEGER in the schema, but DOUBLE/],
  [{ read: () => [{ id: 1 }] }, 'INPUT', /other than an Arrow/],
  [{ read: () => undefined }, 'IO', /split 0/],
  [{ read: forever, splits: () => Promise.reject('down') }, 'IO', /list its splits: down/],
  [{ read: () => Promise.reject(new MorselError('PERMISSION', 'No.')) }, 'PERMISSION', /No\./],
])('fault %# of a connector is named', async (definition, code, message) => {
  const db = await withTable(definition);
  expect(await failureOf(db.query('FROM t'))).toMatchObject({ code, message: expect.stringMatching(message) });
});

test.each([undefined, { read: forever }, { schema }, { schema, read: forever, concurrency: 0 }])(
  'bad definition %# is refused',
  async (definition) => expect((await failureOf(() => connector(definition))).code).toBe('INPUT'),
);
