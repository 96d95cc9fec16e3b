import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, type Machine, type Range } from '../../bytecode/machine.ts';
import { between } from './calendar.ts';
import { floorDivide, floorRemainder } from './division.ts';

export const MILLISECOND = 1000n;
export const SECOND = 1_000_000n;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
export const DAY = 24n * HOUR;
export const SECONDS_PER_DAY = 86_400;

/** The dates whose midnight is a timestamp. */
export const TIMESTAMP_DATES = between(-106_751_991, 106_751_991);

/** Dates are `i32` and timestamps `i64`. The greatest of each and its negation stand for the infinities. */
export const finiteRange = (type: Machine): Range => between(1n - FULL_RANGE[type].max, FULL_RANGE[type].max - 1n);

export const isFiniteTime = (b: Builder, value: Register): Register => b.not(b.outside(value, finiteRange(value.type)));

/** Gives `compute` the finite dates or timestamps, and keeps it from failing on the others. */
export function whereFinite<T>(b: Builder, value: Register, compute: (finite: Register) => T): T {
  return b.under(isFiniteTime(b, value), () => compute(b.assume(value, finiteRange(value.type))));
}

/** Maps a date or timestamp to another, and each infinity to itself. */
export function keepingInfinity(b: Builder, value: Register, compute: (finite: Register) => Register): Register {
  const result = whereFinite(b, value, compute);
  const { max } = FULL_RANGE[result.type];
  const infinity = b.select(b.less(value, 0), b.constant(result.type, -max), max);
  return b.select(isFiniteTime(b, value), result, infinity);
}

/** The value, after a check that it lies in the range. */
export function within(b: Builder, value: Register, range: Range, what: string): Register {
  b.fail(b.outside(value, range), 'OVERFLOW', `The ${what} is out of range`);
  return b.assume(value, range);
}

export const dateOfTimestamp = (b: Builder, timestamp: Register): Register =>
  b.convert(floorDivide(b, timestamp, DAY), 'i32');

export const timeOfTimestamp = (b: Builder, timestamp: Register): Register => floorRemainder(b, timestamp, DAY);

export const midnightOf = (b: Builder, date: Register): Register =>
  b.multiply(b.convert(within(b, date, TIMESTAMP_DATES, 'timestamp'), 'i64'), DAY);

export const shifted = (b: Builder, timestamp: Register, microseconds: Register): Register =>
  b.checked('add', timestamp, microseconds, 'The timestamp is out of range', finiteRange('i64'));
