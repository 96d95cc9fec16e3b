import { describe, expect, test } from 'vitest';
import { Builder } from '../src/bytecode/builder.ts';
import { ProgramBuilder } from '../src/bytecode/program-builder.ts';
import { DatumResult } from '../src/results/datums.ts';
import { dateText } from '../src/types/js-value-time.ts';
import * as types from '../src/types/sql-type.ts';
import { constantValue } from '../src/types/value.ts';
import { fold } from '../src/vm/interpreter.ts';
import { Run } from '../src/vm/run.ts';
import { bytesUsed, newBudget, range, read, resultProgram, TIERS } from './support/pipelines.ts';

const { BIGINT, INTEGER, VARCHAR } = types;

const constants = (fields, datums, count = 1) =>
  resultProgram(fields, (b) => {
    range(b, count);
    return fields.map(({ type }, index) => constantValue(b, type, datums[index]));
  });

async function jsValue(type, datum, values = {}) {
  const rows = await read(constants([{ name: 'x', type }], [datum]), 'arrays', { values });
  return rows[0][0];
}

const interval = (months, days, micros) =>
  (BigInt(micros) << 64n) | (BigInt.asUintN(32, BigInt(days)) << 32n) | BigInt.asUintN(32, BigInt(months));

describe('values', () => {
  test.each([
    [types.NULL, null, null],
    [types.BOOLEAN, true, true],
    [types.TINYINT, -128n, -128],
    [types.USMALLINT, 65535n, 65535],
    [types.UINTEGER, 2n ** 32n - 1n, 2 ** 32 - 1],
    [BIGINT, -(2n ** 53n), -(2 ** 53)],
    [BIGINT, 2n ** 53n + 1n, 2n ** 53n + 1n],
    [BIGINT, -(2n ** 63n), -(2n ** 63n)],
    [types.UBIGINT, 2n ** 64n - 1n, 2n ** 64n - 1n],
    [types.HUGEINT, -7n, -7],
    [types.HUGEINT, 2n ** 63n, 2n ** 63n],
    [types.HUGEINT, -(2n ** 127n), -(2n ** 127n)],
    [types.FLOAT, 0.5, 0.5],
    [types.DOUBLE, -0, -0],
    [types.decimal(4, 3), -5n, '-0.005'],
    [types.decimal(38, 2), 10n ** 37n + 1n, `1${'0'.repeat(35)}.01`],
    [VARCHAR, '\ufeffcafé 😀', '\ufeffcafé 😀'],
    [types.BLOB, Uint8Array.of(0, 255), Uint8Array.of(0, 255)],
    [types.DATE, -1n, '1969-12-31'],
    [types.TIME, 86400_000000n, '24:00:00'],
    [types.TIME, 3661_000500n, '01:01:01.0005'],
    [types.TIMESTAMP, -1n, new Date(-1)],
    [types.TIMESTAMPTZ, 253402300799_999999n, new Date('9999-12-31T23:59:59.999Z')],
    [types.INTERVAL, interval(14, -3, -3723_500000), 'P1Y2M-3DT-1H-2M-3.5S'],
    [types.INTERVAL, 0n, 'PT0S'],
    [types.UUID, -(2n ** 127n) + 0xabn, '00000000-0000-0000-0000-0000000000ab'],
  ])('%o %s', async (type, datum, expected) => {
    expect(await jsValue(type, datum)).toStrictEqual(expected);
    expect(await jsValue(type, null)).toBeNull();
  });

  test('follow the options', async () => {
    expect(await jsValue(BIGINT, 7n, { bigints: 'always' })).toBe(7n);
    expect(await jsValue(INTEGER, 7n, { bigints: 'always' })).toBe(7);
    expect(await jsValue(types.HUGEINT, 7n, { bigints: 'string' })).toBe('7');
    expect(await jsValue(types.decimal(9, 2), 1999n, { decimals: 'number' })).toBe(19.99);
    expect(await jsValue(types.decimal(38, 30), 10n ** 29n, { decimals: 'number' })).toBe(0.1);
    expect(await jsValue(types.TIMESTAMP, -1n, { timestamps: 'string' })).toBe('1969-12-31T23:59:59.999999');
    expect(await jsValue(types.TIMESTAMPTZ, 0n, { timestamps: 'string' })).toBe('1970-01-01T00:00:00Z');
  });

  test('dates agree with Date', () => {
    for (let days = -1e8; days <= 1e8; days += Math.abs(days) < 50_000 ? 1 : 9973) {
      const expected = new Date(days * 864e5).toISOString().split('T')[0];
      if (dateText(days) !== expected) expect(dateText(days)).toBe(expected);
    }
    expect(dateText(2 ** 31 - 1)).toBe('infinity');
  });

  test('what the other side cannot hold is an error', async () => {
    await expect(jsValue(types.TIMESTAMP, 9n * 10n ** 18n)).rejects.toThrow(/timestamps: 'string'/);
    const long = constants([{ name: 'x', type: types.INTERVAL }], [interval(0, 0, 3600e6 * 2 ** 22)]);
    expect(await read(long, 'arrays')).toEqual([['PT4194304H']]);
    await expect(read(long, 'table')).rejects.toMatchObject({ code: 'CONVERSION' });
  });
});

