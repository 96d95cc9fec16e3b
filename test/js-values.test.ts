import { tableFromArrays } from 'apache-arrow';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toSources } from '../src/sources/objects/sources.ts';
import { parameterOf } from '../src/types/js-value-parameter.ts';
import { typeName } from '../src/types/sql-type.ts';
import { constantValue } from '../src/types/value.ts';
import { bytesUsed, newBudget, range, read, resultProgram, scanProgram } from './support/pipelines.ts';

async function load(data, budget = newBudget()) {
  const schemas = new Set();
  let rows = [];
  try {
    for await (const { source } of toSources(data, { budget })) {
      schemas.add(source.columns.map(({ name, type }) => `${name} ${typeName(type)}`).join(', '));
      rows = rows.concat(await read(scanProgram(source), 'objects'));
    }
  } finally {
    expect(bytesUsed(budget)).toBe(0);
  }
  return { schema: [...schemas].join('; '), rows };
}

const asRows = (values) => values.map((x) => ({ x }));
const MANY = 140_000;

const SCALARS_AND_LISTS = [
  ['NULL', [null, null]],
  ['BOOLEAN', [true, null, false]],
  ['BIGINT', [-1, 2 ** 53, -(2 ** 40) - 1, null, 2n ** 63n - 1n]],
  ['HUGEINT', [-5, 2n ** 127n - 1n, -(2n ** 63n) - 1n]],
  ['DOUBLE', [-0, 1, 0.5, Number.NaN]],
  ['DOUBLE', [1e300]],
  ['VARCHAR', ['plain', null, '', 'é€😀\0', 'after']],
  ['TIMESTAMP', [new Date(-1), null, new Date(8.64e15)]],
  ['BLOB', [Uint8Array.of(1, 255), null, new Uint8Array(0)]],
  ['DOUBLE[]', [[], [1, null], null, [2.5]]],
  ['VARCHAR[][]', [[['a'], null], [[]]]],
  ['NULL[]', [[], [null]]],
];

describe('inference', () => {
  test.each([
    ...SCALARS_AND_LISTS,
    ['STRUCT(a BIGINT, b STRUCT(c BOOLEAN[]))', [{ a: 1, b: null }, null, { a: null, b: { c: [true] } }]],
    [
      'MAP(BIGINT, VARCHAR)',
      [
        new Map([
          [1, 'a'],
          [2, null],
        ]),
        new Map(),
        null,
      ],
    ],
  ])('%s', async (type, values) => {
    const expected = { schema: `x ${type}`, rows: asRows(values) };
    expect(await load(asRows(values))).toStrictEqual(expected);
    expect(await load({ x: values })).toStrictEqual(expected);
  });

  test('missing, reordered and awkward keys', async () => {
    const rows = [{ a: 1, b: undefined }, { toString: 'late', a: 2 }, JSON.parse('{"__proto__": true, "A": 3}')];
    const loaded = await load(rows);
    expect(loaded.schema).toBe('a BIGINT, b NULL, toString VARCHAR, __proto__ BOOLEAN, A_1 BIGINT');
    expect(loaded.rows.map(Object.values)).toEqual([
      [1, null, null, null, null],
      [2, null, 'late', null, null],
      [null, null, null, true, 3],
    ]);
  });

  test('typed arrays keep their types', async () => {
    const index = Int32Array.from({ length: MANY }, (_, row) => row);
    const { schema, rows } = await load({ index, name: Array.from(index, String), byte: new Uint8Array(index) });
    expect(schema).toBe('index INTEGER, name VARCHAR, byte UTINYINT');
    expect(rows.at(-1)).toEqual({ index: MANY - 1, name: String(MANY - 1), byte: (MANY - 1) % 256 });
    expect((await load([{ v: Float32Array.of(1, 2) }])).schema).toBe('v DOUBLE[]');
  });

  test('any text survives', async () => {
    const texts = fc.array(fc.option(fc.string({ unit: 'binary', maxLength: 900, size: 'max' })), { minLength: 1 });
    const survives = async (values) => {
      expect((await load({ x: values })).rows).toEqual(asRows(values));
    };
    await fc.assert(fc.property(texts, survives), { seed: 1, numRuns: 25 });
  });

  const cyclic = { name: 'loop' };
  cyclic.next = cyclic;

  test.each([
    [asRows([1, null, 'two']), /row 2, column "x", a string follows a number/],
    [asRows([{ y: [1] }, { y: [true] }]), /row 1, column "x.y\[\]", a boolean follows a number/],
    [asRows([2n ** 53n + 1n, 0.5]), /row 1.*9007199254740993 would be rounded/],
    [asRows([0.5, 2n ** 53n + 1n]), /row 1.*would be rounded/],
    [asRows([2n ** 127n]), /128 bits/],
    [asRows([new Date(Number.NaN)]), /Date is invalid/],
    [asRows(['\ud83d', '\ude00']), /row 0.*surrogate/],
    [asRows([new Set()]), /a Set has no SQL type/],
    [asRows([() => 1]), /a function has no SQL type/],
    [asRows([new Map([[null, 1]])]), /row 0.*NULL key/],
    [asRows([cyclic]), /column "x", the value contains itself/],
    [[{ x: Object.fromEntries(Array.from({ length: 20_000 }, (_, key) => [key, 1])) }], /different keys. Use a Map/],
    [[{ x: 1 }, null], /Row 1 is null/],
    [{ a: [1, 2], b: [1] }, /"b" has 1 values, but "a" has 2, so row 1/],
    [{ a: 1 }, /not an array/],
    [7, /from a number/],
    [[tableFromArrays({ x: [1] }), tableFromArrays({ x: [true] })], /row 1 has the columns \(x BOOLEAN\)/],
    [[tableFromArrays({ x: [1] }), { x: 1 }], /mixes/],
  ])('refuses input %#', async (data, message) => {
    await expect(load(data)).rejects.toMatchObject({ code: 'INPUT', message: expect.stringMatching(message) });
  });
});

