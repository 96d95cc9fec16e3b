/** Statements that move rows: INSERT, UPDATE, DELETE, TRUNCATE and COPY. */
import type { Copy, Delete, Insert, NamedTable, OnConflict, Option, Update, WithClause } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { parseTableAlias, parseTables } from './from.ts';
import { parseIdentifier, parseLabel, parseQualifiedName } from './names.ts';
import { impliedLiteral } from './nodes.ts';
import { parseOption } from './option.ts';
import { atClauseEnd } from './order.ts';
import { parseValue } from './primary.ts';
import { parseParenthesizedQuery, parseQuery, parseValueOrDefault } from './query.ts';
import { parseCondition } from './select.ts';

export function parseInsert(cursor: Cursor, withClause: WithClause | undefined): Insert {
  const start = withClause?.span.start ?? cursor.start;
  cursor.advance();
  const shorthand = cursor.accept('or') ? parseConflictShorthand(cursor) : undefined;
  cursor.expect('into');
  const table = parseQualifiedName(cursor, "a table's name");
  if (cursor.at('as')) throw cursor.unsupported('An alias on the table of an INSERT');
  const byName = cursor.accept('by') && cursor.expectOneOf('name', 'position') === 'name';
  const columns = cursor.at('(') && !cursor.atQueryParenthesis() ? cursor.parenthesized(parseIdentifier) : [];
  if (byName && columns.length > 0) {
    throw cursor.error('Expected either BY NAME or a list of columns, but found both.', columns[0].span);
  }
  const query = cursor.accept('default', 'values') ? undefined : parseQuery(cursor);
  const onConflict = shorthand ?? (cursor.at('on', 'conflict') ? parseOnConflict(cursor) : undefined);
  cursor.refuse('returning');
  return { kind: 'insert', with: withClause, table, columns, byName, query, onConflict, span: cursor.spanFrom(start) };
}

function parseConflictShorthand(cursor: Cursor): OnConflict {
  const span = cursor.tokenSpan();
  const action = cursor.expectOneOf('ignore', 'replace') === 'ignore' ? 'nothing' : 'replace';
  return { columns: [], action, where: undefined, span };
}

function parseOnConflict(cursor: Cursor): OnConflict {
  const { start } = cursor;
  cursor.expect('on', 'conflict');
  cursor.refuse('on', 'constraint');
  const columns = cursor.at('(') ? cursor.parenthesized(parseIdentifier) : [];
  if (cursor.at('where')) throw cursor.unsupported('WHERE before the DO of ON CONFLICT');
  cursor.expect('do');
  if (cursor.accept('nothing')) return { columns, action: 'nothing', where: undefined, span: cursor.spanFrom(start) };
  cursor.expect('update', 'set');
  const action = cursor.list(parseAssignments, atClauseEnd).flat();
  return { columns, action, where: parseCondition(cursor, 'where'), span: cursor.spanFrom(start) };
}

function parseTarget(cursor: Cursor): NamedTable {
  cursor.refuse('only');
  const name = parseQualifiedName(cursor, "a table's name");
  const alias = cursor.at('set') ? undefined : parseTableAlias(cursor);
  if (alias?.columns.length) throw cursor.error('Expected an alias without names for columns.', alias.span);
  return { kind: 'table', name, alias, span: cursor.spanFrom(name.span.start) };
}

export function parseUpdate(cursor: Cursor, withClause: WithClause | undefined): Update {
  const start = withClause?.span.start ?? cursor.start;
  cursor.advance();
  const table = parseTarget(cursor);
  cursor.expect('set');
  const assignments = cursor.list(parseAssignments, atClauseEnd).flat();
  const from = cursor.accept('from') ? parseTables(cursor) : [];
  const where = parseCondition(cursor, 'where');
  cursor.refuse('returning');
  return { kind: 'update', with: withClause, table, assignments, from, where, span: cursor.spanFrom(start) };
}

