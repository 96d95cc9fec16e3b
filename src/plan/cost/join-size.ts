import { conjuncts, type Expression } from '../expression.ts';
import type { JoinType } from '../logical.ts';
import { keySides } from '../rules/properties.ts';
import { groupBy } from '../transform.ts';
import { type ColumnEstimate, type ColumnEstimator, type Estimate, estimateExpression, product } from './estimate.ts';
import { Selectivity } from './selectivity.ts';

type KeyPair = readonly [ColumnEstimate, ColumnEstimate];

/** An anti join is never taken to remove more, since a guess of nothing would mislead every join above. */
const LEAST_UNMATCHED = 0.1;

/** Both sides draw their values from the smaller domain, as far as they fit in it. */
export const valuesOf = ([left, right]: KeyPair): number =>
  Math.max(left.distinct, right.distinct, Math.min(left.domain, right.domain));

/**
 * Several columns of two tables are seldom independent: more often they are a key of one, which then has a row for
 * each combination. That one has the larger domains, or with equal domains the fewer rows.
 */
function combinationsOf(pairs: readonly KeyPair[]): number {
  const values = pairs.map(valuesOf);
  if (pairs.length === 1) return values[0];
  const [left, right] = pairs[0].map(({ origin }) => origin.rows);
  const ratio = product(pairs.map(([first, second]) => first.domain / second.domain));
  const keyRows = ratio > 1.2 ? left : ratio < 1 / 1.2 ? right : Math.min(left, right);
  return Math.max(...values, Math.min(product(values), keyRows));
}

/** One pair of rows in this many agrees on all the keys. */
export function keyDivisor(pairs: readonly KeyPair[]): number {
  if (pairs.length === 1) return valuesOf(pairs[0]);
  const byTables = [...groupBy(pairs, ([left]) => left.origin).values()].flatMap((sameLeft) => [
    ...groupBy(sameLeft, ([, right]) => right.origin).values(),
  ]);
  return product(byTables.map(combinationsOf));
}

export interface Matching {
  /** The matches that a left row has on average. */
  readonly perRow: number;
  /** The fraction of left rows that have any. */
  readonly matched: number;
  readonly keys: readonly (readonly [left: Expression, right: Expression])[];
}

export function estimateMatching(
  condition: Expression,
  left: Pick<Estimate, 'rows' | 'column'>,
  right: Estimate,
  rightIds: ReadonlySet<number>,
): Matching {
  const keys: [Expression, Expression][] = [];
  const others: Expression[] = [];
  for (const part of conjuncts(condition)) {
    const sides = keySides(part, rightIds);
    if (sides) keys.push([sides[1], sides[0]]);
    else others.push(part);
  }
  const pairs = keys.map(
    ([first, second]): KeyPair => [
      estimateExpression(first, left.column, left.rows),
      estimateExpression(second, right.column, right.rows),
    ],
  );
  const columnOf: ColumnEstimator = (id) => (rightIds.has(id) ? right : left).column(id);
  const divisor = keyDivisor(pairs);
  const perRow = (right.rows / divisor) * new Selectivity(columnOf, left.rows * right.rows).ofAll(others);
  const matched = Math.min(1, perRow, product(pairs.map(([, key]) => key.distinct)) / divisor);
  return { perRow, matched, keys };
}

/** The rows that a join gives for each left row, besides unmatched right rows. */
export function growthOf(type: JoinType, { perRow, matched }: Matching): number {
  switch (type) {
    case 'semi':
      return matched;
    case 'anti':
      return Math.max(LEAST_UNMATCHED, 1 - matched);
    case 'mark':
      return 1;
    case 'left':
    case 'full':
      return perRow + 1 - matched;
    default:
      return perRow;
  }
}
