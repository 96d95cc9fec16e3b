// Rows cross an exchange in their machine form. Arrow has no type for some values, such as every HUGEINT.
import type { Builder } from '../../bytecode/builder.ts';
import type { Machine } from '../../bytecode/machine.ts';
import * as sql from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';

const LOW_WORD = 2n ** 64n - 1n;

const PARTS: Readonly<Record<Machine, readonly sql.SqlType[]>> = {
  bool: [sql.BOOLEAN],
  i32: [sql.INTEGER],
  i64: [sql.BIGINT],
  i128: [sql.BIGINT, sql.BIGINT],
  f32: [sql.FLOAT],
  f64: [sql.DOUBLE],
  str: [sql.BLOB],
  ptr: [],
};

/** The types of the Arrow columns that carry one type. */
export const partsOf = (type: sql.SqlType): readonly sql.SqlType[] => PARTS[sql.machineType(type)];

export function toParts(b: Builder, { type, data, valid }: Value): Value[] {
  const words = data.type === 'i128' ? [data, b.shiftRight(data, 64)].map((word) => b.convert(word, 'i64')) : [data];
  return partsOf(type).map((part, at) => ({ type: part, data: words[at], valid }));
}

export function fromParts(b: Builder, type: sql.SqlType, [{ data, valid }, high]: readonly Value[]): Value {
  const whole = high
    ? b.or(b.shiftLeft(b.convert(high.data, 'i128'), 64), b.and(b.convert(data, 'i128'), LOW_WORD))
    : data;
  return { type, data: b.assume(whole, sql.rangeOf(type)), valid };
}
