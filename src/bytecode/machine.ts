/** Rows in a full vector. Matches kVectorSize in native/runtime/types.h. */
export const VECTOR_SIZE = 2048;

/** How a value may lie in memory, in the order of `Type` in native/runtime/types.h. */
export const STORAGE_TYPES = ['bool', 'i8', 'i16', 'i32', 'i64', 'i128', 'f32', 'f64', 'str', 'ptr'] as const;
export type Storage = (typeof STORAGE_TYPES)[number];

/** What a register may hold. Narrower integers widen as they load. */
export type Machine = Exclude<Storage, 'i8' | 'i16'>;
export type IntegerMachine = 'i32' | 'i64' | 'i128';

/** Integers and booleans are bigints (a boolean is 0 or 1), and floats are numbers. */
export type Scalar = bigint | number;

export const WIDTH: Readonly<Record<Storage, number>> = {
  bool: 1,
  i8: 1,
  i16: 2,
  i32: 4,
  i64: 8,
  i128: 16,
  f32: 4,
  f64: 8,
  str: 16,
  ptr: 8,
};

/** Inclusive bounds. */
export interface Range {
  readonly min: bigint;
  readonly max: bigint;
}

const signed = (bits: bigint): Range => ({ min: -(1n << (bits - 1n)), max: (1n << (bits - 1n)) - 1n });

/** The values of each integer type. The other types have the range of zero alone, which nothing reads. */
export const FULL_RANGE: Readonly<Record<Storage, Range>> = {
  bool: { min: 0n, max: 1n },
  i8: signed(8n),
  i16: signed(16n),
  i32: signed(32n),
  i64: signed(64n),
  i128: signed(128n),
  f32: { min: 0n, max: 0n },
  f64: { min: 0n, max: 0n },
  str: { min: 0n, max: 0n },
  ptr: { min: 0n, max: 0n },
};

export const isInteger = (type: Storage): boolean => type[0] === 'i';
export const isFloat = (type: Storage): boolean => type[0] === 'f';
export const hasRange = (type: Storage): boolean => isInteger(type) || type === 'bool';
export const registerType = (storage: Storage): Machine => (storage === 'i8' || storage === 'i16' ? 'i32' : storage);

export const contains = (outer: Range, inner: Range): boolean => outer.min <= inner.min && inner.max <= outer.max;
export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const hull = (a: Range, b: Range): Range => ({ min: least(a.min, b.min), max: greatest(a.max, b.max) });
export const bitLength = (value: bigint): number => (value === 0n ? 0 : value.toString(2).length);

export function narrowestStorage(range: Range): Storage {
  return (['i8', 'i16', 'i32', 'i64'] as const).find((type) => contains(FULL_RANGE[type], range)) ?? 'i128';
}

export function narrowestMachine(range: Range): IntegerMachine {
  return contains(FULL_RANGE.i32, range) ? 'i32' : contains(FULL_RANGE.i64, range) ? 'i64' : 'i128';
}

export const isNarrowNumber = (type: Machine): boolean => isFloat(type) || type === 'i32' || type === 'i64';
