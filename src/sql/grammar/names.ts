import type { Identifier, QualifiedName } from '../ast.ts';
import { functionOnlyWords, reservedWords } from '../keywords.ts';
import type { Token } from '../lexer.ts';
import type { Cursor } from './cursor.ts';

/** Any word, reserved or not. */
export function isLabel(token: Token): boolean {
  return token.kind === 'word' || token.kind === 'quotedName';
}

/** Whether it can name a column or a table. */
export function isName(token: Token): boolean {
  return isFunctionName(token) && !functionOnlyWords.has(token.key);
}

export function isFunctionName(token: Token): boolean {
  return isLabel(token) && !reservedWords.has(token.key);
}

export function parseName(cursor: Cursor, what = 'a name'): string {
  if (isName(cursor.token)) return cursor.advance().value;
  throw cursor.expected(
    what,
    cursor.token.kind === 'word' ? 'That is a keyword: as a name it needs double quotes.' : '',
  );
}

/** A name in a place where no keyword could be meant. */
export function parseLabel(cursor: Cursor, what = 'a name'): string {
  if (!isLabel(cursor.token)) throw cursor.expected(what);
  return cursor.advance().value;
}

export function parseLabelOrString(cursor: Cursor, what = 'a name'): string {
  return cursor.token.kind === 'string' ? cursor.advance().value : parseLabel(cursor, what);
}

export function parseIdentifier(cursor: Cursor): Identifier {
  const span = cursor.tokenSpan();
  return { name: parseName(cursor), span };
}

export function parseQualifiedName(cursor: Cursor, what = 'a name'): QualifiedName {
  const { start } = cursor;
  const parts = [parseName(cursor, what)];
  while (cursor.accept('.')) parts.push(parseLabel(cursor));
  return { parts, span: cursor.spanFrom(start) };
}

/** The optional `(a, b)` that renames the columns of a table. */
export function parseColumnAliases(cursor: Cursor): string[] {
  if (!cursor.at('(')) return [];
  return cursor.parenthesized(() =>
    cursor.token.kind === 'string' ? cursor.advance().value : parseName(cursor, "a column's name"),
  );
}
