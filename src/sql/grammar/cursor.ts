import { MorselError, type Span } from '../../errors.ts';
import { findQueryParentheses, startsQuery, type Token, tokenize } from '../lexer.ts';
import { maxNesting } from '../limits.ts';
import { isLiteral } from '../literals.ts';

/** The parser's place in the tokens. It only moves forward. */
export class Cursor {
  readonly text: string;
  readonly bakedLiterals = new Set<number>();
  token: Token;
  /** How many COLUMNS expressions have been read. */
  columnsCount = 0;
  private readonly tokens: readonly Token[];
  private readonly queryParentheses: ReadonlySet<number>;
  private position = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
    this.tokens = tokenize(text);
    this.queryParentheses = findQueryParentheses(this.tokens);
    this.token = this.tokens[0];
  }

  get start(): number {
    return this.token.start;
  }

  peek(distance = 1): Token {
    return this.tokens[Math.max(0, Math.min(this.position + distance, this.tokens.length - 1))];
  }

  /** Takes the current token. A literal taken like this is baked into the tree, so none can be forgotten. */
  advance(): Token {
    if (isLiteral(this.token.kind)) this.bakedLiterals.add(this.token.index);
    return this.advanceOverLiteral();
  }

  /** Takes a token whose value goes into a literal node and nowhere else. */
  advanceOverLiteral(): Token {
    const { token } = this;
    if (token.kind !== 'end') this.token = this.tokens[++this.position];
    return token;
  }

  /** Bakes every literal taken from the offset `start` on, for a node that keeps their source text. */
  bakeLiteralsSince(start: number): void {
    for (let position = this.position - 1; position >= 0 && this.tokens[position].start >= start; position--) {
      const { kind, index } = this.tokens[position];
      if (isLiteral(kind)) this.bakedLiterals.add(index);
    }
  }

  at(key: string, second?: string): boolean {
    return this.token.key === key && (second === undefined || this.peek().key === second);
  }

  /** Takes one word or symbol, or two, if they come next. */
  accept(key: string, second?: string): boolean {
    if (!this.at(key, second)) return false;
    this.advance();
    if (second !== undefined) this.advance();
    return true;
  }

  acceptOneOf<const Key extends string>(...keys: Key[]): Key | undefined {
    return keys.find((key) => this.accept(key));
  }

  expect(...sequence: string[]): void {
    for (const key of sequence) if (!this.accept(key)) throw this.expected(displayKey(key));
  }

  expectOneOf<const Key extends string>(...keys: Key[]): Key {
    const found = this.acceptOneOf(...keys);
    if (found !== undefined) return found;
    const shown = keys.map(displayKey);
    throw this.expected(`${shown.slice(0, -1).join(', ')} or ${shown.at(-1)}`);
  }

  atStatementEnd(): boolean {
    return this.token.kind === 'end' || this.at(';');
  }

  atQuery(): boolean {
    return startsQuery(this.tokens, this.position) || this.atQueryParenthesis();
  }

  atQueryParenthesis(): boolean {
    return this.queryParentheses.has(this.position);
  }

  /** From `start` to the end of the last token taken. */
  spanFrom(start: number): Span {
    return { start, end: Math.max(start, this.peek(-1).end) };
  }

  /** Items between commas. A last comma is allowed before a token at which `ends` holds. */
  list<Item>(parseItem: (cursor: Cursor) => Item, ends?: (cursor: Cursor) => boolean): Item[] {
    const items = [parseItem(this)];
    while (this.accept(',') && !ends?.(this)) items.push(parseItem(this));
    return items;
  }

  /** Any number of items and then `closing`, where the opening bracket has been taken. */
  listUntil<Item>(closing: string, parseItem: (cursor: Cursor) => Item): Item[] {
    const items: Item[] = [];
    while (!this.accept(closing)) {
      items.push(parseItem(this));
      if (!this.accept(',') && !this.at(closing)) throw this.expected(`"," or "${closing}"`);
    }
    return items;
  }

  /** One or more items in parentheses. */
  parenthesized<Item>(parseItem: (cursor: Cursor) => Item): Item[] {
    this.expect('(');
    if (this.at(')')) throw this.expected('at least one item in the parentheses');
    return this.listUntil(')', parseItem);
  }

  /** Every cycle in the grammar passes through a pair of `descend` and `ascend`. */
  descend(): void {
    if (++this.depth <= maxNesting) return;
    const message = `The SQL nests more than ${maxNesting} levels deep. Move inner parts into a WITH clause.`;
    throw new MorselError('LIMIT', message, { span: this.tokenSpan() });
  }

  ascend(): void {
    this.depth--;
  }

  expected(what: string, hint = ''): MorselError {
    const { kind, start, end } = this.token;
    const source = end - start > 40 ? `${this.text.slice(start, start + 40)}...` : this.text.slice(start, end);
    const isQuoted = kind === 'string' || kind === 'quotedName';
    const found = kind === 'end' ? 'the end of the text' : isQuoted ? source : `"${source}"`;
    return this.error(`Expected ${what}, but found ${found}.${hint && ` ${hint}`}`);
  }

  error(message: string, span = this.tokenSpan()): MorselError {
    return new MorselError('SYNTAX', message, { span });
  }

  unsupported(feature: string, span = this.tokenSpan()): MorselError {
    return new MorselError('UNSUPPORTED', `${feature} is not supported.`, { span });
  }

  /** Fails where the next words are `key` and `second`, which start valid SQL that the tree does not model. */
  refuse(key: string, second?: string): void {
    if (!this.at(key, second)) return;
    if (second === undefined) throw this.unsupported(key.toUpperCase());
    throw this.unsupported(`${key} ${second}`.toUpperCase(), { start: this.start, end: this.peek().end });
  }

  tokenSpan(): Span {
    return { start: this.token.start, end: this.token.end };
  }
}

function displayKey(key: string): string {
  return /^[a-z]/.test(key) ? key.toUpperCase() : `"${key}"`;
}
