import { bindError, foldName, sameName, suggestion } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import type * as ast from '../../sql/ast.ts';
import { rewrite } from '../../sql/rewrite.ts';
import { TIME, TIMESTAMP, VARCHAR } from '../../types/sql-type.ts';
import { constant, type Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { nameOf } from './scope.ts';
import { call, cast, text } from './typing.ts';

export interface NamedExpression {
  readonly expression: Expression;
  readonly name: string;
}

/** What the first `length` parts of a dotted name stand for. */
interface Match extends NamedExpression {
  readonly length: number;
}

const LONGEST_QUALIFIER = 3;

const currentCatalog = (binder: Binder) => constant(VARCHAR, binder.context.catalog.current.catalog);

/** Values that SQL names without parentheses. */
export const SESSION_VALUES = new Map<string, (binder: Binder, span: Span) => Expression>([
  ['current_date', (binder, span) => call(binder, 'today', [], span)],
  ['current_timestamp', (binder, span) => call(binder, 'now', [], span)],
  ['localtimestamp', (binder, span) => cast(binder, call(binder, 'now', [], span), TIMESTAMP, span)],
  ['localtime', (binder, span) => cast(binder, call(binder, 'now', [], span), TIME, span)],
  ['current_schema', (binder) => constant(VARCHAR, binder.context.catalog.current.name)],
  ['current_catalog', currentCatalog],
  ['current_database', currentCatalog],
]);

/** Looks in the clause's own query first, and then in each enclosing one. */
export function findColumn(clause: Clause, parts: readonly string[], node: ast.Node): NamedExpression | undefined {
  const span = spanOf(clause, node);
  for (let level: Clause | undefined = clause; level; level = level.environment.outer) {
    const variable = level.variables?.get(foldName(parts[0]));
    if (variable && level !== clause) throw unsupported("A lambda's parameter is not supported in a subquery.", span);
    const match = variable ? { expression: variable, name: parts[0], length: 1 } : matchIn(level, parts, span);
    if (!match) continue;
    // A subquery's plan is not rewritten later, so what it takes from a grouped query is made a key now.
    let expression = level !== clause && level.grouping ? level.grouping.lift(match.expression) : match.expression;
    for (const field of parts.slice(match.length)) expression = fieldOf(binderOf(clause), expression, field, span);
    return { expression, name: match.length === parts.length ? match.name : parts[parts.length - 1] };
  }
  return undefined;
}

export function bindColumn(clause: Clause, node: ast.ColumnExpression): NamedExpression {
  const found = findColumn(clause, node.parts, node);
  if (found) return found;
  const [name] = node.parts;
  const sessionValue = node.parts.length === 1 && SESSION_VALUES.get(foldName(name));
  if (sessionValue) return { expression: sessionValue(binderOf(clause), spanOf(clause, node)), name };
  throw unknownColumn(clause, node);
}

export function fieldOf(binder: Binder, value: Expression, field: string, span: Span): Expression {
  const extract = value.type.id === 'MAP' ? 'array_extract' : 'struct_extract';
  return call(binder, extract, [value, text(binder, field)], span);
}

function matchIn(clause: Clause, parts: readonly string[], span: Span): Match | undefined {
  const { scope, aliases } = clause;
  for (let length = Math.min(parts.length - 1, LONGEST_QUALIFIER); length >= 0; length--) {
    const column = scope.find(parts.slice(0, length), parts[length], span);
    if (!column) continue;
    const expression = scope.read(column, span);
    // In `a.b`, a table `a` of an enclosing query comes before a column `a` that has no fields.
    if (length === 0 && parts.length > 1 && !hasFields(expression)) continue;
    const mayBeHidden = aliases?.hideUngrouped && parts.length === 1 && !clause.grouping?.isKey(expression);
    return (mayBeHidden && matchAlias(clause, parts, span)) || { expression, name: nameOf(column), length: length + 1 };
  }
  return matchAlias(clause, parts, span) ?? (parts.length === 1 ? matchTable(clause, parts[0], span) : undefined);
}

const hasFields = ({ type }: Expression): boolean => type.id === 'STRUCT' || type.id === 'MAP';

function matchAlias(clause: Clause, parts: readonly string[], span: Span): Match | undefined {
  const { aliases } = clause;
  const index = aliases?.list.findAlias(parts[0], aliases.count);
  if (!aliases || index === undefined || (parts.length > 1 && isTableName(clause, parts[0]))) return undefined;
  return { expression: aliases.list.bindAlias(clause, index, span), name: parts[0], length: 1 };
}

/** A table's name, as a value, is a struct of its columns. */
function matchTable(clause: Clause, name: string, span: Span): Match | undefined {
  const { scope, environment } = clause;
  const table = scope.table([name], span);
  if (!table || levelsFrom(environment.outer).some((level) => level.scope.find([], name, span))) return undefined;
  const fields = table.columns().map((column) => scope.read(column, span));
  return { expression: call(environment.binder, 'struct_pack', fields, span, table.names), name, length: 1 };
}

export function levelsFrom(clause: Clause | undefined): Clause[] {
  const levels: Clause[] = [];
  for (let level = clause; level; level = level.environment.outer) levels.push(level);
  return levels;
}

export const visibleTables = (clause: Clause) => levelsFrom(clause).flatMap(({ scope }) => scope.tables);

const isTableName = (clause: Clause, name: string): boolean =>
  visibleTables(clause).some((table) => sameName(table.name, name));

function unknownColumn(clause: Clause, { parts, span }: ast.ColumnExpression) {
  const tables = visibleTables(clause);
  const name = parts[parts.length - 1];
  const columns = tables.flatMap(({ names }) => names);
  if (parts.length === 1) {
    if (clause.aliases?.list.findAlias(name) !== undefined) {
      return bindError(`The alias "${name}" is used before it is defined. Move its item earlier in the list.`, span);
    }
    const hint = suggestion(name, [...columns, ...(clause.aliases?.list.aliasNames() ?? [])]);
    return bindError(`Column "${name}" does not exist.${hint || ` There are no columns in ${clause.place}.`}`, span);
  }
  const qualifier = parts.slice(0, -1);
  const table = tables.find((candidate) => candidate.answersTo(qualifier));
  if (table) return bindError(`Table "${table.name}" has no column "${name}".${suggestion(name, table.names)}`, span);
  if (columns.some((column) => sameName(column, parts[0]))) {
    return bindError(`Column "${parts[0]}" is not a struct, so it has no field "${parts[1]}".`, span);
  }
  return unknownTable(clause, qualifier, span);
}

export function unknownTable(clause: Clause, qualifier: readonly string[], span: Span) {
  const name = qualifier.join('.');
  const known = visibleTables(clause).map((table) => table.name);
  return bindError(`There is no table "${name}" in the FROM clause.${suggestion(name, known)}`, span);
}

/** Every part of every column's name in some expressions, folded. */
export function namesIn(expressions: readonly ast.Expression[]): Set<string> {
  const names = new Set<string>();
  for (const expression of expressions) {
    rewrite(expression, (node) => {
      if (node.kind === 'column') for (const part of node.parts) names.add(foldName(part));
      return undefined;
    });
  }
  return names;
}
