import { exert } from '../../effort.ts';
import { BOOLEAN, INTEGER } from '../../types/sql-type.ts';
import { type Column, constant, type Expression, FALSE, isNull, not, or, reference, TRUE } from '../expression.ts';
import { outputColumns, type Plan, type PlanContext, type PlanOf } from '../logical.ts';
import { rewriteWithSubqueries } from '../transform.ts';
import {
  assign,
  callAggregate,
  caseOf,
  filter,
  freshColumn,
  group,
  join,
  newShare,
  passThrough,
  project,
  type Share,
  scanShareAfresh,
  withShares,
} from '../transform-build.ts';
import { overShare, withPlainArguments } from './lower-aggregates.ts';
import { planRule } from './rule.ts';
import { canSplit, combine, splitAggregate, splitAggregates } from './split-aggregate.ts';

type Aggregate = PlanOf<'aggregate'>;
type GroupingSet = readonly number[];

/** Planning a grouping for each of more sets than this would hold the JS thread for too long. */
const MOST_SEPARATE_SETS = 256;
const STEPS_FOR_KEY = 10;
const KEYS_IN_STEP = 50;

/** The rows of one set. `values` has the set's keys, in its order, and then the aggregates. */
interface Grouping {
  readonly plan: Plan;
  readonly values: readonly Expression[];
}

function groupInputEachTime(original: Aggregate, sets: readonly GroupingSet[], shares: Share[], context: PlanContext) {
  const plan = withPlainArguments(original, context);
  const share = newShare(plan.input, context);
  shares.push(share);
  return sets.map((set): Grouping => {
    const keys = set.map((key) => assign(plan.keys[key].expression, 'key', context));
    const aggregates = plan.aggregates.map((call) => ({ ...call, column: freshColumn(call.column, context) }));
    const grouped = overShare(group(plan.input, keys, aggregates), share, context);
    return { plan: grouped, values: outputColumns(grouped).map(reference) };
  });
}

/** Groups the input once by all the keys, and makes each set from the smallest grouping so far that has its keys. */
function groupInSteps(plan: Aggregate, sets: readonly GroupingSet[], shares: Share[], context: PlanContext) {
  const splits = plan.aggregates.map((call) => splitAggregate(call, context));
  const partials = splits.flatMap((split) => split.partials);
  const allKeys = plan.keys.map(({ column, expression }) => assign(expression, column.name, context));
  const steps: { set: GroupingSet; share: Share }[] = [];
  const addStep = (set: GroupingSet, grouped: Plan) => {
    const step = { set, share: newShare(grouped, context) };
    steps.push(step);
    shares.push(step.share);
    return step;
  };
  const finest = addStep([...plan.keys.keys()], group(plan.input, allKeys, partials));

  const stepFor = (set: GroupingSet) => {
    const parent = steps.findLast((step) => set.every((key) => step.set.includes(key))) ?? finest;
    if (parent.set.length === set.length) return parent;
    const input = scanShareAfresh(parent.share, context);
    const keys = set.map((key) => assign(reference(input.columns[parent.set.indexOf(key)]), 'key', context));
    const calls = partials.map((partial, at) => combine(partial, context, input.columns[parent.set.length + at]));
    return addStep(set, group(input, keys, calls));
  };

  for (const set of sets.toSorted((a, b) => b.length - a.length)) stepFor(set);
  return sets.map((set): Grouping => {
    const step = stepFor(set);
    const scan = scanShareAfresh(step.share, context);
    const keys = set.map((key) => reference(scan.columns[step.set.indexOf(key)]));
    const results = scan.columns.slice(set.length).map(reference);
    const values = splits.map((split) => split.finish(results.splice(0, split.partials.length)));
    return { plan: scan, values: [...keys, ...values] };
  });
}

/** Groups the input by all the keys, pairs each group with each set, blanks the keys that the set lacks and groups again. */
function groupAtOnce(plan: Aggregate, sets: readonly GroupingSet[], context: PlanContext): Plan {
  const number = outputColumns(plan).at(-1) as Column;
  const { partials, finals, outputs } = splitAggregates(plan.aggregates, context);
  const allKeys = plan.keys.map(({ column, expression }) => assign(expression, column.name, context));
  const size = callAggregate('count_star', [], context);
  const flags = plan.keys.map(() => context.newColumn('grouped', BOOLEAN));
  const rows = sets.map((set, index) => [
    constant(INTEGER, BigInt(index)),
    ...flags.map((_, key) => (set.includes(key) ? TRUE : FALSE)),
  ]);
  const everySet: Plan = { kind: 'values', columns: [number, ...flags], rows };
  const pairs = join('left', everySet, group(plan.input, allKeys, [...partials, size]));
  // A set without keys has a row also where there is no input.
  const counts = or([not(isNull(reference(size.column))), not(or(flags.map(reference)))]);
  const keys = plan.keys.map(({ column }, key) => ({
    column,
    expression: caseOf(reference(flags[key]), reference(allKeys[key].column), constant(column.type, null)),
  }));
  const grouped = group(filter(pairs, [counts]), [passThrough(number), ...keys], finals);
  return project(grouped, [...keys.map(({ column }) => passThrough(column)), ...outputs, passThrough(number)]);
}

function lower(plan: Plan, context: PlanContext): Plan {
  if (plan.kind !== 'aggregate' || !plan.groupingSets) return plan;
  // Each key is looked for in each set.
  exert(plan.groupingSets.sets.length * plan.keys.length * (STEPS_FOR_KEY + plan.keys.length / KEYS_IN_STEP));
  const sets = plan.groupingSets.sets.map((set) => [...new Set(set)]);
  const splits = plan.aggregates.every(canSplit);
  if (splits && sets.length > MOST_SEPARATE_SETS) return groupAtOnce(plan, sets, context);
  const columns = outputColumns(plan);
  const shares: Share[] = [];
  const groupings = (splits ? groupInSteps : groupInputEachTime)(plan, sets, shares, context);
  const branches = groupings.map(({ plan: grouped, values }, index) => {
    const set = sets[index];
    const keys = plan.keys.map(({ column }, key) => values[set.indexOf(key)] ?? constant(column.type, null));
    const outputs = [...keys, ...values.slice(set.length), constant(INTEGER, BigInt(index))].map((expression, at) => ({
      column: freshColumn(columns[at], context),
      expression,
    }));
    return { plan: project(grouped, outputs), sources: outputs.map(({ column }) => column) };
  });
  return withShares(shares, { kind: 'union', columns, branches });
}

/** Grouping sets are a union of one grouping for each, with NULL for the keys that it lacks. */
export const lowerGroupingSets = planRule(
  { name: 'lowerGroupingSets', lowering: true, needs: ['aggregate'] },
  (plan, context) => rewriteWithSubqueries(plan, (node) => lower(node, context)),
);
