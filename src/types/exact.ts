import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { isIntegral, rangeOf, type SqlType } from './sql-type.ts';
import type { Value } from './value.ts';

/** Integers and decimals. */
export const isExact = (type: SqlType): boolean => isIntegral(type) || type.id === 'DECIMAL';
export const scaleOf = (type: SqlType): number => (type.id === 'DECIMAL' ? type.scale : 0);
export const powerOfTen = (exponent: number): bigint => 10n ** BigInt(exponent);

/** A value's data, with the range that its type guarantees. */
export function boundedData(b: Builder, { type, data }: Value): Register {
  return isExact(type) ? b.assume(data, rangeOf(type)) : data;
}

/** `away` and `even` round to the nearest, and say where halves go. */
export type Rounding = 'down' | 'up' | 'zero' | 'away' | 'even';

/** The rounded quotient of an integer by a positive `unit` of the same type. It never overflows. */
export function divideRounded(b: Builder, value: Register, unit: Register, rounding: Rounding): Register {
  const quotient = b.divide(value, unit);
  if (rounding === 'zero' || unit.constant === 1n) return quotient;
  const limit = unit.range.max - 1n;
  const rest = b.assume(b.subtract(value, b.multiply(quotient, unit)), {
    min: value.range.min < 0n ? -limit : 0n,
    max: limit,
  });
  const step = (condition: Register) => b.convert(condition, value.type);
  if (rounding === 'down') return b.subtract(quotient, step(b.less(rest, 0)));
  if (rounding === 'up') return b.add(quotient, step(b.greater(rest, 0)));
  const staysAtHalf = rounding === 'even' ? b.equal(b.and(quotient, 1), 0) : b.false;
  const mostKept = b.divide(b.subtract(unit, step(b.not(staysAtHalf))), 2);
  return b.add(quotient, b.subtract(step(b.greater(rest, mostKept)), step(b.less(rest, b.subtract(0, mostKept)))));
}
