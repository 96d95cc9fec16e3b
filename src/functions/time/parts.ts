import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import {
  BIGINT,
  DATE,
  DOUBLE,
  INTERVAL,
  type SqlType,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  VARCHAR,
} from '../../types/sql-type.ts';
import { type Call, type Lowered, type ScalarEntry, scalar } from '../define.ts';
import { between, civilOf, dayOfYear, daysIntoWeek, isoWeekOf } from './calendar.ts';
import { floorDivide, floorRemainder } from './division.ts';
import { fieldsOf, type IntervalFields } from './interval-fields.ts';
import { type Moment, momentOf } from './moment.ts';
import { withConstant } from './overloads.ts';
import { DAY, HOUR, isFiniteTime, MILLISECOND, MINUTE, SECOND, SECONDS_PER_DAY, whereFinite } from './timestamps.ts';
import { refuseUnit, UNITS, type Unit, unitNamed } from './units.ts';

interface Part {
  readonly doc: string;
  /** Its value at SAMPLE. */
  readonly sample: string;
  readonly aliases?: readonly string[];
  readonly isFractional?: boolean;
  /** Whether a TIME has it. */
  readonly isOfClock?: boolean;
  of(b: Builder, moment: Moment): Register;
  ofInterval?(b: Builder, fields: IntervalFields): Register;
}

const SAMPLE = "TIMESTAMP '2021-01-03 14:30:15.25'";
const JULIAN_DAY_OF_1970 = 2_440_588;

const toDouble = (b: Builder, value: Register): Register => b.convert(value, 'f64');
const inSeconds = (b: Builder, microseconds: Register): Register => b.divide(toDouble(b, microseconds), Number(SECOND));

/** Centuries and millennia count from 1 and from -1, with no zero between. */
const ordinalSpan = (years: number): Pick<Part, 'of' | 'ofInterval'> => ({
  of(b, { date }) {
    const { year } = civilOf(b, date);
    return b.add(floorDivide(b, b.subtract(year, 1), years), b.convert(b.greater(year, 0), 'i32'));
  },
  ofInterval: (b, { months }) => b.divide(months, years * 12),
});

const secondOfDay = (b: Builder, time: Register): Register => b.convert(floorDivide(b, time, SECOND), 'i32');

const withinMinute = (unit: bigint): Pick<Part, 'of' | 'ofInterval' | 'isOfClock'> => ({
  isOfClock: true,
  of: (b, { time }) => floorDivide(b, b.convert(floorRemainder(b, time, MINUTE), 'i32'), unit),
  ofInterval: (b, { microseconds }) => b.divide(b.remainder(microseconds, MINUTE), unit),
});

const PARTS: Readonly<Record<Unit, Part>> = {
  millennium: { doc: 'The millennium. The third began in 2001.', sample: '3', ...ordinalSpan(1000) },
  century: { doc: 'The century. The 21st began in 2001.', sample: '21', ...ordinalSpan(100) },
  decade: {
    doc: 'The year divided by 10.',
    sample: '202',
    of: (b, { date }) => b.divide(civilOf(b, date).year, 10),
    ofInterval: (b, { months }) => b.divide(months, 120),
  },
  year: {
    doc: 'The year. 1 BC is year 0.',
    sample: '2021',
    of: (b, { date }) => civilOf(b, date).year,
    ofInterval: (b, { months }) => b.divide(months, 12),
  },
  quarter: {
    doc: 'The quarter, from 1 to 4.',
    sample: '1',
    of: (b, { date }) => floorDivide(b, b.add(civilOf(b, date).month, 2), 3),
    ofInterval: (b, { months }) => b.add(b.divide(b.remainder(months, 12), 3), 1),
  },
  month: {
    doc: 'The month, from 1 to 12.',
    sample: '1',
    of: (b, { date }) => civilOf(b, date).month,
    ofInterval: (b, { months }) => b.remainder(months, 12),
  },
  week: {
    doc: 'The ISO week, from 1 to 53.',
    sample: '53',
    aliases: ['weekofyear'],
    of: (b, { date }) => isoWeekOf(b, date).week,
  },
  day: {
    doc: 'The day of the month.',
    sample: '3',
    aliases: ['dayofmonth'],
    of: (b, { date }) => civilOf(b, date).day,
    ofInterval: (_b, { days }) => days,
  },
  hour: {
    doc: 'The hour.',
    sample: '14',
    isOfClock: true,
    of: (b, { time }) => floorDivide(b, secondOfDay(b, time), 3600),
    ofInterval: (b, { microseconds }) => b.divide(microseconds, HOUR),
  },
  minute: {
    doc: 'The minute.',
    sample: '30',
    isOfClock: true,
    of: (b, { time }) => floorRemainder(b, floorDivide(b, secondOfDay(b, time), 60), 60),
    ofInterval: (b, { microseconds }) => b.divide(b.remainder(microseconds, HOUR), MINUTE),
  },
  second: { doc: 'The whole seconds within the minute.', sample: '15', ...withinMinute(SECOND) },
  millisecond: { doc: 'The milliseconds within the minute.', sample: '15250', ...withinMinute(MILLISECOND) },
  microsecond: { doc: 'The microseconds within the minute.', sample: '15250000', ...withinMinute(1n) },
  dayofweek: {
    doc: 'The day of the week, from 0 for Sunday to 6.',
    sample: '0',
    aliases: ['weekday'],
    of: (b, { date }) => daysIntoWeek(b, date, 0),
  },
  isodow: {
    doc: 'The day of the week, from 1 for Monday to 7.',
    sample: '7',
    of: (b, { date }) => b.add(daysIntoWeek(b, date, 1), 1),
  },
  dayofyear: { doc: 'The day of the year, from 1.', sample: '3', of: (b, { date }) => dayOfYear(b, date) },
  isoyear: { doc: 'The year of the ISO week.', sample: '2020', of: (b, { date }) => isoWeekOf(b, date).year },
  yearweek: {
    doc: 'The ISO year and week, as YYYYWW.',
    sample: '202053',
    of(b, { date }) {
      const { year, week } = isoWeekOf(b, date);
      return b.add(b.multiply(year, 100), b.select(b.greater(year, 0), week, b.subtract(0, week)));
    },
  },
  era: { doc: '1 for AD and 0 for BC.', sample: '1', of: (b, { date }) => b.greater(civilOf(b, date).year, 0) },
  epoch: {
    doc: 'Seconds since 1970. In an interval, a year has 365.25 days and a month 30.',
    sample: '1609684215.25',
    isFractional: true,
    isOfClock: true,
    of: (b, { date, instant }) => (instant ? inSeconds(b, instant) : b.multiply(toDouble(b, date), SECONDS_PER_DAY)),
    ofInterval(b, { months, days, microseconds }) {
      const ofYears = b.multiply(toDouble(b, b.divide(months, 12)), 365.25);
      const allDays = b.add(b.add(ofYears, toDouble(b, b.multiply(b.remainder(months, 12), 30))), toDouble(b, days));
      return b.add(b.multiply(allDays, SECONDS_PER_DAY), inSeconds(b, microseconds));
    },
  },
  julian: {
    doc: 'The Julian day, with days that start at midnight.',
    sample: '2459218.604343171',
    isFractional: true,
    of: (b, { date, time }) =>
      b.add(b.add(toDouble(b, date), JULIAN_DAY_OF_1970), b.divide(toDouble(b, time), Number(DAY))),
  },
  timezone: { doc: 'The offset from UTC, in seconds.', sample: '0', isOfClock: true, of: (_b, { offset }) => offset },
  timezone_hour: {
    doc: 'The hours of the offset from UTC.',
    sample: '0',
    isOfClock: true,
    of: (b, { offset }) => b.divide(offset, 3600),
  },
  timezone_minute: {
    doc: 'The minutes of the offset from UTC.',
    sample: '0',
    isOfClock: true,
    of: (b, { offset }) => b.remainder(b.divide(offset, 60), 60),
  },
};

