/** The first character of a mark by which a chat template starts or ends a turn, such as `<|im_end|>` or `[INST]`. */
const TURN_MARK = /<(?=[|｜]|\/?s>|[be]os>|\/?\w*_\w*>)|\[(?=\/?(?:INST|SYSTEM_PROMPT|TOOL_\w+)\])/g;

/** Tokenizers find those marks in any message, so a zero-width space breaks each. */
export const defused = (text: string): string => text.replaceAll(TURN_MARK, '$&\u200b');

/** A value as JSON on one line, which nothing in it can end. */
export const quoted = (value: unknown): string => defused(JSON.stringify(value));
