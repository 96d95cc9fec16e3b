import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, isNarrowNumber } from '../../bytecode/machine.ts';
import { comparable } from '../../types/compare.ts';
import { elementCount, elementsAtRanks, elementType, packList } from '../../types/packed.ts';
import {
  DOUBLE,
  decimal,
  isFloating,
  isIntegral,
  isNumeric,
  listOf,
  MAX_DECIMAL_PRECISION,
  machineType,
  type SqlType,
  TIMESTAMP,
} from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { RankedValues } from '../aggregate-binding.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type GenericOverload } from '../define.ts';
import { INTERVAL_OVERFLOW, intervalOf } from '../time/interval-fields.ts';
import { DAY, finiteRange } from '../time/timestamps.ts';
import { collectRanks, overList } from './collect.ts';
import { discreteRank, type Fraction, HALF, ranksAround, readFractions } from './quantiles-fractions.ts';

/** The `i128` that lies `weight` of the way from one to the other. Only the distance passes through a float. */
function wholeBetween(b: Builder, from: Register, to: Register, weight: Register, rounds: boolean): Register {
  const distance = b.checked('subtract', to, from, 'Two values are too far apart for a quantile. Cast them to DOUBLE');
  const offset = b.multiply(b.convert(distance, 'f64'), weight);
  const whole = b.unary(rounds ? 'round_away' : 'floor', offset);
  const result = b.add(from, b.convert(whole, 'i128'));
  return rounds ? result : b.add(result, b.convert(b.and(b.less(result, 0), b.less(whole, offset)), 'i128'));
}

function intervalOfLength(b: Builder, length: Register): Register {
  const days = b.divide(length, DAY);
  b.fail(b.outside(days, FULL_RANGE.i32), 'OVERFLOW', INTERVAL_OVERFLOW);
  return intervalOf(b, { days: b.convert(days, 'i32'), microseconds: b.convert(b.remainder(length, DAY), 'i64') });
}

/** Decimals are cut toward zero, and times are rounded. */
function between(b: Builder, type: SqlType, sides: readonly Register[], weight: Register): Register {
  const machine = machineType(type);
  if (isFloating(type)) {
    const [from, to] = sides.map((side) => b.convert(side, 'f64'));
    const distance = b.subtract(to, from);
    const mixed = b.select(
      b.less(b.unary('absolute', distance), Number.POSITIVE_INFINITY),
      b.add(from, b.multiply(distance, weight)),
      b.add(b.multiply(from, b.subtract(1, weight)), b.multiply(to, weight)),
    );
    return b.convert(b.select(b.equal(from, to), from, mixed), machine);
  }
  const [from, to] = sides.map((data) => b.convert(comparable(b, { type, data, valid: b.true }), 'i128'));
  const mixed = wholeBetween(b, from, to, weight, type.id !== 'DECIMAL');
  if (type.id === 'DECIMAL') return b.convert(mixed, machine);
  if (type.id === 'INTERVAL') {
    const isBetween = b.notEqual(weight, 0);
    return b.select(
      isBetween,
      b.under(isBetween, () => intervalOfLength(b, mixed)),
      sides[0],
    );
  }
  const finite = b.select(b.outside(to, finiteRange('i64')), to, mixed);
  return b.convert(b.select(b.outside(from, finiteRange('i64')), from, finite), machine);
}

const ranked = (b: Builder, list: Value): RankedValues => ({
  count: elementCount(b, list.data),
  atRanks: (ranks) => elementsAtRanks(b, list, ranks),
});

function overRanked(type: SqlType, compute: (b: Builder, values: RankedValues) => Register): AggregateBody {
  const listed = overList(type, (b, list) => compute(b, ranked(b, list)));
  return {
    fromRanks: compute,
    declare(state) {
      if (!isNarrowNumber(machineType(state.args[0].type))) return listed.declare(state);
      const [select, countOf] = [collectRanks(state), state.count()];
      return (b, source) => {
        const count = countOf(b, source);
        const valid = b.notEqual(count, 0);
        const atRanks = (ranks: readonly Register[]) => select(b, source, ranks);
        return { type, data: b.under(valid, () => compute(b, { count, atRanks })), valid };
      };
    },
  };
}

/** How quantiles of one type are found. */
interface Method {
  readonly takes: SqlType;
  readonly gives: SqlType;
  find(b: Builder, values: RankedValues, fractions: readonly Fraction[]): readonly Register[];
}

const discrete = (type: SqlType): Method => ({
  takes: type,
  gives: type,
  find(b, { count, atRanks }, fractions) {
    const ranks = fractions.map((fraction) => discreteRank(b, count, fraction));
    return atRanks(ranks);
  },
});

