import { exert } from '../effort.ts';
import {
  type Column,
  type Expression,
  type ExpressionOf,
  expressionKey,
  mapArguments,
  reference,
  someExpression,
} from './expression.ts';
import {
  type AggregateCall,
  type Assignment,
  type Branch,
  childrenOf,
  type FrameBound,
  outputColumns,
  type Plan,
  type SortKey,
  type WindowCall,
} from './logical.ts';

// Every transformation here gives back the same object where nothing changed, so that facts cached by identity last.

const STEPS_FOR_NODE = 10;

type Change<T> = (item: T) => T;

export function mapItems<T>(items: readonly T[], change: Change<T>): readonly T[] {
  exert(items.length);
  let changed: T[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const item = change(items[index]);
    if (item === items[index]) continue;
    changed ??= [...items];
    changed[index] = item;
  }
  return changed ?? items;
}

/** A copy of `node` with these fields, unless it has them already. */
export function update<T extends object>(node: T, fields: Partial<T>): T {
  for (const name in fields) if (fields[name] !== node[name]) return { ...node, ...fields };
  return node;
}

export const mapBranch = (branch: Branch, change: Change<Plan>): Branch =>
  update(branch, { plan: change(branch.plan) });

/** Visits the children in the order of `childrenOf`. */
export function mapChildren(plan: Plan, change: Change<Plan>): Plan {
  exert(STEPS_FOR_NODE);
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'sharedScan':
      return plan;
    case 'join':
      return update(plan, { left: change(plan.left), right: change(plan.right) });
    case 'union':
      return update(plan, { branches: mapItems(plan.branches, (branch) => mapBranch(branch, change)) });
    case 'share':
      return update(plan, { definition: mapBranch(plan.definition, change), input: change(plan.input) });
    case 'recursive':
      return update(plan, { initial: mapBranch(plan.initial, change), step: mapBranch(plan.step, change) });
    default:
      return update(plan, { input: change(plan.input) });
  }
}

function mapHolders<T extends Assignment | SortKey>(items: readonly T[], change: Change<Expression>): readonly T[] {
  return mapItems(items, (item) => {
    const expression = change(item.expression);
    return expression === item.expression ? item : { ...item, expression };
  });
}

export function mapAggregateCall(call: AggregateCall, change: Change<Expression>): AggregateCall {
  return update(call, {
    args: mapItems(call.args, change),
    filter: call.filter && change(call.filter),
    orderBy: call.orderBy && mapHolders(call.orderBy, change),
    ordinal: call.ordinal && change(call.ordinal),
  });
}

function mapWindowCall(call: WindowCall, change: Change<Expression>): WindowCall {
  const mapBound = (bound: FrameBound) => ('value' in bound ? update(bound, { value: change(bound.value) }) : bound);
  return update(call, {
    args: mapItems(call.args, change),
    filter: call.filter && change(call.filter),
    ordinal: call.ordinal && change(call.ordinal),
    code: call.code && change(call.code),
    frame: update(call.frame, { start: mapBound(call.frame.start), end: mapBound(call.frame.end) }),
  });
}

/** Changes the expressions of this node alone. */
export function mapExpressions(plan: Plan, change: Change<Expression>): Plan {
  switch (plan.kind) {
    case 'values':
      return update(plan, { rows: mapItems(plan.rows, (row) => mapItems(row, change)) });
    case 'filter':
      return update(plan, { predicate: change(plan.predicate) });
    case 'project':
      return update(plan, { outputs: mapHolders(plan.outputs, change) });
    case 'aggregate':
      return update(plan, {
        keys: mapHolders(plan.keys, change),
        aggregates: mapItems(plan.aggregates, (call) => mapAggregateCall(call, change)),
      });
    case 'join':
      return update(plan, { condition: change(plan.condition), nearest: plan.nearest && change(plan.nearest) });
    case 'sort':
      return update(plan, { keys: mapHolders(plan.keys, change) });
    case 'window':
      return update(plan, {
        partitionBy: mapItems(plan.partitionBy, change),
        orderBy: mapHolders(plan.orderBy, change),
        calls: mapItems(plan.calls, (call) => mapWindowCall(call, change)),
      });
    case 'unnest':
      return update(plan, { lists: mapHolders(plan.lists, change) });
    default:
      return plan;
  }
}

export function expressionsOf(plan: Plan): Expression[] {
  const found: Expression[] = [];
  mapExpressions(plan, (expression) => {
    found.push(expression);
    return expression;
  });
  return found;
}

