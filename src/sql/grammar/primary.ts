/** The operands of operators: literals, names, brackets and CASE. */

import type { Expression, NamedArgument, StarExpression } from '../ast.ts';
import { isLiteral } from '../literals.ts';
import { parseCall } from './call.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { parseInterval } from './interval.ts';
import { atArrow, parseComprehension, parseLambda } from './lambda.ts';
import {
  isFunctionName,
  isName,
  parseIdentifier,
  parseLabel,
  parseLabelOrString,
  parseQualifiedName,
} from './names.ts';
import { call, castTo, impliedLiteral } from './nodes.ts';
import { parseParenthesizedQuery } from './query.ts';
import { specialCalls } from './special-call.ts';
import { atTypedLiteral, parseType } from './type.ts';

export function parsePrimary(cursor: Cursor): Expression {
  const { kind, key, start } = cursor.token;
  if (isLiteral(kind) || kind === 'parameter') return parseValue(cursor);
  switch (key) {
    case '(':
      return cursor.atQueryParenthesis() ? parseSubquery(cursor, 'scalar', start) : parseRowOrGroup(cursor);
    case '[':
      return parseList(cursor, start);
    case '{':
      return parseStruct(cursor);
    case '*':
      return cursor.peek(2).key === '(' && cursor.peek().key === 'columns' && cursor.accept('*')
        ? parseColumns(cursor, start, true)
        : parseStar(cursor, [], start);
    case '#':
      throw cursor.unsupported('A column reference by #position');
    case 'null':
    case 'true':
    case 'false':
      cursor.advance();
      return { kind: 'constant', value: key === 'null' ? null : key === 'true', span: cursor.spanFrom(start) };
    case 'case':
      return parseCase(cursor);
    case 'array':
      cursor.advance();
      return cursor.at('(') ? parseSubquery(cursor, 'array', start) : parseList(cursor, start);
    case 'exists':
      return cursor.peek().key === '(' && cursor.accept(key) ? parseSubquery(cursor, key, start) : parseNamed(cursor);
    case 'map':
      return cursor.accept('map', '{') ? parseMap(cursor, start) : parseNamed(cursor);
    case 'interval':
      return parseInterval(cursor) ?? parseNamed(cursor);
    case 'lambda':
      return parseLambda(cursor);
    case 'columns':
      return cursor.peek().key === '(' ? parseColumns(cursor, start, false) : parseNamed(cursor);
    default:
      return parseNamed(cursor);
  }
}

/** A literal or a parameter. */
export function parseValue(cursor: Cursor): Expression {
  const { kind, value, index } = cursor.token;
  const span = cursor.tokenSpan();
  if (!isLiteral(kind) && kind !== 'parameter') throw cursor.expected('a value');
  cursor.advanceOverLiteral();
  return kind === 'parameter'
    ? { kind, id: index || value, span }
    : { kind: 'literal', type: kind, value, index, span };
}

function parseColumns(cursor: Cursor, start: number, unpacked: boolean): Expression {
  cursor.expect('columns', '(');
  cursor.columnsCount++;
  const source = atArrow(cursor) ? parseLambda(cursor) : parseExpression(cursor);
  cursor.expect(')');
  return { kind: 'columns', source, unpacked, span: cursor.spanFrom(start) };
}

function parseSubquery(cursor: Cursor, form: 'scalar' | 'exists' | 'array', start: number): Expression {
  return { kind: 'subquery', form, query: parseParenthesizedQuery(cursor), span: cursor.spanFrom(start) };
}

function parseRowOrGroup(cursor: Cursor): Expression {
  const { start } = cursor.advance();
  const first = parseExpression(cursor);
  if (cursor.accept(')')) return first;
  if (!cursor.accept(',')) throw cursor.expected('")"');
  return call('row', [first, ...cursor.listUntil(')', parseExpression)], 'special', cursor.spanFrom(start));
}

function parseList(cursor: Cursor, start: number): Expression {
  cursor.expect('[');
  const first = cursor.at(']') ? undefined : parseExpression(cursor);
  if (first && cursor.at('for')) {
    const comprehension = parseComprehension(cursor, first);
    cursor.expect(']');
    return comprehension;
  }
  if (first && !cursor.accept(',') && !cursor.at(']')) throw cursor.expected('"," or "]"');
  const items = [...(first ? [first] : []), ...cursor.listUntil(']', parseExpression)];
  return call('list_value', items, 'special', cursor.spanFrom(start));
}

function parseStruct(cursor: Cursor): Expression {
  const { start } = cursor.advance();
  const named = cursor.listUntil('}', parseField);
  return { ...call('struct_pack', [], 'special', cursor.spanFrom(start)), named };
}

function parseField(cursor: Cursor): NamedArgument {
  const { start } = cursor;
  const name = parseLabelOrString(cursor, "a field's name");
  cursor.expect(':');
  return { name, value: parseExpression(cursor), span: cursor.spanFrom(start) };
}

