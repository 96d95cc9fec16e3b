import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, type IntegerMachine } from '../../bytecode/machine.ts';
import { BIGINT, DOUBLE, INTERVAL } from '../../types/sql-type.ts';
import { type ScalarEntry, scalar } from '../define.ts';
import { between } from './calendar.ts';
import { fieldsOf, INTERVAL_OVERFLOW, type IntervalFields, intervalOf, mapFields, negated } from './interval-fields.ts';
import { HOUR, MILLISECOND, MINUTE, SECOND, within } from './timestamps.ts';

/** A whole double as an integer. NaN, which is above everything, is out of range too. */
export function wholeNumber(b: Builder, value: Register, type: IntegerMachine, what: string): Register {
  const limit = Number(FULL_RANGE[type].min);
  b.fail(b.or(b.less(value, limit), b.greaterOrEqual(value, -limit)), 'OVERFLOW', `The ${what} is out of range`);
  return b.convert(value, type);
}

function fromCount(unit: string, field: keyof IntervalFields, factor: bigint, three: string): ScalarEntry {
  const type = field === 'microseconds' ? 'i64' : 'i32';
  const counts = between(FULL_RANGE[type].min / factor, FULL_RANGE[type].max / factor);
  return scalar(`to_${unit}`, {
    doc: `An interval of that many ${unit}.`,
    examples: [[`to_${unit}(3)`, three]],
    takes: { count: BIGINT },
    returns: INTERVAL,
    lower: (b, [count]) =>
      intervalOf(b, { [field]: b.multiply(b.convert(within(b, count, counts, 'interval'), type), factor) }),
  });
}

const fromFraction = (unit: string, factor: bigint, example: string): ScalarEntry =>
  scalar(`to_${unit}`, {
    doc: `An interval of that many ${unit}, to the nearest microsecond.`,
    examples: [[`to_${unit}(1.5)`, example]],
    takes: { count: DOUBLE },
    returns: INTERVAL,
    lower: (b, [count]) => {
      const rounded = b.unary('round_even', b.multiply(count, Number(factor)));
      return intervalOf(b, { microseconds: wholeNumber(b, rounded, 'i64', 'interval') });
    },
  });

const fieldwise = (opcode: 'add' | 'subtract') => ({
  takes: { left: INTERVAL, right: INTERVAL },
  returns: INTERVAL,
  lower(b: Builder, args: readonly Register[]) {
    const [left, right] = args.map((interval) => fieldsOf(b, interval));
    return intervalOf(
      b,
      mapFields((name) => b.checked(opcode, left[name], right[name], INTERVAL_OVERFLOW)),
    );
  },
});

export const intervalFunctions: readonly ScalarEntry[] = [
  fromCount('millennia', 'months', 12_000n, '3000 years'),
  fromCount('centuries', 'months', 1200n, '300 years'),
  fromCount('decades', 'months', 120n, '30 years'),
  fromCount('years', 'months', 12n, '3 years'),
  fromCount('quarters', 'months', 3n, '9 months'),
  fromCount('months', 'months', 1n, '3 months'),
  fromCount('weeks', 'days', 7n, '21 days'),
  fromCount('days', 'days', 1n, '3 days'),
  fromCount('hours', 'microseconds', HOUR, '03:00:00'),
  fromCount('minutes', 'microseconds', MINUTE, '00:03:00'),
  fromFraction('seconds', SECOND, '00:00:01.5'),
  fromFraction('milliseconds', MILLISECOND, '00:00:00.0015'),
  fromCount('microseconds', 'microseconds', 1n, '00:00:00.000003'),
  scalar('+', {
    doc: 'Adds the months, the days and the times of two intervals, each by itself.',
    aliases: ['add'],
    examples: [['INTERVAL 1 MONTH + INTERVAL 36 HOUR', '1 month 36:00:00']],
    ...fieldwise('add'),
  }),
  scalar('-', {
    doc: 'Subtracts or negates intervals, field by field.',
    aliases: ['subtract'],
    examples: [
      ['INTERVAL 1 MONTH - INTERVAL 1 DAY', '1 month -1 day'],
      ["-INTERVAL '1 day 2 hours'", '-1 day -02:00:00'],
    ],
    overloads: [
      fieldwise('subtract'),
      {
        takes: { interval: INTERVAL },
        returns: INTERVAL,
        lower: (b, [interval]) => intervalOf(b, negated(b, fieldsOf(b, interval))),
      },
    ],
  }),
];