test('any column name is only a name, and repeats lose nothing', async () => {
  const names = ['__proto__', 'a', 'a', 'a:1', '"}); throw 1; //\n\u2028\\', '', 'constructor'];
  const fields = names.map((name, index) => ({ name, type: index === 2 ? BIGINT : INTEGER }));
  const program = constants(fields, [0n, 1n, 2n, 3n, 4n, 5n, 6n]);
  const [row] = await read(program, 'objects');
  expect(Object.getPrototypeOf(row)).toBe(Object.prototype);
  expect(Object.entries(row)).toEqual(names.with(2, 'a:2').map((name, index) => [name, index]));
  const table = await read(program, 'table');
  expect([table.getChild('a').get(0), table.getChild('a:2').get(0)]).toEqual([1, 2n]);
});

test('an empty result keeps its schema', async () => {
  const program = constants([{ name: 'tags', type: types.listOf(VARCHAR) }], [null], 0);
  expect(await read(program, 'objects')).toEqual([]);
  const table = await read(program, 'table');
  expect([table.numRows, String(table.schema.fields[0])]).toEqual([0, 'tags: List<Utf8>']);
  const batches = [];
  for await (const batch of program.result.streamBatches(program.start())) batches.push(batch);
  expect(batches.map((batch) => [batch.numRows, batch.numCols])).toEqual([[0, 1]]);
});

test('datums come in machine form, however many there are', () => {
  const builder = new ProgramBuilder(fold);
  const columns = [
    [VARCHAR, 'text'],
    [types.DATE, 3n],
    [types.BOOLEAN, false],
    [types.listOf(INTEGER), Uint8Array.of(1, 0, 0, 0, 1, 9, 0, 0, 0)],
    [types.INTERVAL, interval(-1, 2, -3)],
    [types.DOUBLE, null],
  ];
  const result = new DatumResult(
    builder,
    columns.map(([type]) => type),
  );
  const b = new Builder(builder);
  range(b, 10_000);
  result.sink(
    b,
    columns.map(([type, datum]) => constantValue(b, type, datum)),
  );
  b.finish('datums');
  const rows = result.rows(new Run(builder.finish(), { budget: newBudget(2 ** 21) }));
  expect(rows.length).toBe(10_000);
  expect(rows.at(-1)).toEqual(columns.map(([, datum]) => datum));
});

describe.each(TIERS)('in the %s tier', (tier) => {
  const fields = [{ name: 'n', type: BIGINT }];
  const numbers = (count) => (b) => [{ type: BIGINT, data: range(b, count), valid: b.true }];

  test('rows keep the order of their morsels and pipelines', async () => {
    const sparse = (b) => {
      const data = range(b, 3_000_000);
      b.filter(b.equal(b.remainder(data, 100_000), 7));
      return [{ type: BIGINT, data, valid: b.notEqual(data, 100_007) }];
    };
    const budget = newBudget(2 ** 23);
    const program = resultProgram(fields, numbers(400_000), sparse, numbers(0), numbers(2));
    const values = (await read(program, 'arrays', { tier, threads: 4, budget })).map(([n]) => n);
    expect(values.slice(0, 400_000).findIndex((n, index) => n !== index)).toBe(-1);
    const later = Array.from({ length: 30 }, (_, index) => (index === 1 ? null : index * 100_000 + 7));
    expect(values.slice(400_000)).toEqual([...later, 0, 1]);
    expect(bytesUsed(budget)).toBe(0);
  });

  test('a slow consumer holds the run back, and leaving frees everything', async () => {
    const budget = newBudget(2 ** 23);
    const { result, start } = resultProgram(fields, numbers(2 ** 40));
    const run = start({ tier, threads: 4, budget });
    let next = 0;
    for await (const rows of result.streamObjects(run)) {
      expect([rows[0].n, rows.at(-1).n]).toEqual([next, next + rows.length - 1]);
      next += rows.length;
      if (next > 300_000) break;
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    run.release();
    expect(next).toBeGreaterThan(300_000);
    expect(bytesUsed(budget)).toBe(0);
  });

  test('a failure in the run reaches the consumer', async () => {
    const failing = (b) => {
      const [value] = numbers(500_000)(b);
      b.fail(b.equal(value.data, 400_000), 'OVERFLOW', 'Too far');
      return [value];
    };
    const budget = newBudget();
    await expect(read(resultProgram(fields, failing), 'table', { tier, threads: 4, budget })).rejects.toThrow(
      'Too far',
    );
    expect(bytesUsed(budget)).toBe(0);
  });

  test('timers run while an endless result is collected', async () => {
    const { result, start } = resultProgram(fields, numbers(2 ** 40));
    const run = start({ tier, threads: 2 });
    setTimeout(() => run.cancel(new Error('Enough')), 10);
    await expect(result.table(run)).rejects.toThrow('Enough');
    run.release();
  });
});
