import type * as ast from '../../sql/ast.ts';
import { type Column, compare, type Expression, isNull, not, reference, staysInPlace, TRUE } from '../expression.ts';
import type { Branch, Plan } from '../logical.ts';
import type { Binder } from './binder.ts';
import type { BoundWrite } from './bound.ts';
import type { Clause, Environment } from './clause.ts';
import { withCommonTables } from './common-tables.ts';
import { admitted, enforceConstraints, uniqueKeys } from './constraints.ts';
import { bindCondition } from './expression.ts';
import { allRows, bindFrom, nameTable, readRows, readSource } from './from.ts';
import { ascending, sort } from './ordering.ts';
import { assign, evaluate, filter, firstOfEach, join, newColumns, numberRows, passThrough, project } from './plans.ts';
import { Target } from './target.ts';
import { choose } from './typing.ts';

/** Every row of a table in its order, with whether a statement picks it, and the values that it would then get. */
interface Picked extends Branch {
  /** Never NULL. */
  readonly isPicked: Column;
  readonly values: readonly Expression[];
  /** Only the picked rows, where a second scan is sure to find the same ones, and the same values. */
  readonly again?: Branch | undefined;
}

function pickRows(
  environment: Environment,
  target: Target,
  node: ast.Update | ast.Delete,
  bindValues: (clause: Clause) => Expression[],
): Picked {
  const { binder } = environment;
  const rows = allRows(readSource(binder, target.storage));
  const references = node.kind === 'update' ? node.from : node.using;
  const others = bindFrom(environment, references);
  const scope = nameTable(readRows(rows), target.path, node.table.alias).scope.with(others.scope);
  const clause = { environment, scope, place: node.kind.toUpperCase() };
  const condition = node.where ? bindCondition(clause, node.where) : TRUE;
  const values = bindValues(clause);
  if (references.length > 0 || binder.subqueryCount > 0) {
    return pickByNumber(binder, target, rows.sources, values, (candidates, number) => {
      if (references.length === 0) return filter(candidates, condition);
      // Where several rows of the other tables match, one of them counts.
      return firstOfEach(binder, filter(join('inner', candidates, others.plan, TRUE), condition), [number], []);
    });
  }
  const mark = assign(binder, compare('is', condition, TRUE), 'picked');
  const { plan } = project(rows.plan, [...rows.sources.map(passThrough), mark]);
  const again = [condition, ...values].some(staysInPlace) ? undefined : { ...rows, plan: filter(rows.plan, condition) };
  return { plan, sources: rows.sources, isPicked: mark.column, values, again };
}

/** Joins may repeat and reorder rows, so the rows are numbered once, and those that match are found by number. */
function pickByNumber(
  binder: Binder,
  target: Target,
  columns: readonly Column[],
  values: readonly Expression[],
  match: (candidates: Plan, number: Expression) => Plan,
): Picked {
  const id = binder.context.plan.newId();
  const read = (own: readonly Column[]): Plan => ({ kind: 'sharedScan', id, columns: own, indexes: [...own.keys()] });
  const stored = allRows(readSource(binder, target.storage));
  const numbered = numberRows(binder, stored.plan);
  const definition = { plan: numbered.plan, sources: [...stored.sources, numbered.number] };

  const [matched, number] = newColumns(binder, [numbered.number, numbered.number]);
  const computed = values.map((value) => assign(binder, value));
  const matches = project(match(read([...columns, matched]), reference(matched)), [passThrough(matched), ...computed]);

  const sources = newColumns(binder, columns);
  const joined = join(
    'left',
    read([...sources, number]),
    matches.plan,
    compare('=', reference(number), reference(matched)),
  );
  const ordered = sort(joined, [ascending(reference(number))]);
  const mark = assign(binder, not(isNull(reference(matched))), 'picked');
  const input = project(ordered, [...[...sources, ...matches.sources].map(passThrough), mark]).plan;
  const plan: Plan = { kind: 'share', id, definition, input, materialize: true };
  return { plan, sources, isPicked: mark.column, values: computed.map(({ column }) => reference(column)) };
}

export function bindDelete(binder: Binder, node: ast.Delete): BoundWrite {
  const target = new Target(binder, node.table.name.parts, node.table.name.span);
  let changedRows: Branch[] | undefined;
  const branch = withCommonTables({ binder }, node.with, (environment) => {
    const { plan, sources, isPicked, again } = pickRows(environment, target, node, () => []);
    changedRows = again && [again];
    return { plan: filter(plan, not(reference(isPicked))), sources };
  });
  return { kind: 'write', table: target.storage, mode: 'replace', branch, counts: 'removed', changedRows };
}

export function bindUpdate(binder: Binder, node: ast.Update): BoundWrite {
  const target = new Target(binder, node.table.name.parts, node.table.name.span);
  const indexes = target.indexesOf(node.assignments.map(({ column }) => column));
  const isAssigned = new Set(indexes);
  const bindValues = (clause: Clause) =>
    node.assignments.map(({ value }, at) =>
      target.convert(indexes[at], target.bindValue(clause, indexes[at], value), value.span),
    );
  let changedRows: Branch[] | undefined;
  const rows = withCommonTables({ binder }, node.with, (environment) => {
    const { plan, sources, isPicked, values, again } = pickRows(environment, target, node, bindValues);
    const renewed = sources.map((column, index) => values[indexes.indexOf(index)] ?? reference(column));
    changedRows = again && [again, evaluate(binder, again, renewed)];
    const marked = { plan, sources: [...sources, isPicked] };
    const updated = marked.sources.map(reference);
    for (const [at, index] of indexes.entries())
      updated[index] = choose(reference(isPicked), values[at], updated[index]);
    const changed = evaluate(binder, marked, updated);
    const admit = (column: Column, index: number) =>
      isAssigned.has(index) ? admitted(binder, target.table, index, reference(column)) : reference(column);
    return evaluate(binder, changed, changed.sources.map(admit));
  });
  const keys = uniqueKeys(target.table).filter(({ columns }) => columns.some((index) => isAssigned.has(index)));
  const branch = enforceConstraints(binder, target.table, keys, rows, false);
  return { kind: 'write', table: target.storage, mode: 'replace', branch, counts: 'marked', changedRows };
}
