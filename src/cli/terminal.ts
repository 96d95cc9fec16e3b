import { styleText } from 'node:util';
import { harmless } from '../control-codes.ts';

export type Style = Parameters<typeof styleText>[0];

/** Colours text if the stream is a terminal that wants colour. */
export const paint = (style: Style, text: string, stream: NodeJS.WriteStream = process.stdout): string =>
  styleText(style, text, { stream });

/** A line for the user that is no part of the result. */
export function note(text: string, style?: Style): void {
  process.stderr.write(`${style ? paint(style, harmless(text), process.stderr) : harmless(text)}\n`);
}
