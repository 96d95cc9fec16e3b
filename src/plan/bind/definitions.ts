import { type Catalog, type Located, MAIN_SCHEMA, materializedOf, type Schema } from '../../catalog/catalog.ts';
import { bindError, distinctNames, sameName } from '../../catalog/names.ts';
import { NO_RULES, type Table, type TableRules } from '../../catalog/relation.ts';
import type * as ast from '../../sql/ast.ts';
import type { Field, SqlType } from '../../types/sql-type.ts';
import type { Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import type { BoundChange, BoundWrite } from './bound.ts';
import { bareClause, unsupported } from './clause.ts';
import { bindCheck, refuseRepeats, storedKeys } from './constraints.ts';
import { bindExpression } from './expression.ts';
import { bindExternalTable } from './files.ts';
import { withAliases } from './from.ts';
import { fieldsOf, newColumns } from './plans.ts';
import { bindQuery } from './query.ts';
import { columnIndexes, Target } from './target.ts';
import { bindSizedType, cast, firstRepeat } from './typing.ts';

export const change = (apply: () => void): BoundChange => ({ kind: 'change', apply });
export const NO_CHANGE = change(() => {});

export const lastPart = ({ parts }: ast.QualifiedName): string => parts[parts.length - 1];

/** Where a new table or view goes, or undefined if IF NOT EXISTS leaves nothing to do. */
export function schemaFor(
  catalog: Catalog,
  node: ast.CreateTable | ast.CreateExternalTable | ast.CreateView,
): Schema | undefined {
  const { parts, span } = node.name;
  const qualifier = parts.slice(0, -1);
  if (node.temporary && qualifier.length > 0 && !catalog.searchPath(qualifier).includes(catalog.temporary)) {
    throw bindError('A temporary table or view belongs to the catalog "temp". Leave out the qualifier.', span);
  }
  const schema = node.temporary ? catalog.temporary : catalog.schema(qualifier, span);
  const existing = schema.relations.get(lastPart(node.name));
  if (!existing) return schema;
  if (node.onExisting === 'ignore') return undefined;
  const kind = existing.kind === 'view' ? 'view' : 'table';
  const isSameKind = (kind === 'view') === (node.kind === 'createView');
  if (node.onExisting === 'replace' && isSameKind) return schema;
  const remedy = isSameKind ? 'Use CREATE OR REPLACE, or IF NOT EXISTS.' : `DROP ${kind.toUpperCase()} it first.`;
  throw bindError(`The ${kind} "${existing.name}" already exists. ${remedy}`, span);
}

export function refuseParameters(binder: Binder, place: string, node: ast.Node): void {
  if (binder.parameterCount > 0) throw bindError(`A parameter is not allowed in ${place}.`, node.span);
}

export function bindDefault(binder: Binder, node: ast.Expression, type: SqlType): Expression {
  const value = cast(binder, bindExpression(bareClause({ binder }, 'DEFAULT'), node), type, node.span);
  refuseParameters(binder, 'DEFAULT', node);
  if (binder.subqueryCount > 0) throw bindError('A subquery is not allowed in DEFAULT.', node.span);
  return value;
}

function bindRules(binder: Binder, node: ast.CreateTable, fields: readonly Field[]): TableRules {
  const keys = node.keys.map(({ primary, columns }) => ({
    primary,
    columns: columnIndexes(lastPart(node.name), fields, columns),
  }));
  const notNull = new Set(keys.find(({ primary }) => primary)?.columns);
  const defaults = new Map<number, ast.Expression>();
  const lengths = new Map<number, number>();
  for (const [index, column] of node.columns.entries()) {
    const { length } = bindSizedType(column.type);
    if (length !== undefined) lengths.set(index, length);
    if (column.notNull) notNull.add(index);
    if (!column.default) continue;
    bindDefault(binder, column.default, fields[index].type);
    defaults.set(index, column.default);
  }
  const { checks } = node;
  for (const check of checks ?? []) {
    bindCheck({ binder }, lastPart(node.name), fields, newColumns(binder, fields), check);
    refuseParameters(binder, 'CHECK', check);
    if (binder.subqueryCount > 0) throw bindError('A subquery is not allowed in CHECK.', check.span);
  }
  return { notNull, defaults, lengths, keys, checks, indexes: [] };
}

export function bindCreateTable(binder: Binder, node: ast.CreateTable): BoundChange | BoundWrite {
  const { context } = binder;
  const { catalog } = context;
  const schema = schemaFor(catalog, node);
  if (!schema) return NO_CHANGE;
  const name = lastPart(node.name);
  if (node.query) {
    const rows = withAliases(bindQuery({ binder }, node.query), node, node.name.span);
    const table = context.newTable(name, fieldsOf({ ...rows, names: distinctNames(rows.names) }));
    // The name is checked again, since it may have been taken while the query ran.
    const publish = () => {
      const home = schemaFor(catalog, node);
      if (home) catalog.define(home, { kind: 'table', name, source: table });
    };
    return { kind: 'write', table, mode: 'append', branch: rows, counts: 'written', publish };
  }
  const fields = node.columns.map((column) => ({ name: column.name, type: bindSizedType(column.type).type }));
  if (fields.length === 0) throw bindError('A table needs at least one column.', node.span);
  const repeated = firstRepeat(fields.map((field) => field.name));
  if (repeated !== undefined) throw bindError(`This table has two columns named "${repeated}".`, node.span);
  const rules = bindRules(binder, node, fields);
  return change(() => catalog.define(schema, { kind: 'table', name, source: context.newTable(name, fields), rules }));
}

export function bindCreateExternalTable(binder: Binder, node: ast.CreateExternalTable): BoundChange {
  const { catalog } = binder.context;
  const schema = schemaFor(catalog, node);
  if (!schema) return NO_CHANGE;
  const table = bindExternalTable(binder, lastPart(node.name), node);
  return change(() => catalog.define(schema, table));
}

export function bindCreateView(binder: Binder, node: ast.CreateView): BoundChange {
  const { catalog } = binder.context;
  const schema = schemaFor(catalog, node);
  if (!schema) return NO_CHANGE;
  const { query, aliases, text } = node;
  withAliases(bindQuery({ binder, home: schema }, query), node, node.name.span);
  refuseParameters(binder, 'a view', query);
  return change(() => catalog.define(schema, { kind: 'view', name: lastPart(node.name), query, aliases, text }));
}

function findSchema(catalog: Catalog, { parts, span }: ast.QualifiedName): Schema | undefined {
  if (parts.length > 2) throw bindError('A schema is named as "schema" or "catalog.schema".', span);
  return catalog.searchPath(parts.length > 1 ? parts : [catalog.current.catalog, ...parts])[0];
}

export function bindCreateSchema({ context: { catalog } }: Binder, node: ast.CreateSchema): BoundChange {
  const { parts, span } = node.name;
  const name = lastPart(node.name);
  const existing = findSchema(catalog, node.name);
  if (existing && node.onExisting === 'ignore') return NO_CHANGE;
  if ((existing && node.onExisting === 'error') || sameName(name, 'information_schema')) {
    throw bindError(`Schema "${name}" already exists.`, span);
  }
  if (existing) {
    checkDroppable(existing, false, node.name);
    return NO_CHANGE;
  }
  return change(() => catalog.createSchema(parts.length > 1 ? parts[0] : catalog.current.catalog, name, span));
}

function checkDroppable(schema: Schema, cascade: boolean, { span }: ast.Node): void {
  if (schema.name === MAIN_SCHEMA) throw bindError(`The schema "${MAIN_SCHEMA}" cannot be dropped.`, span);
  const [held] = schema.relations.names();
  if (held !== undefined && !cascade) {
    throw bindError(`Schema "${schema.name}" still holds "${held}". Use DROP SCHEMA ... CASCADE.`, span);
  }
}

/** The table that has an index of this name. */
function findIndexed(schemas: readonly Schema[], name: string): (Located & { readonly relation: Table }) | undefined {
  for (const schema of schemas) {
    for (const relation of schema.relations.values()) {
      if (relation.kind !== 'table') continue;
      if (relation.rules?.indexes.some((index) => sameName(index.name, name))) return { schema, relation };
    }
  }
  return undefined;
}

/** Every scan already skips blocks by their bounds, so an index is only a constraint, and only if it is UNIQUE. */
export function bindCreateIndex(binder: Binder, node: ast.CreateIndex): BoundChange {
  const { catalog } = binder.context;
  const { table, path, fields } = new Target(binder, node.table.parts, node.table.span);
  const schema = catalog.schema(path.slice(0, -1));
  if (findIndexed([schema], node.name)) {
    if (node.onExisting === 'ignore') return NO_CHANGE;
    throw bindError(`Index "${node.name}" already exists.`, node.span);
  }
  const names = node.keys.map((key) => {
    if (key.kind === 'column' && key.parts.length === 1) return { name: key.parts[0], span: key.span };
    throw unsupported('An index on an expression is not supported. Name columns.', key.span);
  });
  const columns = [...new Set(names.flatMap((name) => columnIndexes(table.name, fields, [name])))];
  const key = node.unique ? { columns, primary: false } : undefined;
  const { rules = NO_RULES } = table;
  const indexed = { ...table, rules: { ...rules, indexes: [...rules.indexes, { name: node.name, key }] } };
  const check = key && { plan: refuseRepeats(binder, table, key, storedKeys(binder, table, key)), sources: [] };
  return { ...change(() => catalog.define(schema, indexed)), check };
}

/** What drops one object, or undefined if it does not exist. */
function dropper(
  catalog: Catalog,
  { object, cascade, names }: ast.Drop,
  name: ast.QualifiedName,
): (() => void) | undefined {
  if (object === 'macro') return catalog.macro(lastPart(name)) && (() => catalog.dropMacro(lastPart(name)));
  if (object === 'schema') {
    const schema = findSchema(catalog, name);
    if (schema) checkDroppable(schema, cascade, name);
    return schema && (() => catalog.dropSchema(schema));
  }
  if (object === 'index') {
    const find = () => findIndexed(catalog.searchPath(name.parts.slice(0, -1)), lastPart(name));
    const drop = () => {
      const found = find();
      if (!found) return;
      const { rules = NO_RULES } = found.relation;
      const indexes = rules.indexes.filter((index) => !sameName(index.name, lastPart(name)));
      catalog.define(found.schema, { ...found.relation, rules: { ...rules, indexes } });
    };
    return find() && drop;
  }
  const found = catalog.find(name.parts);
  const kind = found?.relation.kind === 'view' ? 'view' : 'table';
  const isKept = found && object === 'materializedView' && materializedOf(found.relation);
  if (found && kind !== object && !isKept)
    throw bindError(`"${lastPart(name)}" is a ${kind}. Use DROP ${kind.toUpperCase()}.`, name.span);
  const leaving = names.flatMap(({ parts }) => catalog.find(parts)?.relation ?? []);
  if (found && !cascade) catalog.refuseIfRead(found.relation, name.span, leaving);
  return found && (() => catalog.drop(found));
}

export function bindDrop({ context: { catalog } }: Binder, node: ast.Drop): BoundChange {
  const drops = node.names.flatMap((name) => {
    const drop = dropper(catalog, node, name);
    if (drop || node.ifExists) return drop ?? [];
    if (['table', 'view', 'materializedView'].includes(node.object)) catalog.require(name.parts, name.span);
    throw bindError(`There is no ${node.object} "${name.parts.join('.')}".`, name.span);
  });
  return change(() => {
    for (const drop of drops) drop();
  });
}

export function bindAttach({ context: { catalog } }: Binder, { name, onExisting, span }: ast.Attach): BoundChange {
  const exists = catalog.hasCatalog(name);
  if (exists && onExisting === 'ignore') return NO_CHANGE;
  if (exists && onExisting === 'error') throw bindError(`Catalog "${name}" already exists.`, span);
  return change(() => {
    if (exists) catalog.detach(name, span);
    catalog.attach(name);
  });
}
