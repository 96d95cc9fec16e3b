import { MorselError } from '../errors.ts';
import { words } from './keywords.ts';
import { isLiteral, LiteralTable } from './literals.ts';
import { Scanner, type TokenKind } from './scanner.ts';

export interface Token {
  readonly kind: TokenKind;
  readonly start: number;
  readonly end: number;
  /** What the grammar matches: a symbol, or an unquoted word in lower case. Empty for every other token. */
  readonly key: string;
  /** A name as written and without its quotes, a literal's value, or a parameter's name. */
  readonly value: string;
  /** A literal's index, or a positional parameter's position. */
  readonly index: number;
}

/** The last token is always `end`. */
export function tokenize(text: string): Token[] {
  const scanner = new Scanner(text);
  const table = new LiteralTable();
  const tokens: Token[] = [];
  let questionMarks = 0;
  let hasNumbered = false;
  for (;;) {
    const kind = scanner.next();
    const { start, end } = scanner;
    let key = '';
    let value = '';
    let index = 0;
    if (kind === 'word') {
      value = text.slice(start, end);
      key = value.toLowerCase();
    } else if (kind === 'symbol') {
      key = text.slice(start, end);
    } else if (isLiteral(kind)) {
      index = table.add(kind, text, start, end);
      value = table.literals[index].value;
    } else if (kind === 'quotedName') {
      value = text.slice(start + 1, end - 1).replaceAll('""', '"');
    } else if (kind === 'parameter') {
      value = text.slice(start + 1, end);
      if (value === '') {
        index = ++questionMarks;
      } else if (/^\d/.test(value)) {
        index = parameterPosition(value, start, end);
        hasNumbered = true;
      }
      if (hasNumbered && questionMarks > 0) {
        throw new MorselError('SYNTAX', 'Expected parameters of one style: write all as ? or all as $1, $2.', {
          span: { start, end },
        });
      }
    }
    tokens.push({ kind, start, end, key, value, index });
    if (kind === 'end') return tokens;
  }
}

function parameterPosition(digits: string, start: number, end: number): number {
  if (/^\d{1,9}$/.test(digits) && Number(digits) > 0) return Number(digits);
  throw new MorselError('SYNTAX', 'Expected a parameter numbered from $1, or a name.', { span: { start, end } });
}

const queryStarts = words('select with from table pivot unpivot pivot_wider pivot_longer describe summarize show');
const queryContinuations = words(') union intersect except order limit offset fetch');

export function startsQuery(tokens: readonly Token[], position: number): boolean {
  const { key } = tokens[position];
  return queryStarts.has(key) || (key === 'values' && tokens[position + 1].key === '(');
}

/**
 * The positions of the parentheses that hold a query. `((SELECT 1) UNION ...)` and `((SELECT 1) + ...)` differ only
 * after any number of tokens, so settling all of them in one pass spares the parser from ever going back.
 */
export function findQueryParentheses(tokens: readonly Token[]): Set<number> {
  const found = new Set<number>();
  const open: number[] = [];
  for (let position = 0; position < tokens.length; position++) {
    const { key } = tokens[position];
    if (key === '(') {
      open.push(position);
      if (startsQuery(tokens, position + 1)) found.add(position);
    } else if (key === ')') {
      const opening = open.pop();
      if (opening === undefined || !found.has(opening) || open.at(-1) !== opening - 1) continue;
      if (queryContinuations.has(tokens[position + 1].key)) found.add(opening - 1);
    }
  }
  return found;
}
