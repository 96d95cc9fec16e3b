/** Operators, by PostgreSQL's precedence. */
import type { Span } from '../../errors.ts';
import type { ComparisonOperator, Expression } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { call, impliedLiteral, negateIf } from './nodes.ts';
import { parsePostfixes } from './postfix.ts';
import { parsePrimary } from './primary.ts';
import { parseParenthesizedQuery } from './query.ts';

export const Precedence = {
  none: 0,
  or: 1,
  and: 2,
  not: 3,
  is: 4,
  comparison: 5,
  pattern: 6,
  other: 7,
  sum: 8,
  product: 9,
  power: 10,
  timeZone: 11,
  sign: 12,
  cast: 13,
} as const;

export const infixPrecedence: ReadonlyMap<string, number> = new Map(
  (
    [
      [Precedence.or, 'or'],
      [Precedence.and, 'and'],
      [Precedence.is, 'is isnull notnull'],
      [Precedence.comparison, '= == <> != < <= > >='],
      [Precedence.pattern, 'between in like ilike glob similar'],
      [Precedence.other, '|| & | << >> -> ->> ~ !~ ~* !~* ~~ !~~ ~~* !~~* ~~~ ^@ && @> <@ <-> <=>'],
      [Precedence.sum, '+ -'],
      [Precedence.product, '* / // %'],
      [Precedence.power, '^ **'],
      [Precedence.timeZone, 'at collate overlaps'],
      [Precedence.cast, '::'],
    ] as const
  ).flatMap(([precedence, keys]) => keys.split(' ').map((key) => [key, precedence] as const)),
);

export function parseExpression(cursor: Cursor): Expression {
  return parseAbove(cursor, Precedence.none);
}

/** An expression whose operators all bind more tightly than `floor`. */
export function parseAbove(cursor: Cursor, floor: number): Expression {
  cursor.descend();
  const { start } = cursor;
  let left = parsePrefix(cursor) ?? parsePostfixes(cursor, parsePrimary(cursor), start);
  for (let precedence = nextPrecedence(cursor); precedence > floor; precedence = nextPrecedence(cursor)) {
    left = parseInfix(cursor, left, start, precedence);
  }
  cursor.ascend();
  return left;
}

function nextPrecedence(cursor: Cursor): number {
  const { key } = cursor.token;
  if (key === 'not') {
    const following = cursor.peek().key;
    if (following === 'null') return Precedence.is;
    return infixPrecedence.get(following) === Precedence.pattern ? Precedence.pattern : Precedence.none;
  }
  return infixPrecedence.get(key) ?? Precedence.none;
}

function parsePrefix(cursor: Cursor): Expression | undefined {
  const { key, start } = cursor.token;
  if (cursor.accept('not')) {
    return { kind: 'not', operand: parseAbove(cursor, Precedence.not), span: cursor.spanFrom(start) };
  }
  const isSign = key === '-' || key === '+';
  if (!isSign && key !== '~' && key !== '@') return undefined;
  cursor.advance();
  const operand = parseAbove(cursor, isSign ? Precedence.sign : Precedence.other);
  return call(key === '@' ? 'abs' : key, [operand], 'operator', cursor.spanFrom(start));
}

function parseInfix(cursor: Cursor, left: Expression, start: number, precedence: number): Expression {
  switch (precedence) {
    case Precedence.or:
    case Precedence.and: {
      const kind = precedence === Precedence.or ? 'or' : 'and';
      const chain = [left];
      while (cursor.accept(kind)) chain.push(parseAbove(cursor, precedence));
      const operands = chain.flatMap((operand) => (operand.kind === kind ? operand.operands : operand));
      return { kind, operands, span: cursor.spanFrom(start) };
    }
    case Precedence.is:
      return parseIs(cursor, left, start);
    case Precedence.comparison:
      return parseComparison(cursor, left, start);
    case Precedence.pattern: {
      const negated = cursor.accept('not');
      if (cursor.accept('between')) return parseBetween(cursor, left, start, negated);
      return cursor.accept('in') ? parseIn(cursor, left, start, negated) : parseLike(cursor, left, start, negated);
    }
    case Precedence.timeZone:
      cursor.refuse('collate');
      cursor.refuse('overlaps');
      cursor.expect('at', 'time', 'zone');
      return call('timezone', [parseAbove(cursor, precedence), left], 'special', cursor.spanFrom(start));
    case Precedence.cast:
      // A cast of a whole predicate, as in `a IN (1, 2)::int`.
      return parsePostfixes(cursor, left, start);
    default: {
      const { key } = cursor.advance();
      refuseQuantifier(cursor, key);
      return applySymbol(key, left, parseAbove(cursor, precedence), cursor.spanFrom(start));
    }
  }
}

function applySymbol(symbol: string, left: Expression, right: Expression, span: Span): Expression {
  switch (symbol) {
    case '->':
      return call('json_extract', [left, right], 'operator', span);
    case '->>':
      return call('json_extract_string', [left, right], 'operator', span);
    case '~':
    case '!~':
    case '~*':
    case '!~*': {
      const options = symbol.endsWith('*') ? [impliedLiteral('string', 'i', span)] : [];
      return negateIf(symbol.startsWith('!'), call('regexp_matches', [left, right, ...options], 'special', span));
    }
    default:
      return call(symbol, [left, right], 'operator', span);
  }
}

