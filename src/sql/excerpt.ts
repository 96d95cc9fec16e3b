import type { Span } from '../errors.ts';

/** How much of a long line is shown on each side of the span's start. */
const reach = 60;

const wideCharacter = /[\p{Script=Han}\u3000-\u30ff\uac00-\ud7a3\uff01-\uff60\p{Emoji_Presentation}]/u;
const zeroWidthCharacter = /[\p{Mark}\p{Format}]/u;

/** The line of `text` on which `span` starts, with carets under the span. */
export function excerpt(text: string, span: Span): string {
  // An error at the end of the text points just past the last token, not at the blank lines after it.
  const start = Math.min(span.start, text.trimEnd().length);
  let line = 1;
  let lineStart = 0;
  for (const lineBreak of text.slice(0, start).matchAll(/\r\n?|\n/g)) {
    line++;
    lineStart = lineBreak.index + lineBreak[0].length;
  }
  const shownFrom = Math.max(lineStart, start - reach);
  const before = `LINE ${line}: ${shownFrom > lineStart ? '...' : ''}${printable(text.slice(shownFrom, start))}`;
  const [rest] = text.slice(start, start + reach + 1).split(/[\r\n]/, 1);
  const after = printable(rest.slice(0, reach));
  const carets = '^'.repeat(Math.max(1, width(after.slice(0, Math.max(0, span.end - start)))));
  return `${before}${after}${rest.length > reach ? '...' : ''}\n${' '.repeat(width(before))}${carets}`;
}

/** Tabs and control characters would move the text away from its carets. */
function printable(text: string): string {
  return text.replace(/[\p{Control}\p{Surrogate}]/gu, ' ');
}

/** Columns on a terminal. */
function width(text: string): number {
  let columns = 0;
  for (const character of text) {
    if (!zeroWidthCharacter.test(character)) columns += wideCharacter.test(character) ? 2 : 1;
  }
  return columns;
}
