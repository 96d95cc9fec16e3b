import { conjuncts, type Expression } from '../expression.ts';
import type { JoinType, Plan, PlanOf } from '../logical.ts';
import { definitionsOf, inline, mapChildren, outputIds, rewriteWithSubqueries, update } from '../transform.ts';
import { rejectsNull } from './properties.ts';
import { planRule } from './rule.ts';

export const MIRRORED_JOINS: Readonly<Record<JoinType, JoinType | undefined>> = {
  inner: 'inner',
  full: 'full',
  left: 'right',
  right: 'left',
  semi: 'rightSemi',
  rightSemi: 'semi',
  anti: 'rightAnti',
  rightAnti: 'anti',
  mark: undefined,
};

/** The same join with its sides exchanged, where there is one. */
export function swapSides(plan: PlanOf<'join'>): PlanOf<'join'> | undefined {
  const type = plan.nearest || plan.lateral ? undefined : MIRRORED_JOINS[plan.type];
  return type && { ...plan, type, left: plan.right, right: plan.left };
}

export const withoutRightJoin = (plan: Plan): Plan =>
  (plan.kind === 'join' && plan.type.startsWith('right') && swapSides(plan)) || plan;

/** Turns right joins round, so that until build sides are chosen the other rules meet only left ones. */
export const mirrorRightJoins = planRule({ name: 'mirrorRightJoins', lowering: true, needs: ['join'] }, (plan) =>
  rewriteWithSubqueries(plan, withoutRightJoin),
);

function strengthen(plan: PlanOf<'join'>, required: readonly Expression[]): PlanOf<'join'> {
  const needs = (side: Plan) => {
    const ids = outputIds(side);
    return required.some((predicate) => rejectsNull(predicate, ids));
  };
  if (plan.type === 'left') return needs(plan.right) ? { ...plan, type: 'inner' } : plan;
  if (plan.type !== 'full') return plan;
  if (needs(plan.left)) return strengthen({ ...plan, type: 'left' }, required);
  return needs(plan.right) ? { ...plan, type: 'left', left: plan.right, right: plan.left } : plan;
}

/** A row of `plan` for which one of `required` is not true makes no difference to the result. */
function simplify(plan: Plan, required: readonly Expression[]): Plan {
  const simplifyInputs = (predicates: readonly Expression[]) =>
    mapChildren(plan, (input) => simplify(input, predicates));
  switch (plan.kind) {
    case 'filter':
      return simplifyInputs([...required, ...conjuncts(plan.predicate)]);
    case 'sort':
      return simplifyInputs(required);
    case 'project':
    case 'aggregate': {
      const definitions = definitionsOf(plan.kind === 'project' ? plan.outputs : plan.keys);
      return simplifyInputs(required.flatMap((predicate) => inline(predicate, definitions) ?? []));
    }
    case 'join': {
      const joined = strengthen(plan, required);
      const { type, left, right, nearest } = joined;
      if (type === 'full') return simplifyInputs([]);
      const own = conjuncts(joined.condition);
      const both = [...required, ...own];
      return update(joined, {
        left: simplify(left, type === 'inner' || type === 'semi' ? both : required),
        right: simplify(right, type === 'inner' && !nearest ? both : own),
      });
    }
    default:
      return simplifyInputs([]);
  }
}

/**
 * Stops an outer join from padding a side with NULLs, where a filter or a join above would remove every padded row.
 * `coalesce(b.x, 0) < 5` would not.
 */
export const simplifyOuterJoins = planRule({ name: 'simplifyOuterJoins', needs: ['join'] }, (plan) =>
  simplify(plan, []),
);
