import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { arrowChunks, arrowSource } from '../src/sources/arrow/source.ts';
import { typeName } from '../src/types/sql-type.ts';
import { bytesUsed, newBudget, read, scanProgram, TIERS } from './support/pipelines.ts';

const { Field, makeData, vectorFromArray: vector } = arrow;

const tableOf = (column) => new arrow.Table({ x: column instanceof arrow.Data ? new arrow.Vector([column]) : column });
const item = (type) => new Field('item', type, true);
const raw = (type, data, length = data.length) => makeData({ type, data, length });
const longs = (...values) => BigInt64Array.from(values, BigInt);
const words = (...values) => new Uint32Array(longs(...values).buffer);

async function scan(table, way = 'arrays', { borrow, ...options } = {}) {
  const budget = newBudget();
  const source = arrowSource(table, { budget, borrow });
  try {
    return await read(scanProgram(source), way, { budget, values: { timestamps: 'string' }, ...options });
  } finally {
    source.release();
    expect(bytesUsed(budget)).toBe(0);
  }
}
const column = async (table, options) => (await scan(table, 'arrays', options)).map(([x]) => x);

const LONG = 'a value too long to lie inline, née 😀';
const texts = ['', LONG, null, 'é', 'twelve bytes'];
const blobs = [Uint8Array.of(255, 0), null, new Uint8Array(20).fill(200)];
const point = new arrow.Struct([
  new Field('on', new arrow.Bool(), true),
  new Field('tags', new arrow.List(item(new arrow.Utf8())), true),
]);
const entry = new arrow.Struct([new Field('key', new arrow.Utf8()), new Field('value', new arrow.Int16(), true)]);
const same = (name, type, values) => [name, vector(values, type), values];

const CASES = [
  same('NULL', new arrow.Null(), [null, null]),
  same('BOOLEAN', new arrow.Bool(), [true, null, false]),
  same('TINYINT', new arrow.Int8(), [-128, null, 127]),
  same('SMALLINT', new arrow.Int16(), [-32768, null, 32767]),
  same('INTEGER', new arrow.Int32(), [-(2 ** 31), null, 1]),
  same('BIGINT', new arrow.Int64(), [-(2n ** 63n), null, 2n ** 63n - 1n]),
  same('UTINYINT', new arrow.Uint8(), [255, null]),
  same('USMALLINT', new arrow.Uint16(), [65535, null]),
  same('UINTEGER', new arrow.Uint32(), [2 ** 32 - 1, null]),
  same('UBIGINT', new arrow.Uint64(), [2n ** 64n - 1n, null]),
  [
    'FLOAT',
    raw(new arrow.Float16(), Uint16Array.of(0x3e00, 0x8001, 0xfc00, 0x7e00)),
    [1.5, -(2 ** -24), -Infinity, NaN],
  ],
  same('FLOAT', new arrow.Float32(), [0.25, null, NaN]),
  same('DOUBLE', new arrow.Float64(), [0.1, null, -0]),
  ['DECIMAL(5,2)', raw(new arrow.Decimal(2, 5), words(-12345, -1, 7, 0), 2), ['-123.45', '0.07']],
  ['DECIMAL(30,0)', raw(new arrow.Decimal(0, 30, 256), words(0, 1, 0, 0), 1), [String(2n ** 64n)]],
  ['DECIMAL(9,1)', raw(new arrow.Decimal(1, 9, 32), Uint32Array.of(-15)), ['-1.5']],
  ['DATE', raw(new arrow.DateDay(), Int32Array.of(-1, 11016)), ['1969-12-31', '2000-02-29']],
  ['DATE', raw(new arrow.DateMillisecond(), longs(-864e5)), ['1969-12-31']],
  ['TIME', raw(new arrow.TimeSecond(), Int32Array.of(61)), ['00:01:01']],
  ['TIME', raw(new arrow.TimeMillisecond(), Int32Array.of(1500)), ['00:00:01.5']],
  ['TIME', raw(new arrow.TimeNanosecond(), longs(1000)), ['00:00:00.000001']],
  ['TIMESTAMP', raw(new arrow.TimestampSecond(), longs(-1)), ['1969-12-31T23:59:59']],
  ['TIMESTAMP', raw(new arrow.TimestampMicrosecond(), longs(1)), ['1970-01-01T00:00:00.000001']],
  ['TIMESTAMP', raw(new arrow.TimestampNanosecond(), longs(2000)), ['1970-01-01T00:00:00.000002']],
  [
    'TIMESTAMP WITH TIME ZONE',
    raw(new arrow.TimestampMillisecond('Asia/Tokyo'), longs(5)),
    ['1970-01-01T00:00:00.005Z'],
  ],
  ['INTERVAL', raw(new arrow.DurationSecond(), longs(-90)), ['PT-1M-30S']],
  ['INTERVAL', raw(new arrow.IntervalYearMonth(), Int32Array.of(-13)), ['P-1Y-1M']],
  ['INTERVAL', raw(new arrow.IntervalDayTime(), Int32Array.of(2, 250), 1), ['P2DT0.25S']],
  ['INTERVAL', raw(new arrow.IntervalMonthDayNano(), Int32Array.of(1, -2, 3000, 0), 1), ['P1M-2DT0.000003S']],
  ...[arrow.Utf8, arrow.LargeUtf8, arrow.Utf8View].map((Type) => same('VARCHAR', new Type(), texts)),
  ...[arrow.Binary, arrow.LargeBinary, arrow.BinaryView].map((Type) => same('BLOB', new Type(), blobs)),
  same('BLOB', new arrow.FixedSizeBinary(2), blobs.slice(0, 2)),
  same('VARCHAR', new arrow.Dictionary(new arrow.Utf8(), new arrow.Uint8()), [...texts, ...texts]),
  same('TINYINT[]', new arrow.List(item(new arrow.Int8())), [[-1, null], null, [], [3]]),
  same('DOUBLE[][]', new arrow.List(item(new arrow.List(item(new arrow.Float64())))), [[[1], null, []], [[2, 3]]]),
  same('FLOAT[]', new arrow.FixedSizeList(2, item(new arrow.Float32())), [
    [1, 2],
    [null, 4],
    [5, 6],
  ]),
  same('STRUCT(on BOOLEAN, tags VARCHAR[])', point, [{ on: true, tags: texts }, null, { on: null, tags: null }]),
  same('MAP(VARCHAR, SMALLINT)', new arrow.Map_(new Field('entries', entry)), [
    new Map([
      ['a', 1],
      [LONG, null],
    ]),
    null,
    new Map(),
  ]),
].map(([name, data, values]) => ({ name, table: tableOf(data), from: String(data.type), values }));

