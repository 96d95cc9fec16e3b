import { bindError } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import type { Span } from '../../errors.ts';
import { counted } from '../../quantities.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type * as ast from '../../sql/ast.ts';
import { sameType } from '../../types/sql-type.ts';
import { type Expression, reference } from '../expression.ts';
import type { Branch } from '../logical.ts';
import type { Binder } from './binder.ts';
import type { BoundWrite } from './bound.ts';
import { bareClause, type Environment, located, unsupported } from './clause.ts';
import { withCommonTables } from './common-tables.ts';
import { bindUpsert, withoutConflicts } from './conflicts.ts';
import { admitted, enforceConstraints, uniqueKeys } from './constraints.ts';
import { copiedPlaces, csvTypesOf, formatNamed, loaded, textColumnsOf } from './files.ts';
import { allRows, readSource } from './from.ts';
import { bindOptions } from './options.ts';
import { evaluate, ONE_ROW } from './plans.ts';
import { bindQuery } from './query.ts';
import { bindPaths } from './table-functions.ts';
import { Target } from './target.ts';
import { cast, choose } from './typing.ts';

function checkWidth({ table }: Target, indexes: readonly number[], width: number, span: Span | undefined): void {
  if (width === indexes.length) return;
  const counts = `${counted(indexes.length, 'column')} of "${table.name}" must be filled, and the rows have ${width}`;
  throw bindError(`${counts}. List the columns to fill after the table's name.`, span);
}

/** Whole rows of the table, of which `rows` gives the columns at `indexes`. */
function completeRows(binder: Binder, target: Target, indexes: readonly number[], rows: Branch, span?: Span): Branch {
  checkWidth(target, indexes, rows.sources.length, span);
  const given = new Map(indexes.map((index, at) => [index, reference(rows.sources[at])]));
  const values = target.fields.map((_, index) =>
    target.convert(index, given.get(index) ?? target.defaultOf(index, span), span),
  );
  const converted = evaluate(binder, rows, values);
  const checked = converted.sources.map((column, index) => admitted(binder, target.table, index, reference(column)));
  return evaluate(binder, converted, checked);
}

function append(binder: Binder, { table, storage }: Target, rows: Branch): BoundWrite {
  const branch = enforceConstraints(binder, table, uniqueKeys(table), rows, true);
  return { kind: 'write', table: storage, mode: 'append', branch, counts: 'written' };
}

/** Each value goes straight to its column's type, except that a column of text is cast as a whole. */
function bindRows(environment: Environment, target: Target, indexes: readonly number[], values: ast.Values): Branch {
  const { binder } = environment;
  checkWidth(target, indexes, values.rows[0].length, values.span);
  const clause = bareClause(environment, 'VALUES');
  const cells = indexes.map((index, at) => {
    const written = values.rows.map((row) => target.bindValue(clause, index, row[at]));
    const type = written.find((value) => value.type.id !== 'NULL')?.type;
    if (type?.id === 'VARCHAR' && written.every((value) => value.type.id === 'NULL' || sameType(value.type, type))) {
      return written.map((value) => cast(binder, value, type));
    }
    return written.map((value, row) => target.convert(index, value, values.rows[row][at].span));
  });
  const columns = cells.map(([first], at) => binder.column(target.fields[indexes[at]].name, first.type));
  const rows = values.rows.map((_, row) => cells.map((column) => column[row]));
  return { plan: { kind: 'values', columns, rows }, sources: columns };
}

const listedOrAll = (target: Target, columns: readonly ast.Identifier[]): number[] =>
  columns.length > 0 ? target.indexesOf(columns) : [...target.fields.keys()];

export function bindInsert(binder: Binder, node: ast.Insert): BoundWrite {
  const target = new Target(binder, node.table.parts, node.table.span);
  const { query, byName, onConflict } = node;
  let indexes = query ? listedOrAll(target, node.columns) : [];
  const rows = withCommonTables({ binder, namesUnseen: !byName }, node.with, (environment) => {
    if (!query) return completeRows(binder, target, [], { plan: ONE_ROW, sources: [] }, node.span);
    const { body, span } = query;
    if (byName) {
      if (node.columns.length > 0) throw bindError('INSERT takes a list of columns or BY NAME, not both.', node.span);
      const named = bindQuery(environment, query);
      indexes = target.indexesOf(named.names.map((name) => ({ name, span })));
      return completeRows(binder, target, indexes, named, span);
    }
    const isBare = !query.with && query.orderBy.length === 0 && !query.limit && !query.offset;
    const given =
      body.kind === 'values' && isBare ? bindRows(environment, target, indexes, body) : bindQuery(environment, query);
    return completeRows(binder, target, indexes, given, span);
  });
  if (!onConflict) return append(binder, target, rows);
  if (onConflict.action !== 'nothing') return bindUpsert(binder, target, onConflict, indexes, rows);
  return append(binder, target, withoutConflicts(binder, target, onConflict, rows));
}

/**
 * Appends the rows of a source that has the table's columns, and then a BOOLEAN for each that has a default, which is
 * taken unless that is true.
 */
export function bindAppendFrom(binder: Binder, parts: readonly string[], source: TableSource): BoundWrite {
  const target = new Target(binder, parts);
  const rows = allRows(readSource(binder, source));
  const indexes = [...target.fields.keys()];
  const marks = rows.sources.slice(indexes.length);
  const values: Expression[] = indexes.map((index) => reference(rows.sources[index]));
  for (const [at, index] of [...(target.table.rules?.defaults.keys() ?? [])].entries()) {
    values[index] = choose(reference(marks[at]), values[index], target.defaultOf(index, undefined));
  }
  return append(binder, target, completeRows(binder, target, indexes, evaluate(binder, rows, values)));
}

export function bindCopy(binder: Binder, node: ast.Copy): BoundWrite {
  if (!('parts' in node.target)) throw unsupported('COPY ... FROM takes a table.', node.span);
  const target = new Target(binder, node.target.parts, node.target.span);
  const indexes = listedOrAll(target, node.columns);
  const clause = bareClause({ binder }, 'COPY');
  const paths = bindPaths(clause, node.path);
  const { format: written, ...options } = bindOptions(clause, node.options);
  const fields = indexes.map((index) => target.fields[index]);
  const request: FileRequest = {
    format: formatNamed(written, node.span),
    paths,
    options: { hive_partitioning: false, ...options },
    textColumns: textColumnsOf(fields),
    csvDefaults: { types: csvTypesOf(fields) },
  };
  const source = located(node.path.span, () => binder.file(request));
  const rows = allRows(readSource(binder, source));
  const names = fields.map(({ name }) => name);
  const filled = copiedPlaces(source, names, node.span).map((at) => indexes[at]);
  checkWidth(target, filled, rows.sources.length, node.span);
  const values = filled.map((index, at) =>
    loaded(binder, reference(rows.sources[at]), target.fields[index], node.span),
  );
  return append(binder, target, completeRows(binder, target, filled, evaluate(binder, rows, values), node.span));
}
