import type { Join, JoinCondition, TableAlias, TableReference } from '../ast.ts';
import { words } from '../keywords.ts';
import { type Arguments, parseArgument } from './call.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { isFunctionName, isName, parseColumnAliases, parseIdentifier, parseName, parseQualifiedName } from './names.ts';
import { asQuery, selectAllFrom } from './nodes.ts';
import { atClauseEnd } from './order.ts';
import { parsePivotClause, parseUnpivotClause } from './pivot.ts';
import { parseParenthesizedQuery, parseValues } from './query.ts';
import { parseSample } from './sample.ts';

const joinStarts = words('join inner left right full cross natural semi anti asof positional');

export function parseTables(cursor: Cursor): TableReference[] {
  return cursor.list(parseJoinedTable, () => atClauseEnd(cursor) || cursor.at('select'));
}

export function parseJoinedTable(cursor: Cursor): TableReference {
  cursor.descend();
  const { start } = cursor;
  let table = parseTable(cursor);
  for (;;) {
    if (joinStarts.has(cursor.token.key)) table = parseJoin(cursor, table, start);
    else if (cursor.at('pivot')) table = parsePivotClause(cursor, table);
    else if (cursor.at('unpivot')) table = parseUnpivotClause(cursor, table);
    else break;
  }
  cursor.ascend();
  return table;
}

function parseJoin(cursor: Cursor, left: TableReference, start: number): Join {
  cursor.refuse('positional', 'join');
  const modifier = cursor.acceptOneOf('natural', 'asof', 'cross');
  const type = modifier === 'cross' ? modifier : parseJoinType(cursor);
  cursor.expect('join');
  const takesCondition = modifier === undefined || modifier === 'asof';
  // In `a JOIN b JOIN c ON x ON y`, the joins before this one's condition belong to its right side.
  const right = takesCondition ? parseJoinedTable(cursor) : parseTable(cursor);
  const implied = modifier === 'natural' ? ({ kind: 'natural' } as const) : undefined;
  const condition = takesCondition ? parseJoinCondition(cursor) : implied;
  return { kind: 'join', type, asof: modifier === 'asof', left, right, condition, span: cursor.spanFrom(start) };
}

function parseJoinType(cursor: Cursor): Join['type'] {
  const side = cursor.acceptOneOf('left', 'right', 'full');
  if (side === undefined) return cursor.acceptOneOf('inner', 'semi', 'anti') ?? 'inner';
  if (cursor.accept('outer') || side !== 'left') return side;
  return cursor.acceptOneOf('semi', 'anti') ?? side;
}

function parseJoinCondition(cursor: Cursor): JoinCondition {
  if (cursor.expectOneOf('on', 'using') === 'on') return { kind: 'on', expression: parseExpression(cursor) };
  return { kind: 'using', columns: cursor.parenthesized(parseIdentifier) };
}

function parseTable(cursor: Cursor): TableReference {
  let table = parseAliasedTable(cursor);
  if (cursor.accept('tablesample')) {
    table = { kind: 'sampled', table, sample: parseSample(cursor), span: cursor.spanFrom(table.span.start) };
  }
  if (cursor.at('at', '(')) throw cursor.unsupported('Time travel with AT');
  return table;
}

function parseAliasedTable(cursor: Cursor): TableReference {
  const { start } = cursor;
  const lateral = cursor.accept('lateral');
  if (cursor.atQueryParenthesis() || cursor.at('values', '(')) {
    const query = cursor.at('(') ? parseParenthesizedQuery(cursor) : asQuery(parseValues(cursor, false));
    return { kind: 'derived', query, lateral, alias: parseTableAlias(cursor), span: cursor.spanFrom(start) };
  }
  if (isFunctionName(cursor.token) && cursor.peek().key === '(') {
    return parseTableFunction(cursor, cursor.advance().value, lateral, start);
  }
  if (lateral) throw cursor.expected('a subquery or a function after LATERAL');
  if (cursor.accept('(')) {
    const inner = parseJoinedTable(cursor);
    cursor.expect(')');
    const alias = parseTableAlias(cursor);
    if (alias === undefined) return inner;
    const query = asQuery(selectAllFrom(inner, inner.span));
    return { kind: 'derived', query, lateral, alias, span: cursor.spanFrom(start) };
  }
  if (cursor.token.kind === 'string') {
    return { kind: 'file', path: cursor.advance().value, alias: parseTableAlias(cursor), span: cursor.spanFrom(start) };
  }
  cursor.refuse('only');
  const name = parseQualifiedName(cursor, 'a table');
  if (cursor.at(':')) throw cursor.unsupported('An alias before a table');
  if (cursor.at('(')) {
    const isBuiltIn = /^(system\.)?(main|pg_catalog)$/i.test(name.parts.slice(0, -1).join('.'));
    if (!isBuiltIn) throw cursor.unsupported('A table function in a schema', name.span);
    return parseTableFunction(cursor, name.parts[name.parts.length - 1], lateral, start);
  }
  return { kind: 'table', name, alias: parseTableAlias(cursor), span: cursor.spanFrom(start) };
}

function parseTableFunction(cursor: Cursor, name: string, lateral: boolean, start: number): TableReference {
  const values: Arguments = { positional: [], named: [] };
  cursor.expect('(');
  cursor.listUntil(')', () => parseArgument(cursor, values, true));
  return {
    kind: 'function',
    name: name.toLowerCase(),
    arguments: values.positional,
    named: values.named,
    lateral,
    withOrdinality: cursor.accept('with', 'ordinality'),
    alias: parseTableAlias(cursor),
    span: cursor.spanFrom(start),
  };
}

export function parseTableAlias(cursor: Cursor): TableAlias | undefined {
  const hasKeyword = cursor.accept('as');
  if (!hasKeyword && !isName(cursor.token)) return undefined;
  const { start } = cursor;
  const name = cursor.token.kind === 'string' ? cursor.advance().value : parseName(cursor, 'a name after AS');
  return { name, columns: parseColumnAliases(cursor), span: cursor.spanFrom(start) };
}