/** `a = 1` or `(a, b) = (1, 2)`. */
function parseAssignments(cursor: Cursor): Update['assignments'] {
  const isRow = cursor.at('(');
  const columns = isRow ? cursor.parenthesized(parseIdentifier) : [parseIdentifier(cursor)];
  if (cursor.at('.')) throw cursor.expected('"="', 'The column to set is named without its table.');
  cursor.expect('=');
  if (isRow && cursor.atQueryParenthesis()) throw cursor.unsupported('Setting several columns from one subquery');
  const { start } = cursor;
  if (isRow) cursor.accept('row');
  const values = isRow ? cursor.parenthesized(parseValueOrDefault) : [parseValueOrDefault(cursor)];
  if (values.length !== columns.length) {
    throw cursor.error(`Expected ${columns.length} values, but found ${values.length}.`, cursor.spanFrom(start));
  }
  return columns.map((column, position) => ({ column, value: values[position] }));
}

export function parseDelete(cursor: Cursor, withClause: WithClause | undefined): Delete {
  const start = withClause?.span.start ?? cursor.start;
  cursor.expect('delete', 'from');
  const table = parseTarget(cursor);
  const using = cursor.accept('using') ? parseTables(cursor) : [];
  const where = parseCondition(cursor, 'where');
  cursor.refuse('returning');
  return { kind: 'delete', with: withClause, table, using, where, span: cursor.spanFrom(start) };
}

export function parseTruncate(cursor: Cursor): Delete {
  const { start } = cursor.advance();
  cursor.accept('table');
  const name = parseQualifiedName(cursor, "a table's name");
  if (cursor.at(',')) throw cursor.unsupported('TRUNCATE of several tables at once');
  for (const keyword of ['cascade', 'restart']) cursor.refuse(keyword);
  const table: NamedTable = { kind: 'table', name, alias: undefined, span: name.span };
  return { kind: 'delete', with: undefined, table, using: [], where: undefined, span: cursor.spanFrom(start) };
}

export function parseCopy(cursor: Cursor): Copy {
  const { start } = cursor.advance();
  if (cursor.at('from', 'database')) throw cursor.unsupported('COPY FROM DATABASE');
  const isQuery = cursor.at('(');
  const target = isQuery ? parseParenthesizedQuery(cursor) : parseQualifiedName(cursor, 'a table or a query');
  const columns = !isQuery && cursor.at('(') ? cursor.parenthesized(parseIdentifier) : [];
  if (isQuery && !cursor.at('to')) throw cursor.expected('TO');
  const direction = cursor.expectOneOf('to', 'from');
  for (const keyword of ['stdin', 'stdout', 'program']) {
    if (cursor.at(keyword)) throw cursor.unsupported(`COPY ${direction} ${keyword}`.toUpperCase());
  }
  if (cursor.token.kind !== 'string' && cursor.token.kind !== 'parameter') throw cursor.expected('a path in quotes');
  const path = parseValue(cursor);
  cursor.accept('with');
  const options = cursor.at('(') ? cursor.parenthesized(parseOption) : parseBareOptions(cursor);
  return { kind: 'copy', direction, target, columns, path, options, span: cursor.spanFrom(start) };
}

/** PostgreSQL's older spelling: `CSV HEADER DELIMITER AS ';'`. */
function parseBareOptions(cursor: Cursor): Option[] {
  const options: Option[] = [];
  while (!cursor.atStatementEnd()) {
    const span = cursor.tokenSpan();
    if (cursor.at('where')) throw cursor.unsupported('COPY with WHERE');
    const name = parseLabel(cursor, 'options in parentheses').toLowerCase();
    if (name === 'csv' || name === 'binary') {
      options.push({ name: 'format', value: impliedLiteral('string', name, span), span });
    } else if (cursor.accept('as') || cursor.token.kind === 'string') {
      options.push({ name, value: parseValue(cursor), span: cursor.spanFrom(span.start) });
    } else {
      options.push({ name, value: { kind: 'constant', value: true, span }, span });
    }
  }
  return options;
}
