import type { Plan, PlanOf } from '../logical.ts';
import { mapChildren, rewritePlan } from '../transform.ts';
import { planRule } from './rule.ts';

function push(limit: PlanOf<'limit'>): Plan {
  const { input, count, offset } = limit;
  if (count === undefined && offset === 0) return input;
  if (input.kind === 'project') return { ...input, input: push({ ...limit, input: input.input }) };
  if (input.kind === 'limit') {
    const most = Math.min(count ?? Infinity, Math.max(0, (input.count ?? Infinity) - offset));
    return { ...input, count: most === Infinity ? undefined : most, offset: input.offset + offset };
  }
  if (count === undefined || input.kind !== 'union') return limit;
  const limitBranch = (branch: Plan) => push({ kind: 'limit', input: branch, count: count + offset, offset: 0 });
  return { ...limit, input: mapChildren(input, limitBranch) };
}

/**
 * Brings a limit next to the sort below it, and into the branches of a union. Safe because a projection keeps rows and
 * their order, and no branch gives the union more of its first rows than the limit takes.
 */
export const pushLimits = planRule({ name: 'pushLimits', needs: ['limit'] }, (plan) =>
  rewritePlan(plan, (node) => (node.kind === 'limit' ? push(node) : node)),
);
