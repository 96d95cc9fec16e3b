import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Datum } from '../bytecode/program.ts';
import { machineType, type SqlType } from './sql-type.ts';

/** Text that repeats, as a table stores it. Equal texts have equal codes, in no particular order. */
export interface DictionaryCoding {
  readonly kind: 'dictionary';
  /** Every code is below this for as long as the program's facts hold, also under NULL. */
  readonly capacity: number;
  decode(b: Builder, code: Register): Register;
  /** Makes the dictionary the source of `b`, one row for each entry. */
  scan(b: Builder): { readonly code: Register; readonly text: Register };
}

/**
 * Doubles that are short decimals, as integers: `n / 10^scale` is coded as `n` where its sign is plus, and as `n - 1`
 * where it is minus. That keeps their order and leaves -1 for negative zero.
 */
export interface ScaledCoding {
  readonly kind: 'scaled';
  readonly scale: number;
}

export type Coding = DictionaryCoding | ScaledCoding;

/** A SQL value in registers. Whatever nothing uses costs nothing, so `data` is there even when `coded` is. */
export interface Value {
  readonly type: SqlType;
  /** Of `machineType(type)`. Under NULL it is anything, but a `str` is always readable. */
  readonly data: Register;
  /** False for NULL. It is the constant true where there can be none. */
  readonly valid: Register;
  readonly coded?: { readonly coding: Coding; readonly code: Register } | undefined;
}

export const isNullable = (value: Value): boolean => value.valid.constant !== 1n;

export function constantValue(b: Builder, type: SqlType, datum: Datum): Value {
  const machine = machineType(type);
  if (datum === null) return { type, data: b.zero(machine), valid: b.false };
  const isText = typeof datum === 'string' || datum instanceof Uint8Array;
  return { type, data: isText ? b.text(datum) : b.constant(machine, datum), valid: b.true };
}

/** The `n` of a scaled code, in which both zeros are 0. */
export function scaledInteger(b: Builder, code: Register): Register {
  const { min, max } = code.range;
  const integer = b.subtract(code, b.shiftRight(code, code.type === 'i32' ? 31 : 63));
  return b.assume(integer, { min, max: max < 0n ? max + 1n : max });
}

export function codedValue(b: Builder, type: SqlType, coding: Coding, code: Register, valid: Register): Value {
  const coded = { coding, code };
  if (coding.kind === 'dictionary') return { type, data: coding.decode(b, code), valid, coded };
  const negative = b.less(code, 0);
  const magnitude = b.divide(b.convert(b.select(negative, b.not(code), code), 'f64'), 10 ** coding.scale);
  return { type, data: b.select(negative, b.unary('negate', magnitude), magnitude), valid, coded };
}

export function sameCoding(a: Coding | undefined, b: Coding | undefined): boolean {
  return a === b || (a?.kind === 'scaled' && b?.kind === 'scaled' && a.scale === b.scale);
}
