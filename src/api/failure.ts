import { MorselError, type Span } from '../errors.ts';
import { maskUrls } from '../sources/files/urls.ts';
import { excerpt } from '../sql/excerpt.ts';
import { tokenize } from '../sql/lexer.ts';

/** Whatever was thrown, as the error that callers are promised. */
export function asMorselError(error: unknown): MorselError {
  if (error instanceof MorselError) return error;
  const message = error instanceof Error ? error.message : String(error);
  const context = { cause: error };
  if (error instanceof RangeError && message.includes('call stack')) {
    return new MorselError('LIMIT', 'The statement is nested too deeply. Split it into simpler ones.', context);
  }
  if (error instanceof RangeError && message.includes('allocation failed')) {
    return new MorselError('OUT_OF_MEMORY', `JavaScript ran out of memory: ${message}`, context);
  }
  return new MorselError('INTERNAL', `The engine failed unexpectedly: ${message}`, context);
}

/** The same tokens in another text with the same fingerprint, whose literals may be longer or shorter. */
function moveSpan({ start, end }: Span, from: string, to: string): Span {
  const [before, after] = [tokenize(from), tokenize(to)];
  const first = before.findLastIndex((token) => token.start <= start);
  const last = before.findLastIndex((token) => token.start < end);
  return first < 0 || last < first ? { start, end } : { start: after[first].start, end: after[last].end };
}

/** Adds the line of `text` that an error is about. Its span is in `plannedText`, for which the program was made. */
export function withExcerpt(error: MorselError, text: string, plannedText: string): MorselError {
  if (!error.span) return error;
  const span = plannedText === text ? error.span : moveSpan(error.span, plannedText, text);
  const cause = 'cause' in error ? { cause: error.cause } : {};
  const message = `${maskUrls(error.message)}\n\n${excerpt(maskUrls(text), span)}`;
  return new MorselError(error.code, message, { span, detail: error.detail, ...cause });
}
