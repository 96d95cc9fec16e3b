import { BIGINT } from '../../types/sql-type.ts';
import { compare, constant, type Expression, reference } from '../expression.ts';
import type { AggregateCall, Assignment, Plan, PlanContext, PlanOf, SortKey } from '../logical.ts';
import { isCount } from '../rules/split-aggregate.ts';
import { columnsOf, outputIds } from '../transform.ts';
import {
  bigint,
  coalesce,
  filter,
  freshColumn,
  group,
  noRows,
  numberRows,
  passThrough,
  project,
  singleRow,
} from '../transform-build.ts';

// Other ways to say what some nodes say, which can be made to hold for each outer row apart.

/** Takes away the sort that orders a plan, and keeps the columns of its keys in sight. */
function liftSort(plan: Plan): { plan: Plan; keys: readonly SortKey[] } {
  if (plan.kind === 'sort') return { plan: plan.input, keys: plan.keys };
  if (plan.kind !== 'project' && plan.kind !== 'filter') return { plan, keys: [] };
  const { plan: input, keys } = liftSort(plan.input);
  if (plan.kind === 'filter') return { plan: { ...plan, input }, keys };
  const [available, given] = [outputIds(input), outputIds(plan)];
  const hidden = columnsOf(keys.map((key) => key.expression)).filter(({ id }) => available.has(id) && !given.has(id));
  return { plan: project(input, [...plan.outputs, ...hidden.map(passThrough)]), keys };
}

export function limitAsWindow({ input, count, offset }: PlanOf<'limit'>, context: PlanContext): Plan {
  const { plan, keys } = liftSort(input);
  const column = context.newColumn('row_number', BIGINT);
  const position = reference(column);
  const bounds: Expression[] = [];
  if (offset > 0) bounds.push(compare('>', position, bigint(offset)));
  if (count !== undefined) bounds.push(compare('<=', position, bigint(Math.min(offset + count, 2 ** 62))));
  const kept = filter(numberRows(plan, keys, column), bounds);
  return { kind: 'sort', input: kept, keys: [{ expression: position, descending: false, nullsFirst: false }] };
}

export function valuesAsProjections({ columns, rows }: PlanOf<'values'>, context: PlanContext): Plan {
  const branches = rows.map((row) => {
    const sources = rows.length === 1 ? columns : columns.map((column) => freshColumn(column, context));
    const outputs = row.map((expression, index) => ({ column: sources[index], expression }));
    return { plan: project(singleRow(), outputs), sources };
  });
  return branches.length === 1 ? branches[0].plan : { kind: 'union', columns, branches };
}

const NULL_OVER_NOTHING: ReadonlySet<string> = new Set(['sum', 'avg', 'min', 'max', 'any_value']);

function valueOverNoRows(call: AggregateCall, context: PlanContext) {
  if (isCount(call)) return 0n;
  const { column, binding } = call;
  if (NULL_OVER_NOTHING.has(binding.name)) return null;
  const inputs = call.args.map(({ type }) => context.newColumn('argument', type));
  const args = call.args.map((argument, at) => (argument.kind === 'constant' ? argument : reference(inputs[at])));
  return context.run({ plan: group(noRows(inputs), [], [{ column, binding, args }]), sources: [column] })[0][0];
}

/**
 * An aggregate with no keys gives a row even for no input, but once it has keys an outer join must bring that row back.
 * `restored` then turns the join's NULLs into what each aggregate gives for no rows, such as the 0 of `count`.
 */
export function forOuterJoin(
  plan: PlanOf<'aggregate'>,
  context: PlanContext,
): { aggregate: PlanOf<'aggregate'>; restored: Assignment[] } {
  const restored: Assignment[] = [];
  const aggregates = plan.aggregates.map((call) => {
    const value = valueOverNoRows(call, context);
    if (value === null) return call;
    const column = freshColumn(call.column, context);
    restored.push({ column: call.column, expression: coalesce(reference(column), constant(column.type, value)) });
    return { ...call, column };
  });
  return { aggregate: { ...plan, aggregates }, restored };
}
