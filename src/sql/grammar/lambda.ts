/** Lambdas, and the syntax that is made of them. */
import type { Expression, LambdaExpression } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { isName, parseName } from './names.ts';
import { call } from './nodes.ts';

/** Whether `x ->` or `(x, i) ->` comes next. */
export function atArrow(cursor: Cursor): boolean {
  if (!cursor.at('(')) return isName(cursor.token) && cursor.peek().key === '->';
  const closing = cursor.peek(2).key === ',' ? 4 : 2;
  return cursor.peek(closing).key === ')' && cursor.peek(closing + 1).key === '->';
}

const parseParameter = (cursor: Cursor): string => parseName(cursor, "a parameter's name");

export function parseLambda(cursor: Cursor): LambdaExpression {
  const { start } = cursor;
  const separator = cursor.accept('lambda') ? ':' : '->';
  const parameters = cursor.at('(') ? cursor.parenthesized(parseParameter) : cursor.list(parseParameter);
  cursor.expect(separator);
  return { kind: 'lambda', parameters, body: parseExpression(cursor), span: cursor.spanFrom(start) };
}

/** From the FOR of `[value FOR x IN list IF condition]`, up to the bracket. */
export function parseComprehension(cursor: Cursor, value: Expression): Expression {
  cursor.expect('for');
  const parameters = cursor.list(parseParameter);
  cursor.expect('in');
  const list = parseExpression(cursor);
  const condition = cursor.accept('if') ? parseExpression(cursor) : undefined;
  const span = cursor.spanFrom(value.span.start);
  const apply = (body: Expression) =>
    call('list_apply', [list, { kind: 'lambda', parameters, body, span }], 'special', span);
  if (!condition) return apply(value);
  const arms = [{ when: condition, result: call('list_value', [value], 'special', span) }];
  return call(
    'flatten',
    [apply({ kind: 'case', operand: undefined, arms, otherwise: undefined, span })],
    'special',
    span,
  );
}
