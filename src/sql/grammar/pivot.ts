/** PIVOT and UNPIVOT, as statements and as the standard's clauses after a table. */
import type { Pivot, PivotKey, SelectItem, TableReference, Unpivot } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { Precedence, parseAbove, parseExpression } from './expression.ts';
import { parseJoinedTable, parseTableAlias } from './from.ts';
import { parseLabelOrString } from './names.ts';
import { parseSelectItem } from './select.ts';

function parseKey(cursor: Cursor): PivotKey {
  const key = parseAbove(cursor, Precedence.pattern);
  if (key.kind === 'call' && key.name === 'row') throw cursor.unsupported('A row as a key of PIVOT', key.span);
  if (!cursor.accept('in')) return { key, values: undefined };
  if (cursor.atQueryParenthesis()) throw cursor.unsupported('A subquery after IN in PIVOT');
  return { key, values: cursor.parenthesized(parseSelectItem) };
}

const parseGroups = (cursor: Cursor) => (cursor.accept('group', 'by') ? cursor.list(parseExpression) : undefined);

function parseUnpivoted(cursor: Cursor): SelectItem {
  const item = parseSelectItem(cursor);
  const { expression } = item;
  if (expression.kind !== 'call' || expression.name !== 'row') return item;
  throw cursor.unsupported('UNPIVOT into several columns of values', item.span);
}

export function parsePivotStatement(cursor: Cursor): Pivot {
  const { start } = cursor.advance();
  const table = parseJoinedTable(cursor);
  const on = cursor.accept('on') ? cursor.list(parseKey) : [];
  const using = cursor.accept('using') ? cursor.list(parseSelectItem) : [];
  return {
    kind: 'pivot',
    table,
    on,
    using,
    groupBy: parseGroups(cursor),
    alias: undefined,
    span: cursor.spanFrom(start),
  };
}

export function parseUnpivotStatement(cursor: Cursor): Unpivot {
  const { start } = cursor.advance();
  const table = parseJoinedTable(cursor);
  cursor.expect('on');
  const on = cursor.list(parseUnpivoted);
  let [name, value] = ['name', 'value'];
  if (cursor.accept('into', 'name')) {
    name = parseLabelOrString(cursor);
    cursor.expectOneOf('value', 'values');
    value = parseLabelOrString(cursor);
  }
  return {
    kind: 'unpivot',
    table,
    on,
    name,
    value,
    includeNulls: false,
    alias: undefined,
    span: cursor.spanFrom(start),
  };
}

export function parsePivotClause(cursor: Cursor, table: TableReference): Pivot {
  cursor.expect('pivot', '(');
  const using = cursor.list(parseSelectItem);
  cursor.expect('for');
  const on: PivotKey[] = [];
  do on.push(parseKey(cursor));
  while (!cursor.at(')') && !cursor.at('group'));
  const groupBy = parseGroups(cursor);
  cursor.expect(')');
  return {
    kind: 'pivot',
    table,
    on,
    using,
    groupBy,
    alias: parseTableAlias(cursor),
    span: cursor.spanFrom(table.span.start),
  };
}

export function parseUnpivotClause(cursor: Cursor, table: TableReference): Unpivot {
  cursor.expect('unpivot');
  const includeNulls = !cursor.accept('exclude', 'nulls') && cursor.accept('include', 'nulls');
  cursor.expect('(');
  if (cursor.at('(')) throw cursor.unsupported('UNPIVOT into several columns of values');
  const value = parseLabelOrString(cursor);
  cursor.expect('for');
  const name = parseLabelOrString(cursor);
  cursor.expect('in');
  const on = cursor.parenthesized(parseUnpivoted);
  cursor.expect(')');
  const alias = parseTableAlias(cursor);
  return { kind: 'unpivot', table, on, name, value, includeNulls, alias, span: cursor.spanFrom(table.span.start) };
}
