import { MorselError, type Span } from '../errors.ts';
import type { Literal, LiteralType } from './ast.ts';
import type { TokenKind } from './scanner.ts';

export function isLiteral(kind: TokenKind): kind is LiteralType {
  return kind === 'integer' || kind === 'string' || kind === 'decimal' || kind === 'float';
}

/** Up to this many literals, comparing their texts is faster than hashing them. */
const fewLiterals = 12;

/** Numbers the literals of one SQL text in order of appearance. Tokens with the same text share a number. */
export class LiteralTable {
  readonly literals: Literal[] = [];
  private readonly firstSources: string[] = [];
  private laterSources: Map<string, number> | undefined;

  add(type: LiteralType, text: string, start: number, end: number): number {
    const source = text.slice(start, end);
    const early = this.firstSources.indexOf(source);
    const known = early >= 0 ? early : this.laterSources?.get(source);
    if (known !== undefined) return known;

    const index = this.literals.length;
    if (index < fewLiterals) {
      this.firstSources.push(source);
    } else {
      this.laterSources ??= new Map();
      this.laterSources.set(source, index);
    }
    this.literals.push({ type, value: type === 'string' ? decodeString(source, start) : decodeNumber(source) });
    return index;
  }
}

function decodeNumber(source: string): string {
  return source.includes('_') ? source.replaceAll('_', '') : source;
}

function decodeString(source: string, start: number): string {
  if (source[0] === '$') {
    const tagLength = source.indexOf('$', 1) + 1;
    return source.slice(tagLength, -tagLength);
  }
  if (source[0] !== "'") return decodeEscapes(source.slice(2, -1), { start, end: start + source.length });
  const body = source.slice(1, -1);
  return body.includes("'") ? body.replace(/'\s*'/g, decodeQuotes) : body;
}

/** Two quotes side by side are a quote. With space between them, they join two pieces of one string. */
function decodeQuotes(quotes: string): string {
  return quotes.length === 2 ? "'" : '';
}

const escapes = /'\s*'|\\(?:x[\da-fA-F]{1,2}|[0-7]{1,3}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\s\S])/g;
const controlCharacters: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const loneSurrogate = /\p{Surrogate}/u;

/** The body of `E'...'`, by PostgreSQL's rules: `\x` and octal escapes are bytes of UTF-8. */
function decodeEscapes(body: string, span: Span): string {
  const invalid = (reason: string) => new MorselError('SYNTAX', `Invalid escape in this string: ${reason}.`, { span });
  const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  const decodeBytes = (bytes: number[], more: boolean) => {
    try {
      return utf8.decode(Uint8Array.from(bytes), { stream: more });
    } catch {
      throw invalid('expected bytes that spell UTF-8');
    }
  };
  const decoded = body.replace(escapes, (sequence: string, offset: number) => {
    if (sequence[0] === "'") return decodeQuotes(sequence);
    const letter = sequence[1];
    const digits = sequence.slice(2);
    const isOctal = letter >= '0' && letter <= '7';
    if (isOctal || (letter === 'x' && digits !== '')) {
      const byte = isOctal ? Number.parseInt(letter + digits, 8) : Number.parseInt(digits, 16);
      const next = offset + sequence.length;
      return decodeBytes([byte], /^\\(?:x[\da-fA-F]|[0-7])/.test(body.slice(next, next + 3)));
    }
    if (letter !== 'u' && letter !== 'U') return controlCharacters[letter] ?? letter;
    const codePoint = Number.parseInt(digits, 16);
    if (!(codePoint <= 0x10ffff)) throw invalid('expected a code point as \\uXXXX or \\UXXXXXXXX');
    return String.fromCodePoint(codePoint);
  });
  if (loneSurrogate.test(decoded)) throw invalid('expected both halves of a surrogate pair');
  return decoded;
}
