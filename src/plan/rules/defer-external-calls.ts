import type { Statistics } from '../cost/statistics.ts';
import {
  and,
  conjuncts,
  type Expression,
  expressionKey,
  isExternal,
  isVolatile,
  mapArguments,
  reference,
  someCall,
  someExpression,
} from '../expression.ts';
import { type Assignment, childrenOf, outputColumns, type Plan, type PlanContext, type PlanOf } from '../logical.ts';
import {
  columnsOf,
  expressionsOf,
  idsOf,
  mapChildren,
  mapExpressions,
  rewriteExpression,
  rewriteWithSubqueries,
  somePlan,
  subqueriesIn,
  usesAny,
} from '../transform.ts';
import {
  assign,
  extend,
  filter,
  isPassThrough,
  isSingleRow,
  join,
  passThrough,
  project,
  singleRow,
} from '../transform-build.ts';
import { hasAtMostOneRow, isHarmless, isJoinKey } from './properties.ts';
import { planRule } from './rule.ts';

/** Whether it needs no guard, also in its subqueries. */
function needsNoGuard(predicate: Expression): boolean {
  const isSafe = ({ form, plan }: ReturnType<typeof subqueriesIn>[number]) =>
    (form !== 'scalar' || hasAtMostOneRow(plan)) && !somePlan(plan, (node) => !expressionsOf(node).every(needsNoGuard));
  return isHarmless(predicate) && subqueriesIn(predicate).every(isSafe);
}

export function cheapFirst(predicate: Expression): Expression {
  if (predicate.kind !== 'and') return predicate;
  const parts = conjuncts(predicate);
  const first = parts.findIndex(isExternal);
  if (first < 0) return predicate;
  const leads = (part: Expression, index: number) =>
    index < first || needsNoGuard(part) || (isJoinKey(part) && !isExternal(part));
  return and([...parts.filter(leads), ...parts.filter((part, index) => !leads(part, index))]);
}

/** Tests the other conjuncts before one that calls out. Safe because none that it may guard overtakes it. */
export const orderExternalCalls = planRule({ name: 'deferExternalCalls', needs: ['external'] }, (root) =>
  rewriteWithSubqueries(root, (plan) =>
    mapExpressions(plan, (expression) => rewriteExpression(expression, cheapFirst)),
  ),
);

/** Whether the node gives no more rows than this input brings, and never pads that input's columns. */
function onlyDropsRows(plan: Plan, input: Plan, statistics: Statistics): boolean {
  if (plan.kind !== 'join') return ['filter', 'sort', 'limit', 'project'].includes(plan.kind);
  const keepers = input === plan.left ? ['left', 'semi', 'anti', 'mark'] : ['right', 'rightSemi', 'rightAnti'];
  const isKept = plan.type === 'inner' || keepers.includes(plan.type);
  return isKept && statistics.of(plan).rows <= statistics.of(input).rows;
}

/** The outputs of a projection that call out, and that its reader passes on without a look. */
function liftable(reader: Plan, { outputs }: PlanOf<'project'>): Assignment[] {
  const read =
    reader.kind === 'project'
      ? reader.outputs.filter((output) => !isPassThrough(output)).map(({ expression }) => expression)
      : expressionsOf(reader);
  const given = idsOf(outputColumns(reader));
  return outputs.filter(({ column, expression }) => {
    if (!isExternal(expression) || !given.has(column.id)) return false;
    // A join may repeat a row, and the repeats must agree.
    return !(reader.kind === 'join' && isVolatile(expression)) && !read.some((part) => usesAny(part, idsOf([column])));
  });
}

/** The assignments without the lifted ones, and with the columns that those read. */
function without(outputs: readonly Assignment[], lifted: readonly Assignment[]): Assignment[] {
  const gone = idsOf(lifted.map(({ column }) => column));
  const kept = outputs.filter(({ column }) => !gone.has(column.id));
  const present = idsOf(kept.map(({ column }) => column));
  const read = columnsOf(lifted.map(({ expression }) => expression));
  return [...kept, ...read.filter(({ id }) => !present.has(id)).map(passThrough)];
}

export function lift(plan: Plan, statistics: Statistics): Plan {
  const lifted: Assignment[] = [];
  const below = mapChildren(plan, (input) => {
    const own = input.kind === 'project' ? liftable(plan, input) : [];
    if (input.kind !== 'project' || own.length === 0 || !onlyDropsRows(plan, input, statistics)) return input;
    lifted.push(...own);
    const outputs = without(input.outputs, own);
    return outputs.every(isPassThrough) ? input.input : project(input.input, outputs);
  });
  if (lifted.length === 0) return plan;
  const restored = (output: Assignment) => lifted.find(({ column }) => column.id === output.column.id) ?? output;
  if (below.kind === 'project') return project(below.input, below.outputs.map(restored));
  return project(below, outputColumns(plan).map(passThrough).map(restored));
}

export const waits = (expression: Expression): boolean => someCall(expression, ({ external }) => external === 'waits');

const NO_COLUMNS: ReadonlySet<number> = new Set();
const awaited = new WeakMap<Plan, ReadonlySet<number>>();

