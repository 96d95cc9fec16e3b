import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { BIGINT, DATE, INTERVAL, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ, VARCHAR } from '../../types/sql-type.ts';
import type { FunctionSettings } from '../binding.ts';
import { type FixedOverload, type Lowered, type ScalarBody, type ScalarEntry, scalar } from '../define.ts';
import { civilOf, daysInMonth, isoWeekOf, monthCount } from './calendar.ts';
import { today } from './clock.ts';
import { floorDivide } from './division.ts';
import { intervalOf, mapFields } from './interval-fields.ts';
import { momentOf } from './moment.ts';
import { withConstant } from './overloads.ts';
import { wholeDays, wholeMonths } from './steps.ts';
import { DAY, dateOfTimestamp, isFiniteTime, midnightOf, timeOfTimestamp, whereFinite } from './timestamps.ts';
import { truncateInstant } from './truncation.ts';
import { type Length, lengthOf, refuseUnit, type Unit, unitNamed } from './units.ts';
import { Zone } from './zone.ts';

interface Measure {
  readonly type: SqlType;
  readonly unit: Unit;
  readonly length: Length;
  readonly settings: FunctionSettings;
}

type Pair = readonly [start: Register, end: Register];

/** NULL where either is infinite. */
const ofFinite = (b: Builder, [start, end]: Pair, compute: (finite: Pair) => Register): Lowered => ({
  data: whereFinite(b, start, (from) => whereFinite(b, end, (to) => compute([from, to]))),
  valid: b.and(isFiniteTime(b, start), isFiniteTime(b, end)),
});

const asTimestamp = (b: Builder, type: SqlType, value: Register): Register =>
  type === DATE ? midnightOf(b, value) : value;

const distance = (b: Builder, [start, end]: readonly Register[]): Register =>
  b.checked('subtract', b.convert(end, 'i64'), b.convert(start, 'i64'), 'The difference is out of range');

function boundariesCrossed(b: Builder, pair: Pair, { type, unit, length, settings }: Measure): Register {
  const { field, count } = length;
  const zone = Zone.of(b, type, settings);
  const by = (place: (value: Register) => Register) => distance(b, pair.map(place));
  if (field === 'microseconds') {
    if (type === DATE) return b.checked('multiply', distance(b, pair), DAY / count, 'The difference is out of range');
    if (type !== TIMESTAMPTZ) return by((value) => floorDivide(b, value, count));
    return b.divide(
      by((value) => truncateInstant(b, zone, value, unit, length)),
      count,
    );
  }
  const dateOf = (value: Register) => momentOf(b, type, value, settings).date;
  if (field === 'days') return b.divide(by(dateOf), count);
  if (unit === 'isoyear') return by((value) => isoWeekOf(b, dateOf(value)).year);
  return by((value) => {
    const civil = civilOf(b, dateOf(value));
    return count < 12n ? b.divide(monthCount(b, civil), count) : b.divide(civil.year, count / 12n);
  });
}

function wholeUnits(b: Builder, pair: Pair, { type, length: { field, count }, settings }: Measure): Register {
  const [start, end] = pair.map((value) => asTimestamp(b, type, value));
  const zone = Zone.of(b, type, settings);
  if (field === 'microseconds') return b.divide(distance(b, [start, end]), count);
  const inUnits = (steps: Register) => b.convert(b.divide(steps, count), 'i64');
  if (field === 'days') return inUnits(wholeDays(b, zone, start, end));
  if (type === TIMESTAMPTZ) return inUnits(wholeMonths(b, zone, start, end));
  // Without a zone, DuckDB counts from the earlier of the two, which matters at the end of a month.
  const months = wholeMonths(b, zone, b.min(start, end), b.max(start, end));
  return inUnits(b.select(b.less(end, start), b.subtract(0, months), months));
}

const counting = (name: string, count: typeof wholeUnits) => () =>
  [DATE, TIMESTAMP, TIMESTAMPTZ, TIME].map((type) =>
    withConstant('part', { takes: { part: VARCHAR, start: type, end: type }, returns: BIGINT }, (part, context) => {
      const { span, settings } = context;
      const unit = unitNamed(part, span);
      const length = lengthOf(unit, name, span);
      if (type === TIME && length.field !== 'microseconds') refuseUnit(unit, type.id, span);
      return {
        lower: (b, [, start, end]) =>
          ofFinite(b, [start, end], (pair) => count(b, pair, { type, unit, length, settings })),
      };
    }),
  );

/** Subtracts field by field. A borrowed month is as long as the earlier one's. */
function age(b: Builder, zone: Zone, [start, end]: Pair): Register {
  const [earlier, later] = [b.min(start, end), b.max(start, end)].map((instant) => {
    const local = zone.localOf(instant);
    return { ...civilOf(b, dateOfTimestamp(b, local)), time: timeOfTimestamp(b, local) };
  });
  const borrow = (value: Register) => b.convert(b.less(value, 0), 'i32');
  const time = b.subtract(later.time, earlier.time);
  const days = b.subtract(b.subtract(later.day, earlier.day), borrow(time));
  const fields = {
    months: b.subtract(b.subtract(monthCount(b, later), monthCount(b, earlier)), borrow(days)),
    days: b.add(days, b.multiply(borrow(days), daysInMonth(b, earlier))),
    microseconds: b.add(time, b.select(b.less(time, 0), b.constant('i64', DAY), 0)),
  };
  return intervalOf(
    b,
    mapFields((name) => b.select(b.less(end, start), b.subtract(0, fields[name]), fields[name])),
  );
}

export const differenceFunctions: readonly ScalarEntry[] = [
  scalar('date_diff', {
    total: true,
    doc: 'How many boundaries of a part lie between two values. Weeks are counted as whole spans of seven days.',
    aliases: ['datediff'],
    examples: [["date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", '1']],
    overloads: counting('date_diff', boundariesCrossed),
  }),
  scalar('date_sub', {
    doc: 'How many whole parts fit between two values.',
    aliases: ['datesub'],
    examples: [["date_sub('month', DATE '2024-01-31', DATE '2024-02-01')", '0']],
    overloads: counting('date_sub', wholeUnits),
  }),
  scalar('age', {
    doc: 'The years, months, days and time from `start` to `end`, or to the midnight that began today.',
    examples: [["age(TIMESTAMP '2024-03-01', TIMESTAMP '2001-04-10')", '22 years 10 months 21 days']],
    overloads: () =>
      [TIMESTAMP, TIMESTAMPTZ].flatMap((type): FixedOverload<ScalarBody>[] => [
        {
          takes: { end: type, start: type },
          returns: INTERVAL,
          lower: (b, [end, start], { settings }) =>
            ofFinite(b, [start, end], (pair) => age(b, Zone.of(b, type, settings), pair)),
        },
        {
          takes: { start: type },
          returns: INTERVAL,
          varies: 'run',
          lower(b, [start], { settings }) {
            const zone = Zone.of(b, type, settings);
            return ofFinite(b, [start, zone.instantOf(midnightOf(b, today(b, settings)))], (pair) =>
              age(b, zone, pair),
            );
          },
        },
      ]),
  }),
];
