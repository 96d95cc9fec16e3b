import type { Builder } from './builder.ts';
import type { Register } from './graph.ts';
import { FULL_RANGE, type Machine } from './machine.ts';

const integerFor = (float: Machine): Machine => (float === 'f32' ? 'i32' : 'i64');

/** Negative floats are ordered backwards by their bits. Flipping those is its own inverse. */
function flipNegative(b: Builder, bits: Register): Register {
  return b.xor(bits, b.and(b.shiftRight(bits, bits.type === 'i32' ? 31 : 63), FULL_RANGE[bits.type].max));
}

/** An integer with the order of a float, in which both zeros are one value and so are all NaNs. */
export function orderedBits(b: Builder, float: Register): Register {
  const bits = b.reinterpret(b.add(float, 0), integerFor(float.type));
  const quietNaN = float.type === 'f32' ? 0x7fc0_0000n : 0x7ff8n << 48n;
  const ordered = b.select(b.equal(float, Number.NaN), quietNaN, flipNegative(b, bits));
  // No float has the greatest integer, which leaves a number for NULL in the same word.
  return b.assume(ordered, { min: FULL_RANGE[bits.type].min, max: quietNaN });
}

export const floatOf = (b: Builder, ordered: Register, type: Machine): Register =>
  b.reinterpret(flipNegative(b, b.convert(ordered, integerFor(type))), type);
