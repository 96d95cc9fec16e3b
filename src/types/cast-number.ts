import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { contains, type Machine } from '../bytecode/machine.ts';
import type { CastFamily } from './cast.ts';
import { boundedData, divideRounded, powerOfTen, scaleOf } from './exact.ts';
import { isFloating, machineType, rangeOf, type SqlType, typeName } from './sql-type.ts';

interface Conversion {
  readonly data: Register;
  readonly fails: Register;
}

function exactToExact(b: Builder, value: Register, fromScale: number, to: SqlType): Conversion {
  const shift = scaleOf(to) - fromScale;
  const rounded = shift < 0 ? divideRounded(b, value, b.constant(value.type, powerOfTen(-shift)), 'away') : value;
  // The check comes before the multiplication, which then cannot wrap.
  const factor = powerOfTen(Math.max(shift, 0));
  const { min, max } = rangeOf(to);
  const allowed = { min: min / factor, max: max / factor };
  const data = b.multiply(b.convert(b.assume(rounded, allowed), machineType(to)), factor);
  return { data, fails: b.outside(rounded, allowed) };
}

function exactToFloat(b: Builder, value: Register, scale: number, machine: Machine): Register {
  if (scale === 0) return b.convert(value, machine);
  const unit = powerOfTen(scale);
  const unscale = (integer: Register) => b.divide(b.convert(integer, machine), Number(unit));
  const limit = machine === 'f32' ? 1n << 24n : 1n << 53n;
  const exact = { min: -limit, max: limit };
  if (contains(exact, value.range)) return unscale(value);
  // A float would round so large an integer before the division, so its two parts are converted apart.
  const whole = b.divide(value, unit);
  const inParts = b.add(b.convert(whole, machine), unscale(b.subtract(value, b.multiply(whole, unit))));
  return b.select(b.outside(value, exact), inParts, unscale(value));
}

function floatToExact(b: Builder, value: Register, to: SqlType): Conversion {
  const range = rangeOf(to);
  const wide = b.convert(value, 'f64');
  const isDecimal = to.id === 'DECIMAL';
  const whole = isDecimal
    ? b.unary('round_away', b.multiply(wide, Number(powerOfTen(to.scale))))
    : b.unary('round_even', wide);
  const limit = Number(range.max + 1n);
  const tooLow = isDecimal ? b.lessOrEqual(whole, -limit) : b.less(whole, Number(range.min));
  // NaN is above every limit.
  return {
    data: b.assume(b.convert(whole, machineType(to)), range),
    fails: b.or(tooLow, b.greaterOrEqual(whole, limit)),
  };
}

function floatToFloat(b: Builder, value: Register, machine: Machine): Conversion {
  const data = b.convert(value, machine);
  const isInfinite = (float: Register) => b.equal(b.unary('absolute', float), Infinity);
  return { data, fails: machine === 'f32' ? b.and(isInfinite(data), b.not(isInfinite(value))) : b.false };
}

function convert(b: Builder, value: Register, from: SqlType, to: SqlType): Conversion {
  const machine = machineType(to);
  if (to.id === 'BOOLEAN') return { data: b.convert(value, 'bool'), fails: b.false };
  if (isFloating(from)) return isFloating(to) ? floatToFloat(b, value, machine) : floatToExact(b, value, to);
  const integer = from.id === 'BOOLEAN' ? b.convert(value, 'i32') : value;
  if (isFloating(to)) return { data: exactToFloat(b, integer, scaleOf(from), machine), fails: b.false };
  return exactToExact(b, integer, scaleOf(from), to);
}

/** Casts among booleans and numbers. */
export const castNumber: CastFamily = (b, value, to, { orNull }) => {
  const { data, fails } = convert(b, boundedData(b, value), value.type, to);
  if (orNull) return { data, valid: b.not(fails) };
  const problem = `A value of type ${typeName(value.type)} is out of range for ${typeName(to)}`;
  b.fail(fails, 'CONVERSION', `${problem}. Cast to a wider type, or use TRY_CAST to get NULL`);
  return data;
};
