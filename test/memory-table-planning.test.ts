import { describe, expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../src/sources/memory-table/policy.ts';
import { BIGINT, DOUBLE, VARCHAR } from '../src/types/sql-type.ts';
import {
  createTable,
  overRange,
  prepareLoad,
  prepareScan,
  read,
  series,
  stage,
  write,
} from './support/memory-table.ts';

const bigint = (b, data, valid = b.true) => ({ type: BIGINT, data, valid });

function generated(types, count, valuesAt, policy) {
  const created = createTable(types, { policy });
  stage(
    prepareLoad(created.table, (program, sink) => overRange(program, count, (b, row) => sink(b, valuesAt(b, row)))),
  ).commit();
  return created;
}

describe('facts', () => {
  function planned() {
    const { table } = createTable([BIGINT, DOUBLE, VARCHAR]);
    write(table, [series(1000, BigInt), series(1000, (row) => row / 10), series(1000, (row) => `key ${row % 3}`)]);
    return { table, scan: prepareScan(table) };
  }

  test('hold through an append within the classes, whose rows the program then reads', () => {
    const { table, scan } = planned();
    write(table, [[1023n], [101.1], ['new']]);
    expect(scan.holds()).toBe(true);
    expect(scan.columns().map((column) => column.at(-1))).toEqual([1023n, 101.1, 'new']);
  });

  test.each([
    ['a greater integer', [[1024n], [1], ['key 0']]],
    ['a lesser integer', [[-1n], [1], ['key 0']]],
    ['a NULL', [[null], [1], ['key 0']]],
    ['a larger scale', [[1n], [0.01], ['key 0']]],
    ['a double with no code', [[1n], [Math.PI], ['key 0']]],
    [
      'too many texts',
      [
        [1n, 1n],
        [1, 1],
        ['one', 'two'],
      ],
    ],
    ['too many rows', [1n, 1, 'key 0'].map((datum) => series(25, () => datum))],
  ])('end with %s', (_name, columns) => {
    const { table, scan } = planned();
    write(table, columns);
    expect(scan.holds()).toBe(false);
    expect(() => scan.start()).toThrow(/outgrown/);
  });

  test('end when the table shrinks to under half, or is dropped', () => {
    const { table, scan } = planned();
    const shrink = (rows) =>
      write(
        table,
        read(table).map((column) => [...column.slice(0, rows - 1), column.at(-1)]),
        'replace',
      );
    shrink(600);
    expect(scan.holds()).toBe(true);
    shrink(400);
    expect(scan.holds()).toBe(false);
    const again = prepareScan(table);
    table.drop();
    expect(again.holds()).toBe(false);
  });

  test('seldom end as a key counts up', () => {
    const { table } = createTable([BIGINT]);
    let scan = prepareScan(table);
    let plans = 0;
    for (let first = 0; first < 100_000; first += 100) {
      write(table, [series(100, (row) => BigInt(first + row))]);
      if (scan.holds()) continue;
      scan = prepareScan(table);
      plans++;
    }
    expect(plans).toBeLessThan(45);
  });
});

describe('bounds', () => {
  const { table } = generated([BIGINT, BIGINT], 40_000, (b, row) => [
    bigint(b, row),
    bigint(b, b.subtract(0, row), b.less(row, 10_000)),
  ]);
  const scanned = (...bounds) => {
    const [ids] = prepareScan(table, {
      bounds: bounds.map(([column, side, value]) => ({ column, side, value })),
    }).columns();
    return ids.length === 0 ? [] : [Number(ids[0]), Number(ids.at(-1)), ids.length];
  };

  test('leave only the blocks that may match', () => {
    expect(scanned([0, 'min', 20_480n], [0, 'max', 20_480n])).toEqual([20_480, 22_527, 2048]);
    expect(scanned([0, 'min', 20_479n], [0, 'max', 20_480n])).toEqual([18_432, 22_527, 4096]);
    expect(scanned([0, 'min', 39_999n])).toEqual([38_912, 39_999, 1088]);
    expect(scanned([1, 'min', -1n])).toEqual([0, 2047, 2048]);
  });

  test('may lie far outside the column', () => {
    expect(scanned([0, 'min', 2n ** 100n])).toEqual([]);
    expect(scanned([0, 'max', -1n])).toEqual([]);
    expect(scanned([0, 'max', 2n ** 100n], [0, 'min', -(2n ** 100n)])).toEqual([0, 39_999, 40_000]);
  });

  test('skip segments of NULLs', () => {
    expect(scanned([1, 'max', 0n])).toEqual([0, 12_287, 12_288]);
  });
});

describe('estimates', () => {
  test('are exact for a small table', () => {
    const { table } = createTable([BIGINT, DOUBLE, DOUBLE, VARCHAR, BIGINT]);
    write(table, [
      [5n, null, 5n, -70n],
      [-1.5, 2, 2, 2.25],
      [Math.PI, Number.NaN, 1e300, null],
      ['a', 'b', 'a', null],
      [null, null, null, null],
    ]);
    expect(table.columns.map((_, column) => table.estimateColumn(column))).toEqual([
      { nullFraction: 0.25, distinct: 2, min: -70, max: 5, ascends: false },
      { nullFraction: 0, distinct: 3, min: -1.5, max: 2.25, ascends: false },
      { nullFraction: 0.25, distinct: 3, min: Math.PI, max: 1e300 },
      { nullFraction: 0.25, distinct: 2 },
      { nullFraction: 1, distinct: 0 },
    ]);
  });

  test.each([
    ['unique', 1_000_000, (_b, row) => row],
    ['clustered', 250_000, (b, row) => b.divide(row, 4)],
    ['cyclic', 50_000, (b, row) => b.remainder(row, 50_000)],
    ['few', 25, (b, row) => b.remainder(row, 25)],
  ])('count %s values to within a fifth', (_name, distinct, keyAt) => {
    const { table } = generated(
      [BIGINT],
      1_000_000,
      (b, row) => [bigint(b, b.multiply(keyAt(b, row), 977))],
      DEFAULT_POLICY,
    );
    expect(Math.abs(table.estimateColumn(0).distinct / distinct - 1)).toBeLessThan(0.2);
  });

  test('a sample is spread over the table, and kept until that has grown', () => {
    const { table, used } = generated([BIGINT], 204_800, (b, row) => [bigint(b, row)]);
    const sample = table.sample();
    expect(read(sample)[0].map((row) => row / 100n)).toEqual(series(2048, BigInt));
    write(table, [[1n]]);
    expect(table.sample()).toBe(sample);
    write(table, [series(30_000, () => -1n)]);
    expect(read(table.sample())[0].at(-1)).toBe(-1n);
    table.drop();
    expect(used()).toBe(0);
  });
});
