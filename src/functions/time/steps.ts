// Moves finite dates and timestamps by the fields of an interval, and counts the steps between two.
import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { divideRounded } from '../../types/exact.ts';
import { between, civilOf, dateOf, daysInMonth, monthAt, monthCount } from './calendar.ts';
import { FIELD_NAMES, type IntervalFields } from './interval-fields.ts';
import {
  DAY,
  dateOfTimestamp,
  midnightOf,
  SECONDS_PER_DAY,
  shifted,
  TIMESTAMP_DATES,
  timeOfTimestamp,
  within,
} from './timestamps.ts';
import { inMicroseconds, type Zone } from './zone.ts';

/** More than lie between any two timestamps, and few enough that dates stay within 32 bits. */
const MONTH_STEPS = between(-8_000_000, 8_000_000);

/** A day that the new month lacks becomes its last. */
function addMonthsToDate(b: Builder, date: Register, months: Register): Register {
  if (months.constant === 0n) return date;
  const civil = civilOf(b, within(b, date, TIMESTAMP_DATES, 'timestamp'));
  const target = monthAt(b, b.add(monthCount(b, civil), within(b, months, MONTH_STEPS, 'timestamp')));
  return dateOf(b, { ...target, day: b.min(civil.day, daysInMonth(b, target)) });
}

function addMonthsToTimestamp(b: Builder, timestamp: Register, months: Register): Register {
  if (months.constant === 0n) return timestamp;
  const date = addMonthsToDate(b, dateOfTimestamp(b, timestamp), months);
  return shifted(b, midnightOf(b, date), timeOfTimestamp(b, timestamp));
}

export function addToDate(b: Builder, date: Register, { months, days, microseconds }: IntervalFields): Register {
  const moved = b.add(b.convert(addMonthsToDate(b, date, months), 'i64'), b.convert(days, 'i64'));
  return shifted(b, midnightOf(b, moved), microseconds);
}

/** Adds the months first, then the days, and then the time. */
export function addToTimestamp(b: Builder, timestamp: Register, step: IntervalFields): Register {
  const moved = shifted(b, addMonthsToTimestamp(b, timestamp, step.months), midnightOf(b, step.days));
  return shifted(b, moved, step.microseconds);
}

export function addMonths(b: Builder, zone: Zone, instant: Register, months: Register): Register {
  if (months.constant === 0n) return instant;
  const moved = zone.instantOf(addMonthsToTimestamp(b, zone.localOf(instant), months));
  return zone.isFixed ? moved : b.select(b.equal(months, 0), instant, moved);
}

/** Keeps the time on the clock, as ICU does: of a repeated time it takes the nearer, and it goes past a skipped one. */
export function addDays(b: Builder, zone: Zone, instant: Register, days: Register): Register {
  if (days.constant === 0n) return instant;
  const moved = shifted(b, instant, midnightOf(b, days));
  if (zone.isFixed) return moved;
  const driftAt = (later: Register) =>
    b.remainder(b.subtract(zone.offsetAt(instant), zone.offsetAt(later)), SECONDS_PER_DAY);
  const drift = driftAt(moved);
  const corrected = shifted(b, moved, inMicroseconds(b, drift));
  return b.select(b.and(b.less(drift, 0), b.notEqual(driftAt(corrected), drift)), moved, corrected);
}

/** Adds the months and then the days. The time comes last, or first where a field is negative. */
export function addToInstant(b: Builder, zone: Zone, instant: Register, step: IntervalFields): Register {
  const { months, days, microseconds } = step;
  const isMixed = FIELD_NAMES.filter((name) => step[name].constant !== 0n).length > 1;
  const isBackward = isMixed ? b.any(FIELD_NAMES.map((name) => b.less(step[name], 0))) : b.false;
  const before = shifted(b, instant, b.select(isBackward, microseconds, 0));
  return shifted(b, addDays(b, zone, addMonths(b, zone, before, months), days), b.select(isBackward, 0, microseconds));
}

/** A count of steps from `start` toward `end`, less one if the place that it `reached` is past the end. */
function stepsWithin(b: Builder, start: Register, end: Register, count: Register, reached: Register): Register {
  const isForward = b.lessOrEqual(start, end);
  const isPast = b.select(isForward, b.greater(reached, end), b.less(reached, end));
  return b.subtract(count, b.select(isPast, b.select(isForward, 1, -1), 0));
}

export function wholeDays(b: Builder, zone: Zone, start: Register, end: Register): Register {
  const length = b.checked('subtract', end, start, 'The difference is out of range');
  if (zone.isFixed) return b.convert(b.divide(length, DAY), 'i32');
  const drift = b.remainder(b.subtract(zone.offsetAt(end), zone.offsetAt(start)), SECONDS_PER_DAY);
  const onClock = shifted(b, length, inMicroseconds(b, drift));
  const nearest = b.convert(divideRounded(b, onClock, b.constant('i64', DAY), 'away'), 'i32');
  const stepBack = (days: Register) => stepsWithin(b, start, end, days, addDays(b, zone, start, days));
  // The second step is for zones that crossed the date line.
  return stepBack(stepBack(nearest));
}

export function wholeMonths(b: Builder, zone: Zone, start: Register, end: Register): Register {
  const [from, to] = [start, end].map((each) => monthCount(b, civilOf(b, dateOfTimestamp(b, zone.localOf(each)))));
  const count = b.subtract(to, from);
  return stepsWithin(b, start, end, count, addMonths(b, zone, start, count));
}