/** The columns that come from a call that waits, through nodes that `lift` may take it past. */
function awaitedColumns(plan: Plan): ReadonlySet<number> {
  if (!['project', 'filter', 'sort', 'join'].includes(plan.kind)) return NO_COLUMNS;
  return awaited.getOrInsertComputed(plan, () => {
    const own = plan.kind === 'project' ? plan.outputs.filter(({ expression }) => waits(expression)) : [];
    const below = childrenOf(plan).flatMap((child) => [...awaitedColumns(child)]);
    return new Set([...own.map(({ column }) => column.id), ...below]);
  });
}

export const testsAnswer = ({ input, predicate }: PlanOf<'filter'>): boolean =>
  usesAny(predicate, awaitedColumns(input));

/** The filter by the conjuncts before the first that waits, and the other conjuncts. */
function splitAtWaiting({ input, predicate }: PlanOf<'filter'>): [Plan, readonly Expression[]] {
  const parts = conjuncts(predicate);
  const first = parts.findIndex(waits);
  return [filter(input, parts.slice(0, first)), parts.slice(first)];
}

/** Sorts first, so that the limit ends the calls. The sort then sees more rows, and so must not be able to fail. */
function sortBeforeFilter(plan: Plan): Plan {
  if (plan.kind !== 'limit' || plan.count === undefined || plan.input.kind !== 'sort') return plan;
  const sort = plan.input;
  const projection = sort.input.kind === 'project' ? sort.input : undefined;
  const tested = projection?.input ?? sort.input;
  if (tested.kind !== 'filter' || !waits(tested.predicate)) return plan;
  const outputs = projection?.outputs ?? [];
  if (![...sort.keys, ...outputs].every(({ expression }) => isHarmless(expression))) return plan;
  const [cheap, slow] = splitAtWaiting(tested);
  return { ...plan, input: filter({ ...sort, input: extend(cheap, outputs) }, slow) };
}

/** Below this share of the scanned rows, vectors are sparse enough to be worth filling. */
const SPARSE = 0.5;

/** The rows of the largest table that streams into a plan. */
function scannedRows(plan: Plan): number {
  if (plan.kind === 'scan') return plan.source.estimateRows();
  return ['filter', 'project', 'join', 'union'].includes(plan.kind)
    ? Math.max(...childrenOf(plan).map(scannedRows))
    : 0;
}

/**
 * A limit of all rows stores them, and passes them on in full vectors. That needs an input that is sure to end, and that
 * calls nothing which a LIMIT further up could spare.
 */
function gathered(input: Plan, statistics: Statistics): Plan {
  const mustStream = (node: Plan) =>
    node.kind === 'recursive' || (node.kind === 'scan' && !node.source.sample) || expressionsOf(node).some(isExternal);
  if (statistics.of(input).rows >= scannedRows(input) * SPARSE || somePlan(input, mustStream)) return input;
  return { kind: 'limit', input, count: undefined, offset: 0 };
}

/**
 * Each vector costs a round trip, and calls can overlap or share a batch only within one. That is worth holding rows back
 * for where calls wait, and where the node holds them back anyway.
 */
function fillVectors(plan: Plan, statistics: Statistics): Plan {
  if (!expressionsOf(plan).some(plan.kind === 'aggregate' ? isExternal : waits)) return plan;
  if (plan.kind === 'project' || plan.kind === 'aggregate') return { ...plan, input: gathered(plan.input, statistics) };
  if (plan.kind !== 'filter') return plan;
  const [cheap, slow] = splitAtWaiting(plan);
  const input = gathered(cheap, statistics);
  return input === cheap ? plan : filter(input, slow);
}

/** Whether it may leave some of its arguments uncomputed in a row. */
export const isConditional = ({ kind }: Expression): boolean => ['case', 'coalesce', 'and', 'or', 'in'].includes(kind);

const variesByRow = (part: Expression): boolean => part.kind === 'column' || isVolatile(part);

/** Makes a call with constant arguments on one row, and joins that, so that a search copies its vector for no row. */
function runAhead(plan: Plan, context: PlanContext): Plan {
  if (plan.kind !== 'project' && plan.kind !== 'filter' && plan.kind !== 'aggregate' && plan.kind !== 'sort')
    return plan;
  if (isSingleRow(plan.input)) return plan;
  const ahead = new Map<string, Assignment>();
  const take = (part: Expression): Expression => {
    if (part.kind === 'call' && part.binding.mayRunAhead && !someExpression(part, variesByRow)) {
      const { name } = part.binding;
      return reference(ahead.getOrInsertComputed(expressionKey(part), () => assign(part, name, context)).column);
    }
    return isConditional(part) && part.kind !== 'and' ? part : mapArguments(part, take);
  };
  const node = mapExpressions(plan, take);
  if (ahead.size === 0) return plan;
  return mapChildren(node, (input) => join('inner', input, project(singleRow(), [...ahead.values()])));
}

/**
 * Computes a column that calls out above the sorts, limits, filters and shrinking joins that do not read it. Safe because
 * each row that is left still has the columns from which its value comes.
 */
export const deferExternalCalls = planRule({ name: 'deferExternalCalls', needs: ['external'] }, (root, context) =>
  [lift, (node: Plan) => runAhead(node, context), sortBeforeFilter, fillVectors].reduce(
    (plan, change) => context.statistics.rewrite(plan, (node) => change(node, context.statistics)),
    root,
  ),
);
