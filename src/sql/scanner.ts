import { MorselError } from '../errors.ts';
import type { LiteralType } from './ast.ts';
import { maxTextLength, maxTokens } from './limits.ts';

export type TokenKind = LiteralType | 'word' | 'quotedName' | 'parameter' | 'symbol' | 'end';

const code = (character: string) => character.charCodeAt(0);
const QUOTE = code("'");
const DOUBLE_QUOTE = code('"');
const BACKSLASH = code('\\');
const DOLLAR = code('$');
const DOT = code('.');
const MINUS = code('-');
const PLUS = code('+');
const SLASH = code('/');
const STAR = code('*');
const UNDERSCORE = code('_');
const QUESTION_MARK = code('?');
const LINE_FEED = code('\n');
const RETURN = code('\r');
const LOWER_E = code('e');
const LOWER_CASE_BIT = 0x20;

// Character classes, ordered so that one comparison finds those that continue a word.
const OTHER = 0;
const SPACE = 1;
const SYMBOL = 2;
const DOLLAR_SIGN = 3;
const DIGIT = 4;
const LETTER = 5;

const asciiClasses = Uint8Array.from({ length: 128 }, (_, charCode) => {
  const character = String.fromCharCode(charCode);
  if (/[a-z_]/i.test(character)) return LETTER;
  if (/\d/.test(character)) return DIGIT;
  if (/\s/.test(character)) return SPACE;
  if (character === '$') return DOLLAR_SIGN;
  return '()[]{},;.:+-*/%^<>=!~|&@#'.includes(character) ? SYMBOL : OTHER;
});

/** Symbols of several characters, longest first, by their first character. */
const longSymbols: string[][] = Array.from({ length: 128 }, () => []);
const longSymbolList =
  '!~~* !~~ !~* ~~* ~~~ ->> <-> <=> :: := => -> // ** || << >> <= >= <> != == !~ ~~ ~* ^@ && @> <@';
for (const symbol of longSymbolList.split(' ')) longSymbols[code(symbol)].push(symbol);

/** Text pasted from a web page brings no-break and zero-width spaces, which must not become part of a name. */
const wideSpace = /[\s\u200b]/;

/** Finds where each token starts and ends, with no token objects. Serves both the lexer and the fingerprint. */
export class Scanner {
  start = 0;
  end = 0;
  private count = 0;
  private readonly text: string;

  constructor(text: string) {
    if (text.length > maxTextLength) {
      throw new MorselError('LIMIT', 'The SQL text is longer than 64 MB. Pass bulk data as a table or as parameters.');
    }
    this.text = text;
  }

  next(): TokenKind {
    const start = this.skipBlanks(this.end);
    this.start = start;
    this.end = start;
    if (start >= this.text.length) return 'end';
    if (++this.count > maxTokens) {
      throw new MorselError(
        'LIMIT',
        `The SQL text has more than ${maxTokens} tokens. Pass bulk data as a table or as parameters.`,
      );
    }
    const first = this.codeAt(start);
    switch (this.classAt(start)) {
      case LETTER:
        if ((first | LOWER_CASE_BIT) === LOWER_E && this.codeAt(start + 1) === QUOTE)
          return this.string(start + 1, true);
        this.end = this.skipWord(start + 1);
        return 'word';
      case DIGIT:
        return this.number();
      case SYMBOL:
        return first === DOT && this.classAt(start + 1) === DIGIT ? this.number() : this.symbol(first);
      case DOLLAR_SIGN:
        return this.dollar();
    }
    if (first === QUOTE) return this.string(start, false);
    if (first === DOUBLE_QUOTE) return this.quotedName();
    if (first === QUESTION_MARK) {
      this.end = start + 1;
      return 'parameter';
    }
    const hint = this.text[start] === '`' ? ' Names are quoted with double quotes.' : '';
    throw this.error(`Unexpected character ${JSON.stringify(this.text[start])}.${hint}`, start, start + 1);
  }

  // Reading past the end would make V8 drop its fast path for charCodeAt.
  private codeAt(position: number): number {
    return position < this.text.length ? this.text.charCodeAt(position) : 0;
  }

  private classAt(position: number): number {
    const charCode = this.codeAt(position);
    if (charCode < 128) return asciiClasses[charCode];
    return wideSpace.test(this.text[position]) ? SPACE : LETTER;
  }

  private skipBlanks(from: number): number {
    let position = from;
    for (;;) {
      while (this.classAt(position) === SPACE) position++;
      const charCode = this.codeAt(position);
      if (charCode === MINUS && this.codeAt(position + 1) === MINUS) position = this.skipLine(position);
      else if (charCode === SLASH && this.codeAt(position + 1) === STAR) position = this.skipBlockComment(position);
      else return position;
    }
  }