export function subqueriesIn(expression: Expression): ExpressionOf<'subquery'>[] {
  const inner = expression.args.flatMap(subqueriesIn);
  return expression.kind === 'subquery' ? [...inner, expression] : inner;
}

/** Applies `change` to every node, children first. It does not look into subqueries. */
export function rewritePlan(plan: Plan, change: Change<Plan>): Plan {
  const visit = (node: Plan): Plan => change(mapChildren(node, visit));
  return visit(plan);
}

export function rewriteExpression(expression: Expression, change: Change<Expression>): Expression {
  const visit = (part: Expression): Expression => change(mapArguments(part, visit));
  return visit(expression);
}

/** Visits every node, parents first. It does not look into subqueries. */
export function visitPlan(plan: Plan, visit: (node: Plan) => void): void {
  visit(plan);
  for (const child of childrenOf(plan)) visitPlan(child, visit);
}

export function somePlan(plan: Plan, test: (node: Plan) => boolean): boolean {
  return test(plan) || childrenOf(plan).some((child) => somePlan(child, test));
}

/** What stands for a column, by the column's id. */
export type Substitution = ReadonlyMap<number, Expression>;

export const definitionsOf = (assignments: readonly Assignment[]): Substitution =>
  new Map(assignments.map(({ column, expression }) => [column.id, expression]));

export const renaming = (from: readonly Column[], to: readonly Column[]): Substitution =>
  new Map(from.map((column, index) => [column.id, reference(to[index])]));

export function substitute(expression: Expression, substitution: Substitution): Expression {
  return rewriteExpression(expression, (part) => {
    if (part.kind !== 'column') return part;
    const replacement = substitution.get(part.column.id) ?? part;
    return replacement.kind === 'column' && replacement.column.id === part.column.id ? part : replacement;
  });
}

/** Chains of projections that each use a column twice would otherwise inline to an exponential size. */
const LARGEST_INLINED = 200;

const sizeOf = ({ args }: Expression): number => args.reduce((size, argument) => size + sizeOf(argument), 1);

/** The expression with these definitions written out in it, unless they would make it too large. */
export function inline(expression: Expression, definitions: Substitution): Expression | undefined {
  const inlined = substitute(expression, definitions);
  if (inlined === expression) return expression;
  const size = sizeOf(inlined);
  return size <= LARGEST_INLINED || size <= sizeOf(expression) ? inlined : undefined;
}

/** Changes the plans of the subqueries in this node's expressions. */
export function mapSubqueries(plan: Plan, change: Change<Plan>): Plan {
  const changePart = (part: Expression) =>
    part.kind === 'subquery' ? update(part, { plan: change(part.plan) }) : part;
  return mapExpressions(plan, (expression) => rewriteExpression(expression, changePart));
}

/** Like `rewritePlan`, and a node's subqueries come before the node. */
export function rewriteWithSubqueries(plan: Plan, change: Change<Plan>): Plan {
  const visit = (node: Plan): Plan => change(mapSubqueries(mapChildren(node, visit), visit));
  return visit(plan);
}

export function idsOf(columns: readonly Column[]): Set<number> {
  exert(columns.length);
  return new Set(columns.map(({ id }) => id));
}

export const outputIds = (plan: Plan): Set<number> => idsOf(outputColumns(plan));

export function usesOnly(expression: Expression, ids: ReadonlySet<number>): boolean {
  return !someExpression(expression, (part) => part.kind === 'column' && !ids.has(part.column.id));
}

export function usesAny(expression: Expression, ids: ReadonlySet<number>): boolean {
  return someExpression(expression, (part) => part.kind === 'column' && ids.has(part.column.id));
}

export function visitColumns(expression: Expression, visit: (column: Column) => void): void {
  exert(1);
  if (expression.kind === 'column') visit(expression.column);
  for (const argument of expression.args) visitColumns(argument, visit);
}

/** The columns that the expressions use, once each. */
export function columnsOf(expressions: readonly Expression[]): Column[] {
  const found = new Map<number, Column>();
  for (const expression of expressions) visitColumns(expression, (column) => found.set(column.id, column));
  return [...found.values()];
}

export function withoutRepeats(expressions: readonly Expression[]): readonly Expression[] {
  if (expressions.length < 2) return expressions;
  const unique = [...new Map(expressions.map((expression) => [expressionKey(expression), expression])).values()];
  return unique.length === expressions.length ? expressions : unique;
}

export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const members = groups.get(key);
    if (members) members.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
