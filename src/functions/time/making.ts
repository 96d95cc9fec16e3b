// Dates and times from numbers, and back.
import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { comparable } from '../../types/compare.ts';
import { divideRounded } from '../../types/exact.ts';
import {
  BIGINT,
  DATE,
  DOUBLE,
  INTEGER,
  INTERVAL,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  VARCHAR,
} from '../../types/sql-type.ts';
import { type ScalarEntry, scalar } from '../define.ts';
import { between, dateOf, daysInMonth } from './calendar.ts';
import { wholeNumber } from './intervals.ts';
import { type TimeOverload, withConstant } from './overloads.ts';
import {
  DAY,
  finiteRange,
  HOUR,
  isFiniteTime,
  MILLISECOND,
  MINUTE,
  midnightOf,
  SECOND,
  shifted,
  whereFinite,
  within,
} from './timestamps.ts';
import { Zone } from './zone.ts';

/** All their days are finite dates. */
const WHOLE_YEARS = between(-5_877_640, 5_881_579);

function field(b: Builder, value: Register, least: number | bigint, most: number | bigint, name: string): Register {
  const range = between(least, most);
  b.fail(b.outside(value, range), 'CONVERSION', `The ${name} must be from ${least} to ${most}`);
  return b.assume(value, range);
}

function makeDate(b: Builder, [year, month, day]: readonly Register[]): Register {
  const civil = {
    year: b.convert(field(b, year, WHOLE_YEARS.min, WHOLE_YEARS.max, 'year'), 'i32'),
    month: b.convert(field(b, month, 1, 12, 'month'), 'i32'),
    day: b.convert(field(b, day, 1, 31, 'day'), 'i32'),
  };
  b.fail(b.greater(civil.day, daysInMonth(b, civil)), 'CONVERSION', 'The day is past the end of its month');
  return b.assume(dateOf(b, civil), finiteRange('i32'));
}

function makeTime(b: Builder, [hour, minute, second]: readonly Register[]): Register {
  b.fail(b.or(b.less(second, 0), b.greaterOrEqual(second, 61)), 'CONVERSION', 'The second must be from 0 to 60');
  const whole = b.unary('truncate', second);
  const fraction = b.unary('round_away', b.multiply(b.subtract(second, whole), Number(SECOND)));
  const seconds = b.add(b.multiply(b.convert(whole, 'i64'), SECOND), b.convert(fraction, 'i64'));
  const minutes = b.add(
    b.multiply(field(b, hour, 0, 24, 'hour'), HOUR),
    b.multiply(field(b, minute, 0, 59, 'minute'), MINUTE),
  );
  const time = b.add(minutes, seconds);
  b.fail(b.greater(time, DAY), 'CONVERSION', 'The time is past 24:00:00');
  return b.assume(time, between(0, DAY));
}

const makeTimestamp = (b: Builder, args: readonly Register[]): Register =>
  shifted(b, midnightOf(b, makeDate(b, args)), makeTime(b, args.slice(3)));

const DATE_FIELDS = { year: BIGINT, month: BIGINT, day: BIGINT };
const TIME_FIELDS = { hour: BIGINT, minute: BIGINT, second: DOUBLE };
const ALL_FIELDS = { ...DATE_FIELDS, ...TIME_FIELDS };

const fromMicroseconds = (b: Builder, [count]: readonly Register[]) =>
  within(b, count, finiteRange('i64'), 'timestamp');

const fromMilliseconds: TimeOverload = {
  takes: { milliseconds: BIGINT },
  returns: TIMESTAMP,
  lower(b, [count]) {
    const limit = finiteRange('i64').max / MILLISECOND;
    return b.multiply(within(b, count, between(-limit, limit), 'timestamp'), MILLISECOND);
  },
};

/** Counts since 1970 in a unit. A timestamp is rounded to it, and a time or an interval is cut. */
function epochIn(perSecond: bigint): TimeOverload[] {
  const convert = (b: Builder, microseconds: Register, rounding: 'away' | 'zero') =>
    perSecond > SECOND
      ? b.checked('multiply', microseconds, perSecond / SECOND, 'The count is out of range for BIGINT')
      : divideRounded(b, microseconds, b.constant('i64', SECOND / perSecond), rounding);
  const signature = '(value DATE | TIMESTAMP | TIMESTAMPTZ | TIME | INTERVAL) → BIGINT';
  return [DATE, TIMESTAMP, TIMESTAMPTZ, TIME, INTERVAL].map((type) => ({
    takes: { value: type },
    returns: BIGINT,
    signature,
    lower(b, [data], { values: [value] }) {
      if (type === TIME) return convert(b, data, 'zero');
      if (type === INTERVAL)
        return convert(b, b.convert(within(b, comparable(b, value), finiteRange('i64'), 'count'), 'i64'), 'zero');
      const count = whereFinite(b, data, (finite) =>
        convert(b, type === DATE ? midnightOf(b, finite) : finite, 'away'),
      );
      return { data: count, valid: isFiniteTime(b, data) };
    },
  }));
}

