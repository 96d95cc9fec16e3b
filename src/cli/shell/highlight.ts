import { harmless } from '../../control-codes.ts';
import { paint, type Style } from '../terminal.ts';
import { isDotCommand, KEYWORDS, type Piece, piecesOf } from './syntax.ts';

const STYLES: Partial<Record<Piece['kind'], Style>> = {
  string: 'green',
  unended: 'green',
  integer: 'yellow',
  decimal: 'yellow',
  float: 'yellow',
  invalid: 'red',
};

/** Each line is coloured by itself, because a prompt comes between them. */
const coloured = (text: string, style: Style | undefined) =>
  style ? harmless(text).replace(/[^\n]+/g, (line) => paint(style, line, process.stderr)) : harmless(text);

export function highlight(text: string): string {
  if (isDotCommand(text)) return harmless(text);
  // Whatever lies between tokens is space or a comment.
  const between = (gap: string) => coloured(gap, gap.trim() ? 'dim' : undefined);
  let result = '';
  let end = 0;
  for (const piece of piecesOf(text)) {
    const isKeyword = piece.kind === 'word' && KEYWORDS.has(piece.text.toLowerCase());
    result += between(text.slice(end, piece.start)) + coloured(piece.text, isKeyword ? 'cyan' : STYLES[piece.kind]);
    end = piece.start + piece.text.length;
  }
  return result + between(text.slice(end));
}
