import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Builder } from '../src/bytecode/builder.ts';
import { contains, FULL_RANGE, narrowestStorage } from '../src/bytecode/machine.ts';
import { roundOutward } from '../src/sources/memory-table/layout.ts';
import * as types from '../src/types/sql-type.ts';
import { isNullable } from '../src/types/value.ts';
import { createTable, prepareScan, read, readDictionary, SMALL_POLICY, series, write } from './support/memory-table.ts';

const { BIGINT, DOUBLE, INTEGER, VARCHAR } = types;
const bytes = (...items) => Uint8Array.from(items);
const extremes = (type) => [types.rangeOf(type).min, types.rangeOf(type).max, 0n, 1n];
const comparable = (data) => data.map((datum) => (datum instanceof Uint8Array ? [...datum] : datum));

function tableOf(type, ...appends) {
  const created = createTable([type]);
  for (const data of appends) write(created.table, [data]);
  const scan = prepareScan(created.table);
  expect(comparable(scan.columns()[0])).toEqual(comparable(appends.flat()));
  return { ...created, value: scan.values[0] };
}

/** Reads the stored integers, those under NULL too, and holds them to the range that the scan promises. */
function expectWithinRange(table) {
  let range = FULL_RANGE.bool;
  const project = (b, [{ coded, data }]) => {
    const stored = coded?.code ?? data;
    range = stored.range;
    return [{ type: types.HUGEINT, data: b.convert(stored, 'i128'), valid: b.true }];
  };
  const [stored] = prepareScan(table, { project }).columns();
  expect(stored.filter((value) => value < range.min || value > range.max)).toEqual([]);
}

describe('round trips', () => {
  const integers = [
    'TINYINT',
    'SMALLINT',
    'INTEGER',
    'BIGINT',
    'HUGEINT',
    'UTINYINT',
    'USMALLINT',
    'UINTEGER',
    'UBIGINT',
  ];
  const cases = [
    ...[...integers, 'DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMPTZ', 'INTERVAL', 'UUID'].map((id) => [
      { id },
      extremes({ id }),
    ]),
    ...[types.decimal(1, 0), types.decimal(18, 3), types.decimal(38, 10)].map((type) => [type, extremes(type)]),
    [types.BOOLEAN, [true, false]],
    [types.FLOAT, [1.5, -0, Number.NaN, -Infinity, Math.fround(3e38)]],
    [DOUBLE, [Number.NaN, -0, 0, 0.1 + 0.2, 1e300, 5e-324, Infinity, -Infinity, 2 ** 31, 2 ** 52, -12.3]],
    [VARCHAR, ['', 'a', 'twelve bytes', 'thirteen byte', 'thirteen bytf', 'a\0', 'Zürich 🌧', 'long '.repeat(60_000)]],
    [types.BLOB, [bytes(), bytes(0), bytes(0, 0), bytes(...series(40, (index) => 255 - index))]],
    [types.listOf(INTEGER), [bytes(), bytes(2, 0, 0, 0, 1, 1, 7, 0, 0, 0, 8, 0, 0, 0)]],
  ].map(([type, data]) => [types.typeName(type), type, data]);

  test.each(cases)('%s', (_name, type, data) => {
    expect(isNullable(tableOf(type, data).value)).toBe(false);
    expect(isNullable(tableOf(type, [null, ...data, null]).value)).toBe(true);
    for (const datum of data) tableOf(type, [datum], [null]);
    tableOf(type, [null], ...data.map((datum) => [datum]));
    tableOf(
      type,
      series(2100, () => null),
      data,
      series(4200, (row) => (row === 0 ? data[0] : null)),
    );
  });

  test('an empty table', () => {
    expect(read(createTable([INTEGER, DOUBLE, VARCHAR]).table)).toEqual([[], [], []]);
  });

  const families = [
    [
      BIGINT,
      [7n, 15n, 31n, 63n].map((bits) => fc.bigInt(-(2n ** bits), 2n ** bits - 1n)).concat(fc.bigInt(900n, 999n)),
    ],
    [
      DOUBLE,
      [0, 1, 4, 9]
        .map((scale) => fc.integer({ min: -999, max: 99_999 }).map((n) => n / 10 ** scale))
        .concat(fc.double()),
    ],
    [VARCHAR, [fc.constantFrom('', 'x', 'a text that is not inline'), fc.string({ maxLength: 30, size: 'max' })]],
  ];
  test.each(families)('random appends of $id', async (type, kinds) => {
    const run = fc.tuple(
      fc.oneof(
        fc.constant([null]),
        ...kinds.map((kind) => fc.array(fc.option(kind), { minLength: 1, maxLength: 200, size: 'max' })),
      ),
      fc.constantFrom(1, 100, 2048, 3000),
    );
    const append = fc
      .array(run, { minLength: 1, maxLength: 3 })
      .map((runs) => runs.flatMap(([pool, count]) => series(count, (row) => pool[row % pool.length])));
    const property = (appends) => {
      const { table, used, value } = tableOf(type, ...appends);
      if (value.coded || type === BIGINT) expectWithinRange(table);
      table.drop();
      expect(used()).toBe(0);
    };
    await fc.assert(fc.property(fc.array(append, { minLength: 1, maxLength: 5 }), property), {
      seed: 1,
      numRuns: 25,
      endOnFailure: true,
    });
  });
});