/** The right operand of an operator that does not chain: `a < b < c` is an error. */
function parseLastOperand(cursor: Cursor, precedence: number): Expression {
  const operand = parseAbove(cursor, precedence);
  if (nextPrecedence(cursor) === precedence) {
    throw cursor.expected('AND or OR', 'Comparisons do not chain: join them with AND, or add parentheses.');
  }
  return operand;
}

function parseIs(cursor: Cursor, operand: Expression, start: number): Expression {
  const { key } = cursor.advance();
  if (key !== 'is') {
    if (key === 'not') cursor.expect('null');
    return { kind: 'is', operand, value: null, negated: key !== 'isnull', span: cursor.spanFrom(start) };
  }
  const negated = cursor.accept('not');
  const test = cursor.expectOneOf('null', 'true', 'false', 'unknown', 'distinct');
  if (test === 'distinct') {
    cursor.expect('from');
    const right = parseLastOperand(cursor, Precedence.is);
    const operator = negated ? 'is not distinct from' : 'is distinct from';
    return { kind: 'comparison', operator, left: operand, right, span: cursor.spanFrom(start) };
  }
  const value = test === 'null' || test === 'unknown' ? null : test === 'true';
  return { kind: 'is', operand, value, negated, span: cursor.spanFrom(start) };
}

function parseComparison(cursor: Cursor, left: Expression, start: number): Expression {
  const { key } = cursor.advance();
  const operator = (key === '==' ? '=' : key === '!=' ? '<>' : key) as ComparisonOperator;
  if (!atQuantifier(cursor)) {
    const right = parseLastOperand(cursor, Precedence.comparison);
    return { kind: 'comparison', operator, left, right, span: cursor.spanFrom(start) };
  }
  const quantifier = cursor.advance().key === 'all' ? 'all' : 'any';
  const source = cursor.atQueryParenthesis() ? parseParenthesizedQuery(cursor) : parseParenthesized(cursor);
  return { kind: 'quantified', operand: left, operator, quantifier, source, span: cursor.spanFrom(start) };
}

function atQuantifier(cursor: Cursor): boolean {
  return cursor.at('any') || cursor.at('all') || cursor.at('some');
}

function refuseQuantifier(cursor: Cursor, operator: string): void {
  if (atQuantifier(cursor)) throw cursor.unsupported(`${operator} ${cursor.token.key}`.toUpperCase());
}

export function parseParenthesized(cursor: Cursor): Expression {
  cursor.expect('(');
  const expression = parseExpression(cursor);
  cursor.expect(')');
  return expression;
}

function parseBetween(cursor: Cursor, operand: Expression, start: number, negated: boolean): Expression {
  if (cursor.at('symmetric')) throw cursor.unsupported('BETWEEN SYMMETRIC');
  cursor.accept('asymmetric');
  const low = parseAbove(cursor, Precedence.and);
  cursor.expect('and');
  const high = parseLastOperand(cursor, Precedence.pattern);
  return { kind: 'between', operand, low, high, negated, span: cursor.spanFrom(start) };
}

function parseIn(cursor: Cursor, operand: Expression, start: number, negated: boolean): Expression {
  if (cursor.atQueryParenthesis()) {
    const source = parseParenthesizedQuery(cursor);
    const span = cursor.spanFrom(start);
    return negateIf(negated, { kind: 'quantified', operand, operator: '=', quantifier: 'any', source, span });
  }
  if (cursor.at('(')) {
    const items = cursor.parenthesized(parseExpression);
    return { kind: 'in', operand, items, negated, span: cursor.spanFrom(start) };
  }
  const container = parseAbove(cursor, Precedence.pattern);
  return negateIf(negated, call('contains', [container, operand], 'special', cursor.spanFrom(start)));
}

function parseLike(cursor: Cursor, text: Expression, start: number, negated: boolean): Expression {
  const { key } = cursor.advance();
  if (key === 'similar') cursor.expect('to');
  refuseQuantifier(cursor, key);
  const pattern = parseLastOperand(cursor, Precedence.pattern);
  if (key === 'similar' || key === 'glob') {
    if (cursor.at('escape')) throw cursor.unsupported(`ESCAPE with ${key === 'glob' ? 'GLOB' : 'SIMILAR TO'}`);
    const span = cursor.spanFrom(start);
    if (key === 'glob') return negateIf(negated, call('~~~', [text, pattern], 'operator', span));
    return negateIf(negated, call('regexp_full_match', [text, pattern], 'special', span));
  }
  if (cursor.accept('escape')) {
    const values = [text, pattern, parseLastOperand(cursor, Precedence.pattern)];
    return negateIf(negated, call(`${key}_escape`, values, 'special', cursor.spanFrom(start)));
  }
  const symbol = `${negated ? '!' : ''}~~${key === 'ilike' ? '*' : ''}`;
  return call(symbol, [text, pattern], 'operator', cursor.spanFrom(start));
}
