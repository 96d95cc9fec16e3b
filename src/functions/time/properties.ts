import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { BIGINT, BOOLEAN, DATE, type SqlType, VARCHAR } from '../../types/sql-type.ts';
import { type ScalarEntry, scalar } from '../define.ts';
import { civilOf, daysInMonth, daysIntoWeek } from './calendar.ts';
import { momentOf } from './moment.ts';
import { DATED_TYPES, type TimeOverload } from './overloads.ts';
import { finiteRange, isFiniteTime, whereFinite } from './timestamps.ts';

const onDated = (returns: SqlType, lower: TimeOverload['lower']): TimeOverload[] =>
  DATED_TYPES.map((type) => ({
    takes: { value: type },
    returns,
    signature: `(value DATE | TIMESTAMP | TIMESTAMPTZ) → ${returns.id}`,
    lower,
  }));

/** A function of a value's date, which is NULL for the infinities. */
const ofDate = (returns: SqlType, compute: (b: Builder, date: Register) => Register): TimeOverload[] =>
  onDated(returns, (b, [value], { parameters: [type], settings }) => ({
    data: whereFinite(b, value, (finite) => compute(b, momentOf(b, type, finite, settings).date)),
    valid: isFiniteTime(b, value),
  }));

export const propertyFunctions: readonly ScalarEntry[] = [
  scalar('dayname', {
    doc: 'The English name of the day of the week.',
    examples: [["dayname(DATE '2024-02-29')", 'Thursday']],
    overloads: ofDate(VARCHAR, (b, date) => b.call('time.day_name', [daysIntoWeek(b, date, 0)], 'str')),
  }),
  scalar('monthname', {
    doc: 'The English name of the month.',
    examples: [["monthname(DATE '2024-02-29')", 'February']],
    overloads: ofDate(VARCHAR, (b, date) => b.call('time.month_name', [civilOf(b, date).month], 'str')),
  }),
  scalar('last_day', {
    doc: 'The last day of the month.',
    examples: [["last_day(DATE '2100-02-03')", '2100-02-28']],
    overloads: ofDate(DATE, (b, date) => {
      const civil = civilOf(b, date);
      const rest = b.subtract(daysInMonth(b, civil), civil.day);
      return b.checked('add', date, rest, 'The date is out of range', finiteRange('i32'));
    }),
  }),
  scalar('days_in_month', {
    doc: 'The length of the month.',
    examples: [["days_in_month(DATE '2000-02-03')", '29']],
    overloads: ofDate(BIGINT, (b, date) => b.convert(daysInMonth(b, civilOf(b, date)), 'i64')),
  }),
  scalar('isfinite', {
    total: true,
    doc: "Whether the value is neither `'infinity'` nor `'-infinity'`.",
    examples: [["isfinite(DATE '2024-02-29')", 'true']],
    overloads: onDated(BOOLEAN, (b, [value]) => isFiniteTime(b, value)),
  }),
  scalar('isinf', {
    total: true,
    doc: "Whether the value is `'infinity'` or `'-infinity'`.",
    examples: [["isinf(TIMESTAMP '-infinity')", 'true']],
    overloads: onDated(BOOLEAN, (b, [value]) => b.not(isFiniteTime(b, value))),
  }),
];
