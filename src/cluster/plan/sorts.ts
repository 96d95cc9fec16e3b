import type { Column } from '../../plan/expression.ts';
import { compare, constant, isNull, not, reference, TRUE } from '../../plan/expression.ts';
import type { Plan, PlanOf, SortKey } from '../../plan/logical.ts';
import {
  assign,
  bigint,
  callAggregate,
  callScalar,
  caseOf,
  cast,
  coalesce,
  filter,
  group,
  join,
  passThrough,
  project,
} from '../../plan/transform-build.ts';
import { BIGINT, DOUBLE, INTEGER } from '../../types/sql-type.ts';
import type { ExchangeScan, Fragment, Mover } from './fragment.ts';

const SAMPLE_ROWS_FOR_TASK = 500;
const WHOLE_PARTITION = {
  unit: 'rows',
  start: { kind: 'unbounded' },
  end: { kind: 'unbounded' },
  exclude: 'none',
} as const;

/** Each task's first rows, which hold the first rows of all. */
export function firstRows(mover: Mover, input: Fragment, count: number | undefined): Fragment {
  if (!input.isSpread || count === undefined) return input;
  const plan: Plan = { kind: 'limit', input: input.plan, count, offset: 0 };
  return mover.estimated({ ...input, plan, rows: Math.min(input.rows, count * mover.tasks) });
}

/** Keys from a sample, each with the number from 1 of the range that it lies in. */
function splitters(mover: Mover, rows: Fragment & { plan: ExchangeScan }, key: Column, descending: boolean) {
  const { context, tasks } = mover;
  const { source, columns, indexes } = rows.plan;
  const [value, range] = [context.newColumn(key.name, key.type), context.newColumn('range', BIGINT)];
  const index = indexes[columns.findIndex(({ id }) => id === key.id)];
  const scan = { ...mover.read(source.stages, source.taking, [value], true), indexes: [index] };
  const wanted = Math.min(rows.rows, SAMPLE_ROWS_FOR_TASK * tasks);
  const isDrawn = compare('<', callScalar('random', [], context), constant(DOUBLE, wanted / Math.max(rows.rows, 1)));
  const drawn = filter(scan, [not(isNull(reference(value))), isDrawn]);
  const sample = mover.gather(mover.estimated({ plan: drawn, columns: [value], rows: wanted, isSpread: true }));
  const numbered: Plan = {
    ...{ kind: 'window', input: sample.plan, partitionBy: [] },
    orderBy: [{ expression: reference(value), descending, nullsFirst: false }],
    calls: [{ column: range, function: 'ntile', args: [bigint(tasks)], frame: WHOLE_PARTITION }],
  };
  const [bound, last] = [assign(reference(value), 'bound', context), callAggregate('max', [reference(range)], context)];
  const table = { ...sample, plan: group(numbered, [bound], [last]), columns: [bound.column, last.column] };
  return { plan: mover.whole(mover.estimated(table)), bound: reference(bound.column), range: reference(last.column) };
}

/** Gives each task a range of one key, in the order of the tasks. Rows with equal keys stay together, and in order. */
function byRanges(mover: Mover, input: Fragment, key: Column, { descending, nullsFirst }: SortKey): Fragment {
  const { context, tasks } = mover;
  const rows = mover.stored(input);
  const { plan, bound, range } = splitters(mover, rows, key, descending);
  const value = reference(key);
  const nearest = compare(descending ? '<=' : '>=', value, bound);
  const found = { ...join('left', rows.plan, plan, TRUE), nearest, estimatedRows: rows.plan.estimatedRows };
  const number = caseOf(isNull(value), bigint(nullsFirst ? 1 : tasks), coalesce(range, bigint(1)));
  const partition = assign(cast(callScalar('-', [number, bigint(1)], context), INTEGER, context), 'partition', context);
  const routed = mover.estimated({ ...input, plan: project(found, [...input.columns.map(passThrough), partition]) });
  const stage = mover.cut(routed, { kind: 'range', key, partition: partition.column });
  return { ...input, plan: mover.read([stage], 'partition'), hashing: undefined };
}

/** Only `enough` of the first rows are wanted, if that is set. The sort stays stable. */
export function placeSort(mover: Mover, plan: PlanOf<'sort'>, input: Fragment, enough: number | undefined): Fragment {
  if (!input.isSpread) return { ...input, plan: { ...plan, input: input.plan } };
  const { fragment, keys: columns } = mover.withColumns(
    input,
    plan.keys.map(({ expression }) => expression),
  );
  const keys = plan.keys.map((key, at) => ({ ...key, expression: reference(columns[at]) }));
  const sorted = (rows: Fragment) => mover.estimated({ ...rows, plan: { kind: 'sort', input: rows.plan, keys } });
  if (enough !== undefined) return sorted(mover.gather(firstRows(mover, sorted(fragment), enough)));
  return sorted(mover.areFew(input.rows) ? mover.gather(fragment) : byRanges(mover, fragment, columns[0], keys[0]));
}
