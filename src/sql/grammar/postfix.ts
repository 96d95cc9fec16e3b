import type { Expression } from '../ast.ts';
import { parseCall } from './call.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { parseLabel } from './names.ts';
import { call, impliedLiteral } from './nodes.ts';
import { parseType } from './type.ts';

/** Any run of `::type`, `[index]`, `[from:to]`, `.field` and `.function()`. */
export function parsePostfixes(cursor: Cursor, primary: Expression, start: number): Expression {
  let operand = primary;
  for (;;) {
    if (cursor.accept('::')) {
      operand = { kind: 'cast', operand, type: parseType(cursor), isTry: false, span: cursor.spanFrom(start) };
    } else if (cursor.accept('[')) {
      operand = parseSubscript(cursor, operand, start);
    } else if (cursor.accept('.')) {
      operand = parseMember(cursor, operand, start);
    } else {
      return operand;
    }
  }
}

function parseMember(cursor: Cursor, operand: Expression, start: number): Expression {
  const span = cursor.tokenSpan();
  if (cursor.at('*')) throw cursor.unsupported('.* after an expression');
  const name = parseLabel(cursor, 'the name of a field or a function');
  if (cursor.at('(')) return parseCall(cursor, name.toLowerCase(), start, operand);
  return call('struct_extract', [operand, impliedLiteral('string', name, span)], 'field', cursor.spanFrom(start));
}

function parseSubscript(cursor: Cursor, operand: Expression, start: number): Expression {
  const refuseOpenStep = () => cursor.unsupported('A slice with a step and a missing bound');
  if (cursor.at('::')) throw refuseOpenStep();
  const from = cursor.at(':') ? undefined : parseExpression(cursor);
  if (from !== undefined && cursor.accept(']')) {
    return call('array_extract', [operand, from], 'subscript', cursor.spanFrom(start));
  }
  const colon = cursor.tokenSpan();
  if (!cursor.accept(':')) throw cursor.expected('":" or "]"');
  const to = cursor.at(']') || cursor.at(':') ? undefined : parseExpression(cursor);
  const values = [
    operand,
    from ?? impliedLiteral('integer', '1', colon),
    to ?? call('-', [impliedLiteral('integer', '1', colon)], 'operator', colon),
  ];
  if (cursor.at(':')) {
    if (from === undefined || to === undefined) throw refuseOpenStep();
    cursor.advance();
    values.push(parseExpression(cursor));
  }
  cursor.expect(']');
  return call('array_slice', values, 'subscript', cursor.spanFrom(start));
}
