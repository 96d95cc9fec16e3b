import * as fc from 'fast-check';
import { VECTOR_SIZE, WIDTH } from '../../src/bytecode/machine.ts';
import { asType } from './manual.ts';

const POWERS = [0, 1, 5, 6, 7, 15, 16, 24, 31, 32, 53, 63, 64, 127];
const INTEGERS = [
  ...POWERS.flatMap((power) => [-1n, 0n, 1n].map((step) => (1n << BigInt(power)) + step)),
  ...[10n, 46341n, 3037000500n],
  // These round to another f32 if they become an f64 first.
  ...[(1n << 60n) + (1n << 36n) + 1n, (1n << 100n) + (1n << 76n) + 1n],
].flatMap((value) => [value, -value]);
const FLOATS = [
  ...[0, 5e-324, 1e-45, 0.1, 0.49999999999999994, 0.4999999701976776, 0.5, 1, 1.5, 2.5, 3, 2 ** 23 - 0.5],
  ...[2 ** 31 - 0.5, 2 ** 31, 2 ** 31 + 1, 2 ** 32, 2 ** 52 - 0.5, 2 ** 52 + 1, 2 ** 63 - 1024, 2 ** 63, 2 ** 64],
  ...[2 ** 127, 3.4028234663852886e38, Number.MAX_VALUE, Infinity, NaN],
].flatMap((value) => [value, -value]);
const TEXTS = ['', 'abcd', 'abcdefghijk', 'abcdefghijkl', 'abcdefghijklmnopqrstuvwxyz'].flatMap((stem) =>
  ['', '\0', 'a', '\xff', 'a\0', '\x80a'].map((ending) => stem + ending),
);

export function edgeValues(type) {
  if (type === 'str') return TEXTS;
  const values = (type[0] === 'f' ? FLOATS : INTEGERS).map((value) => asType(type, value));
  return values.filter((value, index) => values.findIndex((other) => Object.is(other, value)) === index);
}

function randomValue(type) {
  if (type === 'bool') return fc.constantFrom(0n, 1n);
  if (type === 'str') return fc.string({ unit: fc.constantFrom('\0', 'a', 'b', '\xfe'), maxLength: 20, size: 'max' });
  if (type[0] === 'f') {
    const moderate = fc.integer().map((value) => asType(type, value / 1000));
    return fc.oneof(type === 'f32' ? fc.float() : fc.double(), moderate);
  }
  const limit = 1n << BigInt(WIDTH[type] * 8 - 1);
  return fc
    .tuple(fc.bigInt(-limit, limit - 1n), fc.nat(WIDTH[type] * 8))
    .map(([value, shift]) => value >> BigInt(shift));
}

export const anyValue = (type) => fc.oneof(fc.constantFrom(...edgeValues(type)), randomValue(type));

/** Floats whose sum is the same in any order. */
export const exactSummand = fc.oneof(
  { weight: 200, arbitrary: fc.integer({ min: -999, max: 999 }).map((quarters) => quarters / 4) },
  { weight: 1, arbitrary: fc.constantFrom(-0, Infinity, -Infinity, NaN) },
);

/** Rows of the columns, in numbers that end before, within and after the turns of a vectorised loop. */
export function rowsOf(columns) {
  const counts = fc.constantFrom(1, 2, 7, 33, 64, 131, 263);
  return counts.chain((count) => fc.array(fc.record(columns), { minLength: count, maxLength: count }));
}

/** Every combination of the edge values of the types, in vectors. */
export function edgeVectors(types) {
  const rows = types.reduce((heads, type) => heads.flatMap((head) => edgeValues(type).map((v) => [...head, v])), [[]]);
  const starts = Array.from({ length: Math.ceil(rows.length / VECTOR_SIZE) }, (_, index) => index * VECTOR_SIZE);
  return starts.map((start) => rows.slice(start, start + VECTOR_SIZE));
}
