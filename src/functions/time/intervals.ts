import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, type IntegerMachine } from '../../bytecode/machine.ts';
import { BIGINT, DOUBLE, INTERVAL } from '../../types/sql-type.ts';
import { type ScalarEntry, scalar } from '../define.ts';
import { between } from './calendar.ts';
import { fieldsOf, INTERVAL_OVERFLOW, intervalOf, mapFields, negated } from './interval-fields.ts';
import { commuted, type TimeOverload } from './overloads.ts';
import { MILLISECOND, SECOND, SECONDS_PER_DAY, within } from './timestamps.ts';
import { LENGTHS, type Length } from './units.ts';

/** A whole double as an integer. NaN, which is above everything, is out of range too. */
export function wholeNumber(b: Builder, value: Register, type: IntegerMachine, what: string): Register {
  const limit = Number(FULL_RANGE[type].min);
  b.fail(b.or(b.less(value, limit), b.greaterOrEqual(value, -limit)), 'OVERFLOW', `The ${what} is out of range`);
  return b.convert(value, type);
}

function fromCount(unit: string, { field, count: factor }: Length, three: string): ScalarEntry {
  const type = field === 'microseconds' ? 'i64' : 'i32';
  const counts = between(FULL_RANGE[type].min / factor, FULL_RANGE[type].max / factor);
  return scalar(`to_${unit}`, {
    total: true,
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
    total: true,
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

/** Scales each field, and carries what is left of a month into days and of a day into time, as PostgreSQL does. */
function scaled(b: Builder, interval: Register, scale: (field: Register) => Register): Register {
  const fields = fieldsOf(b, interval);
  const { months, days, microseconds } = mapFields((name) => scale(b.convert(fields[name], 'f64')));
  const whole = (value: Register) => b.unary('truncate', value);
  const fraction = (value: Register) => b.subtract(value, whole(value));
  const toSixPlaces = (value: Register) => b.divide(b.unary('round_even', b.multiply(value, 1e6)), 1e6);
  const monthDays = toSixPlaces(b.multiply(fraction(months), 30));
  const spareDays = b.subtract(b.add(fraction(days), monthDays), whole(monthDays));
  const seconds = toSixPlaces(b.multiply(spareDays, SECONDS_PER_DAY));
  const carried = whole(b.divide(seconds, SECONDS_PER_DAY));
  const time = b.add(microseconds, b.multiply(b.subtract(seconds, b.multiply(carried, SECONDS_PER_DAY)), 1e6));
  return intervalOf(b, {
    months: wholeNumber(b, whole(months), 'i32', 'interval'),
    days: wholeNumber(b, b.add(b.add(whole(days), whole(monthDays)), carried), 'i32', 'interval'),
    microseconds: wholeNumber(b, b.unary('round_even', time), 'i64', 'interval'),
  });
}

const products: readonly TimeOverload[] = [
  {
    takes: { interval: INTERVAL, factor: BIGINT },
    returns: INTERVAL,
    lower(b, [interval, factor]) {
      const fields = fieldsOf(b, interval);
      const product = (field: Register) =>
        b.checked('multiply', b.convert(field, 'i64'), factor, INTERVAL_OVERFLOW, FULL_RANGE[field.type]);
      return intervalOf(
        b,
        mapFields((name) => b.convert(product(fields[name]), fields[name].type)),
      );
    },
  },
  {
    takes: { interval: INTERVAL, factor: DOUBLE },
    returns: INTERVAL,
    lower: (b, [interval, factor]) => scaled(b, interval, (field) => b.multiply(field, factor)),
  },
];

export const intervalFunctions: readonly ScalarEntry[] = [
  fromCount('millennia', LENGTHS.millennium, '3000 years'),
  fromCount('centuries', LENGTHS.century, '300 years'),
  fromCount('decades', LENGTHS.decade, '30 years'),
  fromCount('years', LENGTHS.year, '3 years'),
  fromCount('quarters', LENGTHS.quarter, '9 months'),
  fromCount('months', LENGTHS.month, '3 months'),
  fromCount('weeks', LENGTHS.week, '21 days'),
  fromCount('days', LENGTHS.day, '3 days'),
  fromCount('hours', LENGTHS.hour, '03:00:00'),
  fromCount('minutes', LENGTHS.minute, '00:03:00'),
  fromFraction('seconds', SECOND, '00:00:01.5'),
  fromFraction('milliseconds', MILLISECOND, '00:00:00.0015'),
  fromCount('microseconds', LENGTHS.microsecond, '00:00:00.000003'),
  scalar('+', {
    total: true,
    doc: 'Adds the months, the days and the times of two intervals, each by itself.',
    aliases: ['add'],
    examples: [['INTERVAL 1 MONTH + INTERVAL 36 HOUR', '1 month 36:00:00']],
    ...fieldwise('add'),
  }),
  scalar('-', {
    total: true,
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
  scalar('*', {
    total: true,
    doc: 'Scales an interval. A fraction of a month becomes days, at 30 to the month, and one of a day becomes time.',
    aliases: ['multiply'],
    examples: [
      ["INTERVAL '1 day 2 hours' * 3", '3 days 06:00:00'],
      ['1.5 * INTERVAL 1 MONTH', '1 month 15 days'],
    ],
    overloads: products.flatMap((each) => [each, commuted(each)]),
  }),
  scalar('/', {
    total: true,
    doc: 'Divides an interval, with fractions as in `*`.',
    examples: [['INTERVAL 1 MONTH / 4', '7 days 12:00:00']],
    takes: { interval: INTERVAL, divisor: DOUBLE },
    returns: INTERVAL,
    lower(b, [interval, divisor]) {
      const isZero = b.equal(divisor, 0);
      b.fail(isZero, 'DIVISION_BY_ZERO', 'An interval is divided by zero. Use nullif(divisor, 0) to get NULL');
      return scaled(b, interval, (field) => b.divide(field, divisor));
    },
  }),
];
