import type { Expression } from './expression.ts';
import type { SortKey } from './logical.ts';
import { inputsOf, type JoinRange, type Physical, type PhysicalOf } from './physical.ts';
import { printExpression } from './print.ts';

/** A node of the physical plan, as EXPLAIN and the profile show it. */
export interface PlanDescription {
  readonly id: number;
  readonly operator: string;
  readonly detail: string;
  readonly estimatedRows: number;
  /** For a scan, the columns that it reads and the filters that were pushed into it. */
  readonly scan: { readonly columns: readonly string[]; readonly filters: readonly string[] } | undefined;
  readonly proofs: readonly string[];
  readonly children: readonly PlanDescription[];
}

const list = (expressions: readonly Expression[], separator = ', ') => expressions.map(printExpression).join(separator);
const names = (items: readonly { name: string }[]) => items.map(({ name }) => name).join(', ');
const order = (keys: readonly SortKey[]) =>
  keys.map((key) => printExpression(key.expression) + (key.descending ? ' DESC' : '')).join(', ');
const labelled = (label: string, text: string | number | undefined) => (text ? `${label} ${text}` : '');

function bounds({ build, lower, upper }: JoinRange): string[] {
  const bound = (operator: string, side: JoinRange['lower']) =>
    side ? [`${printExpression(build)} ${operator}${side.inclusive ? '=' : ''} ${printExpression(side.probe)}`] : [];
  return [...bound('>', lower), ...bound('<', upper)];
}

function describeJoin({ algorithm, type, keys, range, residual }: PhysicalOf<'join'>): string[] {
  const operator = range?.nearest
    ? 'AsOfJoin'
    : { hash: 'HashJoin', merge: 'MergeJoin', 'nested loop': 'NestedLoopJoin' }[algorithm];
  const equalities = keys.map(({ probe, build, nullSafe }) => list([probe, build], nullSafe ? ' IS ' : ' = '));
  return [
    operator,
    type,
    labelled('on', [...equalities, ...(range ? bounds(range) : [])].join(' AND ')),
    labelled('where', list(residual, ' AND ')),
  ];
}

/** The operator's name, and then the parts of its detail. */
function describe(plan: Physical): string[] {
  switch (plan.kind) {
    case 'scan':
      return ['Scan', plan.source.description];
    case 'values':
      return ['Values', `${plan.rows.length} rows`];
    case 'filter':
      return ['Filter', list(plan.predicates, ' AND ')];
    case 'project':
      return ['Project', list(plan.outputs.map(({ expression }) => expression))];
    case 'aggregate':
      return [
        'Aggregate',
        labelled('by', list(plan.keys.map(({ expression }) => expression))),
        plan.aggregates.map(({ binding, args }) => `${binding.name}(${list(args)})`).join(', '),
      ];
    case 'window':
      return [
        'Window',
        names(plan.calls.map(({ column }) => column)),
        labelled('partition by', list(plan.partitionBy)),
        labelled('order by', order(plan.orderBy)),
      ];
    case 'unnest':
      return ['Unnest', list(plan.lists.map(({ expression }) => expression))];
    case 'join':
      return describeJoin(plan);
    case 'slice': {
      const operator = plan.keys.length === 0 ? 'Limit' : plan.count === undefined ? 'Sort' : 'TopN';
      return [operator, order(plan.keys), labelled('limit', plan.count?.toString()), labelled('offset', plan.offset)];
    }
    case 'union':
      return ['UnionAll'];
    case 'share':
      return ['Share', `#${plan.share}`];
    case 'sharedScan':
      return ['SharedScan', `#${plan.share}`];
    case 'recursive':
      return ['Recursive', `#${plan.share}`, plan.distinct ? 'distinct' : ''];
  }
}

export const operatorOf = (plan: Physical): string => describe(plan)[0];

/** `notes` holds what the generator chose for a node. The text is made only when it is read. */
export function describePhysical(
  plan: Physical,
  notes: ReadonlyMap<number, string>,
  proofs: ReadonlyMap<number, { sentences(): string[] }>,
): PlanDescription {
  return {
    id: plan.id,
    estimatedRows: Math.round(plan.estimatedRows),
    get operator() {
      return operatorOf(plan);
    },
    get detail() {
      return [...describe(plan).slice(1), notes.get(plan.id)].filter(Boolean).join('; ');
    },
    get scan() {
      if (plan.kind !== 'scan') return undefined;
      return { columns: plan.columns.map(({ name }) => name), filters: plan.predicates.map(printExpression) };
    },
    get proofs() {
      return proofs.get(plan.id)?.sentences() ?? [];
    },
    get children() {
      return inputsOf(plan).map((input) => describePhysical(input, notes, proofs));
    },
  };
}