  private skipLine(from: number): number {
    let position = from;
    while (position < this.text.length && !this.isLineBreak(position)) position++;
    return position;
  }

  private isLineBreak(position: number): boolean {
    const charCode = this.codeAt(position);
    return charCode === LINE_FEED || charCode === RETURN;
  }

  private skipBlockComment(from: number): number {
    let depth = 0;
    for (let position = from; position < this.text.length; position++) {
      const charCode = this.codeAt(position);
      if (charCode === SLASH && this.codeAt(position + 1) === STAR) {
        depth++;
        position++;
      } else if (charCode === STAR && this.codeAt(position + 1) === SLASH) {
        position++;
        if (--depth === 0) return position + 1;
      }
    }
    throw this.error('This comment never ends: expected */.', from, from + 2);
  }

  private skipWord(from: number): number {
    let position = from;
    while (this.classAt(position) >= DOLLAR_SIGN) position++;
    return position;
  }

  /** An underscore counts only between two digits. */
  private skipDigits(from: number): number {
    let position = from;
    while (this.classAt(position) === DIGIT) {
      position++;
      if (this.codeAt(position) === UNDERSCORE && this.classAt(position + 1) === DIGIT) position++;
    }
    return position;
  }

  private number(): TokenKind {
    let kind: TokenKind = 'integer';
    let position = this.skipDigits(this.start);
    if (this.codeAt(position) === DOT) {
      kind = 'decimal';
      position = this.skipDigits(position + 1);
    }
    if ((this.codeAt(position) | LOWER_CASE_BIT) === LOWER_E) {
      const sign = this.codeAt(position + 1);
      const digits = position + (sign === PLUS || sign === MINUS ? 2 : 1);
      if (this.classAt(digits) === DIGIT) {
        kind = 'float';
        position = this.skipDigits(digits);
      }
    }
    // DuckDB reads 0x1F as 0 with the alias x1F.
    if (this.classAt(position) === LETTER) {
      const message = 'Expected a space after this number. Numbers are written in decimal digits.';
      throw this.error(message, this.start, this.skipWord(position));
    }
    this.end = position;
    return kind;
  }

  private symbol(first: number): TokenKind {
    this.end = this.start + 1;
    if (this.classAt(this.end) === SYMBOL) {
      for (const symbol of longSymbols[first]) {
        if (this.text.startsWith(symbol, this.start)) {
          this.end = this.start + symbol.length;
          break;
        }
      }
    }
    return 'symbol';
  }

  private string(opening: number, hasEscapes: boolean): TokenKind {
    for (let position = opening + 1; position < this.text.length; position++) {
      const charCode = this.text.charCodeAt(position);
      if (charCode === BACKSLASH && hasEscapes) {
        position++;
      } else if (charCode === QUOTE) {
        const reopening = this.codeAt(position + 1) === QUOTE ? position + 1 : this.continuation(position + 1);
        if (reopening < 0) {
          this.end = position + 1;
          return 'string';
        }
        position = reopening;
      }
    }
    throw this.error("This string never ends: expected a closing '.", this.start, opening + 1);
  }

  /** Two strings with only space between them, a line break included, are one. Gives the second one's quote or -1. */
  private continuation(from: number): number {
    let position = from;
    let hasLineBreak = false;
    for (; this.classAt(position) === SPACE; position++) hasLineBreak ||= this.isLineBreak(position);
    return hasLineBreak && this.codeAt(position) === QUOTE ? position : -1;
  }

  private quotedName(): TokenKind {
    let closing = this.text.indexOf('"', this.start + 1);
    while (closing >= 0 && this.codeAt(closing + 1) === DOUBLE_QUOTE) closing = this.text.indexOf('"', closing + 2);
    if (closing < 0) throw this.error('This name never ends: expected a closing ".', this.start, this.start + 1);
    this.end = closing + 1;
    if (closing === this.start + 1) {
      throw this.error("Expected a name between the double quotes. The empty string is ''.", this.start, this.end);
    }
    return 'quotedName';
  }

  /** `$1`, `$name`, or a string between two equal tags such as `$$` or `$body$`. */
  private dollar(): TokenKind {
    const { start, text } = this;
    let position = start + 1;
    while (this.classAt(position) >= DIGIT) position++;
    if (this.codeAt(position) !== DOLLAR || this.classAt(start + 1) === DIGIT) {
      if (position === start + 1) throw this.error("Expected a parameter's number or name after $.", start, position);
      this.end = position;
      return 'parameter';
    }
    const tag = text.slice(start, position + 1);
    const closing = text.indexOf(tag, position + 1);
    if (closing < 0) throw this.error('This string never ends: expected its tag again.', start, position + 1);
    this.end = closing + tag.length;
    return 'string';
  }

  private error(message: string, start: number, end: number): MorselError {
    return new MorselError('SYNTAX', message, { span: { start, end } });
  }
}
