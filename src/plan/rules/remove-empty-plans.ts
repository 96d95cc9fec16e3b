import { conjuncts, constant, type Expression, FALSE, isTrue, reference } from '../expression.ts';
import { outputColumns, type Plan, type PlanOf } from '../logical.ts';
import { rewritePlan } from '../transform.ts';
import { extend, hasNoRows, isSingleRow, noRows, project } from '../transform-build.ts';
import { planRule } from './rule.ts';

const isNeverTrue = (predicate: Expression): boolean =>
  conjuncts(predicate).some((part) => part.kind === 'constant' && part.value !== true);

/** The rows of `plan`, with NULL in the columns of `absent`. */
export const padded = (plan: Plan, absent: Plan): Plan =>
  extend(
    plan,
    outputColumns(absent).map((column) => ({ column, expression: constant(column.type, null) })),
  );

function simplifyJoin(plan: PlanOf<'join'>): Plan {
  const { type, left, right, condition, mark } = plan;
  if (hasNoRows(left)) return type === 'full' ? padded(right, left) : noRows(outputColumns(plan));
  if (type === 'inner' && !plan.nearest && isTrue(condition) && (isSingleRow(left) || isSingleRow(right))) {
    return isSingleRow(left) ? right : left;
  }
  if (!hasNoRows(right) && (type === 'full' || !isNeverTrue(condition))) return plan;
  if (mark) return extend(left, [{ column: mark, expression: FALSE }]);
  if (type === 'anti') return left;
  return type === 'left' || type === 'full' ? padded(left, right) : noRows(outputColumns(plan));
}

function simplifyUnion(plan: PlanOf<'union'>): Plan {
  const branches = plan.branches.filter((branch) => !hasNoRows(branch.plan));
  if (branches.length === 0) return noRows(plan.columns);
  if (branches.length > 1) return branches.length === plan.branches.length ? plan : { ...plan, branches };
  const outputs = plan.columns.map((column, index) => ({ column, expression: reference(branches[0].sources[index]) }));
  return project(branches[0].plan, outputs);
}

function simplify(plan: Plan): Plan {
  if (plan.kind === 'join') return simplifyJoin(plan);
  if (plan.kind === 'union') return simplifyUnion(plan);
  if (!('input' in plan) || (plan.kind === 'aggregate' && plan.keys.length === 0)) return plan;
  if (plan.kind === 'filter' && isTrue(plan.predicate)) return plan.input;
  const isEmpty =
    hasNoRows(plan.input) ||
    (plan.kind === 'filter' && isNeverTrue(plan.predicate)) ||
    (plan.kind === 'limit' && plan.count === 0);
  return isEmpty ? noRows(outputColumns(plan)) : plan;
}

/** Safe because it goes by the query's text alone, never by what a table holds now. */
export const removeEmptyPlans = planRule({ name: 'removeEmptyPlans' }, (plan) => rewritePlan(plan, simplify));
