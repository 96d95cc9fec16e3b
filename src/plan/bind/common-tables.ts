import { bindError, sameName } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import type { Field } from '../../types/sql-type.ts';
import { reference } from '../expression.ts';
import type { Branch, Plan } from '../logical.ts';
import { type Environment, unsupported } from './clause.ts';
import { evaluate, fieldsOf, newColumns, type Rows } from './plans.ts';
import { bindQuery, orderAndLimit } from './query.ts';
import { checkWidth, combine } from './set-operations.ts';
import { cast, firstRepeat } from './typing.ts';

/** A table of a WITH clause, or in the recursive part of one, the rows of the round before. */
export interface CommonTable {
  readonly name: string;
  readonly previous: CommonTable | undefined;
  /** Notes that the table is used, and gives what a `sharedScan` of it needs. */
  read(): { readonly id: number; readonly fields: readonly Field[] };
}

export interface SharedTable {
  readonly id: number;
  readonly definition: Rows;
  readonly materialize: boolean | undefined;
}

export const sharing = (tables: readonly SharedTable[], plan: Plan): Plan =>
  tables.reduceRight<Plan>((input, table) => ({ kind: 'share', ...table, input }), plan);

export function commonTablesIn({ commonTable }: Environment): CommonTable[] {
  const tables: CommonTable[] = [];
  for (let table = commonTable; table; table = table.previous) tables.push(table);
  return tables;
}

export const findCommonTable = (environment: Environment, name: string): CommonTable | undefined =>
  commonTablesIn(environment).find((table) => sameName(table.name, name));

const renamed = (rows: Rows, { columns }: ast.CommonTable): Rows => ({
  ...rows,
  names: rows.names.map((name, at) => columns[at] ?? name),
});

/** Binds `body` with the tables of a WITH clause in view. Only those that are used are bound, and shared. */
export function withCommonTables<Result extends Branch>(
  outer: Environment,
  clause: ast.WithClause | undefined,
  body: (environment: Environment) => Result,
): Result {
  if (!clause) return body(outer);
  const repeated = firstRepeat(clause.tables.map(({ name }) => name));
  if (repeated !== undefined) throw bindError(`This WITH clause defines "${repeated}" twice.`, clause.span);
  const { binder } = outer;
  const used: SharedTable[] = [];
  let environment = outer;
  for (const node of clause.tables) {
    const own = { ...environment, namesUnseen: false };
    let bound: ReturnType<CommonTable['read']> | undefined;
    const read = () => {
      if (bound) return bound;
      const definition = renamed(clause.recursive ? bindRecursive(own, node) : bindQuery(own, node.query), node);
      bound = { id: binder.context.plan.newId(), fields: fieldsOf(definition) };
      used.push({ id: bound.id, definition, materialize: node.materialized });
      return bound;
    };
    environment = { ...environment, commonTable: { name: node.name, previous: environment.commonTable, read } };
  }
  binder.openShares.push(used);
  const result = body(environment);
  binder.openShares.pop();
  binder.descend(used.length, clause.span);
  binder.depth -= used.length;
  return { ...result, plan: sharing(used, result.plan) };
}

/** The last operand of the UNION is the step. If it does not read the table, this is an ordinary query. */
function bindRecursive(outer: Environment, table: ast.CommonTable): Rows {
  const { query } = table;
  const union = query.body;
  if (union.kind !== 'setOperation' || union.operator !== 'union') return bindQuery(outer, query);
  const { binder } = outer;
  return withCommonTables(outer, query.with, (environment) => {
    const starts = union.operands.slice(0, -1).map((operand) => bindQuery(environment, operand));
    const initial = starts.length > 1 ? combine(environment, union, starts) : starts[0];
    const round = { id: binder.context.plan.newId(), fields: fieldsOf(renamed(initial, table)) };
    let recurses = false;
    const read = () => {
      recurses = true;
      return round;
    };
    const last = union.operands[starts.length];
    const commonTable = { name: table.name, previous: environment.commonTable, read };
    binder.recursions++;
    const written = bindQuery({ ...environment, commonTable }, last);
    binder.recursions--;
    if (!recurses) return orderAndLimit(environment, combine(environment, union, [...starts, written]), query);
    if (query.orderBy.length > 0 || query.limit || query.offset || union.byName) {
      throw unsupported('A recursive query cannot have ORDER BY, LIMIT, OFFSET or BY NAME of its own.', query.span);
    }
    checkWidth(union, initial, written, last.span);
    const span = environment.origin ?? last.span;
    const values = written.sources.map((column, at) => cast(binder, reference(column), round.fields[at].type, span));
    const step = evaluate(binder, written, values);
    const columns = newColumns(binder, round.fields);
    const plan = { kind: 'recursive', id: round.id, columns, initial, step, distinct: !union.all } as const;
    return { plan, sources: columns, names: initial.names };
  });
}
