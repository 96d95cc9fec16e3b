import { isIntegral, machineType } from '../../types/sql-type.ts';
import { buildCost, groupingCost, probeCost, sideOf } from '../cost/join-cost.ts';
import { estimateGroups } from '../cost/statistics.ts';
import { type Expression, isVolatile, reference, someExpression } from '../expression.ts';
import type { AggregateCall, Plan, PlanOf } from '../logical.ts';
import { columnsOf, outputIds, somePlan, usesOnly } from '../transform.ts';
import { extend, group, passThrough } from '../transform-build.ts';
import { isHarmless, propagatesNull } from './properties.ts';
import { planRule, type RuleContext } from './rule.ts';
import { canSplit, splitAggregates } from './split-aggregate.ts';

/** Estimates are rough, so the extra grouping must promise to cost no more than this part of what it replaces. */
const MOST_RELATIVE_COST = 0.75;

const FEWEST_REPEATS = 10;

const inputsOf = ({ args, filter }: AggregateCall): readonly Expression[] => (filter ? [...args, filter] : args);

/** The arguments are about to see rows that have no match, so here even integer overflow counts as failing. */
const isSafeEarly = (input: Expression): boolean =>
  isHarmless(input) && !someExpression(input, ({ kind, type }) => kind === 'call' && isIntegral(type));

function costPerRow(keys: readonly Expression[], groups: number): number {
  return keys.reduce((sum, { type }) => sum + (machineType(type) === 'str' ? 5 : 1), groupingCost(groups));
}

function groupSide(plan: PlanOf<'aggregate'>, side: 'left' | 'right', context: RuleContext): Plan | undefined {
  const { input: join, aggregates } = plan;
  if (join.kind !== 'join' || join.nearest || (join.type !== 'inner' && join.type !== 'left')) return undefined;
  const ids = outputIds(join[side]);
  if (!aggregates.flatMap(inputsOf).every((input) => usesOnly(input, ids) && isSafeEarly(input))) return undefined;
  // A padded row has NULL for each partial result, which is right only for aggregates that would have skipped it.
  const isPadded = join.type === 'left' && side === 'right';
  if (isPadded && !aggregates.every(({ args }) => args.some((part) => propagatesNull(part, ids)))) return undefined;
  const finalKeys = plan.keys.map(({ expression }) => expression);
  if ([join.condition, ...finalKeys].some(isVolatile)) return undefined;
  const columns = columnsOf([join.condition, ...finalKeys]).filter(({ id }) => ids.has(id));
  if (columns.length === 0) return undefined;

  const { statistics } = context;
  const keys = columns.map(reference);
  const [joined, own] = [statistics.of(join), statistics.of(join[side])];
  // The join's keys filter a streamed side before the new grouping, as they filtered it before the join.
  const rows = side === 'left' ? Math.min(own.rows, joined.rows) : own.rows;
  const reduction = Math.min(1, estimateGroups(keys, own) / own.rows);
  const joinCost =
    side === 'left' ? probeCost(statistics.of(join.right).rows) : buildCost(sideOf(join.right, own).width);
  const late = rows * joinCost + joined.rows * costPerRow(finalKeys, statistics.of(plan).rows);
  if (rows * costPerRow(keys, rows * reduction) + late * reduction > late * MOST_RELATIVE_COST) return undefined;

  const { partials, finals, outputs } = splitAggregates(aggregates, context);
  const early = aggregate(group(join[side], columns.map(passThrough), partials), context);
  const input = { ...join, [side]: early, estimatedRows: Math.max(1, joined.rows * reduction) };
  return extend(group(input, plan.keys, finals), outputs);
}

/** Only whether a row has a match counts in these joins, so repeats on the right are of no use. */
function dropRepeats(join: PlanOf<'join'>, context: RuleContext): Plan {
  const { type, right, condition } = join;
  if ((type !== 'semi' && type !== 'anti' && type !== 'mark') || isVolatile(condition)) return join;
  const ids = outputIds(right);
  const columns = columnsOf([condition]).filter(({ id }) => ids.has(id));
  // A table that is read as it is costs no more to join than to group.
  if (columns.length === 0 || !somePlan(right, ({ kind }) => kind === 'join')) return join;
  const estimate = context.statistics.of(right);
  if (estimateGroups(columns.map(reference), estimate) * FEWEST_REPEATS > estimate.rows) return join;
  return { ...join, right: aggregate(group(right, columns.map(passThrough)), context) };
}

function aggregate(plan: Plan, context: RuleContext): Plan {
  if (plan.kind !== 'aggregate' || plan.input.kind !== 'join' || !plan.aggregates.every(canSplit)) return plan;
  return groupSide(plan, 'left', context) ?? groupSide(plan, 'right', context) ?? plan;
}

/**
 * Groups one side of a join before the join, by the columns that the join and the grouping above read from it. Safe
 * because rows that agree on those find the same matches and end in the same groups.
 */
export const aggregateEarly = planRule({ name: 'aggregateEarly', needs: ['join'] }, (plan, context) =>
  context.statistics.rewrite(plan, (node) =>
    node.kind === 'join' ? dropRepeats(node, context) : aggregate(node, context),
  ),
);
