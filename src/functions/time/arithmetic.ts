import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { BIGINT, DATE, INTEGER, INTERVAL, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../types/sql-type.ts';
import { type Call, type ScalarEntry, scalar } from '../define.ts';
import { between } from './calendar.ts';
import { floorRemainder } from './division.ts';
import { fieldsOf, INTERVAL_OVERFLOW, type IntervalFields, intervalOf, negated } from './interval-fields.ts';
import { commuted, type TimeOverload } from './overloads.ts';
import { addDays, addToDate, addToInstant, addToTimestamp, wholeDays } from './steps.ts';
import { DAY, finiteRange, isFiniteTime, keepingInfinity, midnightOf, shifted } from './timestamps.ts';
import { Zone } from './zone.ts';

function plusInterval(sign: 1 | -1): TimeOverload[] {
  type Add = (b: Builder, start: Register, step: IntervalFields, call: Call) => Register;
  const overload = (name: string, type: SqlType, returns: SqlType, add: Add): TimeOverload => ({
    takes: { [name]: type, interval: INTERVAL },
    returns,
    lower(b, [start, interval], call) {
      const step = sign > 0 ? fieldsOf(b, interval) : negated(b, fieldsOf(b, interval));
      return keepingInfinity(b, start, (finite) => add(b, finite, step, call));
    },
  });
  const aroundTheClock: TimeOverload = {
    takes: { time: TIME, interval: INTERVAL },
    returns: TIME,
    lower: (b, [time, interval]) => {
      const step = b.multiply(b.remainder(fieldsOf(b, interval).microseconds, DAY), sign);
      return floorRemainder(b, b.add(b.add(b.assume(time, between(0, DAY)), DAY), step), DAY);
    },
  };
  return [
    overload('date', DATE, TIMESTAMP, addToDate),
    overload('timestamp', TIMESTAMP, TIMESTAMP, addToTimestamp),
    overload('instant', TIMESTAMPTZ, TIMESTAMPTZ, (b, instant, step, { settings }) =>
      addToInstant(b, new Zone(b, settings.timeZone), instant, step),
    ),
    aroundTheClock,
  ];
}

const plusDays = (opcode: 'add' | 'subtract'): TimeOverload => ({
  takes: { date: DATE, days: INTEGER },
  returns: DATE,
  lower: (b, [date, days]) =>
    keepingInfinity(b, date, (finite) =>
      b.checked(opcode, finite, days, 'The date is out of range', finiteRange('i32')),
    ),
});

const dateAndTime: TimeOverload = {
  takes: { date: DATE, time: TIME },
  returns: TIMESTAMP,
  lower: (b, [date, time]) => keepingInfinity(b, date, (finite) => shifted(b, midnightOf(b, finite), time)),
};

function requireFinite(b: Builder, values: readonly Register[]): void {
  const areFinite = b.all(values.map((value) => isFiniteTime(b, value)));
  b.fail(b.not(areFinite), 'INPUT', 'Infinite dates and timestamps cannot be subtracted. Test them with isfinite');
}

const differences: readonly TimeOverload[] = [
  {
    takes: { end: DATE, start: DATE },
    returns: BIGINT,
    lower(b, [end, start]) {
      requireFinite(b, [end, start]);
      return b.subtract(b.convert(end, 'i64'), b.convert(start, 'i64'));
    },
  },
  ...[TIMESTAMP, TIMESTAMPTZ].map(
    (type): TimeOverload => ({
      takes: { end: type, start: type },
      returns: INTERVAL,
      lower(b, [end, start], { settings }) {
        requireFinite(b, [end, start]);
        return intervalOf(b, timeBetween(b, Zone.of(b, type, settings), start, end));
      },
    }),
  ),
];

/** Whole days by the zone's calendar, and then the time that is left. */
function timeBetween(b: Builder, zone: Zone, start: Register, end: Register): Partial<IntervalFields> {
  const length = b.checked('subtract', end, start, INTERVAL_OVERFLOW);
  if (zone.isFixed) return { days: b.convert(b.divide(length, DAY), 'i32'), microseconds: b.remainder(length, DAY) };
  const [earlier, later] = [b.min(start, end), b.max(start, end)];
  const days = wholeDays(b, zone, earlier, later);
  const signed = (value: Register) => b.select(b.less(length, 0), b.subtract(0, value), value);
  return { days: signed(days), microseconds: signed(b.subtract(later, addDays(b, zone, earlier, days))) };
}

export const arithmeticFunctions: readonly ScalarEntry[] = [
  scalar('+', {
    total: true,
    doc: 'Moves a date or time forward. A day that the new month lacks becomes its last, and a TIME wraps at midnight.',
    aliases: ['add', 'date_add'],
    examples: [
      ["DATE '2024-02-28' + 2", '2024-03-01'],
      ["DATE '2024-01-31' + INTERVAL 1 MONTH", '2024-02-29 00:00:00'],
      ["DATE '2024-01-31' + TIME '12:30'", '2024-01-31 12:30:00'],
      ["date_add(TIME '23:00', INTERVAL 2 HOUR)", '01:00:00'],
    ],
    overloads: () => [plusDays('add'), dateAndTime, ...plusInterval(1)].flatMap((each) => [each, commuted(each)]),
  }),
  scalar('-', {
    total: true,
    doc: 'Moves a date or time back, or gives the days or the interval between two.',
    aliases: ['subtract'],
    examples: [
      ["DATE '2024-03-01' - 1", '2024-02-29'],
      ["DATE '1998-12-01' - INTERVAL 90 DAY", '1998-09-02 00:00:00'],
      ["DATE '2024-03-01' - DATE '2023-03-01'", '366'],
      ["TIMESTAMP '2024-03-01 12:00' - TIMESTAMP '2024-01-01'", '60 days 12:00:00'],
    ],
    overloads: () => [plusDays('subtract'), ...plusInterval(-1), ...differences],
  }),
];
