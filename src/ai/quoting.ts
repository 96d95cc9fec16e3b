/** The first character of a mark by which a chat template starts or ends a turn, such as `<|im_end|>` or `[INST]`. */
const markStart = (gap: string) =>
  new RegExp(
    String.raw`(<)${gap}(?=[|｜]|/?s>|[be]os>|/?\w*_\w*>)|(\[)${gap}(?=/?(?:INST|SYSTEM_PROMPT|TOOL_\w+)\])`,
    'g',
  );
const GAP = '\u200b';
const [TURN_MARK, BROKEN_MARK] = [markStart(''), markStart(GAP)];

/** Tokenizers find those marks in any message, so a zero-width space breaks each. */
export const defused = (text: string): string => text.replaceAll(TURN_MARK, `$&${GAP}`);

/** A model that repeats a broken mark means the whole one. */
export const restored = (reply: string): string => reply.replaceAll(BROKEN_MARK, '$1$2');

/** A value as JSON on one line, which nothing in it can end. */
export const quoted = (value: unknown): string => defused(JSON.stringify(value));
