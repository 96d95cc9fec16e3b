import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { DATE, INTERVAL, type SqlType, TIMESTAMP, TIMESTAMPTZ, VARCHAR } from '../../types/sql-type.ts';
import { type Lowering, type ScalarEntry, scalar } from '../define.ts';
import { between, civilOf, daysIntoWeek, firstOfMonth, isoWeekOf } from './calendar.ts';
import { floorTo } from './division.ts';
import { FIELD_NAMES, fieldsOf, intervalOf } from './interval-fields.ts';
import { withConstant } from './overloads.ts';
import { dateOfTimestamp, HOUR, keepingInfinity, midnightOf, TIMESTAMP_DATES, within } from './timestamps.ts';
import { type Length, lengthOf, type Unit, unitNamed } from './units.ts';
import { Zone } from './zone.ts';

const mondayOf = (b: Builder, date: Register): Register => b.subtract(date, daysIntoWeek(b, date, 1));

function truncateDate(b: Builder, date: Register, unit: Unit, { field, count }: Length): Register {
  if (field !== 'months') return field === 'days' && count > 1n ? mondayOf(b, date) : date;
  if (unit === 'isoyear') return mondayOf(b, b.add(firstOfMonth(b, isoWeekOf(b, date).year), 3));
  const { year, month, day } = civilOf(b, date);
  if (count === 1n) return b.subtract(date, b.subtract(day, 1));
  if (count > 12n) return firstOfMonth(b, b.multiply(b.divide(year, count / 12n), count / 12n));
  const first = firstOfMonth(b, year, b.add(floorTo(b, b.subtract(month, 1), count), 1));
  return b.assume(first, between(date.range.min - count * 31n, date.range.max));
}

/** Less than an hour is cut from the instant itself, so that it stays on its side of a change of the clocks. */
export function truncateInstant(b: Builder, zone: Zone, instant: Register, unit: Unit, length: Length): Register {
  const local = zone.localOf(instant);
  if (length.field !== 'microseconds')
    return zone.instantOf(midnightOf(b, truncateDate(b, dateOfTimestamp(b, local), unit, length)));
  const truncated = floorTo(b, local, length.count);
  if (zone.isFixed || length.count === HOUR) return zone.instantOf(truncated);
  return b.subtract(instant, b.assume(b.subtract(local, truncated), between(0, length.count)));
}

function truncateInterval(b: Builder, interval: Register, { field, count }: Length): Register {
  const fields = fieldsOf(b, interval);
  const larger = FIELD_NAMES.slice(0, FIELD_NAMES.indexOf(field)).map((name) => [name, fields[name]]);
  return intervalOf(b, { ...Object.fromEntries(larger), [field]: b.multiply(b.divide(fields[field], count), count) });
}

function truncation(type: SqlType, unit: Unit, length: Length): Lowering {
  if (type === INTERVAL) return (b, [, interval]) => truncateInterval(b, interval, length);
  return (b, [, value], { settings }) =>
    keepingInfinity(b, value, (finite) =>
      type === DATE
        ? midnightOf(b, truncateDate(b, within(b, finite, TIMESTAMP_DATES, 'timestamp'), unit, length))
        : truncateInstant(b, Zone.of(b, type, settings), finite, unit, length),
    );
}

export const dateTrunc: ScalarEntry = scalar('date_trunc', {
  total: true,
  doc: 'The start of the part that a constant names. Weeks start on Monday.',
  aliases: ['datetrunc'],
  examples: [
    ["date_trunc('quarter', DATE '2024-05-17')", '2024-04-01 00:00:00'],
    ["date_trunc('hour', TIMESTAMP '1969-12-31 23:59:59')", '1969-12-31 23:00:00'],
    ["date_trunc('year', INTERVAL '30 months 2 days')", '2 years'],
  ],
  overloads: () =>
    [DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL].map((type) => {
      const shape = { takes: { part: VARCHAR, value: type }, returns: type === DATE ? TIMESTAMP : type };
      return withConstant('part', shape, (name, { span }) => {
        const unit = unitNamed(name, span);
        return { lower: truncation(type, unit, lengthOf(unit, 'date_trunc', span)) };
      });
    }),
});
