/** Calls with keywords between their arguments. */
import type { Expression } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { Precedence, parseAbove, parseExpression } from './expression.ts';
import { timeUnits } from './interval.ts';
import { isLabel } from './names.ts';
import { call, impliedLiteral } from './nodes.ts';
import { parseValue } from './primary.ts';
import { parseType } from './type.ts';

/** Each is entered at its name, with a parenthesis next. */
export const specialCalls: ReadonlyMap<string, (cursor: Cursor) => Expression> = new Map([
  ['cast', parseCast],
  ['try_cast', parseCast],
  ['extract', parseExtract],
  ['position', parsePosition],
  ['substring', parseSubstring],
  ['trim', parseTrim],
  ['overlay', refuse],
  ['unpack', refuse],
]);

function refuse(cursor: Cursor): never {
  throw cursor.unsupported(cursor.token.key.toUpperCase());
}

function open(cursor: Cursor): number {
  const { start } = cursor.advance();
  cursor.expect('(');
  return start;
}

function close(cursor: Cursor, name: string, values: readonly Expression[], start: number): Expression {
  cursor.expect(')');
  return call(name, values, 'special', cursor.spanFrom(start));
}

function parseCast(cursor: Cursor): Expression {
  const isTry = cursor.at('try_cast');
  const start = open(cursor);
  const operand = parseExpression(cursor);
  cursor.expect('as');
  const type = parseType(cursor);
  cursor.expect(')');
  return { kind: 'cast', operand, type, isTry, span: cursor.spanFrom(start) };
}

function parseExtract(cursor: Cursor): Expression {
  const start = open(cursor);
  const part = parseDatePart(cursor);
  cursor.expect('from');
  return close(cursor, 'date_part', [part, parseExpression(cursor)], start);
}

function parseDatePart(cursor: Cursor): Expression {
  const { token } = cursor;
  if (token.kind === 'string' || token.kind === 'parameter') return parseValue(cursor);
  if (!isLabel(token) || token.key === 'from') throw cursor.expected('a part of a date, such as YEAR');
  cursor.advance();
  const name = timeUnits.get(token.key)?.singular ?? token.value.toLowerCase();
  return impliedLiteral('string', name, cursor.spanFrom(token.start));
}

function parsePosition(cursor: Cursor): Expression {
  const start = open(cursor);
  const first = parseAbove(cursor, Precedence.pattern);
  const separator = cursor.expectOneOf('in', ',');
  const second = parseExpression(cursor);
  return close(cursor, 'position', separator === 'in' ? [second, first] : [first, second], start);
}

function parseSubstring(cursor: Cursor): Expression {
  const start = open(cursor);
  const text = parseExpression(cursor);
  const separator = cursor.expectOneOf(',', 'from', 'for');
  if (separator === ',') return close(cursor, 'substring', [text, ...cursor.list(parseExpression)], start);
  const first = parseExpression(cursor);
  if (separator === 'from') {
    const length = cursor.accept('for') ? [parseExpression(cursor)] : [];
    return close(cursor, 'substring', [text, first, ...length], start);
  }
  const from = cursor.accept('from') ? parseExpression(cursor) : impliedLiteral('integer', '1', first.span);
  return close(cursor, 'substring', [text, from, first], start);
}

function parseTrim(cursor: Cursor): Expression {
  const start = open(cursor);
  const side = cursor.acceptOneOf('both', 'leading', 'trailing');
  const name = side === 'leading' ? 'ltrim' : side === 'trailing' ? 'rtrim' : 'trim';
  if (cursor.accept('from')) return close(cursor, name, cursor.list(parseExpression), start);
  const values = cursor.list(parseExpression);
  if (values.length === 1 && cursor.accept('from')) values.unshift(parseExpression(cursor));
  return close(cursor, name, values, start);
}
