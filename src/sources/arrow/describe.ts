import { types } from 'node:util';
import type * as Arrow from 'apache-arrow';
import { type ErrorCode, MorselError } from '../../errors.ts';
import { blockOf } from '../../results/batch.ts';
import { type ArrayData, bytesOf, NO_BYTES, sizesBuffer } from './array-data.ts';
import { concatenate, INLINE_VIEW_BYTES, offsetsView, VIEW_WORDS, viewWords } from './concatenate.ts';
import { type ColumnType, columnType, foreignType, isCount, sameFormat } from './schema.ts';

/**
 * Describes ranges of one column's apache-arrow `Data`. A slice of that has its values and offsets sliced already, but
 * not its bitmaps, nor what its offsets point into. What is to be copied is cut down to the range.
 */
export class Describer {
  private readonly type: ColumnType;
  /** The latest of each, which the next batch mostly shares or extends. */
  private readonly dictionaries = new Map<ColumnType, { chunks: Arrow.Data[]; entries: ArrayData }>();

  constructor(type: ColumnType) {
    this.type = type;
  }

  describe(data: Arrow.Data, first: number, length: number, borrow: boolean): ArrayData {
    return this.range(data, this.type, first, length, borrow);
  }

  private fail(problem: string, code: ErrorCode = 'INPUT'): never {
    const column = this.type.field.name;
    throw new MorselError(code, `In column "${column}", ${problem}.`, { detail: { column } });
  }

  private malformed(problem: string): never {
    return this.fail(`the Arrow data is malformed: ${problem}`);
  }

  private range(data: Arrow.Data, type: ColumnType, first: number, length: number, borrow: boolean): ArrayData {
    if (!isCount(data?.length) || !isCount(data.offset)) this.malformed('an array is missing, or has no valid length');
    if (first + length > data.length) this.malformed(`an array has ${data.length} values, and needs ${first + length}`);
    if (!sameFormat(columnType('', foreignType(data.type), this.type.field.name).field, type.field)) {
      this.malformed(`an array of type ${data.type} differs from the rest of its column`);
    }
    const { layout } = type;
    if (layout.kind === 'null') return { length, nullCount: length, buffers: [], children: [] };
    const cut = (view: ArrayBufferView | undefined, start: number, size?: number) =>
      this.cut(view, start, size, borrow);
    const child = (index: number, start: number, count: number) =>
      this.range(data.children[index], type.children[index], start, count, borrow);
    const bits = (bitmap: ArrayBufferView) => {
      const position = data.offset + first;
      return shiftBits(cut(bitmap, Math.floor(position / 8), Math.ceil(((position % 8) + length) / 8)), position % 8);
    };
    const nullCount = length > 0 && data.nullCount > 0 ? -1 : 0;
    const buffers = [nullCount === 0 ? NO_BYTES : bits(data.nullBitmap)];
    let children: ArrayData[] = [];
    switch (layout.kind) {
      case 'bits':
        buffers.push(length === 0 ? NO_BYTES : bits(data.values));
        break;
      case 'fixed':
        buffers.push(cut(data.values, first * layout.width, length * layout.width));
        break;
      case 'views': {
        const views = cut(data.values, first * VIEW_WORDS * 4, length * VIEW_WORDS * 4);
        const whole = data.variadicBuffers.map((buffer) => cut(buffer, 0));
        const [kept, ...held] = borrow ? [views, ...whole] : trimViews(views, whole);
        buffers.push(kept, ...held, sizesBuffer(held));
        break;
      }
      case 'bytes':
      case 'list': {
        const offsets = cut(data.valueOffsets, first * layout.width, length && (length + 1) * layout.width);
        const limit = layout.kind === 'bytes' ? bytesOf(data.values).length : data.children[0]?.length;
        const span = borrow ? { offsets, begin: 0, size: limit } : this.trimOffsets(offsets, layout.width, limit);
        buffers.push(span.offsets);
        if (layout.kind === 'bytes') buffers.push(cut(data.values, span.begin, span.size));
        else children = [child(0, span.begin, span.size)];
        break;
      }
      case 'fixedList':
        children = [child(0, first * layout.size, length * layout.size)];
        break;
      case 'struct':
        children = type.children.map((_, index) => child(index, first, length));
        break;
    }
    const dictionary = type.dictionary && this.dictionary(data.dictionary, type.dictionary);
    return { length, nullCount, buffers, children, dictionary };
  }

