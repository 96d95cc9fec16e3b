import { MorselError } from '../../errors.ts';
import { type ArrowField, arrowField, childFields } from '../../types/arrow.ts';
import type { Field, SqlType } from '../../types/sql-type.ts';
import { type ArrayData, batchData, bytesOf, NO_BYTES } from '../arrow/array-data.ts';
import type { ImportedColumn } from '../arrow/import.ts';
import type { Chunk } from './draft.ts';

/** Dates stay in milliseconds, which a double holds exactly, and a HUGEINT may have 39 digits. */
const DRAFTED_FORMATS = new Map([
  ['tsu:', 'tsm:'],
  ['d:38,0', 'd:39,0'],
]);

function draftedField(field: ArrowField): ArrowField {
  const format = DRAFTED_FORMATS.get(field.format) ?? field.format;
  return { ...field, format, children: field.children.map(draftedField) };
}

/** How `encode` lays out a column. */
export const encodedColumn = (field: Field): ImportedColumn => ({
  sqlType: field.type,
  field: draftedField(arrowField(field)),
});

function nullChunk(length: number): Chunk {
  const [valid, numbers] = [new Uint8Array(length), new Float64Array(length)];
  return { length, valid, numbers, wide: [], bytes: NO_BYTES, children: new Map() };
}

/** A field of a chunk in Arrow layout, as the type that it has come to. It is all NULL if it only appeared later. */
export function encodeField(parent: Chunk, { name, type }: Field, length = parent.length): ArrayData {
  return encode(parent.children.get(name) ?? nullChunk(length), type);
}

function encode(chunk: Chunk, type: SqlType): ArrayData {
  const { length, numbers } = chunk;
  if (type.id === 'NULL') return { length, nullCount: length, buffers: [], children: [] };
  const nullCount = chunk.valid.includes(0) ? -1 : 0;
  const array = (buffers: ArrayBufferView[], children: ArrayData[] = []): ArrayData => {
    const validity = nullCount === 0 ? NO_BYTES : toBits(chunk.valid);
    return { length, nullCount, buffers: [validity, ...buffers.map(bytesOf)], children };
  };
  switch (type.id) {
    case 'BOOLEAN':
      return array([toBits(new Uint8Array(numbers))]);
    case 'DOUBLE':
      return array([numbers]);
    case 'VARCHAR':
    case 'BLOB':
      return array([toOffsets(numbers), chunk.bytes]);
    case 'STRUCT':
      return array(
        [],
        type.fields.map((field) => encodeField(chunk, field)),
      );
    case 'LIST': {
      const offsets = toOffsets(numbers);
      return array([offsets], [encodeField(chunk, childFields(type)[0], offsets[length])]);
    }
    case 'MAP': {
      const offsets = toOffsets(numbers);
      const keys = encodeField(chunk, { name: 'key', type: type.key }, offsets[length]);
      const values = encodeField(chunk, { name: 'value', type: type.value }, offsets[length]);
      return array([offsets], [batchData(offsets[length], [keys, values])]);
    }
    default:
      return array([toIntegers(chunk, type.id === 'HUGEINT' ? 4 : 2)]);
  }
}

function toBits(flags: Uint8Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(flags.length / 8));
  for (let row = 0; row < flags.length; row++) bits[row >> 3] |= flags[row] << (row & 7);
  return bits;
}

function toOffsets(sizes: Float64Array): Int32Array {
  const offsets = new Int32Array(sizes.length + 1);
  let end = 0;
  for (let row = 0; row < sizes.length; row++) {
    end += sizes[row];
    offsets[row + 1] = end;
  }
  if (end !== offsets[sizes.length]) throw new MorselError('LIMIT', 'A value is longer than the limit of 1 GB.');
  return offsets;
}

/** Written as 32-bit words, because making a bigint of each would cost more than all the rest. */
function toIntegers({ length, numbers, wide }: Chunk, wordsPerValue: 2 | 4): Int32Array {
  const words = new Int32Array(length * wordsPerValue);
  for (let row = 0; row < length; row++) {
    const value = numbers[row];
    const word = row * wordsPerValue;
    words[word] = value;
    words[word + 1] = Math.floor(value / 2 ** 32);
    if (wordsPerValue === 4 && value < 0) words.fill(-1, word + 2, word + 4);
  }
  const halves = new BigInt64Array(words.buffer);
  for (const [row, value] of wide) {
    halves[(row * wordsPerValue) / 2] = value;
    if (wordsPerValue === 4) halves[2 * row + 1] = value >> 64n;
  }
  return words;
}
