import type { FrameBound, WindowFrame, WindowSpecification } from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { isName, parseIdentifier } from './names.ts';
import { atClauseEnd, parseOrderBy } from './order.ts';

const windowClauses = words('partition rows range groups');

/** What follows OVER. */
export function parseOver(cursor: Cursor): WindowSpecification {
  if (cursor.at('(')) return parseWindow(cursor);
  if (!isName(cursor.token)) throw cursor.expected('"(" or the name of a window');
  const base = parseIdentifier(cursor);
  return { base, partitionBy: [], orderBy: [], frame: undefined, span: base.span };
}

export function parseWindow(cursor: Cursor): WindowSpecification {
  const { start } = cursor;
  cursor.expect('(');
  cursor.descend();
  const base = isName(cursor.token) && !windowClauses.has(cursor.token.key) ? parseIdentifier(cursor) : undefined;
  const isPartitioned = cursor.accept('partition');
  if (isPartitioned) cursor.expect('by');
  const partitionBy = isPartitioned ? cursor.list(parseExpression, atClauseEnd) : [];
  const orderBy = cursor.at('order') ? parseOrderBy(cursor) : [];
  const frame = parseFrame(cursor);
  cursor.ascend();
  cursor.expect(')');
  return { base, partitionBy, orderBy, frame, span: cursor.spanFrom(start) };
}

const boundOrder = ['unboundedPreceding', 'preceding', 'currentRow', 'following', 'unboundedFollowing'];

function parseFrame(cursor: Cursor): WindowFrame | undefined {
  const position = cursor.start;
  const unit = cursor.acceptOneOf('rows', 'range', 'groups');
  if (unit === undefined) return undefined;
  const hasEnd = cursor.accept('between');
  const start = parseBound(cursor);
  if (hasEnd) cursor.expect('and');
  const end: FrameBound = hasEnd ? parseBound(cursor) : { kind: 'currentRow' };
  const isBackwards = boundOrder.indexOf(start.kind) > boundOrder.indexOf(end.kind);
  if (isBackwards || start.kind === 'unboundedFollowing' || end.kind === 'unboundedPreceding') {
    throw cursor.error('Expected a frame that starts before it ends.', cursor.spanFrom(position));
  }
  const exclude = cursor.accept('exclude') ? parseExclusion(cursor) : 'noOthers';
  return { unit, start, end, exclude, span: cursor.spanFrom(position) };
}

function parseBound(cursor: Cursor): FrameBound {
  if (cursor.accept('unbounded', 'preceding')) return { kind: 'unboundedPreceding' };
  if (cursor.accept('unbounded', 'following')) return { kind: 'unboundedFollowing' };
  if (cursor.accept('current', 'row')) return { kind: 'currentRow' };
  const offset = parseExpression(cursor);
  return { kind: cursor.expectOneOf('preceding', 'following'), offset };
}

function parseExclusion(cursor: Cursor): WindowFrame['exclude'] {
  if (cursor.accept('current', 'row')) return 'currentRow';
  if (cursor.accept('no', 'others')) return 'noOthers';
  const exclusion = cursor.acceptOneOf('group', 'ties');
  if (exclusion === undefined) throw cursor.expected('CURRENT ROW, GROUP, TIES or NO OTHERS');
  return exclusion;
}
