import { constant, type Expression, isVolatile, reference, TRUE } from '../expression.ts';
import type { Plan } from '../logical.ts';
import { hasAtMostOneRow } from '../rules/properties.ts';
import { definitionsOf, inline } from '../transform.ts';
import { assign, callAggregate, callScalar, caseOf, group, isSingleRow, project } from '../transform-build.ts';
import type { OuterRows } from './outer-rows.ts';

function hasExactlyOneRow(plan: Plan): boolean {
  if (plan.kind === 'project' || plan.kind === 'share') return hasExactlyOneRow(plan.input);
  return (plan.kind === 'aggregate' && plan.keys.length === 0) || (plan.kind === 'values' && plan.rows.length === 1);
}

/** A plan of exactly one row, and the subquery's value in terms of it. */
function asOneRow(plan: Plan, value: Expression, { context }: OuterRows): [Plan, Expression] {
  if (hasExactlyOneRow(plan)) return [plan, value];
  const any = callAggregate('any_value', [value], context);
  if (hasAtMostOneRow(plan)) return [group(plan, [], [any]), reference(any.column)];
  const count = callAggregate('count_star', [], context);
  const checked = callScalar('$single', [reference(any.column), reference(count.column)], context);
  return [group(plan, [], [any, count]), checked];
}

/** What `value` is in the subquery's one row, or NULL if it has none. More rows are an error. */
export function scalarValue(rows: OuterRows, subquery: Plan, value: Expression): Expression {
  const plan = rows.withoutShares(subquery);
  if (!rows.isUsedBy(project(plan, [assign(value, 'value', rows.context)])) && !isSingleRow(plan)) {
    const [row, result] = asOneRow(plan, value, rows);
    const output = assign(result, 'value', rows.context);
    rows.join('inner', { plan: project(row, [output]), condition: TRUE });
    return reference(output.column);
  }
  // What is computed from a single row can as well be computed after the join, where outer columns are at hand.
  if (
    plan.kind === 'project' &&
    hasAtMostOneRow(plan) &&
    !plan.outputs.some((output) => isVolatile(output.expression))
  ) {
    const inner = inline(value, definitionsOf(plan.outputs));
    if (inner && (hasExactlyOneRow(plan.input) || plan.input.kind === 'filter'))
      return scalarValue(rows, plan.input, inner);
  }
  if (plan.kind === 'filter' && hasExactlyOneRow(plan.input)) {
    return scalarValue(rows, plan.input, caseOf(plan.predicate, value, constant(value.type, null)));
  }
  const [row, result] = asOneRow(plan, value, rows);
  rows.apply(row);
  return result;
}
