import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';

/** Months and days are `i32`, and microseconds `i64`. */
export interface IntervalFields {
  readonly months: Register;
  readonly days: Register;
  readonly microseconds: Register;
}

export const FIELD_NAMES = ['months', 'days', 'microseconds'] as const;

/** What an interval was made from, so that its user needs no 128-bit work and sees which fields are zero. */
const origins = new WeakMap<Register, IntervalFields>();

export function intervalOf(b: Builder, given: Partial<IntervalFields>): Register {
  const { months = b.zero('i32'), days = b.zero('i32'), microseconds = b.zero('i64') } = given;
  const low = b.or(b.and(b.convert(months, 'i64'), 0xffff_ffffn), b.shiftLeft(b.convert(days, 'i64'), 32));
  const high = b.shiftLeft(b.convert(microseconds, 'i128'), 64);
  const interval = b.or(b.and(b.convert(low, 'i128'), (1n << 64n) - 1n), high);
  if (interval.constant === undefined) origins.set(interval, { months, days, microseconds });
  return interval;
}

export function fieldsOf(b: Builder, interval: Register): IntervalFields {
  const origin = origins.get(interval);
  if (origin) return origin;
  const low = b.convert(interval, 'i64');
  return {
    months: b.convert(low, 'i32'),
    days: b.convert(b.shiftRight(low, 32), 'i32'),
    microseconds: b.convert(b.shiftRight(interval, 64), 'i64'),
  };
}

export const mapFields = (compute: (name: keyof IntervalFields) => Register): IntervalFields => ({
  months: compute('months'),
  days: compute('days'),
  microseconds: compute('microseconds'),
});

export const INTERVAL_OVERFLOW = 'The interval is out of range';

export const negated = (b: Builder, fields: IntervalFields): IntervalFields =>
  mapFields((name) => b.checked('subtract', 0, fields[name], INTERVAL_OVERFLOW));
