import type { Statistics } from '../cost/statistics.ts';
import type { Branch, Plan, PlanContext } from '../logical.ts';

export interface RuleContext extends PlanContext {
  readonly statistics: Statistics;
}

/** A kind of node, or something that only some nodes have. */
export type Feature = Plan['kind'] | 'subquery' | 'external';

/** One pass over a whole plan. */
export interface Rule {
  readonly name: string;
  /** A lowering removes something that the generator does not take, so it cannot be switched off. */
  readonly lowering?: boolean;
  /** The rule is skipped unless the plan has one of these. */
  readonly needs?: readonly Feature[];
  /** Set where a rule that is no lowering may bring in kinds of node that the plan did not have. */
  readonly addsKinds?: boolean;
  apply(branch: Branch, context: RuleContext): Branch;
}

/** For a rule that keeps the columns that a plan gives. */
export function planRule(description: Omit<Rule, 'apply'>, change: (plan: Plan, context: RuleContext) => Plan): Rule {
  return { ...description, apply: ({ plan, sources }, context) => ({ plan: change(plan, context), sources }) };
}