  /** `size` bytes of a buffer, or all the rest. */
  private cut(view: ArrayBufferView | undefined, start: number, size: number | undefined, borrow: boolean): Uint8Array {
    if (size === 0) return NO_BYTES;
    const bytes = bytesOf(view);
    const end = size === undefined ? bytes.length : start + size;
    if (end > bytes.length) {
      this.malformed(`a buffer has ${bytes.length} bytes, and needs ${end}. It may have been transferred`);
    }
    if (borrow && bytes.length > 0 && !types.isSharedArrayBuffer(bytes.buffer) && !blockOf(bytes.buffer)) {
      const problem = 'a buffer cannot be borrowed, since it could be detached during a query';
      this.fail(`${problem}. Keep the data in a SharedArrayBuffer, or leave out the borrow option`);
    }
    return bytes.subarray(start, end);
  }

  /** Offsets that begin at 0, and the span that they cover. The scan checks those in between. */
  private trimOffsets(bytes: Uint8Array, width: number, limit: number) {
    if (bytes.length === 0) return { offsets: bytes, begin: 0, size: 0 };
    const offsets = offsetsView(bytes, width);
    const [begin, end] = [Number(offsets[0]), Number(offsets[offsets.length - 1])];
    if (!(begin >= 0 && begin <= end && end <= limit)) {
      this.malformed(`its offsets run from ${begin} to ${end}, in data of length ${limit}`);
    }
    if (begin === 0) return { offsets: bytes, begin, size: end };
    const shifted =
      offsets instanceof Int32Array ? offsets.map((at) => at - begin) : offsets.map((at) => at - BigInt(begin));
    return { offsets: bytesOf(shifted), begin, size: end - begin };
  }

  /** A dictionary is always copied, and comes in several chunks where it grew by deltas. */
  private dictionary(vector: Arrow.Vector | undefined, type: ColumnType): ArrayData {
    if (!vector?.data?.length) this.malformed('a dictionary is missing');
    const chunks = [...vector.data];
    const latest = this.dictionaries.get(type);
    const known = latest?.chunks.every((chunk, index) => chunk === chunks[index]) ? latest : undefined;
    const added = chunks.slice(known?.chunks.length).map((chunk) => this.range(chunk, type, 0, chunk.length, false));
    const parts = known ? [known.entries, ...added] : added;
    const entries = concatenate(parts, type, (problem, code) => this.fail(problem, code));
    this.dictionaries.set(type, { chunks, entries });
    return entries;
  }
}

function shiftBits(bits: Uint8Array, distance: number): Uint8Array {
  return distance === 0 ? bits : bits.map((byte, index) => (byte >> distance) | (bits[index + 1] << (8 - distance)));
}

/** The views, then their data buffers, cut down to what the views use. A view that is out of bounds stays so. */
function trimViews(views: Uint8Array, data: readonly Uint8Array[]): Uint8Array[] {
  const words = viewWords(views);
  const begins = data.map(({ length }) => length);
  const ends = data.map(() => 0);
  const isLong = (view: number) => words[view] > INLINE_VIEW_BYTES && words[view + 2] < data.length;
  for (let view = 0; view < words.length; view += VIEW_WORDS) {
    if (!isLong(view)) continue;
    const buffer = words[view + 2];
    begins[buffer] = Math.min(begins[buffer], words[view + 3]);
    ends[buffer] = Math.max(ends[buffer], words[view + 3] + words[view]);
  }
  for (let view = 0; view < words.length; view += VIEW_WORDS) {
    if (isLong(view)) words[view + 3] -= begins[words[view + 2]];
  }
  return [bytesOf(words), ...data.map((buffer, index) => buffer.subarray(begins[index], ends[index]))];
}
