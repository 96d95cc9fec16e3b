import { conjuncts, type Expression } from '../expression.ts';
import type { Plan } from '../logical.ts';
import { outputIds, rewritePlan } from '../transform.ts';
import { filter } from '../transform-build.ts';
import { rejectsNull } from './properties.ts';
import { padded } from './remove-empty-plans.ts';
import { planRule } from './rule.ts';

function asAntiJoin(plan: Plan): Plan {
  if (plan.kind !== 'filter') return plan;
  const { input: join, predicate } = plan;
  if (join.kind !== 'join' || join.type !== 'left' || join.nearest) return plan;
  const rightIds = outputIds(join.right);
  const meansUnmatched = ({ kind, args: [operand] }: Expression) =>
    kind === 'isNull' &&
    operand.kind === 'column' &&
    rightIds.has(operand.column.id) &&
    rejectsNull(join.condition, new Set([operand.column.id]));
  const parts = conjuncts(predicate);
  if (!parts.some(meansUnmatched)) return plan;
  const others = parts.filter((part) => !meansUnmatched(part));
  return filter(padded({ ...join, type: 'anti' }, join.right), others);
}

/**
 * `a LEFT JOIN b ON a.k = b.k WHERE b.k IS NULL` is an anti join. Safe because no row in which that column is NULL
 * satisfies the condition, so the filter keeps exactly the padded rows.
 */
export const findAntiJoins = planRule({ name: 'findAntiJoins', needs: ['join'] }, (plan) =>
  rewritePlan(plan, asAntiJoin),
);
