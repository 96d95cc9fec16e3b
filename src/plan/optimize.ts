import type { Branch, PlanContext } from './logical.ts';
import { mapBranch, rewritePlan } from './transform.ts';

/** Turns a bound plan into one that the generator takes. `disabled` names the rules to leave out. */
export function optimize(branch: Branch, _context: PlanContext, _disabled: ReadonlySet<string>): Branch {
  return mapBranch(branch, (plan) => rewritePlan(plan, (node) => node));
}
