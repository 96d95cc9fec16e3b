import { bindError } from '../../catalog/names.ts';
import type { UniqueKey } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import { and, compare, type Expression, isNull, not, or, reference, TRUE } from '../expression.ts';
import type { Branch } from '../logical.ts';
import type { Binder } from './binder.ts';
import type { BoundWrite } from './bound.ts';
import type { Clause } from './clause.ts';
import { admitted, enforceConstraints, equalIn, keyOf, storedKeys, uniqueKeys } from './constraints.ts';
import { bindCondition } from './expression.ts';
import { allRows, nameTable, readRows, readSource } from './from.ts';
import { ascending, sort } from './ordering.ts';
import { concatenate, evaluate, filter, join, materialized, numberRows } from './plans.ts';
import type { Target } from './target.ts';
import { bigint, choose } from './typing.ts';

function keysMeant(target: Target, { columns, span }: ast.OnConflict): UniqueKey[] {
  const named = target.indexesOf(columns);
  const keys = uniqueKeys(target.table).filter(
    (key) =>
      named.length === 0 || (key.columns.length === named.length && named.every((at) => key.columns.includes(at))),
  );
  if (keys.length > 0) return named.length > 0 ? keys.slice(0, 1) : keys;
  const which = named.length > 0 ? ' of these columns' : '';
  throw bindError(`"${target.table.name}" has no PRIMARY KEY or UNIQUE constraint${which} to conflict with.`, span);
}

function notStored(binder: Binder, target: Target, key: UniqueKey, rows: Branch): Branch {
  const stored = storedKeys(binder, target.table, key);
  return { ...rows, plan: join('anti', rows.plan, stored.plan, equalIn(keyOf(rows, key), stored)) };
}

/** The rows whose keys are neither in the table nor in an earlier row. */
export function withoutConflicts(binder: Binder, target: Target, node: ast.OnConflict, rows: Branch): Branch {
  const keys = keysMeant(target, node);
  const { plan, number } = numberRows(binder, rows.plan);
  const order = [ascending(reference(number))];
  let kept = keys.reduce((left, key) => notStored(binder, target, key, left), { ...rows, plan }).plan;
  for (const key of keys) {
    const values = keyOf(rows, key).sources.map(reference);
    const copies = numberRows(binder, kept, values, order);
    kept = filter(copies.plan, or([compare('=', reference(copies.number), bigint(1)), ...values.map(isNull)]));
  }
  return { ...rows, plan: sort(kept, order) };
}

/** The new value of each column that the statement sets. `given` are the columns that its rows fill. */
function assigned(clause: Clause, target: Target, node: ast.OnConflict, given: readonly number[], excluded: Branch) {
  const { action } = node;
  if (typeof action === 'string') return new Map(given.map((index) => [index, reference(excluded.sources[index])]));
  const indexes = target.indexesOf(action.map(({ column }) => column));
  return new Map(
    action.map(({ value }, at) => [
      indexes[at],
      target.convert(indexes[at], target.bindValue(clause, indexes[at], value), value.span),
    ]),
  );
}

/** The stored rows in their order, updated where a new row has their key, and then the other new rows. */
export function bindUpsert(
  binder: Binder,
  target: Target,
  node: ast.OnConflict,
  given: readonly number[],
  rows: Branch,
): BoundWrite {
  const [key, other] = keysMeant(target, node);
  if (other)
    throw bindError(`"${target.table.name}" has several keys. Name one: ON CONFLICT (columns) DO UPDATE.`, node.span);
  const merged = materialized(binder, enforceConstraints(binder, target.table, [key], rows, false), (read) => {
    const stored = allRows(readSource(binder, target.storage));
    const excluded = read();
    const scopeOf = (branch: Branch, path: readonly string[]) =>
      nameTable(readRows({ ...branch, names: stored.names }), path).scope;
    // A bare name means the stored row, so the new one stands a level further out.
    const outer = { environment: { binder }, scope: scopeOf(excluded, ['excluded']), place: 'ON CONFLICT' };
    const clause = { ...outer, environment: { binder, outer }, scope: scopeOf(stored, target.path) };
    const { plan, number } = numberRows(binder, stored.plan);
    const joined = join('left', plan, excluded.plan, equalIn(keyOf(stored, key), keyOf(excluded, key)));
    const isMatched = not(isNull(reference(excluded.sources[key.columns[0]])));
    const condition = and([isMatched, node.where ? bindCondition(clause, node.where) : TRUE]);
    const ordered = {
      plan: sort(joined, [ascending(reference(number))]),
      sources: [...stored.sources, ...excluded.sources],
    };
    const marked = evaluate(binder, ordered, [...ordered.sources.map(reference), compare('is', condition, TRUE)]);
    const isPicked = reference(marked.sources[ordered.sources.length]);
    const values = assigned(clause, target, node, given, excluded);
    const updated = stored.sources.map((column, index): Expression => {
      const value = values.get(index);
      return value ? choose(isPicked, value, reference(column)) : reference(column);
    });
    const added = notStored(binder, target, key, read());
    return concatenate(binder, [
      evaluate(binder, marked, [...updated, isPicked]),
      evaluate(binder, added, [...added.sources.map(reference), TRUE]),
    ]);
  });
  const checked = evaluate(
    binder,
    merged,
    merged.sources.map((column, at) => admitted(binder, target.table, at, reference(column))),
  );
  const branch = enforceConstraints(binder, target.table, uniqueKeys(target.table), checked, false);
  return { kind: 'write', table: target.storage, mode: 'replace', branch, counts: 'marked' };
}
