import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE } from '../../bytecode/machine.ts';
import { divideRounded } from '../../types/exact.ts';
import { INTERVAL, type SqlType, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../types/sql-type.ts';
import type { StateDeclaration } from '../aggregate-binding.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type FixedOverload } from '../define.ts';
import { FIELD_NAMES, fieldsOf, intervalOf } from './interval-fields.ts';
import { DAY, isFiniteTime, within } from './timestamps.ts';

/** 128 bits hold the sum of as many 64-bit values as can be counted. */
const wideSum = (state: StateDeclaration, name: string, input: (b: Builder, data: Register) => Register) =>
  state.accumulate({
    name: `sum of ${name}`,
    combine: 'add',
    type: 'i128',
    input: (b, { args }) => b.convert(input(b, args[0].data), 'i128'),
  });

function average(
  type: SqlType,
  declareMean: (state: StateDeclaration) => (b: Builder, source: Register, count: Register) => Register,
): FixedOverload<AggregateBody> {
  return {
    takes: { value: type },
    returns: type,
    declare(state) {
      const [mean, count, seen] = [declareMean(state), state.count(), state.seen()];
      return (b, source) => ({
        type,
        data: mean(b, source, b.convert(b.max(count(b, source), 1), 'i128')),
        valid: seen(b, source),
      });
    },
  };
}

const ofMicroseconds = (type: SqlType) =>
  average(type, (state) => {
    const sum = wideSum(state, 'times', (b, data) => {
      b.fail(b.not(isFiniteTime(b, data)), 'INPUT', 'Infinite timestamps have no mean. Filter them out with isfinite');
      return data;
    });
    return (b, source, count) => {
      const total = sum(b, source);
      const isNearerNext = b.greater(b.remainder(total, count), b.divide(count, 2));
      return b.convert(b.add(b.divide(total, count), b.convert(isNearerNext, 'i128')), 'i64');
    };
  });

/** What is left of the months becomes days, and of the days time. */
const ofIntervals = average(INTERVAL, (state) => {
  const sums = FIELD_NAMES.map((name) => wideSum(state, name, (b, data) => fieldsOf(b, data)[name]));
  return (b, source, count) => {
    const [months, days, microseconds] = sums.map((sum) => sum(b, source));
    const monthDays = b.multiply(b.remainder(months, count), 30);
    const spareDays = b.add(b.remainder(days, count), b.remainder(monthDays, count));
    const time = divideRounded(b, b.add(microseconds, b.multiply(spareDays, DAY)), count, 'away');
    return intervalOf(b, {
      months: b.convert(b.divide(months, count), 'i32'),
      days: b.convert(
        within(b, b.add(b.divide(days, count), b.divide(monthDays, count)), FULL_RANGE.i32, 'interval'),
        'i32',
      ),
      microseconds: b.convert(within(b, time, FULL_RANGE.i64, 'interval'), 'i64'),
    });
  };
});

export const timeAverage: AggregateEntry = aggregate('avg', {
  doc: 'The mean of times or intervals, to the microsecond. Dates are taken as timestamps.',
  aliases: ['mean'],
  examples: [
    ["avg(x) FROM (VALUES (DATE '2024-01-01'), (DATE '2024-01-02')) t(x)", '2024-01-01 12:00:00'],
    ['avg(x) FROM (VALUES (INTERVAL 1 MONTH), (INTERVAL 1 DAY)) t(x)', '15 days 12:00:00'],
  ],
  overloads: [...[TIMESTAMP, TIMESTAMPTZ, TIME].map(ofMicroseconds), ofIntervals],
});
