import { constants } from 'node:buffer';
import { MorselError } from '../errors.ts';
import type { Batch } from './batch.ts';

/** A slice of a string keeps the whole of it alive, so this bounds what one kept value can pin. */
const WINDOW_BYTES = 2048;

/** Decodes a window of values at a time and slices it, since a call of the decoder costs as much as many slices. */
export function decodeText(batch: Batch, array: number): string[] {
  const { bytes, words } = batch;
  const length = batch.length(array);
  const offsets = batch.start(array, 1) >> 2;
  const data = batch.start(array, 2);
  const values = new Array<string>(length);
  for (let row = 0; row < length; ) {
    const begin = words[offsets + row];
    let last = row + 1;
    while (last < length && words[offsets + last + 1] - begin <= WINDOW_BYTES) last++;
    const end = words[offsets + last];
    const window = decode(bytes, data + begin, data + end);
    if (last === row + 1) {
      values[row++] = window;
      continue;
    }
    const isAscii = window.length === end - begin;
    for (let from = 0; row < last; row++) {
      const valueEnd = words[offsets + row + 1];
      const to = isAscii ? valueEnd - begin : from + countUnits(bytes, data + words[offsets + row], data + valueEnd);
      values[row] = window.slice(from, to);
      from = to;
    }
  }
  return values;
}

function decode(bytes: Buffer, begin: number, end: number): string {
  if (end - begin <= constants.MAX_STRING_LENGTH) return bytes.toString('utf8', begin, end);
  const problem = `A value of ${end - begin} bytes is too long for a JavaScript string`;
  throw new MorselError('LIMIT', `${problem}. Cast it to BLOB, or read the result as Arrow.`);
}

/** The UTF-16 length of valid UTF-8: one for each byte that starts a character, and two where that is of four bytes. */
function countUnits(bytes: Buffer, begin: number, end: number): number {
  let units = 0;
  for (let index = begin; index < end; index++) {
    const byte = bytes[index];
    units += byte >= 0xf0 ? 2 : (byte & 0xc0) === 0x80 ? 0 : 1;
  }
  return units;
}

export function decodeBytes(batch: Batch, array: number): Uint8Array[] {
  const { words } = batch;
  const offsets = batch.start(array, 1) >> 2;
  const data = new Uint8Array(batch.buffer, batch.start(array, 2));
  const values = new Array<Uint8Array>(batch.length(array));
  for (let row = 0; row < values.length; row++)
    values[row] = data.slice(words[offsets + row], words[offsets + row + 1]);
  return values;
}
