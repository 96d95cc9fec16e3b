import type { TableSource } from '../../sources/table-source.ts';
import { type Expression, expressionKey } from '../expression.ts';
import { childrenOf, outputColumns, type Plan, type PlanContext } from '../logical.ts';
import { groupBy, mapChildren, somePlan } from '../transform.ts';
import { type Share, scanShare, withShares } from '../transform-build.ts';
import { copyBranch } from '../transform-copy.ts';
import { planRule } from './rule.ts';

/** Cheap to make, and the same for equal plans. */
function outline(plan: Plan): string {
  return plan.kind === 'scan' ? plan.source.description : `${plan.kind}(${childrenOf(plan).map(outline)})`;
}

/** The same only for plans that differ in nothing but the ids and names of their columns. */
function signature(plan: Plan, sources: TableSource[], context: PlanContext): string {
  let lastId = 0;
  const numbering: PlanContext = { ...context, newColumn: (_, type) => ({ id: --lastId, name: '', type }) };
  return JSON.stringify(copyBranch({ plan, sources: [] }, numbering).plan, (field, value) => {
    if (field === 'source') return sources.includes(value) ? sources.indexOf(value) : sources.push(value) - 1;
    if (typeof value === 'bigint') return String(value);
    return value?.kind && value.args ? expressionKey(value as Expression) : value;
  });
}

const readsShare = (plan: Plan): boolean => somePlan(plan, (node) => 'id' in node);

function groupingsIn(plan: Plan): Plan[] {
  const inner = childrenOf(plan).flatMap(groupingsIn);
  return plan.kind === 'aggregate' && !readsShare(plan) ? [plan, ...inner] : inner;
}

/**
 * Computes once a grouping that the query spells out twice. Safe because the two are equal node for node, and an
 * expression that is volatile equals no other.
 */
export const shareCommonSubplans = planRule(
  { name: 'shareCommonSubplans', needs: ['join', 'union'] },
  (root, context) => {
    const sources: TableSource[] = [];
    const isRepeated = (plans: readonly Plan[]) => plans.length > 1;
    const similar = [...groupBy(groupingsIn(root), outline).values()].filter(isRepeated).flat();
    const families = [...groupBy(similar, (plan) => signature(plan, sources, context)).values()].filter(isRepeated);
    if (families.length === 0) return root;
    const shares = new Map<readonly Plan[], Share>();
    const replace = (plan: Plan): Plan => {
      const family = families.find((members) => members.includes(plan));
      if (!family) return mapChildren(plan, replace);
      const columns = outputColumns(plan);
      const share = shares.get(family) ?? {
        id: context.newId(),
        definition: copyBranch({ plan, sources: columns }, context),
      };
      shares.set(family, share);
      return scanShare(share, columns);
    };
    const input = replace(root);
    return withShares([...shares.values()], input);
  },
);