function parseMap(cursor: Cursor, start: number): Expression {
  const keys: Expression[] = [];
  const values = cursor.listUntil('}', () => {
    keys.push(parseExpression(cursor));
    cursor.expect(':');
    return parseExpression(cursor);
  });
  const span = cursor.spanFrom(start);
  const lists = [keys, values].map((items) => call('list_value', items, 'special', span));
  return call('map', lists, 'special', span);
}

function parseCase(cursor: Cursor): Expression {
  const { start } = cursor.advance();
  const operand = cursor.at('when') ? undefined : parseExpression(cursor);
  const arms: { when: Expression; result: Expression }[] = [];
  do {
    cursor.expect('when');
    const when = parseExpression(cursor);
    cursor.expect('then');
    arms.push({ when, result: parseExpression(cursor) });
  } while (cursor.at('when'));
  const otherwise = cursor.accept('else') ? parseExpression(cursor) : undefined;
  if (!cursor.accept('end')) throw cursor.expected(otherwise ? 'END' : 'WHEN, ELSE or END');
  return { kind: 'case', operand, arms, otherwise, span: cursor.spanFrom(start) };
}

/** The qualifiers under which built-in functions can be called. Any other is the function's first argument. */
const functionSchemas = new Set(['main', 'pg_catalog', 'system', 'system.main', 'system.pg_catalog']);

/** What starts with a name: a column, `table.*`, a call or a typed literal. */
function parseNamed(cursor: Cursor): Expression {
  const { token, start } = cursor;
  if (isFunctionName(token) && atTypedLiteral(cursor)) return parseTypedLiteral(cursor);
  if (cursor.peek().key === '(') {
    const parseSpecial = specialCalls.get(token.key);
    if (parseSpecial) return parseSpecial(cursor);
    if (isFunctionName(token)) return parseCall(cursor, cursor.advance().value.toLowerCase(), start);
  }
  if (!isName(token)) {
    const hint = token.kind === 'word' ? 'That is a keyword: as a name it needs double quotes.' : '';
    throw cursor.expected('an expression', hint);
  }
  const parts = [cursor.advance().value];
  while (cursor.at('.')) {
    const span = cursor.spanFrom(start);
    cursor.advance();
    if (cursor.at('*')) return parseStar(cursor, parts, start);
    const part = parseLabel(cursor, 'a name or "*"');
    if (cursor.at('(')) {
      const isSchema = functionSchemas.has(parts.join('.').toLowerCase());
      return parseCall(cursor, part.toLowerCase(), start, isSchema ? undefined : { kind: 'column', parts, span });
    }
    parts.push(part);
  }
  return { kind: 'column', parts, span: cursor.spanFrom(start) };
}

function parseTypedLiteral(cursor: Cursor): Expression {
  const { key, start, end } = cursor.token;
  if (cursor.peek().start === end) {
    if (key === 'b') throw cursor.unsupported('A bit string');
    if (key === 'x') return parseHexString(cursor);
    if (cursor.accept('n')) return castTo('varchar', parseValue(cursor), cursor.spanFrom(start));
  }
  const type = parseType(cursor);
  if (cursor.token.kind !== 'string') throw cursor.expected('a string after the name of a type');
  return { kind: 'cast', operand: parseValue(cursor), type, isTry: false, span: cursor.spanFrom(start) };
}

function parseHexString(cursor: Cursor): Expression {
  const { start } = cursor.advance();
  const digits = cursor.token.value;
  if (digits.length % 2 !== 0 || /[^\da-f]/i.test(digits)) throw cursor.expected('pairs of hexadecimal digits');
  cursor.advance();
  const span = cursor.spanFrom(start);
  return castTo('blob', impliedLiteral('string', digits.replace(/../g, '\\x$&'), span), span);
}

function parseStar(cursor: Cursor, qualifier: readonly string[], start: number): StarExpression {
  cursor.expect('*');
  const exclude = parseStarClause(cursor, 'exclude', () => parseQualifiedName(cursor, "a column's name"));
  const replace = parseStarClause(cursor, 'replace', () => {
    const expression = parseExpression(cursor);
    cursor.expect('as');
    return { expression, column: parseIdentifier(cursor) };
  });
  const rename = parseStarClause(cursor, 'rename', () => {
    const column = parseQualifiedName(cursor, "a column's name");
    cursor.expect('as');
    return { column, name: parseLabel(cursor) };
  });
  // Only a column's name can follow `* EXCEPT (`, where a set operation would have a query.
  if (cursor.at('except', '(') && isName(cursor.peek(2)) && cursor.peek(2).key !== 'values') {
    throw cursor.error('Expected EXCLUDE: columns are left out with * EXCLUDE (a, b).');
  }
  return { kind: 'star', qualifier, exclude, replace, rename, span: cursor.spanFrom(start) };
}

function parseStarClause<Item>(cursor: Cursor, keyword: string, parseItem: () => Item): Item[] {
  if (!cursor.accept(keyword)) return [];
  return cursor.at('(') ? cursor.parenthesized(parseItem) : [parseItem()];
}
