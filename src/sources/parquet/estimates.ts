import { isInteger } from '../../bytecode/machine.ts';
import type { ColumnEstimates } from '../table-source.ts';
import type { LeafSummary } from './addon.ts';
import type { Leaf } from './schema.ts';

export interface DistinctCount {
  readonly distinct: number;
  readonly values: number;
}

/** The number of values from which so many random draws would give so many distinct ones. */
function domainOf({ distinct, values }: DistinctCount, most: number): number {
  let [low, high] = [distinct, Math.max(most, distinct)];
  while (high > low * 1.01) {
    const middle = Math.sqrt(low * high);
    if (-middle * Math.expm1(-values / middle) < distinct) low = middle;
    else high = middle;
  }
  return distinct === values ? most : low;
}

/** `count` is for some rows that lie together. */
export function estimatesOf(
  leaf: Leaf,
  summary: LeafSummary,
  rows: number,
  count: DistinctCount | undefined,
): ColumnEstimates {
  const { nulls, min, max, isClustered } = summary;
  const values = rows - (nulls ?? 0);
  const span = isInteger(leaf.machine) && min !== undefined && max !== undefined ? max - min + 1 : values;
  const most = Math.min(values, leaf.machine === 'bool' ? 2 : span);
  let distinct = most;
  if (count && count.distinct > 0)
    distinct = isClustered ? (count.distinct / count.values) * values : domainOf(count, values);
  const nullFraction = nulls === undefined || rows === 0 ? undefined : nulls / rows;
  const areFinite = Number.isFinite(min) && Number.isFinite(max);
  return { distinct: Math.round(Math.min(distinct, most)), nullFraction, ...(areFinite && { min, max }) };
}
