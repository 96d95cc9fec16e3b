import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { DOUBLE } from '../../types/sql-type.ts';
import { type AggregateEntry, aggregate } from '../define.ts';
import { declareMoments, type Moments, type Powers } from './moments.ts';

interface Statistic {
  readonly doc: string;
  readonly aliases?: readonly string[];
  /** On the sample rows, rounded to six places. */
  readonly example: string;
  readonly powers: readonly Powers[];
  /** With fewer rows the result is NULL. */
  readonly fewestRows: number;
  compute(b: Builder, moments: Moments): Register | { data: Register; valid: Register };
}

const SAMPLE = 'FROM (VALUES (1, 2), (2, 3), (4, 9), (8, 10), (NULL, NULL)) t(x, y)';

function statistic(name: string, { doc, aliases, example, powers, fewestRows, compute }: Statistic): AggregateEntry {
  const isPaired = powers[0].length === 2;
  return aggregate(name, {
    doc,
    aliases,
    examples: [[`round(${name}(${isPaired ? 'y, x' : 'x'}), 6) ${SAMPLE}`, example]],
    takes: isPaired ? { y: DOUBLE, x: DOUBLE } : { x: DOUBLE },
    returns: DOUBLE,
    declare(state) {
      const read = declareMoments(state, powers);
      return (b, source) => {
        const moments = read(b, source);
        const result = compute(b, moments);
        const { data, valid } = 'data' in result ? result : { data: result, valid: b.true };
        return { type: DOUBLE, data, valid: b.and(valid, b.greaterOrEqual(moments.count, fewestRows)) };
      };
    },
  });
}

const [YY, XX, XY] = [
  [2, 0],
  [0, 2],
  [1, 1],
];
const root = (b: Builder, value: Register) => b.unary('square_root', value);
/** A central moment, over the count less the degrees of freedom that are lost. */
const spread = (b: Builder, { central, count }: Moments, powers: Powers, lost: number) =>
  b.divide(central(powers), b.subtract(count, lost));
const slope = (b: Builder, { central }: Moments) => b.divide(central(XY), central(XX));

function skewness(b: Builder, moments: Moments): Register {
  const { count } = moments;
  const variance = spread(b, moments, [2], 0);
  const correction = b.divide(root(b, b.multiply(count, b.subtract(count, 1))), b.subtract(count, 2));
  return b.multiply(correction, b.divide(spread(b, moments, [3], 0), b.multiply(variance, root(b, variance))));
}

function kurtosis(b: Builder, moments: Moments) {
  const less = (amount: number) => b.subtract(moments.count, amount);
  const variance = spread(b, moments, [2], 0);
  const ratio = b.divide(spread(b, moments, [4], 0), b.multiply(variance, variance));
  const excess = b.subtract(b.multiply(less(-1), ratio), b.multiply(less(1), 3));
  return { data: b.divide(b.multiply(less(1), excess), b.multiply(less(2), less(3))), valid: b.notEqual(variance, 0) };
}

export const statistics: readonly AggregateEntry[] = [
  statistic('var_pop', {
    doc: 'The variance of a population.',
    example: '7.1875',
    powers: [[2]],
    fewestRows: 1,
    compute: (b, m) => spread(b, m, [2], 0),
  }),
  statistic('var_samp', {
    doc: 'The variance of a sample.',
    aliases: ['variance'],
    example: '9.583333',
    powers: [[2]],
    fewestRows: 2,
    compute: (b, m) => spread(b, m, [2], 1),
  }),
  statistic('stddev_pop', {
    doc: 'The standard deviation of a population.',
    example: '2.680951',
    powers: [[2]],
    fewestRows: 1,
    compute: (b, m) => root(b, spread(b, m, [2], 0)),
  }),
  statistic('stddev_samp', {
    doc: 'The standard deviation of a sample.',
    aliases: ['stddev'],
    example: '3.095696',
    powers: [[2]],
    fewestRows: 2,
    compute: (b, m) => root(b, spread(b, m, [2], 1)),
  }),
  statistic('covar_pop', {
    doc: 'The covariance of a population.',
    example: '8.5',
    powers: [XY],
    fewestRows: 1,
    compute: (b, m) => spread(b, m, XY, 0),
  }),
  statistic('covar_samp', {
    doc: 'The covariance of a sample.',
    example: '11.333333',
    powers: [XY],
    fewestRows: 2,
    compute: (b, m) => spread(b, m, XY, 1),
  }),
  statistic('corr', {
    doc: 'Pearson’s correlation coefficient.',
    example: '0.896757',
    powers: [XY, XX, YY],
    fewestRows: 1,
    compute: (b, { central }) => b.divide(central(XY), b.multiply(root(b, central(XX)), root(b, central(YY)))),
  }),
  statistic('regr_slope', {
    doc: 'The slope of the least-squares line.',
    example: '1.182609',
    powers: [XY, XX],
    fewestRows: 1,
    compute: slope,
  }),
  statistic('regr_intercept', {
    doc: 'Where the least-squares line meets x = 0.',
    example: '1.565217',
    powers: [XY, XX],
    fewestRows: 1,
    compute: (b, m) => ({
      data: b.subtract(m.mean(0), b.multiply(slope(b, m), m.mean(1))),
      valid: b.notEqual(m.central(XX), 0),
    }),
  }),
  statistic('regr_r2', {
    doc: 'The share of the variance of y that the least-squares line explains.',
    example: '0.804174',
    powers: [XY, XX, YY],
    fewestRows: 1,
    compute: (b, m) => ({
      data: b.select(b.equal(m.central(YY), 0), 1, b.divide(b.multiply(slope(b, m), m.central(XY)), m.central(YY))),
      valid: b.notEqual(m.central(XX), 0),
    }),
  }),
  statistic('skewness', {
    doc: 'The skewness of a sample.',
    example: '1.137624',
    powers: [[3]],
    fewestRows: 3,
    compute: skewness,
  }),
  statistic('kurtosis', {
    doc: 'The excess kurtosis of a sample.',
    example: '0.757656',
    powers: [[4]],
    fewestRows: 4,
    compute: kurtosis,
  }),
];
