import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Spec } from '../bytecode/program.ts';
import { entryOf, isNested, machineType, type SqlType } from './sql-type.ts';
import type { Value } from './value.ts';

const DAYS_PER_MONTH = 30n;
const MICROSECONDS_PER_DAY = 86_400_000_000n;

/** An interval's length in microseconds, with 30 days to a month. */
function intervalLength(b: Builder, interval: Register): Register {
  const low = b.convert(interval, 'i64');
  const months = b.convert(b.convert(low, 'i32'), 'i64');
  const days = b.add(b.multiply(months, DAYS_PER_MONTH), b.shiftRight(low, 32));
  return b.add(b.multiply(b.convert(days, 'i128'), MICROSECONDS_PER_DAY), b.shiftRight(interval, 64));
}

/** What a routine needs to put values of a type in order: `Layout` in native/runtime/nested/layout.h. */
export function layoutOf(type: SqlType): Spec {
  switch (type.id) {
    case 'LIST':
      return { type: 'str', element: layoutOf(type.element) };
    case 'MAP':
      return { type: 'str', element: layoutOf(entryOf(type)) };
    case 'STRUCT':
      return { type: 'str', fields: type.fields.map((field) => layoutOf(field.type)) };
    case 'INTERVAL':
      return { type: 'i128', weights: [DAYS_PER_MONTH * MICROSECONDS_PER_DAY, MICROSECONDS_PER_DAY, 1n] };
    default:
      return { type: machineType(type) };
  }
}

/** A register whose `equal` and `less` are SQL's equality and order. It is `value.data` itself for most types. */
export function comparable(b: Builder, value: Value): Register {
  if (isNested(value.type)) {
    return b.under(value.valid, () => b.call('packed.key', [value.data], 'str', { layout: layoutOf(value.type) }));
  }
  return value.type.id === 'INTERVAL' ? intervalLength(b, value.data) : value.data;
}
