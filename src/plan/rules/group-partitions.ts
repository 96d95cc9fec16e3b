import { and, compare, reference, staysInPlace } from '../expression.ts';
import { type AggregateCall, outputColumns, type Plan, type PlanOf, type WindowCall } from '../logical.ts';
import { assign, group, join, passThrough, project, scanShare, withShares } from '../transform-build.ts';
import { copyBranch } from '../transform-copy.ts';
import { lowerDistinct, overShare } from './lower-aggregates.ts';
import { planRule, type RuleContext } from './rule.ts';

/** Fewer rows are sorted in the time that the extra pipelines would take to start. */
const FEWEST_ROWS = 10_000;

type Window = PlanOf<'window'>;

function asAggregate({ orderBy }: Window, call: WindowCall): AggregateCall | undefined {
  const { column, function: binding, args, filter, distinct, frame } = call;
  if (typeof binding === 'string' || binding.orderSensitive || frame.exclude !== 'none') return undefined;
  const allArePeers = orderBy.length === 0 && frame.unit !== 'rows';
  const isWhole = [frame.start, frame.end].every(
    ({ kind }) => kind === 'unbounded' || (kind === 'current' && allArePeers),
  );
  return isWhole ? { column, binding, args, filter, distinct } : undefined;
}

function groupAndJoin(window: Window, context: RuleContext): Plan {
  const { input, partitionBy, calls } = window;
  const aggregates = calls.flatMap((call) => asAggregate(window, call) ?? []);
  if (aggregates.length < calls.length || partitionBy.some(staysInPlace)) return window;
  if (context.statistics.of(input).rows < FEWEST_ROWS) return window;

  // The rows keep their columns for the plan above, so the definition needs others.
  const columns = outputColumns(input);
  const share = { id: context.newId(), definition: copyBranch({ plan: input, sources: columns }, context) };
  const keys = partitionBy.map((key) => assign(key, 'partition', context));
  const totals = lowerDistinct(
    overShare(group(input, keys, aggregates), { ...share, definition: { plan: input, sources: columns } }, context),
    context,
  );
  const condition = and(keys.map(({ column, expression }) => compare('is', expression, reference(column))));
  const joined = join('inner', scanShare(share, columns), totals, condition);
  return withShares([share], project(joined, outputColumns(window).map(passThrough)));
}

/**
 * Aggregates over whole partitions need no sort: a grouping computes them, and a join hands them to the rows. Safe
 * because each row finds exactly one group, its own.
 */
export const groupPartitions = planRule(
  { name: 'groupPartitions', needs: ['window'], addsKinds: true },
  (plan, context) =>
    context.statistics.rewrite(plan, (node) => (node.kind === 'window' ? groupAndJoin(node, context) : node)),
);