describe('streams', () => {
  function* widening() {
    const row = { n: 0, point: { x: 0 } };
    for (; row.n < MANY; row.n++, row.point.x++) yield row;
    yield { n: 0.5, point: { y: 'new' }, late: [true] };
  }

  test('widen for a late value, and may reuse their objects', async () => {
    const { schema, rows } = await load(widening());
    expect(schema).toBe('n DOUBLE, point STRUCT(x BIGINT, y VARCHAR), late BOOLEAN[]');
    expect([rows.length, rows[7], rows[MANY]]).toEqual([
      MANY + 1,
      { n: 7, point: { x: 7, y: null }, late: null },
      { n: 0.5, point: { x: null, y: 'new' }, late: [true] },
    ]);
  });

  test('count against the budget while they wait', async () => {
    await expect(load(widening(), newBudget(1 << 20))).rejects.toMatchObject({ code: 'OUT_OF_MEMORY' });
  });

  test('may be asynchronous, and bring rows or batches', async () => {
    async function* items() {
      yield { x: 1 };
      yield asRows([2, 3]);
      yield { x: Int32Array.of(4, 5) };
    }
    expect((await load(items())).rows).toEqual(asRows([1, 2, 3, 4, 5]));
    const tables = [tableFromArrays({ x: [10, 20] }), tableFromArrays({ x: [300] }).batches[0]];
    expect((await load(tables.values())).rows).toEqual(asRows([10, 20, 300]));
    expect(await load([].values())).toEqual({ schema: '', rows: [] });
  });
});

describe('parameters', () => {
  async function echo(parameter) {
    const { type, value } = parameterOf(parameter);
    const program = resultProgram([{ name: 'x', type }], (b) => {
      range(b, 1);
      return [constantValue(b, type, value)];
    });
    return [typeName(type), (await read(program, 'objects'))[0].x];
  }

  test.each(SCALARS_AND_LISTS)('%s', async (type, values) => {
    expect(await echo(values)).toStrictEqual([`${type}[]`, values]);
    for (const value of values) if (!Object.is(value, -0)) expect((await echo(value))[1]).toStrictEqual(value);
  });

  test.each([[[1, 'a']], [{}], [Symbol('s')], [new Date(Number.NaN)]])('refuses %o', (value) => {
    expect(() => parameterOf(value)).toThrow(expect.objectContaining({ code: 'INPUT' }));
  });
});