const typeOfPart = (unit: Unit): SqlType => (PARTS[unit].isFractional ? DOUBLE : BIGINT);

function hasPart(type: SqlType, unit: Unit): boolean {
  if (type === INTERVAL) return PARTS[unit].ofInterval !== undefined;
  return type !== TIME || PARTS[unit].isOfClock === true;
}

function lowerPart(b: Builder, unit: Unit, type: SqlType, value: Register, { settings }: Call): Lowered {
  const part = PARTS[unit];
  const widen = (result: Register) => (part.isFractional ? result : b.convert(result, 'i64'));
  if (!hasPart(type, unit)) refuseUnit(unit, type.id, b.span);
  if (type === INTERVAL && part.ofInterval) return widen(part.ofInterval(b, fieldsOf(b, value)));
  const extract = (finite: Register) => widen(part.of(b, momentOf(b, type, finite, settings)));
  if (type === TIME) return extract(b.assume(value, between(0, DAY)));
  return { data: whereFinite(b, value, extract), valid: isFiniteTime(b, value) };
}

const TYPES = [DATE, TIMESTAMP, TIMESTAMPTZ, TIME, INTERVAL];

const partFunction = (unit: Unit): ScalarEntry =>
  scalar(unit, {
    total: true,
    doc: PARTS[unit].doc,
    aliases: PARTS[unit].aliases ?? [],
    examples: [[`${unit}(${SAMPLE})`, PARTS[unit].sample]],
    overloads() {
      const types = TYPES.filter((type) => hasPart(type, unit));
      const returns = typeOfPart(unit);
      const signature = `(value ${types.map(({ id }) => id).join(' | ')}) → ${returns.id}`;
      return types.map((type) => ({
        takes: { value: type },
        returns,
        signature,
        lower: (b, [value], call) => lowerPart(b, unit, type, value, call),
      }));
    },
  });

export const partFunctions: readonly ScalarEntry[] = [
  scalar('date_part', {
    total: true,
    doc:
      'The part that a constant names, also written `EXTRACT(part FROM value)`. Each part is also a function. ' +
      '`epoch` and `julian` give a DOUBLE. The parts of an infinite value are NULL.',
    aliases: ['datepart'],
    examples: [
      ["date_part('month', DATE '2024-02-29')", '2'],
      ["EXTRACT(hour FROM INTERVAL '1 day 30 hours')", '30'],
      ["date_part('year', DATE 'infinity')", null],
    ],
    overloads: () =>
      TYPES.map((type) =>
        withConstant('part', { takes: { part: VARCHAR, value: type }, returns: DOUBLE }, (name, { span }) => {
          const unit = unitNamed(name, span);
          return { returns: typeOfPart(unit), lower: (b, [, value], call) => lowerPart(b, unit, type, value, call) };
        }),
      ),
  }),
  ...UNITS.map(partFunction),
];
