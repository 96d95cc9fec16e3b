import { Statistics } from '../plan/cost/statistics.ts';
import {
  conjuncts,
  constant,
  type Expression,
  expressionKey,
  mapArguments,
  reference,
  someCall,
} from '../plan/expression.ts';
import { type Branch, outputColumns, type Plan, type PlanContext } from '../plan/logical.ts';
import { cheapFirst, isConditional, lift, waits } from '../plan/rules/defer-external-calls.ts';
import { pruneColumns } from '../plan/rules/prune-columns.ts';
import { expressionsOf, mapChildren, mapExpressions, subqueriesIn } from '../plan/transform.ts';
import { caseOf, numberRows } from '../plan/transform-build.ts';
import { copyBranch } from '../plan/transform-copy.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import { BIGINT, type Field } from '../types/sql-type.ts';
import { AnswerStore } from './answer-store.ts';
import { isClock, isRepeatable, nodesIn, sourcesIn } from './delta.ts';
import { RowStore } from './row-store.ts';
import type { Store } from './store.ts';
import { isUnwatched } from './upkeep.ts';

/** What the stores of one view are made with. */
export interface StoreMaker {
  readonly context: PlanContext;
  /** Each may read those before it. */
  readonly stores: Store[];
  newTable(name: string, fields: readonly Field[]): MemoryTable;
}

/** Spares slow functions the rows and columns that the optimiser would, which no store could do once they are apart. */
export function deferWaitingCalls(branch: Branch, context: PlanContext): Branch {
  const nodes = nodesIn(branch.plan);
  const expressions = nodes.flatMap(expressionsOf);
  // These rules come after subqueries have been made joins, and do not see into them.
  const isCorrelated = (node: Plan) => node.kind === 'join' && node.lateral;
  if (!expressions.some(waits) || expressions.flatMap(subqueriesIn).length > 0 || nodes.some(isCorrelated))
    return branch;
  const statistics = new Statistics();
  const { plan, sources } = pruneColumns.apply(branch, { ...context, statistics });
  // Sizes will change, so no join is known to add no rows.
  return { plan: statistics.rewrite(plan, (node) => (node.kind === 'join' ? node : lift(node, statistics))), sources };
}

const dependsOnlyOnColumns = (expression: Expression): boolean =>
  subqueriesIn(expression).length === 0 &&
  !someCall(expression, (binding, lambda) => binding.varies === 'row' || isClock(binding, lambda));

/** Replaces each call that waits. Where only some rows make one, the part that chooses those rows goes with it. */
function mapWaiting(expression: Expression, replace: (part: Expression) => Expression): Expression {
  if (!waits(expression)) return expression;
  const isCall =
    expression.kind === 'call' &&
    (expression.binding.external === 'waits' || (expression.lambda !== undefined && waits(expression.lambda)));
  if (isCall || isConditional(expression)) return dependsOnlyOnColumns(expression) ? replace(expression) : expression;
  return mapArguments(expression, (argument) => mapWaiting(argument, replace));
}

/** An aggregate's FILTER chooses rows as a CASE does. */
function withExplicitGuards(node: Plan): Plan {
  if (node.kind !== 'aggregate') return node;
  const guard = (when: Expression | undefined) => (argument: Expression) =>
    when && waits(argument) ? caseOf(when, argument, constant(argument.type, null)) : argument;
  return { ...node, aggregates: node.aggregates.map((call) => ({ ...call, args: call.args.map(guard(call.filter)) })) };
}

function isOrdered(plan: Plan): boolean {
  if (plan.kind === 'sort') return true;
  return (plan.kind === 'project' || plan.kind === 'filter' || plan.kind === 'limit') && isOrdered(plan.input);
}

function readsOuterShare(plan: Plan): boolean {
  const nodes = nodesIn(plan);
  const own = new Set(nodes.flatMap((node) => (node.kind === 'share' || node.kind === 'recursive' ? [node.id] : [])));
  return nodes.some((node) => node.kind === 'sharedScan' && !own.has(node.id));
}

/**
 * The rows are read twice, to ask and to look up. Where the two could disagree, both read a stored copy. A file or a
 * connector may change while the function is asked.
 */
function steadied(rows: Plan, maker: StoreMaker): Plan {
  if (isRepeatable(rows) && ![...sourcesIn(rows)].some(isUnwatched)) return rows;
  const columns = outputColumns(rows);
  const store = new RowStore(
    maker.newTable('inputs', columns),
    copyBranch({ plan: rows, sources: columns }, maker.context),
  );
  maker.stores.push(store);
  return { kind: 'scan', source: store.table, columns, indexes: [...columns.keys()] };
}

function lookUpAnswers(node: Plan & { readonly input: Plan }, maker: StoreMaker): Plan {
  const { context } = maker;
  const asked = new Map<string, Expression>();
  const guarded = withExplicitGuards(node);
  for (const expression of expressionsOf(guarded)) {
    mapWaiting(expression, (part) => asked.getOrInsert(expressionKey(part), part));
  }
  if (asked.size === 0 || readsOuterShare(node.input)) return node;

  // Joins keep no order.
  const place =
    isOrdered(node.input) || outputColumns(node.input).length === 0 ? context.newColumn('place', BIGINT) : undefined;
  const rows = steadied(place ? numberRows(node.input, [], place) : node.input, maker);
  const answers = new Map<string, Expression>();
  let input = rows;
  for (const [key, part] of asked) {
    const store = new AnswerStore(rows, part, context, (fields) => maker.newTable('answers', fields));
    maker.stores.push(store);
    const { plan, answer } = store.lookUp(input, context);
    input = plan;
    answers.set(key, answer);
  }
  if (place)
    input = { kind: 'sort', input, keys: [{ expression: reference(place), descending: false, nullsFirst: false }] };
  const answered = mapExpressions(guarded, (expression) =>
    mapWaiting(expression, (part) => answers.get(expressionKey(part)) ?? part),
  );
  return mapChildren(answered, () => input);
}

/** Gives each call of a slow function in this node a store, and the node that reads those. */
export function keepAnswers(node: Plan, maker: StoreMaker): Plan {
  if (!expressionsOf(node).some(waits)) return node;
  switch (node.kind) {
    case 'filter':
      // Each conjunct sees the rows that those before it leave.
      return conjuncts(cheapFirst(node.predicate)).reduce(
        (input, predicate) => lookUpAnswers({ kind: 'filter', input, predicate }, maker),
        node.input,
      );
    case 'project':
    case 'aggregate':
    case 'sort':
    case 'unnest':
      return lookUpAnswers(node, maker);
    case 'window':
      return node.calls.some((call) => call.filter) ? node : lookUpAnswers(node, maker);
    default:
      return node;
  }
}
