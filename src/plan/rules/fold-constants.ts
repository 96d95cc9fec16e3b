import { MorselError } from '../../errors.ts';
import { constant, type Expression, expressionKey, mapArguments } from '../expression.ts';
import type { Plan, PlanContext } from '../logical.ts';
import { mapExpressions, rewritePlan, update, withoutRepeats } from '../transform.ts';
import { assign, project, singleRow } from '../transform-build.ts';
import { planRule } from './rule.ts';

function isConstant(expression: Expression): boolean {
  const { kind } = expression;
  if (kind === 'column' || kind === 'parameter' || kind === 'subquery') return false;
  return !(expression.kind === 'call' && expression.binding.varies) && expression.args.every(isConstant);
}

/** Changes the largest parts that could be constants and are not yet. Each item of VALUES runs once in any case. */
function mapFoldable(plan: Plan, change: (expression: Expression) => Expression): Plan {
  const visit = (part: Expression): Expression => {
    if (part.kind === 'constant') return part;
    if (isConstant(part)) return change(part);
    const changed = mapArguments(part, visit);
    return changed.kind === 'subquery' ? update(changed, { plan: mapFoldable(changed.plan, change) }) : changed;
  };
  return rewritePlan(plan, (node) => (node.kind === 'values' ? node : mapExpressions(node, visit)));
}

/** One run serves them all, unless one fails: then each half is tried. */
function evaluate(expressions: readonly Expression[], context: PlanContext, results: Map<string, Expression>): void {
  const outputs = expressions.map((expression) => assign(expression, 'constant', context));
  try {
    const [row] = context.run({ plan: project(singleRow(), outputs), sources: outputs.map(({ column }) => column) });
    for (const [index, part] of expressions.entries())
      results.set(expressionKey(part), constant(part.type, row[index]));
  } catch (error) {
    if (!isDataError(error)) throw error;
    if (expressions.length === 1) return;
    const half = expressions.length >> 1;
    evaluate(expressions.slice(0, half), context, results);
    evaluate(expressions.slice(half), context, results);
  }
}

/** Whether an error comes from the values that an expression met, which the query itself may never meet. */
export const isDataError = (error: unknown): boolean => error instanceof MorselError && error.code !== 'INTERNAL';

/**
 * Safe because the interpreter computes the values, as it would in the query. An expression that fails is left, since
 * no row may reach it: `CASE WHEN x > 0 THEN 1 // 0 END`.
 */
export const foldConstants = planRule({ name: 'foldConstants' }, (plan, context) => {
  const found: Expression[] = [];
  mapFoldable(plan, (expression) => {
    found.push(expression);
    return expression;
  });
  if (found.length === 0) return plan;
  const results = new Map<string, Expression>();
  evaluate(withoutRepeats(found), context, results);
  return mapFoldable(plan, (expression) => results.get(expressionKey(expression)) ?? expression);
});
