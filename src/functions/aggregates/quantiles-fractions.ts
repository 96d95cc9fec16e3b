import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { type Machine, type Scalar, WIDTH } from '../../bytecode/machine.ts';
import { divideRounded, powerOfTen, scaleOf } from '../../types/exact.ts';
import { isNumeric, machineType, type SqlType } from '../../types/sql-type.ts';
import type { Argument, CallContext } from '../binding.ts';
import { refuse } from '../nested/overloads.ts';

/** Which quantile is wanted. */
export interface Fraction {
  /** From 0 to 1. */
  readonly share: number;
  /** The same as a ratio, where it was written as a decimal. */
  readonly exact?: { readonly numerator: bigint; readonly denominator: bigint } | undefined;
  readonly fromTop: boolean;
}

export const HALF: Fraction = { share: 0.5, fromTop: false };

/** With more digits, the numerator times a count could overflow. */
const MOST_EXACT_DIGITS = 28;

function readNumber(bytes: Buffer, offset: number, machine: Machine): Scalar {
  if (machine === 'f32') return bytes.readFloatLE(offset);
  if (machine === 'f64') return bytes.readDoubleLE(offset);
  if (machine === 'i32') return BigInt(bytes.readInt32LE(offset));
  if (machine === 'i64') return bytes.readBigInt64LE(offset);
  return (bytes.readBigInt64LE(offset + 8) << 64n) + bytes.readBigUInt64LE(offset);
}

function unpackNumbers(packed: string | Uint8Array, machine: Machine): (Scalar | null)[] {
  const bytes = Buffer.from(packed);
  const count = bytes.length > 0 ? bytes.readUInt32LE(0) : 0;
  return Array.from({ length: count }, (_, at) =>
    bytes[4 + at] ? readNumber(bytes, 4 + count + at * WIDTH[machine], machine) : null,
  );
}

function fractionOf(value: unknown, type: SqlType, context: CallContext): Fraction {
  const isNumber = typeof value === 'bigint' || typeof value === 'number';
  const signed = isNumber ? Number(value) / 10 ** scaleOf(type) : Number.NaN;
  if (!(Math.abs(signed) <= 1)) return refuse('The fraction of a quantile must be a constant from -1 to 1.', context);
  const isExact = typeof value === 'bigint' && scaleOf(type) <= MOST_EXACT_DIGITS;
  const exact = isExact
    ? { numerator: value < 0n ? -value : value, denominator: powerOfTen(scaleOf(type)) }
    : undefined;
  return { share: Math.abs(signed), exact, fromTop: signed < 0 };
}

/** The fractions in a number or a list of numbers. Undefined for any other type. */
export function readFractions(argument: Argument, context: CallContext): Fraction[] | undefined {
  const type = argument.type.id === 'LIST' ? argument.type.element : argument.type;
  if (!isNumeric(type) && type.id !== 'NULL') return undefined;
  const known = argument.constant();
  const isPacked = typeof known === 'string' || known instanceof Uint8Array;
  const values = isPacked ? unpackNumbers(known, machineType(type)) : [known];
  const fractions = values.map((value) => fractionOf(value, type, context));
  if (!fractions.some(({ fromTop }) => fromTop)) return fractions;
  if (fractions.some(({ fromTop, share }) => !fromTop && share > 0 && share < 1))
    return refuse('The fractions of a quantile must all have one sign.', context);
  // Among fractions that count from the top, zero does so too.
  return fractions.map((fraction) => (fraction.share === 0 ? { ...fraction, fromTop: true } : fraction));
}

const directed = (b: Builder, rank: Register, count: Register, { fromTop }: Fraction): Register =>
  fromTop ? b.subtract(b.subtract(count, 1), rank) : rank;

/** The rank from 0 of the first value that has the fraction of all values at or before it. */
export function discreteRank(b: Builder, count: Register, fraction: Fraction): Register {
  const { exact, share } = fraction;
  const total = b.convert(count, exact ? 'i128' : 'f64');
  const covered = exact
    ? divideRounded(b, b.multiply(total, exact.numerator), b.constant('i128', exact.denominator), 'up')
    : b.subtract(total, b.unary('floor', b.subtract(total, b.multiply(total, share))));
  return directed(b, b.subtract(b.max(b.convert(covered, 'i64'), 1), 1), count, fraction);
}

/** The ranks on both sides of a fraction, and how far it lies from the first toward the second. */
export function ranksAround(b: Builder, count: Register, fraction: Fraction): { ranks: Register[]; weight: Register } {
  const place = b.multiply(b.convert(b.subtract(count, 1), 'f64'), fraction.share);
  const sides = [b.unary('floor', place), b.unary('ceiling', place)];
  return {
    ranks: sides.map((side) => directed(b, b.convert(side, 'i64'), count, fraction)),
    weight: b.subtract(place, sides[0]),
  };
}
