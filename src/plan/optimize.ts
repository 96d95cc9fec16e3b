import { MorselError, type Span } from '../errors.ts';
import { Statistics } from './cost/statistics.ts';
import type { Expression } from './expression.ts';
import type { Branch, Plan, PlanContext } from './logical.ts';
import { aggregateEarly } from './rules/aggregate-early.ts';
import { deferExternalCalls, orderExternalCalls } from './rules/defer-external-calls.ts';
import { deriveFilters } from './rules/derive-filters.ts';
import { dropSorts } from './rules/drop-sorts.ts';
import { findAntiJoins } from './rules/find-anti-joins.ts';
import { foldConstants } from './rules/fold-constants.ts';
import { groupPartitions } from './rules/group-partitions.ts';
import { inferFilters } from './rules/infer-filters.ts';
import { lowerAggregates } from './rules/lower-aggregates.ts';
import { lowerGroupingSets } from './rules/lower-grouping-sets.ts';
import { mergeProjections } from './rules/merge-projections.ts';
import { chooseBuildSides, orderJoins } from './rules/order-joins.ts';
import { pruneColumns } from './rules/prune-columns.ts';
import { pushFilters } from './rules/push-filters.ts';
import { pushLimits } from './rules/push-limits.ts';
import { removeEmptyPlans } from './rules/remove-empty-plans.ts';
import { type Feature, planRule, type Rule, type RuleContext } from './rules/rule.ts';
import { shareCommonSubplans } from './rules/share-common-subplans.ts';
import { filterShares, hoistShares, inlineShares } from './rules/shares.ts';
import { simplifyExpressions } from './rules/simplify-expressions.ts';
import { mirrorRightJoins, simplifyOuterJoins } from './rules/simplify-outer-joins.ts';
import { expressionsOf, visitPlan } from './transform.ts';
import { unnestSubqueries } from './unnest/unnest-subqueries.ts';

const estimateRows = planRule({ name: 'estimateRows', lowering: true }, (plan, { statistics }) =>
  statistics.rewrite(plan, (node) => statistics.annotate(node)),
);

/** For a rule that comes again, to clear up after those that rearrange larger plans. */
const again = (rule: Rule): Rule => ({ ...rule, needs: ['join', 'union', 'share'] });

const PASSES: readonly Rule[] = [
  foldConstants,
  simplifyExpressions,
  orderExternalCalls,

  mirrorRightJoins,
  lowerGroupingSets,
  unnestSubqueries,
  lowerAggregates,
  hoistShares,
  inlineShares,

  mergeProjections,
  pruneColumns,
  simplifyOuterJoins,
  pushFilters,
  findAntiJoins,
  groupPartitions,
  { ...hoistShares, needs: ['window'] },
  filterShares,
  again(foldConstants),
  again(simplifyExpressions),
  removeEmptyPlans,
  inlineShares,
  dropSorts,
  again(pruneColumns),
  again(mergeProjections),
  again(simplifyOuterJoins),
  deriveFilters,
  again(pushFilters),
  inferFilters,
  again(pushFilters),
  pushLimits,
  shareCommonSubplans,

  orderJoins,
  aggregateEarly,
  chooseBuildSides,
  orderExternalCalls,
  deferExternalCalls,
  estimateRows,
];

/** The rules that can be switched off. No result depends on any of them. */
export const RULE_NAMES: readonly string[] = [
  ...new Set(PASSES.filter(({ lowering }) => !lowering).map(({ name }) => name)),
];

/** For the text of the setting that switches rules off. */
export function checkRuleNames(list: string, span: Span | undefined): void {
  const known = ['all', ...RULE_NAMES];
  const unknown = list.split(',').find((name) => name.trim() !== '' && !known.includes(name.trim()));
  if (unknown === undefined) return;
  const message = `There is no rule named "${unknown.trim()}" to switch off. Choose from ${known.join(', ')}.`;
  throw new MorselError('BIND', message, { span });
}

function featuresOf(root: Plan, features = new Set<Feature>()): Set<Feature> {
  const visit = (expression: Expression): void => {
    if (expression.kind === 'subquery') featuresOf(expression.plan, features.add('subquery').add('join'));
    if (expression.kind === 'call' && expression.binding.external) features.add('external');
    if (expression.kind === 'call' && expression.lambda) visit(expression.lambda);
    for (const argument of expression.args) visit(argument);
  };
  visitPlan(root, (plan) => {
    features.add(plan.kind);
    if (plan.kind === 'join' && plan.lateral) features.add('subquery');
    for (const expression of expressionsOf(plan)) visit(expression);
  });
  return features;
}

/** Turns a bound plan into one that the generator takes. `disabled` names the rules to leave out, or `all`. */
export function optimize(bound: Branch, planContext: PlanContext, disabled: ReadonlySet<string>): Branch {
  let features = featuresOf(bound.plan);
  const context: RuleContext = {
    settings: planContext.settings,
    newColumn: (name, type) => planContext.newColumn(name, type),
    newId: () => planContext.newId(),
    run: (branch) => planContext.run(branch),
    statistics: new Statistics(planContext, features.has('join')),
  };
  let branch = bound;
  for (const { name, lowering, addsKinds, needs, apply } of PASSES) {
    if (!lowering && (disabled.has(name) || disabled.has('all'))) continue;
    if (needs?.every((feature) => !features.has(feature))) continue;
    const before = branch.plan;
    branch = apply(branch, context);
    if ((lowering || addsKinds) && needs && branch.plan !== before) features = featuresOf(branch.plan);
  }
  return branch;
}
