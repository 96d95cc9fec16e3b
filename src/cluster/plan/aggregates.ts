import { reference } from '../../plan/expression.ts';
import type { PlanOf } from '../../plan/logical.ts';
import { canSplit, splitAggregates } from '../../plan/rules/split-aggregate.ts';
import { freshColumn, group, passThrough, project } from '../../plan/transform-build.ts';
import { type Fragment, hashingAfter, keepsTogether, type Mover } from './fragment.ts';

/** Grouping twice must promise to leave no more than this share of the rows. */
const MOST_LEFT = 0.75;

type Result = Pick<Fragment, 'columns' | 'rows'>;

/** Groups where each group's rows are together, after a partial grouping in each task where that can be and pays. */
export function placeAggregate(mover: Mover, plan: PlanOf<'aggregate'>, input: Fragment, result: Result): Fragment {
  const keys = plan.keys.map(({ expression }) => expression);
  const partialRows = Math.min(input.rows, result.rows * mover.tasks);
  const pays = mover.isEager || keys.length === 0 || Math.min(partialRows, 2 * result.rows) < input.rows * MOST_LEFT;
  if (input.isSpread && !keepsTogether(input, keys) && pays && plan.aggregates.every(canSplit)) {
    return inTwoSteps(mover, plan, { ...input, rows: partialRows }, result);
  }
  if (!input.isSpread) return { ...result, plan: { ...plan, input: input.plan }, isSpread: false };
  const keyed = mover.withColumns(input, keys);
  const grouping = plan.keys.map(({ column }, at) => ({ column, expression: reference(keyed.keys[at]) }));
  const { isSpread, hashing, plan: rows } = mover.collocate(keyed.fragment, keyed.keys.map(reference));
  return {
    ...result,
    plan: group(rows, grouping, plan.aggregates),
    isSpread,
    hashing: hashingAfter(hashing, grouping),
  };
}

/** `input.rows` are those that the first step leaves. */
function inTwoSteps(mover: Mover, plan: PlanOf<'aggregate'>, input: Fragment, result: Result): Fragment {
  const { partials, finals, outputs } = splitAggregates(plan.aggregates, mover.context);
  const firstKeys = plan.keys.map((key) => ({ ...key, column: freshColumn(key.column, mover.context) }));
  const partial = mover.estimated({
    plan: group(input.plan, firstKeys, partials),
    columns: [...firstKeys, ...partials].map(({ column }) => column),
    rows: input.rows,
    isSpread: true,
  });
  const keys = plan.keys.map(({ column }, at) => ({ column, expression: reference(firstKeys[at].column) }));
  const {
    isSpread,
    hashing,
    plan: rows,
  } = mover.collocate(
    partial,
    keys.map(({ expression }) => expression),
  );
  const final = mover.estimated({ ...result, plan: group(rows, keys, finals), isSpread });
  return {
    ...final,
    plan: project(final.plan, [...keys.map(({ column }) => passThrough(column)), ...outputs]),
    hashing: hashingAfter(hashing, keys),
  };
}
