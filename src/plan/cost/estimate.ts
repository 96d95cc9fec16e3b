import { isIntegral } from '../../types/sql-type.ts';
import type { Expression } from '../expression.ts';
import { columnsOf } from '../transform.ts';

/** The table or grouping that a column comes from. Its columns together have no more values than it has rows. */
export interface Origin {
  readonly rows: number;
}

export interface ColumnEstimate {
  readonly distinct: number;
  /** How many values the distinct ones are drawn from. A filter on another column thins them, and leaves this. */
  readonly domain: number;
  readonly origin: Origin;
  readonly nullFraction?: number | undefined;
  readonly min?: number | undefined;
  readonly max?: number | undefined;
  /** Where a sample of the column is worth trying: the number of values of an expression of it alone. */
  readonly distinctOf?: ((expression: Expression) => number | undefined) | undefined;
}

/** Finds a column by its id. */
export type ColumnEstimator = (id: number) => ColumnEstimate | undefined;

export interface Estimate {
  readonly rows: number;
  /** The nanoseconds of work that shrink when a join above pushes its keys down. */
  readonly streamed: number;
  readonly column: ColumnEstimator;
}

export const unknownColumn = (distinct: number): ColumnEstimate => ({
  distinct,
  domain: distinct,
  origin: { rows: distinct },
});

/** The same column in a random `fraction` of its `rows`. */
export function thinned(column: ColumnEstimate, rows: number, fraction: number): ColumnEstimate {
  if (fraction >= 1) return column;
  const distinct = column.distinct * (1 - (1 - fraction) ** Math.max(1, rows / column.distinct));
  return { ...column, distinct: Math.max(1, distinct) };
}

export function numberOf(expression: Expression): number | undefined {
  const value =
    expression.kind === 'parameter' ? expression.example : expression.kind === 'constant' && expression.value;
  return typeof value === 'bigint' || typeof value === 'number' ? Number(value) : undefined;
}

export function estimateExpression(expression: Expression, columnOf: ColumnEstimator, rows: number): ColumnEstimate {
  if (expression.kind === 'column') return columnOf(expression.column.id) ?? unknownColumn(rows);
  if (expression.type.id === 'BOOLEAN') return unknownColumn(2);
  if (expression.kind === 'call' && expression.binding.name === '%' && isIntegral(expression.type)) {
    const divisor = Math.abs(numberOf(expression.args[1]) ?? 0);
    if (divisor > 0)
      return unknownColumn(Math.min(divisor, estimateExpression(expression.args[0], columnOf, rows).distinct));
  }
  const inputs = columnsOf([expression]).map(({ id }) => columnOf(id) ?? unknownColumn(rows));
  if (inputs.length === 1) {
    const [{ distinct, domain, origin, nullFraction, distinctOf }] = inputs;
    const most = distinctOf?.(expression) ?? Number.POSITIVE_INFINITY;
    return { distinct: Math.min(distinct, most), domain: Math.min(domain, most), origin, nullFraction };
  }
  return unknownColumn(Math.min(rows, product(inputs.map(({ distinct }) => distinct))));
}

export const product = (factors: readonly number[]): number => factors.reduce((result, factor) => result * factor, 1);
