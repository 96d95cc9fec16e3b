import { bindError } from '../../catalog/names.ts';
import { sortsNullsFirst } from '../../functions/binding.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { BIGINT } from '../../types/sql-type.ts';
import { and, compare, type Expression, reference } from '../expression.ts';
import type { Plan, SortKey } from '../logical.ts';
import type { Binder } from './binder.ts';
import { bareClause, binderOf, type Clause, type Environment, spanOf } from './clause.ts';
import { bindExpression, bindLiteral, repeatable } from './expression.ts';
import { filter, numberRows } from './plans.ts';
import { bigint, call, cast, checked, coalesce } from './typing.ts';

export function sortKey(binder: Binder, expression: Expression, item: ast.OrderItem): SortKey {
  const { settings } = binder;
  const descending = (item.direction ?? settings.defaultOrder) === 'desc';
  return {
    expression,
    descending,
    nullsFirst: item.nulls ? item.nulls === 'first' : sortsNullsFirst(settings, descending),
  };
}

export const ascending = (expression: Expression): SortKey => ({ expression, descending: false, nullsFirst: false });

export const bindSortKeys = (clause: Clause, items: readonly ast.OrderItem[]): SortKey[] =>
  items.map((item) => sortKey(binderOf(clause), bindExpression(clause, item.expression), item));

/** The index of the column that an integer literal stands for. */
export function positionOf(clause: Clause, node: ast.Expression, count: number): number | undefined {
  const literal = bindLiteral(clause, node);
  if (literal?.type.id !== 'INTEGER' && literal?.type.id !== 'BIGINT') return undefined;
  const position = Number(binderOf(clause).constantOf(literal));
  if (position >= 1 && position <= count) return position - 1;
  const cause = `${clause.place} names column ${position}, and the select list has ${counted(count, 'column')}.`;
  throw bindError(cause, node.span);
}

/** The keys of an ORDER BY over a query's result. `resolve` is asked for all but ALL and positions. */
export function bindOrderBy(
  clause: Clause,
  items: readonly ast.OrderItem[],
  columns: readonly Expression[],
  resolve: (node: ast.Expression) => Expression,
): SortKey[] {
  const binder = binderOf(clause);
  return items.flatMap((item) => {
    const node = item.expression;
    if (node.kind === 'star' && isBare(node)) return columns.map((column) => sortKey(binder, column, item));
    const position = positionOf(clause, node, columns.length);
    if (position === undefined && (node.kind === 'literal' || node.kind === 'parameter')) {
      throw bindError('Ordering by a constant has no effect. Name a column, in double quotes if need be.', node.span);
    }
    return sortKey(binder, position === undefined ? resolve(node) : columns[position], item);
  });
}

const isBare = ({ qualifier, exclude, replace, rename }: ast.StarExpression): boolean =>
  qualifier.length + exclude.length + replace.length + rename.length === 0;

export const sort = (input: Plan, keys: readonly SortKey[]): Plan =>
  keys.length > 0 ? { kind: 'sort', input, keys } : input;

const NEGATIVE = 'LIMIT and OFFSET cannot be negative.';
/** More rows than any query has, and few enough that a limit and an offset add up exactly. */
const MOST_ROWS = 2 ** 52;

/** A number of rows, or where it is known only as the query runs, what makes an expression for it. */
function bindRowCount(clause: Clause, node: ast.Expression | undefined, ifNull: number): number | (() => Expression) {
  if (!node) return ifNull;
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const written = repeatable(clause, node);
  const count = () => cast(binder, written(), BIGINT, span);
  const value = binder.constantOf(count());
  if (value === null) return ifNull;
  if (value === undefined) {
    const failure = { code: 'INPUT', message: NEGATIVE, span } as const;
    return () => coalesce([checked(binder, count(), compare('<', count(), bigint(0)), failure), bigint(ifNull)]);
  }
  if (Number(value) < 0) throw bindError(NEGATIVE, node.span);
  return Math.min(Number(value), MOST_ROWS);
}

export function bindLimit(environment: Environment, input: Plan, query: Pick<ast.Query, 'limit' | 'offset'>): Plan {
  if (!query.limit && !query.offset) return input;
  const { binder } = environment;
  const count = bindRowCount(bareClause(environment, 'LIMIT'), query.limit, MOST_ROWS);
  const offset = bindRowCount(bareClause(environment, 'OFFSET'), query.offset, 0);
  if (typeof count === 'number' && typeof offset === 'number') {
    return { kind: 'limit', input, count: count < MOST_ROWS ? count : undefined, offset };
  }
  const keys = input.kind === 'sort' ? input.keys : [];
  const { plan, number } = numberRows(binder, input.kind === 'sort' ? input.input : input, [], keys);
  const place = () => call(binder, '-', [reference(number), typeof offset === 'number' ? bigint(offset) : offset()]);
  const last = typeof count === 'number' ? bigint(count) : count();
  const kept = filter(plan, and([compare('>', place(), bigint(0)), compare('<=', place(), last)]));
  return sort(kept, [ascending(reference(number))]);
}
