import type { Expression, OrderItem } from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { bareStar } from './nodes.ts';

const clauseStarts = words(`
  ) from into where group having window qualify order limit offset fetch union intersect except returning
`);

/** Whether a list has ended, so that the comma before was a trailing one. */
export function atClauseEnd(cursor: Cursor): boolean {
  return cursor.atStatementEnd() || clauseStarts.has(cursor.token.key);
}

export function parseOrderBy(cursor: Cursor): OrderItem[] {
  cursor.expect('order', 'by');
  const span = cursor.tokenSpan();
  if (cursor.accept('all')) return [parseSortOrder(cursor, bareStar(span), span.start)];
  cursor.descend();
  const items = cursor.list(parseOrderItem, atClauseEnd);
  cursor.ascend();
  return items;
}

export function parseOrderItem(cursor: Cursor): OrderItem {
  const { start } = cursor;
  return parseSortOrder(cursor, parseExpression(cursor), start);
}

function parseSortOrder(cursor: Cursor, expression: Expression, start: number): OrderItem {
  if (cursor.at('using')) throw cursor.unsupported('ORDER BY ... USING');
  const direction = cursor.acceptOneOf('asc', 'desc');
  const nulls = cursor.accept('nulls') ? cursor.expectOneOf('first', 'last') : undefined;
  return { expression, direction, nulls, span: cursor.spanFrom(start) };
}
