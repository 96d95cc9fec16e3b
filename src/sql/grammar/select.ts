import type { Expression, GroupingElement, GroupingList, NamedWindow, Select, SelectItem } from '../ast.ts';
import { isLiteral } from '../literals.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { parseTables } from './from.ts';
import { timeUnits } from './interval.ts';
import { isName, parseLabelOrString, parseName } from './names.ts';
import { starItem } from './nodes.ts';
import { atClauseEnd } from './order.ts';
import { parseSample } from './sample.ts';
import { parseWindow } from './window.ts';

/** `SELECT ... FROM ...` or `FROM ... [SELECT ...]`, up to ORDER BY. */
export function parseSelect(cursor: Cursor): Select {
  const firstWord = cursor.tokenSpan();
  const { columnsCount } = cursor;
  const leadingFrom = cursor.accept('from') ? parseTables(cursor) : undefined;
  const hasItems = cursor.accept('select');
  const distinct = hasItems && cursor.acceptOneOf('distinct', 'all') === 'distinct';
  const distinctOn = distinct && cursor.accept('on') ? cursor.parenthesized(parseExpression) : [];
  if (hasItems && atClauseEnd(cursor)) throw cursor.expected('an expression to select');
  const items = hasItems ? cursor.list(parseSelectItem, atClauseEnd) : [starItem(firstWord)];
  if (cursor.at('into')) throw cursor.unsupported('SELECT INTO');
  const from = leadingFrom ?? (cursor.accept('from') ? parseTables(cursor) : []);
  const where = parseCondition(cursor, 'where');
  const groupBy = cursor.accept('group') ? parseGroupBy(cursor) : undefined;
  const having = parseCondition(cursor, 'having');
  const leadingQualify = parseCondition(cursor, 'qualify');
  const windows = cursor.accept('window') ? cursor.list(parseNamedWindow) : [];
  const qualify = leadingQualify ?? parseCondition(cursor, 'qualify');
  const sample = cursor.accept('using', 'sample') ? parseSample(cursor) : undefined;
  const hasColumns = cursor.columnsCount > columnsCount || undefined;
  const span = cursor.spanFrom(firstWord.start);
  return {
    kind: 'select',
    distinct,
    distinctOn,
    items,
    from,
    where,
    groupBy,
    having,
    windows,
    qualify,
    sample,
    hasColumns,
    span,
  };
}

export function parseCondition(cursor: Cursor, keyword: string): Expression | undefined {
  return cursor.accept(keyword) ? parseExpression(cursor) : undefined;
}

export function parseSelectItem(cursor: Cursor): SelectItem {
  const { start } = cursor;
  const prefix = isName(cursor.token) && cursor.peek().key === ':' ? cursor.advance().value : undefined;
  if (prefix !== undefined) cursor.expect(':');
  const expression = parseExpression(cursor);
  return { expression, alias: prefix ?? parseAlias(cursor), span: cursor.spanFrom(start) };
}

function parseAlias(cursor: Cursor): string | undefined {
  if (cursor.accept('as')) return parseLabelOrString(cursor, 'a name after AS');
  if (!isName(cursor.token)) return undefined;
  // `placed + 30 days` must not quietly become a column called days.
  if (timeUnits.has(cursor.token.key) && isLiteral(cursor.peek(-1).kind)) {
    throw cursor.expected('AS before this name', 'A length of time is written as INTERVAL 30 DAY.');
  }
  return cursor.advance().value;
}

function parseNamedWindow(cursor: Cursor): NamedWindow {
  const { start } = cursor;
  const name = parseName(cursor, "a window's name");
  cursor.expect('as');
  return { name, window: parseWindow(cursor), span: cursor.spanFrom(start) };
}

function parseGroupBy(cursor: Cursor): Select['groupBy'] {
  cursor.expect('by');
  if (cursor.acceptOneOf('all', '*')) return 'all';
  if (cursor.at('distinct')) throw cursor.unsupported('GROUP BY DISTINCT');
  const elements = cursor.list(parseGroupingElement, atClauseEnd);
  cursor.refuse('with', 'rollup');
  return elements;
}

function parseGroupingElement(cursor: Cursor): GroupingElement {
  const { key, start } = cursor.token;
  cursor.descend();
  let element: GroupingElement;
  if ((key === 'rollup' || key === 'cube') && cursor.peek().key === '(') {
    cursor.advance();
    element = { kind: key, elements: cursor.parenthesized(parseGroupingList), span: cursor.spanFrom(start) };
  } else if (cursor.accept('grouping', 'sets')) {
    element = {
      kind: 'groupingSets',
      elements: cursor.parenthesized(parseGroupingElement),
      span: cursor.spanFrom(start),
    };
  } else {
    element = parseGroupingList(cursor);
  }
  cursor.ascend();
  return element;
}

function parseGroupingList(cursor: Cursor): GroupingList {
  const { start } = cursor;
  if (cursor.accept('(', ')')) return { kind: 'keys', keys: [], span: cursor.spanFrom(start) };
  const key = parseExpression(cursor);
  const isList = key.kind === 'call' && key.name === 'row' && key.spelling === 'special';
  return { kind: 'keys', keys: isList ? key.arguments : [key], span: cursor.spanFrom(start) };
}
