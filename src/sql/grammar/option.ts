/** The values of settings, and the options of COPY and EXPLAIN. */
import type { Expression, Option } from '../ast.ts';
import { words } from '../keywords.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { isLabel, parseLabel } from './names.ts';
import { call, impliedLiteral } from './nodes.ts';

const constants = words('true false null');
const valueEnds = words(', ) ;');

export function parseOption(cursor: Cursor): Option {
  const { start } = cursor;
  const name = parseLabel(cursor, "an option's name").toLowerCase();
  let value: Expression;
  if (cursor.at(',') || cursor.at(')')) {
    value = { kind: 'constant', value: true, span: cursor.spanFrom(start) };
  } else if (cursor.at('(')) {
    const listStart = cursor.start;
    value = call('list_value', cursor.parenthesized(parseOptionValue), 'special', cursor.spanFrom(listStart));
  } else {
    cursor.acceptOneOf('=', '=>', ':=');
    value = parseOptionValue(cursor);
  }
  return { name, value, span: cursor.spanFrom(start) };
}

/** An expression, where a word on its own stands for its text. */
export function parseOptionValue(cursor: Cursor): Expression {
  const { token } = cursor;
  const next = cursor.peek();
  const isBareWord = isLabel(token) && !constants.has(token.key) && (next.kind === 'end' || valueEnds.has(next.key));
  if (!isBareWord) return parseExpression(cursor);
  cursor.advance();
  return impliedLiteral('string', token.value, cursor.spanFrom(token.start));
}
