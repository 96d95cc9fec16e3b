const NAMED: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

const spell = (character: string) => NAMED[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Text on one line, with control codes and marks that turn its direction spelled out. */
export const oneLine = (text: string): string => text.replace(/[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu, spell);

/** Text that cannot move a terminal's cursor or change its state, other than by line feeds and tabs. */
export const harmless = (text: string): string => text.replace(/(?![\n\t])[\p{Control}\p{Bidi_Control}]/gu, spell);
