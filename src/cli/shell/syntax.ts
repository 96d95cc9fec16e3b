// What the shell needs to know of SQL that is still being typed.
import { MorselError } from '../../errors.ts';
import { functionOnlyWords, reservedWords, words } from '../../sql/keywords.ts';
import { Scanner, type TokenKind } from '../../sql/scanner.ts';

export interface Piece {
  /** `unended` is a string, name or comment that is still open. */
  readonly kind: Exclude<TokenKind, 'end'> | 'unended' | 'invalid';
  readonly start: number;
  readonly text: string;
}

/** Most words that the grammar knows may also be names. These seldom are. */
export const KEYWORDS: ReadonlySet<string> = new Set([
  ...reservedWords,
  ...functionOnlyWords,
  ...words(`alter attach between copy delete detach drop exclude exists explain filter insert interval macro over
    partition pragma recursive replace reset schema set tables truncate update use values view`),
]);

/** The tokens of a text, however faulty it is. */
export function piecesOf(text: string): Piece[] {
  const scanner = new Scanner(text);
  const pieces: Piece[] = [];
  for (;;) {
    try {
      const kind = scanner.next();
      if (kind === 'end') return pieces;
      pieces.push({ kind, start: scanner.start, text: text.slice(scanner.start, scanner.end) });
    } catch (error) {
      // The statement itself reports a limit, once it runs.
      if (!(error instanceof MorselError) || !error.span) return pieces;
      const { start, end } = error.span;
      const isUnended = error.message.includes('never ends');
      scanner.end = isUnended ? text.length : end;
      pieces.push({ kind: isUnended ? 'unended' : 'invalid', start, text: text.slice(start, scanner.end) });
    }
  }
}

const isSemicolon = ({ kind, text }: Piece) => kind === 'symbol' && text === ';';

export const isDotCommand = (text: string): boolean => /^\s*\.[a-z]/i.test(text);

/** Whether Enter should run the text, and not start another line. */
export function isComplete(text: string): boolean {
  const last = piecesOf(text).at(-1);
  return isDotCommand(text) || !last || isSemicolon(last);
}

export function statementsOf(text: string): string[] {
  const statements: string[] = [];
  let start: number | undefined;
  for (const piece of piecesOf(text)) {
    if (!isSemicolon(piece)) start ??= piece.start;
    else if (start !== undefined) {
      statements.push(text.slice(start, piece.start));
      start = undefined;
    }
  }
  return start === undefined ? statements : [...statements, text.slice(start)];
}
