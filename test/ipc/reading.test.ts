import { execFileSync } from 'node:child_process';
import { createWriteStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as Arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

const MIXED = `SELECT range AS id, CASE WHEN range % 7 > 0 THEN range % 3 = 0 END AS flag,
  CASE WHEN range % 5 > 0 THEN repeat('é', range % 19) END AS text, range / 8 AS ratio,
  CASE WHEN range % 11 > 0 THEN [{'a': range, 'b': nullif(range % 3, 0)::VARCHAR}, NULL][1:range % 3] END AS items
  FROM range(60000)`;

function saved(name, bytes) {
  return join(testFolder({ [name]: bytes }), name);
}

/** A named pipe to which the bytes are being written. */
function piped(bytes) {
  const path = join(testFolder(), 'pipe');
  execFileSync('mkfifo', [path]);
  createWriteStream(path)
    .on('error', () => {})
    .end(bytes);
  return path;
}

const numbers = (count, batches = 1) => {
  const [batch] = Arrow.tableFromArrays({ n: Float64Array.from({ length: count }, (_, row) => row) }).batches;
  return new Arrow.Table(Array(batches).fill(batch));
};

describe.each(['interpreted', 'optimized'])('%s', (tier) => {
  test.each(['file', 'stream'])('a %s keeps its rows and their order, also through a pipe', async (layout) => {
    const db = testDatabase({ tier, threads: 3 });
    const bytes = Arrow.tableToIPC(await db.query(MIXED).arrow(), layout);
    const expected = JSON.stringify(await db.query(MIXED).values());
    for (const path of [saved('mixed.arrow', bytes), piped(bytes)]) {
      expect(JSON.stringify(await db.query(`FROM '${path}'`).values()) === expected).toBe(true);
    }
  });

  test('one large batch is read in slices', async () => {
    const db = testDatabase({ tier, threads: 3 });
    const item = new Arrow.Field('item', new Arrow.Int32(), true);
    const rows = Array.from({ length: 50_000 }, (_, row) => [
      row % 9 ? `text number ${row}` : null,
      row % 4 ? `${row}`.repeat(row % 6) : null,
      row % 5 ? [row, null, -row].slice(row % 3) : null,
      row % 7 ? [row, null, 1] : null,
    ]);
    const types = [new Arrow.LargeUtf8(), new Arrow.Utf8View(), new Arrow.List(item), new Arrow.FixedSizeList(3, item)];
    const columns = types.map((type, index) => [
      `c${index}`,
      Arrow.vectorFromArray(
        rows.map((row) => row[index]),
        type,
      ),
    ]);
    const path = saved('one.feather', Arrow.tableToIPC(new Arrow.Table(Object.fromEntries(columns)), 'file'));
    expect(JSON.stringify(await db.query(`FROM '${path}'`).values()) === JSON.stringify(rows)).toBe(true);
  });
});

test.each([
  ['one batch', () => saved('big.arrow', Arrow.tableToIPC(numbers(4_000_000), 'file')), 4_000_000],
  ['many batches', () => saved('big.arrows', Arrow.tableToIPC(numbers(1000, 4000))), 1000],
  ['a pipe', () => piped(Arrow.tableToIPC(numbers(10_000, 400))), 10_000],
])('memory does not grow with %s', async (_, make, batchRows) => {
  const db = testDatabase({ memoryLimit: '24MB', threads: 2 });
  expect(await scalar(db, `SELECT sum(n) FROM '${make()}'`)).toBe(2_000_000 * (batchRows - 1));
});

test('a file that begins with its schema streams through a pipe', async () => {
  const table = numbers(10_000, 400);
  const [stream, file] = ['stream', 'file'].map((layout) => Arrow.tableToIPC(table, layout));
  const path = piped(Buffer.concat([file.subarray(0, 8), stream, file.subarray(-200)]));
  expect(await scalar(testDatabase({ memoryLimit: '24MB', threads: 2 }), `SELECT count(n) FROM '${path}'`)).toBe(
    4_000_000,
  );
});

test('nanoseconds are refused, unless an option lets them be rounded down', async () => {
  const at = Arrow.makeVector({ type: new Arrow.TimestampNanosecond(), data: BigInt64Array.of(1999n, -1n) });
  const path = saved('nanos.arrows', Arrow.tableToIPC(new Arrow.Table({ at })));
  const db = testDatabase({ timestamps: 'string' });
  expect((await failureOf(db.query(`FROM '${path}'`))).message).toContain('truncate_nanoseconds');
  const rows = await db.query(`FROM read_arrow('${path}', truncate_nanoseconds => true)`).values();
  expect(rows.flat()).toEqual(['1970-01-01T00:00:00.000001', '1969-12-31T23:59:59.999999']);
});

test('only the columns that a query names are read', async () => {
  const db = testDatabase();
  const table = Arrow.tableFromArrays({ small: new Int8Array(100_000), large: new Float64Array(100_000) });
  const path = saved('two.arrow', Arrow.tableToIPC(table, 'file'));
  expect((await db.query(`SELECT sum(small) FROM '${path}'`).profile()).bytesRead).toBeLessThan(110_000);
});

test('dictionaries grow by deltas, and are replaced', async () => {
  const type = new Arrow.Dictionary(new Arrow.Utf8(), new Arrow.Int16());
  const words = (...texts) => Arrow.vectorFromArray(texts, new Arrow.Utf8());
  const first = words('a', 'a word longer than a view');
  const grown = first.concat(words('c', null));
  const batches = [
    [first, [1, 0]],
    [grown, [2, 3, 1]],
    [grown.concat(words('e')), [4, 0]],
    [words('x', 'y'), [1, 0]],
  ].map(
    ([dictionary, codes]) =>
      new Arrow.RecordBatch({ word: Arrow.makeData({ type, dictionary, data: Int16Array.from(codes) }) }),
  );
  const expected = [first.get(1), 'a', 'c', null, first.get(1), 'e', 'a', 'y', 'x'];
  const db = testDatabase();
  const read = async (parts, layout) =>
    (await db.query(`FROM '${saved('d.arrow', Arrow.tableToIPC(new Arrow.Table(parts), layout))}'`).values()).flat();
  expect(await read(batches, 'stream')).toEqual(expected);
  expect(await read(batches.slice(0, 3), 'file')).toEqual(expected.slice(0, 7));
});

test('files with different columns and encodings join by name', async () => {
  const folder = testFolder({
    'a.arrow': Arrow.tableToIPC(Arrow.tableFromArrays({ id: Int32Array.of(1), name: ['one'] }), 'file'),
    'b.arrow': Arrow.tableToIPC(new Arrow.Table({ name: Arrow.vectorFromArray(['two'], new Arrow.Utf8()) })),
  });
  const rows = await testDatabase()
    .query(`FROM read_arrow(['${folder}/a.arrow', '${folder}/b.arrow'], union_by_name => true)`)
    .values();
  expect(rows).toEqual([
    [1, 'one'],
    [null, 'two'],
  ]);
});

test.each(['file', 'stream'])('a %s that is cut within a message is refused, with the place', async (layout) => {
  const db = testDatabase();
  const bytes = Arrow.tableToIPC(numbers(6, 2), layout);
  const folder = testFolder();
  const counts = [];
  for (let size = 1; size < bytes.length; size += size < 16 ? 1 : 4) {
    const file = join(folder, `${size}.arrow`);
    writeFileSync(file, bytes.subarray(0, size));
    await scalar(db, `SELECT count(*) FROM '${file}'`).then(
      (count) => counts.push(count),
      (error) => expect(error).toMatchObject({ code: 'INPUT', detail: { file, byte: expect.any(String) } }),
    );
  }
  // The marker at the end of a stream is optional.
  expect(counts).toEqual(layout === 'stream' ? [0, 6, 12] : []);
});

test('a pipe that is cut is refused, though no column is read', async () => {
  const path = piped(Arrow.tableToIPC(numbers(100_000, 4)).subarray(0, -100));
  expect(await failureOf(testDatabase().query(`SELECT count(*) FROM '${path}'`))).toMatchObject({ code: 'INPUT' });
});

test('two streams in one file are refused, and not cut short', async () => {
  const bytes = Arrow.tableToIPC(numbers(3));
  const error = await failureOf(testDatabase().query(`FROM '${saved('two.arrows', Buffer.concat([bytes, bytes]))}'`));
  expect(error.message).toMatch(/more data follows/);
});

test('a bad value is named by its row and column', async () => {
  const texts = Array.from({ length: 30_000 }, (_, row) => (row === 25_000 ? 'spoilt' : 'fine'));
  const bytes = Buffer.from(
    Arrow.tableToIPC(new Arrow.Table({ word: Arrow.vectorFromArray(texts, new Arrow.Utf8()) })),
  );
  bytes[bytes.indexOf('spoilt')] = 0xff;
  const error = await failureOf(testDatabase().query(`FROM '${saved('bad.arrows', bytes)}'`));
  expect(error).toMatchObject({ code: 'INPUT', detail: { row: '25000', column: 'word' } });
});

test('deep nesting and huge metadata are past a limit', async () => {
  let type = new Arrow.Int8();
  for (let depth = 0; depth < 70; depth++) type = new Arrow.List(new Arrow.Field('item', type));
  const deep = Arrow.tableToIPC(new Arrow.Table(new Arrow.Schema([new Arrow.Field('x', type)])));
  const hugePrefix = Buffer.from('ffffffff00000070', 'hex');
  const stream = Arrow.tableToIPC(numbers(200_000)).subarray(0, -8);
  const db = testDatabase({ memoryLimit: '32MB' });
  for (const path of [saved('deep.arrows', deep), piped(Buffer.concat([stream, hugePrefix]))]) {
    expect((await failureOf(db.query(`FROM '${path}'`))).code).toBe('LIMIT');
  }
});