const interpolating = (takes: SqlType, gives = takes): Method => ({
  takes,
  gives,
  find(b, { count, atRanks }, fractions) {
    const places = fractions.map((fraction) => ranksAround(b, count, fraction));
    const sides = atRanks(places.flatMap(({ ranks }) => ranks));
    return places.map(({ weight }, at) => between(b, gives, sides.slice(2 * at, 2 * at + 2), weight));
  },
});

function continuous(type: SqlType): Method | undefined {
  if (isIntegral(type)) return interpolating(type, DOUBLE);
  if (type.id === 'NULL') return interpolating(DOUBLE);
  if (type.id === 'DATE') return interpolating(TIMESTAMP);
  return isNumeric(type) || type.id === 'INTERVAL' || type.id.startsWith('TIME') ? interpolating(type) : undefined;
}

export const medianMethod = (type: SqlType): Method => continuous(type) ?? discrete(type);

function atFractions(methodOf: (type: SqlType) => Method | undefined): GenericOverload<AggregateBody> {
  return {
    signature: '(value T, fraction DOUBLE or DOUBLE[]) → T or T[]',
    resolve(args, context) {
      const method = args.length === 2 ? methodOf(args[0].type) : undefined;
      const fractions = method && readFractions(args[1], context);
      if (!fractions) return undefined;
      const { takes, gives, find } = method;
      const isList = args[1].type.id === 'LIST';
      const returns = isList ? listOf(gives) : gives;
      const body = overRanked(returns, (b, values) => {
        const found = find(b, values, fractions).map((data) => ({ type: gives, data, valid: b.true }));
        return isList ? packList(b, found) : found[0].data;
      });
      return { parameters: [takes, args[1].type], returns, skipsNullIn: [0], ...body };
    },
  };
}

function medianDeviation(b: Builder, list: Value): Register {
  const { find } = interpolating(elementType(list.type));
  const [median] = find(b, ranked(b, list), [HALF]);
  return find(b, ranked(b, { ...list, data: b.call('list.distances', [list.data, median], 'str') }), [HALF])[0];
}

const NUMBERS = 'FROM (VALUES (10), (1), (NULL), (5), (3)) t(x)';
const FRACTIONS = 'The fraction is a constant, or a list of them. A negative one counts from the greatest value.';

export const quantiles: readonly AggregateEntry[] = [
  aggregate('median', {
    doc: 'The middle value. Numbers and times are interpolated as by `quantile_cont`.',
    examples: [
      [`median(x) ${NUMBERS}`, '4.0'],
      [`median(x::VARCHAR) ${NUMBERS}`, '10'],
    ],
    signature: '(value T) → T',
    resolve(args) {
      if (args.length !== 1) return undefined;
      const { takes, gives, find } = medianMethod(args[0].type);
      return { parameters: [takes], returns: gives, ...overRanked(gives, (b, values) => find(b, values, [HALF])[0]) };
    },
  }),
  aggregate('quantile_cont', {
    doc: `A quantile, interpolated between its two neighbours. Integers give DOUBLE, and dates TIMESTAMP. ${FRACTIONS}`,
    examples: [
      [`quantile_cont(x, [0.25, 1]) ${NUMBERS}`, '[2.5, 10.0]'],
      [`percentile_cont(0.25) WITHIN GROUP (ORDER BY x DESC) ${NUMBERS}`, '6.25'],
    ],
    ...atFractions(continuous),
  }),
  aggregate('quantile_disc', {
    doc: `The first value that has the fraction of all values at or before it. ${FRACTIONS}`,
    aliases: ['quantile'],
    examples: [[`quantile_disc(x, 0.5) ${NUMBERS}`, '3']],
    ...atFractions(discrete),
  }),
  aggregate('approx_quantile', {
    doc: 'The same as `quantile_disc`: it is exact, and keeps every value.',
    examples: [[`approx_quantile(x, 1) ${NUMBERS}`, '10']],
    ...atFractions(discrete),
  }),
  aggregate('mad', {
    doc: 'The median distance from the median. Integers give DOUBLE.',
    examples: [[`mad(x) ${NUMBERS}`, '2.0']],
    signature: '(value number) → number',
    resolve(args) {
      if (args.length !== 1 || !isNumeric(args[0].type)) return undefined;
      const [{ type }] = args;
      const returns = isIntegral(type) ? DOUBLE : type;
      return {
        parameters: [type.id === 'DECIMAL' ? decimal(MAX_DECIMAL_PRECISION, type.scale) : DOUBLE],
        returns,
        ...overList(returns, (b, list) => b.convert(medianDeviation(b, list), machineType(returns))),
      };
    },
  }),
];