describe.each(CASES)('$from', ({ name, table, values }) => {
  test.each(TIERS)('goes in and out, %s', async (tier) => {
    expect(typeName(arrowSource(table, { budget: newBudget() }).columns[0].type)).toBe(name);
    expect(await column(table, { tier })).toStrictEqual(values);
    const exported = await scan(table, 'table', { tier });
    expect(await column(exported, { tier, borrow: true })).toStrictEqual(values);
    expect(await column(arrow.tableFromIPC(arrow.tableToIPC(exported)))).toStrictEqual(values);
  });

  test('can be sliced anywhere', async () => {
    for (let first = 1; first < values.length; first++) {
      expect(await column(table.slice(first, first + 2))).toStrictEqual(values.slice(first, first + 2));
    }
  });

  test('can be a dictionary that grew by deltas', async () => {
    const entries = table.getChildAt(0).concat(table.getChildAt(0).slice(1));
    const indexes = Int32Array.from({ length: entries.length }, (_, index) => index).reverse();
    const type = new arrow.Dictionary(entries.type, new arrow.Int32());
    const coded = tableOf(makeData({ type, data: indexes, dictionary: entries }));
    expect(await column(coded)).toStrictEqual([...values, ...values.slice(1)].reverse());
  });
});

describe('chunks', () => {
  const dictionary = () => new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8(), 0);

  test('may each have their own dictionary, slice and NULLs', async () => {
    const first = vector([null, null, 'rust', 'teal', null, 'rust', 'teal'], dictionary()).slice(3);
    const table = tableOf(first.concat(vector([], dictionary()), vector(['moss', 'teal'], dictionary())));
    expect(await column(table)).toEqual(['teal', null, 'rust', 'teal', 'moss', 'teal']);
  });

  test.each(TIERS)('keep their order across threads, %s', async (tier) => {
    const values = Array.from({ length: 60_000 }, (_, row) => (row % 7 === 0 ? null : `${row % 3 ? 'é😀' : ''}${row}`));
    const whole = vector(values, new arrow.Utf8());
    const table = tableOf(whole.slice(0, 5).concat(whole.slice(5, 20_003), whole.slice(20_003)));
    expect(await column(table, { tier, threads: 4 })).toEqual(values);
  });

  test('of a large table are copied one at a time', async () => {
    const data = Float64Array.from({ length: 5_000_000 }, (_, row) => row);
    const budget = newBudget(24 << 20);
    let next = 0;
    for (const source of arrowChunks(tableOf(raw(new arrow.Float64(), data)), { budget })) {
      const copy = (await read(scanProgram(source), 'table', { budget })).getChildAt(0);
      expect([copy.get(0), copy.get(copy.length - 1)]).toEqual([next, next + copy.length - 1]);
      next += copy.length;
      source.release();
    }
    expect([next, bytesUsed(budget)]).toEqual([data.length, 0]);
  });
});

