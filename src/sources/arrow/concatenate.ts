import type { ErrorCode } from '../../errors.ts';
import { type ArrayData, bytesOf, NO_BYTES, sizesBuffer } from './array-data.ts';
import type { ColumnType } from './schema.ts';

/** A view is a length, a prefix, the index of a buffer and an offset in it; or a length and the bytes themselves. */
export const VIEW_WORDS = 4;
export const INLINE_VIEW_BYTES = 12;

/** A copy. */
export const viewWords = (views: Uint8Array): Uint32Array => new Uint32Array(new Uint8Array(views).buffer);

export function offsetsView(bytes: Uint8Array, width: number): Int32Array | BigInt64Array {
  const { buffer, byteOffset, length } = bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
  return width === 4
    ? new Int32Array(buffer, byteOffset, length / 4)
    : new BigInt64Array(buffer, byteOffset, length / 8);
}

type Fail = (problem: string, code: ErrorCode) => never;

/** Joins the chunks of a dictionary, since the C interface has room for only one. Each must be cut to its range. */
export function concatenate(chunks: readonly ArrayData[], type: ColumnType, fail: Fail): ArrayData {
  const parts = chunks.filter(({ length }) => length > 0);
  if (parts.length <= 1) return parts[0] ?? chunks[0];
  const { layout } = type;
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  if (layout.kind === 'null') return { ...parts[0], length, nullCount: length };
  const [{ dictionary }] = parts;
  if (parts.some((part) => part.dictionary !== dictionary)) {
    fail('a dictionary has chunks with dictionaries of their own that differ, which is not supported', 'UNSUPPORTED');
  }
  const joinBytes = (buffer: number) => Buffer.concat(parts.map(({ buffers }) => buffers[buffer]));
  const nullCount = parts.some((part) => part.nullCount !== 0) ? -1 : 0;
  const buffers = [nullCount === 0 ? NO_BYTES : joinBits(parts, 0, length)];
  if (layout.kind === 'bits') buffers.push(joinBits(parts, 1, length));
  if (layout.kind === 'fixed') buffers.push(joinBytes(1));
  if (layout.kind === 'views') buffers.push(...joinViews(parts));
  if (layout.kind === 'bytes' || layout.kind === 'list') buffers.push(joinOffsets(parts, layout.width, length, fail));
  if (layout.kind === 'bytes') buffers.push(joinBytes(2));
  const children = type.children.map((child, index) => {
    const childChunks = parts.map((part) => part.children[index]);
    return concatenate(childChunks, child, fail);
  });
  return { length, nullCount, buffers, children, dictionary };
}

/** A missing bitmap stands for ones. */
function joinBits(parts: readonly ArrayData[], buffer: number, length: number): Uint8Array {
  const joined = new Uint8Array(Math.ceil(length / 8));
  let position = 0;
  for (const part of parts) {
    const bits = part.buffers[buffer];
    for (let row = 0; row < part.length; row++, position++) {
      if (bits.length === 0 || (bits[row >> 3] >> (row & 7)) & 1) joined[position >> 3] |= 1 << (position & 7);
    }
  }
  return joined;
}

function joinOffsets(parts: readonly ArrayData[], width: number, length: number, fail: Fail): Uint8Array {
  const joined = new Float64Array(length + 1);
  let position = 0;
  for (const part of parts) {
    const offsets = offsetsView(part.buffers[1], width);
    const base = joined[position];
    for (let row = 1; row <= part.length; row++) joined[++position] = base + Number(offsets[row]);
  }
  if (width === 8) return bytesOf(BigInt64Array.from(joined, BigInt));
  if (joined[length] >= 2 ** 31) fail('a dictionary is larger than 2 GB. Give it a large type', 'LIMIT');
  return bytesOf(new Int32Array(joined));
}

function joinViews(parts: readonly ArrayData[]): Uint8Array[] {
  const data: Uint8Array[] = [];
  const views = parts.map(({ buffers }) => {
    const words = viewWords(buffers[1]);
    const own = buffers.slice(2, -1);
    for (let view = 0; view < words.length; view += VIEW_WORDS) {
      if (words[view] > INLINE_VIEW_BYTES)
        words[view + 2] = words[view + 2] < own.length ? words[view + 2] + data.length : -1;
    }
    data.push(...own);
    return bytesOf(words);
  });
  return [Buffer.concat(views), ...data, sizesBuffer(data)];
}
