import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, greatest, WIDTH } from '../../bytecode/machine.ts';

const floorOf = (value: bigint, divisor: bigint): bigint => value / divisor - (value % divisor < 0n ? 1n : 0n);

/** Divides what is not negative by a multiplication and a shift, where the range leaves room for them in 32 bits. */
function divideNatural(b: Builder, value: Register, divisor: bigint): Register {
  const { max } = value.range;
  for (let shift = 0n; value.type === 'i32' && shift < 31n; shift++) {
    const factor = ((1n << shift) + divisor - 1n) / divisor;
    if (factor * max > FULL_RANGE.i32.max) break;
    const isExact = (factor * divisor - (1n << shift)) * max < 1n << shift;
    if (isExact) return b.shiftRight(b.multiply(value, factor), shift);
  }
  return b.divide(value, divisor);
}

/** The quotient by a positive constant, rounded down. */
export function floorDivide(b: Builder, value: Register, by: bigint | number): Register {
  const divisor = BigInt(by);
  if (divisor === 1n) return value;
  const { min, max } = value.range;
  if (min >= 0n) return divideNatural(b, value, divisor);
  const sign = b.shiftRight(value, WIDTH[value.type] * 8 - 1);
  const natural = b.assume(b.xor(value, sign), { min: 0n, max: greatest(max, ~min) });
  const quotient = b.xor(divideNatural(b, natural, divisor), sign);
  return b.assume(quotient, { min: floorOf(min, divisor), max: floorOf(max, divisor) });
}

/** What `floorDivide` leaves, which is never negative. */
export function floorRemainder(b: Builder, value: Register, by: bigint | number): Register {
  const rest = b.subtract(value, b.multiply(floorDivide(b, value, by), by));
  return b.assume(rest, { min: 0n, max: BigInt(by) - 1n });
}

/** The greatest multiple of a constant that is not above the value. */
export const floorTo = (b: Builder, value: Register, unit: bigint | number): Register =>
  b.multiply(floorDivide(b, value, unit), unit);
