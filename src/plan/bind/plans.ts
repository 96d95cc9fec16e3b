import { BIGINT, type Field } from '../../types/sql-type.ts';
import { type Column, compare, type Expression, isTrue, reference } from '../expression.ts';
import type { Assignment, Branch, Frame, JoinType, Plan, SortKey } from '../logical.ts';
import type { Binder } from './binder.ts';
import { bigint } from './typing.ts';

/** The result of a query. */
export interface Rows extends Branch {
  readonly names: readonly string[];
}

export const ONE_ROW: Plan = { kind: 'values', columns: [], rows: [[]] };

export const DEFAULT_FRAME: Frame = {
  unit: 'range',
  start: { kind: 'unbounded' },
  end: { kind: 'current' },
  exclude: 'none',
};

export const fieldsOf = ({ names, sources }: Rows): Field[] =>
  names.map((name, at) => ({ name, type: sources[at].type }));

export const newColumns = (binder: Binder, fields: readonly Field[]): Column[] =>
  fields.map(({ name, type }) => binder.column(name, type));

export const filter = (input: Plan, predicate: Expression | undefined): Plan =>
  !predicate || isTrue(predicate) ? input : { kind: 'filter', input, predicate };

export const join = (type: JoinType, left: Plan, right: Plan, condition: Expression): Plan => ({
  kind: 'join',
  type,
  left,
  right,
  condition,
});

/** Gives an expression a new column, named after the column that it copies unless a name is given. */
export function assign(binder: Binder, expression: Expression, name?: string): Assignment {
  const label = name ?? (expression.kind === 'column' ? expression.column.name : 'value');
  return { column: binder.column(label, expression.type), expression };
}

export function project(input: Plan, outputs: readonly Assignment[]): Branch {
  return { plan: { kind: 'project', input, outputs }, sources: outputs.map(({ column }) => column) };
}

export const passThrough = (column: Column): Assignment => ({ column, expression: reference(column) });

/** One column for each expression, with no projection where they are just different columns of the input. */
export function evaluate(binder: Binder, input: Branch, expressions: readonly Expression[]): Branch {
  const own = new Set(input.sources);
  const outputs = expressions.map((expression) =>
    expression.kind === 'column' && own.delete(expression.column)
      ? passThrough(expression.column)
      : assign(binder, expression),
  );
  const projected = project(input.plan, outputs);
  const isPlain = outputs.every(
    ({ column, expression }) => expression.kind === 'column' && expression.column === column,
  );
  return isPlain ? { plan: input.plan, sources: projected.sources } : projected;
}

export function distinct(binder: Binder, { plan, sources }: Branch): Branch {
  const keys = sources.map((column) => assign(binder, reference(column)));
  return { plan: { kind: 'aggregate', input: plan, keys, aggregates: [] }, sources: keys.map(({ column }) => column) };
}

/** UNION ALL of branches with the same types. */
export function concatenate(binder: Binder, branches: readonly Branch[]): Branch {
  if (branches.length === 1) return branches[0];
  const columns = newColumns(binder, branches[0].sources);
  return { plan: { kind: 'union', columns, branches }, sources: columns };
}

/** Adds each row's number, from 1, within its partition. */
export function numberRows(
  binder: Binder,
  input: Plan,
  partitionBy: readonly Expression[] = [],
  orderBy: readonly SortKey[] = [],
): { readonly plan: Plan; readonly number: Column } {
  const number = binder.column('row_number', BIGINT);
  const calls = [{ column: number, function: 'row_number' as const, args: [], frame: DEFAULT_FRAME }];
  return { plan: { kind: 'window', input, partitionBy, orderBy, calls }, number };
}

export function firstOfEach(binder: Binder, input: Plan, keys: readonly Expression[], order: readonly SortKey[]): Plan {
  const { plan, number } = numberRows(binder, input, keys, order);
  return filter(plan, compare('=', reference(number), bigint(1)));
}

/** Rows that are computed once, and read as often as `build` asks. */
export function materialized(binder: Binder, definition: Branch, build: (read: () => Branch) => Branch): Branch {
  const id = binder.context.plan.newId();
  const { plan, sources } = build(() => {
    const columns = newColumns(binder, definition.sources);
    return { plan: { kind: 'sharedScan', id, columns, indexes: [...columns.keys()] }, sources: columns };
  });
  return { plan: { kind: 'share', id, definition, input: plan, materialize: true }, sources };
}

/** The columns of a scan, each of which joins the scan when it is first asked for. */
export function columnsOnDemand(binder: Binder, fields: readonly Field[]) {
  const columns: Column[] = [];
  const indexes: number[] = [];
  const known = new Map<number, Column>();
  const column = (index: number): Column => {
    let found = known.get(index);
    if (!found) {
      found = binder.column(fields[index].name, fields[index].type);
      known.set(index, found);
      columns.push(found);
      indexes.push(index);
    }
    return found;
  };
  return { columns, indexes, column };
}
