import { conjuncts, type Expression, type ExpressionOf } from '../expression.ts';
import { hasColumns } from '../rules/properties.ts';
import { type ColumnEstimator, estimateExpression, numberOf, product } from './estimate.ts';

const UNKNOWN_SELECTIVITY = 0.25;
const INEQUALITY_SELECTIVITY = 0.4;
const LEAST_NEGATED = 0.05;
const NULL_FRACTION = 0.05;

/** Guesses from distinct counts and ranges, taking values to be spread evenly. */
export class Selectivity {
  private readonly columnOf: ColumnEstimator;
  private readonly rows: number;

  constructor(columnOf: ColumnEstimator, rows: number) {
    this.columnOf = columnOf;
    this.rows = Math.max(1, rows);
  }

  /** The fraction of rows that pass. */
  of(predicate: Expression): number {
    const { args } = predicate;
    switch (predicate.kind) {
      case 'constant':
        return predicate.value === true ? 1 : 0;
      case 'and':
        return this.ofAll(conjuncts(predicate));
      case 'or':
        return 1 - product(args.map((part) => 1 - this.of(part)));
      case 'not':
        return Math.max(LEAST_NEGATED, 1 - this.of(args[0]));
      case 'isNull':
        // An outer join may have made NULLs that the table does not have.
        return this.estimate(args[0]).nullFraction || NULL_FRACTION;
      case 'in':
        return Math.min(1, (args.length - 1) / this.estimate(args[0]).distinct);
      case 'compare':
        return this.ofComparison(predicate);
      default:
        return UNKNOWN_SELECTIVITY;
    }
  }

  /** Predicates count as independent, except the two ends of a range. */
  ofAll(predicates: readonly Expression[]): number {
    const ranges = new Map<number, { below: number; above: number }>();
    let selectivity = 1;
    for (const predicate of predicates) {
      const cut = predicate.kind === 'compare' ? this.cutOf(predicate) : undefined;
      if (!cut) {
        selectivity *= this.of(predicate);
        continue;
      }
      const range = ranges.get(cut.id) ?? { below: 1, above: 1 };
      ranges.set(cut.id, { ...range, [cut.keeps]: Math.min(range[cut.keeps], cut.fraction) });
    }
    for (const { below, above } of ranges.values()) selectivity *= Math.max(1 / this.rows, below + above - 1);
    return selectivity;
  }

  private estimate(expression: Expression) {
    return estimateExpression(expression, this.columnOf, this.rows);
  }

  private ofComparison(comparison: ExpressionOf<'compare'>): number {
    const { operator, args } = comparison;
    if (!['=', 'is', '<>', 'is not'].includes(operator)) {
      return this.cutOf(comparison)?.fraction ?? INEQUALITY_SELECTIVITY;
    }
    const equal = 1 / Math.max(1, ...args.filter(hasColumns).map((side) => this.estimate(side).distinct));
    return operator === '=' || operator === 'is' ? equal : Math.max(0.5, 1 - equal);
  }

  /** For an inequality of a column with a number: the part of the column's range that it keeps. */
  private cutOf({ operator, args: [subject, bound] }: ExpressionOf<'compare'>) {
    const value = numberOf(bound);
    if (subject.kind !== 'column' || value === undefined || !/^[<>]=?$/.test(operator)) return undefined;
    const { min, max } = this.estimate(subject);
    if (min === undefined || max === undefined) return undefined;
    const step = subject.type.id === 'DOUBLE' || subject.type.id === 'FLOAT' ? 0 : 1;
    const below = (value - min + (operator === '<=' || operator === '>' ? step : 0)) / (max - min + step);
    if (Number.isNaN(below)) return undefined;
    const keeps = operator.startsWith('<') ? ('below' as const) : ('above' as const);
    return { id: subject.column.id, keeps, fraction: Math.min(1, Math.max(0, keeps === 'below' ? below : 1 - below)) };
  }
}