describe('buffers', () => {
  test('that were copied may be changed or transferred', async () => {
    const data = Int32Array.of(1, 2);
    const table = tableOf(raw(new arrow.Int32(), data));
    const source = arrowSource(table, { budget: newBudget() });
    structuredClone(data.fill(0), { transfer: [data.buffer] });
    expect(await read(scanProgram(source), 'arrays')).toEqual([[1], [2]]);
    await expect(column(table)).rejects.toThrow(/transferred/);
  });

  test('that are borrowed are read, and checked, at each query', async () => {
    const shared = new SharedArrayBuffer(16);
    const [valueOffsets, data] = [new Int32Array(shared, 0, 3), new Uint8Array(shared, 12)];
    valueOffsets.set([0, 1, 4]);
    data.set(Buffer.from('abcd'));
    const budget = newBudget();
    const table = tableOf(makeData({ type: new arrow.Utf8(), valueOffsets, data }));
    const program = scanProgram(arrowSource(table, { budget, borrow: true }));
    expect(bytesUsed(budget)).toBe(0);
    valueOffsets[1] = 3;
    expect(await read(program, 'arrays')).toEqual([['abc'], ['d']]);
    valueOffsets[2] = 1e9;
    await expect(read(program, 'arrays')).rejects.toThrow(/row 1, column "x".*offset 3 to 1000000000/);
  });

  test('that could be detached cannot be borrowed', async () => {
    await expect(column(tableOf(vector([1.5])), { borrow: true })).rejects.toThrow(/SharedArrayBuffer/);
  });

  test("of the engine's own results outlive their ArrayBuffer", async () => {
    const result = await scan(tableOf(vector([1.5, 2.5])), 'table');
    const source = arrowSource(result, { budget: newBudget(), borrow: true });
    const { values } = result.getChildAt(0).data[0];
    new ReadableStream({ type: 'bytes', start: (controller) => controller.enqueue(values) });
    expect(values.length).toBe(0);
    expect(await read(scanProgram(source), 'arrays')).toEqual([[1.5], [2.5]]);
  });
});

describe('bad data', () => {
  const text = (offsets, bytes) =>
    makeData({ type: new arrow.Utf8(), valueOffsets: Int32Array.from(offsets), data: Uint8Array.from(bytes) });
  const coded = (...indexes) => {
    const type = new arrow.Dictionary(new arrow.Float64(), new arrow.Int8());
    return makeData({ type, data: Int8Array.from(indexes), dictionary: vector([0.5]) });
  };
  const list = (offsets) => {
    const child = raw(new arrow.Int8(), new Int8Array(2));
    return makeData({ type: new arrow.List(item(child.type)), valueOffsets: Int32Array.from(offsets), child });
  };
  const map = (keys) => {
    const children = [vector(keys, new arrow.Utf8()).data[0], vector([1, 2], new arrow.Int16()).data[0]];
    const type = new arrow.Map_(new Field('entries', entry));
    return makeData({ type, valueOffsets: Int32Array.of(0, 2), child: makeData({ type: entry, children }) });
  };
  const view = (...parts) =>
    makeData({
      type: new arrow.Utf8View(),
      views: new Uint8Array(Int32Array.from(parts).buffer),
      variadicBuffers: [new Uint8Array(20)],
    });
  const shortBitmap = makeData({ type: new arrow.Int8(), data: new Int8Array(9), nullBitmap: new Uint8Array(1) });

  test.each([
    ['INPUT', /has 4 bytes, and needs 8/, raw(new arrow.Int32(), new Int32Array(1), 2)],
    ['INPUT', /has 1 bytes, and needs 2/, shortBitmap],
    ['INPUT', /offsets run from 0 to 9/, text([0, 9], [65])],
    ['INPUT', /row 0.*offset 0 to -4/, text([0, -4, 1], [65])],
    ['INPUT', /row 1.*UTF-8/, text([0, 1, 2, 3], [65, 0xc3, 0xa9])],
    ['INPUT', /UTF-8/, text([0, 3], [0xed, 0xa0, 0x80])],
    ['INPUT', /row 1.*index 1 is outside/, coded(0, 1)],
    ['INPUT', /index -1 is outside/, coded(-1)],
    ['INPUT', /offset 0 to 7/, list([0, 7, 2])],
    ['INPUT', /view points outside/, view(13, 0, 1, 0)],
    ['INPUT', /view points outside/, view(13, 0, 0, 8)],
    ['INPUT', /view points outside/, view(-1, 0, 0, 0)],
    ['INPUT', /NULL key/, map(['a', null])],
    ['INPUT', /same key twice/, map(['a', 'a'])],
    ['CONVERSION', /nanoseconds/, raw(new arrow.TimestampNanosecond(), longs(1))],
    ['CONVERSION', /64 bits/, raw(new arrow.TimestampSecond(), longs(2n ** 60n))],
    ['CONVERSION', /time of day/, raw(new arrow.DateMillisecond(), longs(1))],
    ['CONVERSION', /time of day/, raw(new arrow.TimeSecond(), Int32Array.of(-1))],
    ['CONVERSION', /2 digits/, raw(new arrow.Decimal(0, 2), words(100, 0), 1)],
    ['UNSUPPORTED', /Decimal\(40, 0\)/, raw(new arrow.Decimal(0, 40, 256), words(0, 0, 0, 0), 1)],
  ])('%s %s', async (code, message, data) => {
    const expected = { code, message: expect.stringMatching(message), detail: { column: 'x' } };
    await expect(column(tableOf(data))).rejects.toMatchObject(expected);
  });

  test('is harmless under a NULL', async () => {
    const data = Object.assign(coded(99, 0), { nullBitmap: Uint8Array.of(2), _nullCount: 1 });
    expect(await column(tableOf(data))).toEqual([null, 0.5]);
  });
});
