import { bindError, foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { type Expression, expressionKey, reference } from '../expression.ts';
import type { Assignment, Plan } from '../logical.ts';
import type { Clause, Environment } from './clause.ts';
import { expandColumns } from './column-sets.ts';
import { bindCondition, bindExpression } from './expression.ts';
import { bindFrom, type From } from './from.ts';
import { GroupBy } from './group-by.ts';
import { Grouping } from './grouping.ts';
import { bindOrderBy, positionOf, sort } from './ordering.ts';
import { assign, distinct, filter, firstOfEach, project, type Rows } from './plans.ts';
import { sampled } from './sample.ts';
import { type Output, SelectList } from './select-list.ts';
import { Unnests } from './unnest.ts';
import { Windows } from './windows.ts';

const MOST_COLUMNS = 20_000;

/** The clauses run in this order: FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, UNNEST, DISTINCT, ORDER BY. */
export function bindSelect(environment: Environment, select: ast.Select, orderBy: readonly ast.OrderItem[]): Rows {
  const from = sampled(environment, bindFrom(environment, select.from), select.sample);
  if (!select.hasColumns) return selectFrom(environment, from, select, orderBy);
  const expanded = expandColumns({ environment, scope: from.scope, place: 'SELECT' }, select, orderBy);
  return selectFrom(environment, from, expanded.select, expanded.orderBy);
}

/** A SELECT whose FROM clause is bound already. */
export function selectFrom(
  environment: Environment,
  { plan: from, scope }: From,
  select: ast.Select,
  orderBy: readonly ast.OrderItem[] = [],
): Rows {
  const { binder } = environment;
  const list = new SelectList({ environment, scope, place: 'SELECT' }, select);
  if (list.items.length > MOST_COLUMNS) {
    const message = `A SELECT can have at most ${MOST_COLUMNS} columns. Name those that you need.`;
    throw new MorselError('LIMIT', message, { span: select.span });
  }
  const aliases = { list, count: list.items.length };
  const clause = (place: string, allowed?: Partial<Clause>): Clause => ({
    environment,
    scope,
    place,
    aliases,
    ...allowed,
  });

  let plan = filter(from, select.where && bindCondition(clause('WHERE'), select.where));

  const grouping = new Grouping(binder, scope);
  if (select.groupBy) {
    const groupBy = new GroupBy(clause('GROUP BY', { unnests: grouping.unnests }), list, grouping);
    if (select.groupBy === 'all') groupBy.bindAll(select.windows);
    else groupBy.bind(select.groupBy);
  }
  const condition = (node: ast.Expression | undefined, place: string, allowed: Partial<Clause>) =>
    node && grouping.lift(bindCondition(clause(place, { grouping, ...allowed }), node));
  if (select.having) grouping.declare();
  const having = condition(select.having, 'HAVING', { aliases: { ...aliases, hideUngrouped: true } });

  const windows = new Windows(select.windows);
  const unnests = new Unnests(binder);
  const itemClause = clause('SELECT', { grouping, windows, unnests });
  const outputs = list.items.flatMap((_, index) => list.bindOutputs(itemClause, index));
  const qualify = condition(select.qualify, 'QUALIFY', { windows });
  if (select.qualify && windows.count === 0) {
    throw bindError('QUALIFY needs a window function, in it or in the select list. Use WHERE.', select.qualify.span);
  }

  const projection = new Projection(itemClause, outputs);
  const keys = bindOrderBy({ ...itemClause, place: 'ORDER BY' }, orderBy, projection.results, (node) =>
    projection.resolve(node),
  );
  const distinctOn = select.distinctOn.map((node) => {
    const position = positionOf({ ...itemClause, place: 'DISTINCT ON' }, node, outputs.length);
    return position === undefined ? projection.resolve(node) : projection.results[position];
  });

  plan = unnests.over(filter(windows.over(binder, filter(grouping.over(plan), having)), qualify));
  const projected = project(plan, projection.assignments);
  const names = outputs.map(({ name }) => name);
  const isPlainDistinct = select.distinct && distinctOn.length === 0;
  if (isPlainDistinct && projected.sources.length === outputs.length) {
    const unique = distinct(binder, projected);
    const rekeyed = keys.map((key) => ({
      ...key,
      expression: reference(unique.sources[projection.results.indexOf(key.expression)]),
    }));
    return { plan: sort(unique.plan, rekeyed), sources: unique.sources, names };
  }
  const identity = isPlainDistinct ? projection.results : distinctOn;
  const kept: Plan = identity.length > 0 ? firstOfEach(binder, projected.plan, identity, keys) : projected.plan;
  return { plan: sort(kept, keys), sources: projected.sources.slice(0, outputs.length), names };
}

/** The columns of a select list, and after them those that only ORDER BY and DISTINCT ON need. */
class Projection {
  readonly assignments: Assignment[];
  readonly results: readonly Expression[];
  private readonly clause: Clause;
  private readonly outputs: readonly Output[];
  private byName: Map<string, number | undefined> | undefined;
  private byKey: Map<string, Expression> | undefined;

  constructor(clause: Clause, outputs: readonly Output[]) {
    this.clause = clause;
    this.outputs = outputs;
    this.assignments = outputs.map(({ expression, name }) =>
      assign(clause.environment.binder, this.lift(expression), name),
    );
    this.results = this.assignments.map(({ column }) => reference(column));
  }

  /** A reference to the column that holds an expression. A bare name means a column of the result, if it can. */
  resolve(node: ast.Expression): Expression {
    const named =
      node.kind === 'column' && node.parts.length === 1 ? this.names().get(foldName(node.parts[0])) : undefined;
    if (named !== undefined) return this.results[named];
    this.byKey ??= new Map(this.results.map((result, at) => [expressionKey(this.assignments[at].expression), result]));
    const expression = this.lift(bindExpression(this.clause, node));
    const key = expressionKey(expression);
    let found = this.byKey.get(key);
    if (!found) {
      const assignment = assign(this.clause.environment.binder, expression);
      this.assignments.push(assignment);
      found = reference(assignment.column);
      this.byKey.set(key, found);
    }
    return found;
  }

  private lift(expression: Expression): Expression {
    return this.clause.grouping?.lift(expression) ?? expression;
  }

  /** The last alias wins. A name that several columns share is left to the FROM clause. */
  private names(): Map<string, number | undefined> {
    if (this.byName) return this.byName;
    const names = new Map<string, number | undefined>();
    for (const [index, { name, namedBy }] of this.outputs.entries()) {
      if (namedBy !== 'alias') names.set(foldName(name), names.has(foldName(name)) ? undefined : index);
    }
    for (const [index, { name, namedBy }] of this.outputs.entries()) {
      if (namedBy === 'alias') names.set(foldName(name), index);
    }
    this.byName = names;
    return names;
  }
}