export const makingFunctions: readonly ScalarEntry[] = [
  scalar('make_date', {
    doc: 'The date with those parts, or that many days from 1970.',
    examples: [
      ['make_date(2024, 2, 29)', '2024-02-29'],
      ['make_date(-1)', '1969-12-31'],
    ],
    overloads: [
      { takes: DATE_FIELDS, returns: DATE, lower: makeDate },
      { takes: { days: INTEGER }, returns: DATE, lower: (b, [days]) => within(b, days, finiteRange('i32'), 'date') },
    ],
  }),
  scalar('make_time', {
    doc: 'The time with those parts.',
    examples: [['make_time(13, 5, 7.25)', '13:05:07.25']],
    takes: TIME_FIELDS,
    returns: TIME,
    lower: makeTime,
  }),
  scalar('make_timestamp', {
    doc: 'The timestamp with those parts, or that many microseconds from 1970.',
    examples: [
      ['make_timestamp(2024, 2, 29, 13, 5, 7.25)', '2024-02-29 13:05:07.25'],
      ['make_timestamp(1500000)', '1970-01-01 00:00:01.5'],
    ],
    overloads: [
      { takes: ALL_FIELDS, returns: TIMESTAMP, lower: makeTimestamp },
      { takes: { microseconds: BIGINT }, returns: TIMESTAMP, lower: fromMicroseconds },
    ],
  }),
  scalar('make_timestamp_ms', {
    doc: 'The timestamp that many milliseconds from 1970.',
    examples: [['make_timestamp_ms(1500)', '1970-01-01 00:00:01.5']],
    ...fromMilliseconds,
  }),
  scalar('make_timestamptz', {
    doc: 'Like `make_timestamp`, in the zone that a constant names or else that of `SET TimeZone`.',
    examples: [["make_timestamptz(2024, 7, 1, 12, 0, 0, 'Europe/Paris')", '2024-07-01 10:00:00+00']],
    overloads: [
      {
        takes: ALL_FIELDS,
        returns: TIMESTAMPTZ,
        lower: (b, args, { settings }) => new Zone(b, settings.timeZone).instantOf(makeTimestamp(b, args)),
      },
      withConstant('zone', { takes: { ...ALL_FIELDS, zone: VARCHAR }, returns: TIMESTAMPTZ }, (name) => ({
        lower: (b, args) => new Zone(b, name).instantOf(makeTimestamp(b, args)),
      })),
      { takes: { microseconds: BIGINT }, returns: TIMESTAMPTZ, lower: fromMicroseconds },
    ],
  }),
  scalar('to_timestamp', {
    doc: 'The instant that many seconds from 1970.',
    examples: [['to_timestamp(86400.5)', '1970-01-02 00:00:00.5+00']],
    takes: { seconds: DOUBLE },
    returns: TIMESTAMPTZ,
    lower: (b, [seconds]) =>
      fromMicroseconds(b, [
        wholeNumber(b, b.unary('round_even', b.multiply(seconds, Number(SECOND))), 'i64', 'timestamp'),
      ]),
  }),
  scalar('epoch_ms', {
    doc: 'Milliseconds since 1970, or the timestamp at such a count. In an interval, a month has 30 days.',
    examples: [
      ["epoch_ms(TIMESTAMP '1970-01-01 00:01')", '60000'],
      ['epoch_ms(60000)', '1970-01-01 00:01:00'],
    ],
    overloads: () => [...epochIn(1000n), fromMilliseconds],
  }),
  scalar('epoch_us', {
    doc: 'Microseconds since 1970. In an interval, a month has 30 days.',
    examples: [["epoch_us(DATE '1969-12-31')", '-86400000000']],
    overloads: () => epochIn(1_000_000n),
  }),
  scalar('epoch_ns', {
    doc: 'Nanoseconds since 1970. In an interval, a month has 30 days.',
    examples: [['epoch_ns(INTERVAL 1 SECOND)', '1000000000']],
    overloads: () => epochIn(1_000_000_000n),
  }),
];
