import type { AggregateEntry } from '../define.ts';
import { timeAverage } from '../time/averages.ts';
import { extremes } from './extremes.ts';
import { folds } from './folds.ts';
import { lists } from './lists.ts';
import { quantiles } from './quantiles.ts';
import { statistics } from './statistics.ts';
import { sums } from './sums.ts';

export const aggregates: readonly AggregateEntry[] = [
  ...sums,
  timeAverage,
  ...extremes,
  ...folds,
  ...statistics,
  ...quantiles,
  ...lists,
];
