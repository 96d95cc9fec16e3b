// What the opcodes that compute a value should give, stated apart from the engine, with BigInt and Math.
import { WIDTH } from '../../src/bytecode/machine.ts';

const isFloat = (type) => type === 'f32' || type === 'f64';
const bits = (type) => WIDTH[type] * 8;
const flag = (condition) => (condition ? 1n : 0n);

/** The nearest float, or the integer wrapped around. */
export function asType(type, value) {
  if (isFloat(type)) return type === 'f32' ? Math.fround(value) : value;
  if (type === 'str') return value;
  return type === 'bool' ? value & 1n : BigInt.asIntN(bits(type), value);
}

const less = (a, b) => (Number.isNaN(b) ? !Number.isNaN(a) : a < b);
const distance = (type, value) => BigInt.asUintN(Math.log2(bits(type)), value);
const withSignOf = (model, magnitude) => (model < 0 || Object.is(model, -0) ? -magnitude : magnitude);

function roundEven(value) {
  const up = Math.round(Math.abs(value));
  return withSignOf(value, up - Math.abs(value) === 0.5 && up % 2 === 1 ? up - 1 : up);
}

/** Rounds once, where going by way of a double would round twice. */
function integerToFloat32(value) {
  const magnitude = value < 0n ? -value : value;
  const unit = 1n << BigInt(Math.max(0, magnitude.toString(2).length - 24));
  const [quotient, twiceRest] = [magnitude / unit, 2n * (magnitude % unit)];
  const up = twiceRest > unit || (twiceRest === unit && quotient % 2n === 1n);
  return Number((quotient + flag(up)) * unit) * (value < 0n ? -1 : 1);
}

function convert(type, value) {
  if (typeof value === 'bigint') {
    if (!isFloat(type)) return asType(type, value);
    return type === 'f32' ? integerToFloat32(value) : Number(value);
  }
  if (isFloat(type)) return asType(type, value);
  const limit = 1n << BigInt(bits(type) - 1);
  if (Number.isNaN(value)) return 0n;
  return value >= limit ? limit - 1n : value <= -limit ? -limit : BigInt(Math.trunc(value));
}

function reinterpret(type, value) {
  const [from, to] = {
    i32: [Float32Array, Int32Array],
    i64: [Float64Array, BigInt64Array],
    f32: [Int32Array, Float32Array],
    f64: [BigInt64Array, Float64Array],
  }[type];
  const [result] = new to(from.of(type === 'f32' ? Number(value) : value).buffer);
  return isFloat(type) ? result : BigInt(result);
}

/** Each takes the instruction's type, and then its operands. */
export const MANUAL = {
  add: (type, a, b) => asType(type, a + b),
  subtract: (type, a, b) => asType(type, a - b),
  multiply: (type, a, b) => asType(type, a * b),
  divide: (type, a, b) => (b === 0n ? 0n : asType(type, a / b)),
  remainder: (type, a, b) => (b === 0n ? 0n : asType(type, a % b)),
  add_overflows: (type, a, b) => flag(asType(type, a + b) !== a + b),
  subtract_overflows: (type, a, b) => flag(asType(type, a - b) !== a - b),
  multiply_overflows: (type, a, b) => flag(asType(type, a * b) !== a * b),
  negate: (_, a) => -a,
  absolute: (_, a) => Math.abs(a),
  square_root: (type, a) => asType(type, Math.sqrt(a)),
  floor: (_, a) => Math.floor(a),
  ceiling: (_, a) => Math.ceil(a),
  truncate: (_, a) => Math.trunc(a),
  round_even: (_, a) => roundEven(a),
  round_away: (_, a) => withSignOf(a, Math.round(Math.abs(a))),
  and: (_, a, b) => a & b,
  or: (_, a, b) => a | b,
  xor: (_, a, b) => a ^ b,
  not: (type, a) => asType(type, ~a),
  shift_left: (type, a, b) => asType(type, a << distance(type, b)),
  shift_right: (type, a, b) => a >> distance(type, b),
  shift_right_unsigned: (type, a, b) => asType(type, BigInt.asUintN(bits(type), a) >> distance(type, b)),
  count_ones: (type, a) => BigInt(BigInt.asUintN(bits(type), a).toString(2).replaceAll('0', '').length),
  equal: (_, a, b) => flag(a === b || Object.is(a, b)),
  less: (_, a, b) => flag(less(a, b)),
  min: (_, a, b) => (less(b, a) ? b : a),
  max: (_, a, b) => (less(a, b) ? b : a),
  select: (_, condition, a, b) => (condition ? a : b),
  convert,
  reinterpret,
  text_length: (_, a) => BigInt(a.length),
};
