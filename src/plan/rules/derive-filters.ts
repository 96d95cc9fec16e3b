import { and, conjuncts, type Expression, isTrue, TRUE } from '../expression.ts';
import type { Plan } from '../logical.ts';
import { idsOf, outputIds, rewritePlan, usesAny, usesOnly } from '../transform.ts';
import { isHarmless } from './properties.ts';
import { planRule } from './rule.ts';
import { simplifyOr } from './simplify-expressions.ts';

/** A predicate over these columns alone that is true wherever `predicate` is. */
export function weaken(predicate: Expression, ids: ReadonlySet<number>): Expression {
  if (predicate.kind === 'and') return and(predicate.args.map((part) => weaken(part, ids)));
  if (predicate.kind === 'or') return simplifyOr(predicate.args.map((part) => weaken(part, ids)));
  return usesOnly(predicate, ids) && isHarmless(predicate) ? predicate : TRUE;
}

/** The sets of columns that a filter could reach on its way down. */
function targetsIn(plan: Plan): ReadonlySet<number>[] {
  if (plan.kind === 'filter') return targetsIn(plan.input);
  if (plan.kind === 'join') return [...targetsIn(plan.left), ...(plan.type === 'inner' ? targetsIn(plan.right) : [])];
  return [plan.kind === 'aggregate' ? idsOf(plan.keys.map(({ column }) => column)) : outputIds(plan)];
}

function withDerived(predicate: Expression, inputs: readonly Plan[]): Expression {
  const alternatives = conjuncts(predicate).filter(({ kind }) => kind === 'or');
  if (alternatives.length === 0) return predicate;
  const derived = inputs
    .flatMap(targetsIn)
    .flatMap((ids) =>
      alternatives.filter((part) => usesAny(part, ids) && !usesOnly(part, ids)).map((part) => weaken(part, ids)),
    );
  return derived.every(isTrue) ? predicate : and([...derived, predicate]);
}

/**
 * From `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` derives `a.x IN (1, 3)` and `b.y IN (2, 4)`, which can be
 * pushed down. Safe because the original implies them, and stays.
 */
export const deriveFilters = planRule({ name: 'deriveFilters', needs: ['join', 'aggregate'] }, (plan) =>
  rewritePlan(plan, (node) => {
    if (node.kind === 'filter') return { ...node, predicate: withDerived(node.predicate, [node.input]) };
    if (node.kind !== 'join' || node.type === 'full') return node;
    const filtersLeft = node.type === 'inner' || node.type === 'semi';
    return { ...node, condition: withDerived(node.condition, filtersLeft ? [node.left, node.right] : [node.right]) };
  }),
);
