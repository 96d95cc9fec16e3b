import { type ArrowField, arrowField, childFields, entryFields } from '../../types/arrow.ts';
import type { Field } from '../../types/sql-type.ts';
import { type ArrayData, batchData, bytesOf, NO_BYTES } from '../arrow/array-data.ts';
import type { ImportedColumn } from '../arrow/import.ts';
import type { Chunk, Chunks } from './draft.ts';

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

/** One of the chunks, as the type that its column has come to. It is used up: numbers are converted in place. */
export function encode(chunks: Chunks | undefined, { name, type }: Field, length: number): ArrayData {
  if (type.id === 'NULL') return { length, nullCount: length, buffers: [], children: [] };
  const bitmapBytes = Math.ceil(length / 8);
  const chunk: Chunk = chunks?.get(name) ?? { length, validity: new Uint8Array(bitmapBytes) };
  const array = (buffers: ArrayBufferView[], children: ArrayData[] = []): ArrayData => {
    const nullCount = chunk.validity.length === 0 ? 0 : -1;
    return { length, nullCount, buffers: [chunk.validity, ...buffers.map(bytesOf)], children };
  };
  const offsets = () => chunk.offsets ?? new Int32Array(length + 1);
  const numbers = () => chunk.numbers ?? new Float64Array(length);
  const parts = (fields: readonly Field[], count: number) =>
    fields.map((field) => encode(chunk.children, field, count));
  const elementCount = chunk.offsets?.[length] ?? 0;
  switch (type.id) {
    case 'BOOLEAN':
      return array([chunk.bytes ?? new Uint8Array(bitmapBytes)]);
    case 'DOUBLE':
      return array([numbers()]);
    case 'VARCHAR':
    case 'BLOB':
      return array([offsets(), chunk.bytes ?? NO_BYTES]);
    case 'STRUCT':
      return array([], parts(type.fields, length));
    case 'LIST':
      return array([offsets()], parts(childFields(type), elementCount));
    case 'MAP':
      return array([offsets()], [batchData(elementCount, parts(entryFields(type), elementCount))]);
    default:
      return array([toIntegers(numbers(), chunk.wide, type.id === 'HUGEINT' ? 4 : 2)]);
  }
}

/** Written as 32-bit words, because making a bigint of each would cost more than all the rest. */
function toIntegers(numbers: Float64Array, wide: Chunk['wide'], wordsPerValue: 2 | 4): Int32Array {
  const words = wordsPerValue === 2 ? new Int32Array(numbers.buffer) : new Int32Array(numbers.length * wordsPerValue);
  for (let row = 0; row < numbers.length; row++) {
    const value = numbers[row];
    const word = row * wordsPerValue;
    words[word] = value;
    words[word + 1] = Math.floor(value / 2 ** 32);
    if (wordsPerValue === 4 && value < 0) words.fill(-1, word + 2, word + 4);
  }
  const halves = new BigInt64Array(words.buffer);
  for (const [row, value] of wide ?? []) {
    halves[(row * wordsPerValue) / 2] = value;
    if (wordsPerValue === 4) halves[2 * row + 1] = value >> 64n;
  }
  return words;
}
