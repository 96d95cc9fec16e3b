import { BIGINT } from '../../types/sql-type.ts';
import { and, compare, type Expression, expressionKey, reference } from '../expression.ts';
import type { AggregateCall, Assignment, Plan, PlanContext, PlanOf, SortKey } from '../logical.ts';
import { groupBy, mapExpressions, renaming, rewritePlan, substitute } from '../transform.ts';
import {
  assign,
  callAggregate,
  extend,
  freshColumn,
  group,
  join,
  newShare,
  numberRows,
  passThrough,
  project,
  type Share,
  scanShareAfresh,
  withShares,
} from '../transform-build.ts';
import { planRule } from './rule.ts';
import { canSplit, splitAggregates } from './split-aggregate.ts';

type Aggregate = PlanOf<'aggregate'>;

function lowerOrder(plan: Aggregate, context: PlanContext): Aggregate {
  if (!plan.aggregates.some(({ orderBy }) => orderBy)) return plan;
  let { input } = plan;
  const ordinals = new Map<string, Expression>();
  const ordinalBy = (orderBy: readonly SortKey[]) => {
    const key = orderBy.map((part) => [expressionKey(part.expression), part.descending, part.nullsFirst]).join();
    if (!ordinals.has(key)) {
      const column = context.newColumn('ordinal', BIGINT);
      input = numberRows(input, orderBy, column);
      ordinals.set(key, reference(column));
    }
    return ordinals.get(key);
  };
  // Numbering sorts the rows, so their own order is noted first for the aggregates that follow it.
  if (plan.aggregates.some(({ binding, orderBy }) => binding.orderSensitive && !orderBy?.length)) ordinalBy([]);
  const aggregates = plan.aggregates.map(({ orderBy = [], ...call }) =>
    call.binding.orderSensitive ? { ...call, ordinal: call.ordinal ?? ordinalBy(orderBy) } : call,
  );
  return { ...plan, input, aggregates };
}

/** Moves the aggregate's expressions into a projection, so that each is computed once for all readers. */
export function withPlainArguments(plan: Aggregate, context: PlanContext): Aggregate {
  const outputs = new Map<string, Assignment>();
  const changed = mapExpressions(plan, (expression) => {
    if (expression.kind === 'constant' || expression.kind === 'parameter') return expression;
    const key = expressionKey(expression);
    const output = outputs.get(key) ?? assign(expression, 'argument', context);
    outputs.set(key, output);
    return reference(output.column);
  });
  return { ...(changed as Aggregate), input: project(plan.input, [...outputs.values()]) };
}

/** The aggregate over a new read of the share, which holds its input. */
export function overShare(plan: Aggregate, share: Share, context: PlanContext): Aggregate {
  const input = scanShareAfresh(share, context);
  const names = renaming(share.definition.sources, input.columns);
  return mapExpressions({ ...plan, input }, (expression) => substitute(expression, names)) as Aggregate;
}

const deduplicated = ({ args, filter }: AggregateCall): Expression[] => (filter ? [...args, filter] : [...args]);

/** For distinct aggregates that all have the same arguments and filter, beside others that can be split. */
function groupTwice(plan: Aggregate, context: PlanContext): Plan {
  const distinct = plan.aggregates.filter((call) => call.distinct);
  if (distinct.length === 0) return plan;
  const plain = plan.aggregates.filter((call) => !call.distinct);
  const { partials, finals, outputs } = splitAggregates(plain, context);
  const keys = plan.keys.map(({ column, expression }) => ({ column: freshColumn(column, context), expression }));
  const values = new Map<string, Assignment>();
  const valueFor = (expression: Expression): Expression => {
    if (expression.kind === 'constant' && values.size > 0) return expression;
    const value = values.get(expressionKey(expression)) ?? assign(expression, 'value', context);
    values.set(expressionKey(expression), value);
    return reference(value.column);
  };
  const firsts: AggregateCall[] = [];
  const calls = distinct.map(({ column, binding, args, filter, ordinal }): AggregateCall => {
    const first = ordinal && callAggregate('min', [ordinal], context);
    if (first) firsts.push(first);
    const order = first && reference(first.column);
    return { column, binding, args: args.map(valueFor), filter: filter && valueFor(filter), ordinal: order };
  });
  const inner = group(plan.input, [...keys, ...values.values()], [...partials, ...firsts]);
  const outerKeys = plan.keys.map(({ column }, index) => ({ column, expression: reference(keys[index].column) }));
  return extend(group(inner, outerKeys, [...calls, ...finals]), outputs);
}

/** Aggregates each family apart. They all have the same groups, so a join on the keys puts them side by side. */
function joinFamilies(original: Aggregate, families: readonly number[][], context: PlanContext): Plan {
  const plan = withPlainArguments(original, context);
  const share = newShare(plan.input, context);
  const parts = families.map((family, position) => {
    const keys = plan.keys.map((key) => (position > 0 ? { ...key, column: freshColumn(key.column, context) } : key));
    const aggregates = family.map((index) => plan.aggregates[index]);
    return overShare({ ...plan, keys, aggregates }, share, context);
  });
  const joined = parts.slice(1).reduce(
    (left, part) => {
      const equal = part.keys.map(({ column }, at) =>
        compare('is', reference(plan.keys[at].column), reference(column)),
      );
      return join('inner', left, groupTwice(part, context), and(equal));
    },
    groupTwice(parts[0], context),
  );
  const outputs = [...plan.keys, ...plan.aggregates].map(({ column }) => passThrough(column));
  return withShares([share], project(joined, outputs));
}

export function lowerDistinct(original: Aggregate, context: PlanContext): Plan {
  if (!original.aggregates.some(({ distinct }) => distinct)) return original;
  const aggregates = original.aggregates.map((call) =>
    call.binding.ignoresRepeats ? { ...call, distinct: false } : call,
  );
  const plan = { ...original, aggregates };
  const families = groupBy(aggregates.keys(), (index) => {
    const call = aggregates[index];
    return call.distinct ? `${call.args.length}:${deduplicated(call).map(expressionKey)}` : '';
  });
  const plain = families.get('') ?? [];
  const distinctFamilies = families.size - Math.sign(plain.length);
  const fitsOne = distinctFamilies === 0 || (distinctFamilies === 1 && plain.every((at) => canSplit(aggregates[at])));
  return fitsOne ? groupTwice(plan, context) : joinFamilies(plan, [...families.values()], context);
}

/**
 * ORDER BY in an aggregate becomes a number for each row, and DISTINCT a grouping by the arguments beneath the one by
 * the keys. A filter is one more key there, so that a group whose rows all fail it is not lost.
 */
export const lowerAggregates = planRule(
  { name: 'lowerAggregates', lowering: true, needs: ['aggregate'] },
  (plan, context) =>
    rewritePlan(plan, (node) => (node.kind === 'aggregate' ? lowerDistinct(lowerOrder(node, context), context) : node)),
);