describe('integers', () => {
  test.each([
    [127n, 1],
    [-128n, 1],
    [128n, 2],
    [-32_769n, 4],
    [2n ** 31n, 8],
    [2n ** 63n, 16],
  ])('up to %s take %i bytes', (extreme, width) => {
    const { used } = tableOf(
      types.HUGEINT,
      series(4096, (row) => (row === 4000 ? extreme : 1n)),
    );
    expect(Math.floor(used() / 4096)).toBe(width);
  });

  test('lie within their range under NULL too', () => {
    const nulls = series(2500, () => null);
    const { table, value } = tableOf(INTEGER, [...nulls, 1000n, null, 1063n, ...nulls], nulls);
    expect(value.data.range).toEqual({ min: 1000n, max: 1063n });
    expectWithinRange(table);
  });

  test('a class holds its range, in the same storage and on the same side of zero', async () => {
    const bound = fc
      .integer({ min: 1, max: 127 })
      .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n));
    const property = (a, b, single) => {
      const range = single ? { min: a, max: a } : a < b ? { min: a, max: b } : { min: b, max: a };
      const rounded = roundOutward(range);
      expect(contains(rounded, range) && contains(FULL_RANGE[narrowestStorage(range)], rounded)).toBe(true);
      expect([rounded.min < 0n, rounded.max < 0n]).toEqual([range.min < 0n, range.max < 0n]);
      expect(rounded.max > rounded.min && rounded.max - rounded.min <= ((range.max - range.min) * 3n) / 2n + 1n).toBe(
        true,
      );
    };
    await fc.assert(fc.property(bound, bound, fc.boolean(), property), { seed: 2, numRuns: 2000 });
  });
});

describe('doubles', () => {
  const filled = (...pool) => series(2100, (row) => pool[row % pool.length]);

  test.each([
    [[3, -7], 0],
    [[-99.9, 99.9, -0, 0], 1],
    [[1.5, 0.0001], 4],
    [[-0.000000001], 9],
    [[2147483647, -2147483647], 0],
  ])('%j are coded at scale %i', (data, scale) => {
    expect(tableOf(DOUBLE, data).value.coded.coding).toEqual({ kind: 'scaled', scale });
  });

  test('negative zero has its own code', () => {
    const project = (b, [{ coded }]) => [{ type: INTEGER, data: coded.code, valid: b.true }];
    expect(prepareScan(tableOf(DOUBLE, [-0.1, -0, 0, 0.1]).table, { project }).columns()).toEqual([[-2n, -1n, 0n, 1n]]);
  });

  test.each([0.1 + 0.2, 1e-10, 2 ** 31, Number.NaN])('one %d leaves a column uncoded', (outlier) => {
    expect(tableOf(DOUBLE, [...filled(1.5, -0), outlier]).value.coded).toBeUndefined();
    expect(tableOf(DOUBLE, filled(1.5, -0), filled(outlier)).value.coded).toBeUndefined();
  });

  test('segments of smaller scales are rescaled', () => {
    const { table, value } = tableOf(DOUBLE, filled(-3, -0, 100), filled(-0.125, 2.5), filled(-0.5));
    expect(value.coded.coding.scale).toBe(3);
    expectWithinRange(table);
  });

  test('codes that would not fit at a common scale are decoded', () => {
    expect(tableOf(DOUBLE, filled(2e9), filled(0.001)).value.coded).toBeUndefined();
    expect(tableOf(DOUBLE, [...series(2048, () => -2e9), 0.001]).value.coded).toBeUndefined();
  });
});

describe('text', () => {
  const unique = (count, prefix) =>
    series(count, (row) => `${prefix} ${row}${row % 3 === 0 ? ' with a long ending' : ''}`);

  test('appends share one dictionary', () => {
    const { table, value } = tableOf(
      VARCHAR,
      series(2100, (row) => ['b', null, 'a'][row % 3]),
      ['c', 'a'],
      ['b'],
    );
    expect(value.coded.coding.capacity).toBe(4);
    expect(readDictionary(table, 0)).toEqual([
      [0n, 1n, 2n],
      ['b', 'a', 'c'],
    ]);
  });

  test.each([
    [256, 1],
    [257, 2],
    [65_536, 2],
    [65_537, 4],
  ])('%i entries have codes of %i bytes', (entries, width) => {
    const { table, used } = createTable([VARCHAR], { policy: { ...SMALL_POLICY, smallDictionary: 2 ** 17 } });
    const texts = unique(entries, 'key');
    write(table, [texts]);
    const before = used();
    const repeats = series(4096, (row) => texts[entries - 1 - (row % 200)]);
    write(table, [repeats]);
    expect(Math.round((used() - before) / 4096)).toBe(width);
    expect(read(table)).toEqual([[...texts, ...repeats]]);
  });

  test('a dictionary outgrows the small size while its texts repeat', () => {
    const { value } = tableOf(
      VARCHAR,
      series(10_000, (row) => `key ${Math.floor(row / 8)}`),
    );
    expect(value.coded.coding.capacity).toBe(2048);
  });

  test('a dictionary that stops paying leaves every row readable', () => {
    const repeated = series(7000, (row) => (row % 5 === 0 ? null : `a repeated text, number ${row % 3}`));
    expect(tableOf(VARCHAR, [...repeated, ...unique(5000, 'once')]).value.coded).toBeUndefined();
    expect(tableOf(VARCHAR, repeated, ['tail'], unique(5000, 'once'), repeated, ['end']).value.coded).toBeUndefined();
  });

  test('long texts that do not repeat end a dictionary early', () => {
    const { table } = createTable([VARCHAR], { policy: { ...SMALL_POLICY, smallDictionary: 2 ** 17 } });
    const texts = unique(4200, 'long '.repeat(200));
    write(table, [texts]);
    expect(prepareScan(table).values[0].coded).toBeUndefined();
    expect(read(table)).toEqual([texts]);
  });

  test('all scans of a program share a coding', () => {
    const { table } = tableOf(VARCHAR, ['a', 'b']);
    const project = (b, values) => {
      const again = table.scan(new Builder(b.program), { columns: [0], bounds: [] });
      expect(again.values[0].coded.coding).toBe(values[0].coded.coding);
      return values;
    };
    prepareScan(table, { project });
  });
});
