import { MorselError } from '../../errors.ts';
import { LARGEST_EXACT_INTEGER } from '../../types/js-value.ts';
import type { Shape } from '../../types/js-value-shape.ts';
import { NO_BYTES } from '../arrow/array-data.ts';

/** Some rows of a column in Arrow layout, except that numbers stay doubles, since a later chunk may need that. */
export interface Chunk {
  readonly length: number;
  /** Empty where there is no NULL. */
  readonly validity: Uint8Array;
  /** Numbers, or the milliseconds of Dates. */
  readonly numbers?: Float64Array;
  /** The bigints that `numbers` has only roughly, and their rows. */
  readonly wide?: readonly (readonly [row: number, value: bigint])[];
  readonly offsets?: Int32Array;
  /** Text, byte arrays, or the bits of booleans. */
  readonly bytes?: Uint8Array;
  readonly children?: Chunks;
}

/** By name. One that has seen nothing but NULLs is left out. */
export type Chunks = ReadonlyMap<string, Chunk>;

/** What the drafts of one table hold. */
export interface Weight {
  /** Roughly, in the parts of their values. */
  bytes: number;
  /** Each takes room in every row, however few rows have its key. */
  drafts: number;
}

const BYTES_PER_ELEMENT = 9;
const BYTES_PER_WIDE_VALUE = 96;
/** Up to this length, a loop copies ASCII faster than a call into Node.js does. */
const SHORT_STRING = 40;
const LONGEST_VALUE = 2 ** 30;

export function chunkBytes(chunks: Chunks | undefined): number {
  let total = 0;
  for (const { validity, numbers, wide = [], offsets, bytes, children } of chunks?.values() ?? []) {
    for (const buffer of [validity, numbers, offsets, bytes]) total += buffer?.byteLength ?? 0;
    total += wide.length * BYTES_PER_WIDE_VALUE + chunkBytes(children);
  }
  return total;
}

/** Buffers that are left to the collector bring on full collections, which walk all of the caller's objects. */
export function freeChunks(chunks: Chunks | undefined): void {
  for (const { numbers, offsets, bytes, children } of chunks?.values() ?? []) {
    for (const part of [numbers, offsets, bytes]) if (part?.buffer instanceof ArrayBuffer) part.buffer.transfer(0);
    freeChunks(children);
  }
}

/** Takes a column's values one by one, reading each at once, so that a producer may reuse its objects. */
export class Draft {
  readonly shape: Shape;
  private readonly name: string;
  private readonly weight: Weight;
  private readonly children = new Map<string, Draft>();
  /** The fields of the previous object, in its order, which the next one most likely repeats. */
  private readonly expected: Draft[] = [];
  private valid = new Uint8Array(0);
  /** For each row a number, a boolean, a Date's milliseconds, or the size of a value that has parts. 0 under NULL. */
  private numbers = new Float64Array(0);
  private wide: [number, bigint][] = [];
  private bytes = Buffer.alloc(0);
  private byteCount = 0;
  private elementCount = 0;

  constructor(name: string, shape: Shape, weight: Weight) {
    this.name = name;
    this.shape = shape;
    this.weight = weight;
    weight.drafts++;
  }

  child(name: string): Draft {
    let child = this.children.get(name);
    if (!child) {
      child = new Draft(name, this.shape.child(name), this.weight);
      this.children.set(name, child);
    }
    return child;
  }

  /** Rows come in rising order. Those that are skipped are NULL. */
  set(row: number, value: unknown): void {
    const kind = this.shape.observe(value);
    if (kind === 'null') return;
    if (row >= this.valid.length) this.grow(Math.max(2 * row, 64));
    this.valid[row] = 1;
    if (typeof value === 'number') this.numbers[row] = value;
    else if (typeof value === 'string') this.numbers[row] = this.addString(value);
    else if (typeof value === 'boolean') this.numbers[row] = value ? 1 : 0;
    else if (typeof value === 'bigint') this.numbers[row] = this.addBigint(row, value);
    else if (kind === 'Date') this.numbers[row] = (value as Date).getTime();
    else if (kind === 'Uint8Array') this.numbers[row] = this.addBlob(value as Uint8Array);
    else if (kind === 'array') this.numbers[row] = this.addList(value as ArrayLike<unknown>);
    else if (kind === 'Map') this.numbers[row] = this.addMap(value as Map<unknown, unknown>);
    else this.setFields(row, value as Record<string, unknown>);
  }

  setFields(row: number, record: Record<string, unknown>): void {
    const { expected } = this;
    let position = 0;
    for (const name in record) {
      if (position === expected.length || expected[position].name !== name) expected[position] = this.child(name);
      expected[position++].set(row, record[name]);
    }
  }

  /** Ends a chunk of every child. The next begins at row 0. */
  sealChildren(length: number): Chunks {
    const drafts = [...this.children].filter(([, child]) => child.shape.kind !== 'null');
    return new Map(drafts.map(([name, child]) => [name, child.seal(length)]));
  }

  private seal(length: number): Chunk {
    if (length > this.valid.length) this.grow(length);
    const valid = this.valid.subarray(0, length);
    const numbers = this.numbers.subarray(0, length);
    const chunk = { length, validity: valid.includes(0) ? toBits(valid) : NO_BYTES, ...this.sealValues(numbers) };
    valid.fill(0);
    numbers.fill(0);
    this.wide = [];
    this.byteCount = 0;
    this.elementCount = 0;
    return chunk;
  }

  private sealValues(numbers: Float64Array): Partial<Chunk> {
    switch (this.shape.kind) {
      case 'boolean':
        return { bytes: toBits(new Uint8Array(numbers)) };
      case 'string':
      case 'Uint8Array':
        return { offsets: toOffsets(numbers), bytes: new Uint8Array(this.bytes.subarray(0, this.byteCount)) };
      case 'array':
      case 'Map':
        return { offsets: toOffsets(numbers), children: this.sealChildren(this.elementCount) };
      case 'object':
        return { children: this.sealChildren(numbers.length) };
      default:
        return { numbers: numbers.slice(), wide: this.wide };
    }
  }

  private grow(capacity: number): void {
    const { valid, numbers } = this;
    this.valid = new Uint8Array(capacity);
    this.numbers = new Float64Array(capacity);
    this.valid.set(valid);
    this.numbers.set(numbers);
  }

  /** Gives the position of `size` more bytes. */
  private extendBytes(size: number): number {
    const position = this.byteCount;
    if (position + size > this.bytes.length) {
      if (size > LONGEST_VALUE || position + size >= 2 ** 31) throw tooLong();
      const bytes = Buffer.allocUnsafe(Math.min(2 * (position + size), 2 ** 31 - 1));
      this.bytes.copy(bytes, 0, 0, position);
      this.bytes = bytes;
    }
    this.byteCount += size;
    this.weight.bytes += size;
    return position;
  }

  private addString(value: string): number {
    const { length } = value;
    if (length <= SHORT_STRING) {
      const position = this.extendBytes(length);
      const { bytes } = this;
      let units = 0;
      for (let index = 0; index < length; index++) {
        const unit = value.charCodeAt(index);
        bytes[position + index] = unit;
        units |= unit;
      }
      if (units < 0x80) return length;
      this.extendBytes(-length);
    }
    const size = Buffer.byteLength(value);
    if (size !== length) this.shape.requireText(value);
    const position = this.extendBytes(size);
    return this.bytes.write(value, position, size, size === length ? 'latin1' : 'utf8');
  }

  private addBigint(row: number, value: bigint): number {
    const nearest = Number(value);
    if (Math.abs(nearest) >= LARGEST_EXACT_INTEGER) this.wide.push([row, value]);
    return nearest;
  }

  private addBlob(value: Uint8Array): number {
    if (value.length === 0) return 0;
    const position = this.extendBytes(value.length);
    this.bytes.set(value, position);
    return value.length;
  }

  private addList(list: ArrayLike<unknown>): number {
    const item = this.child('item');
    const { length } = list;
    if (length * BYTES_PER_ELEMENT > LONGEST_VALUE) throw tooLong();
    for (let index = 0; index < length; index++) item.set(this.elementCount++, list[index]);
    this.weight.bytes += length * BYTES_PER_ELEMENT;
    return length;
  }

  private addMap(map: Map<unknown, unknown>): number {
    const [keys, values] = [this.child('key'), this.child('value')];
    const first = this.elementCount;
    for (const [key, value] of map) {
      keys.set(this.elementCount, key);
      values.set(this.elementCount++, value);
    }
    this.weight.bytes += 2 * map.size * BYTES_PER_ELEMENT;
    return this.elementCount - first;
  }
}

const tooLong = () => new MorselError('LIMIT', 'A value is longer than the limit of 1 GB.');

function toBits(flags: Uint8Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(flags.length / 8));
  for (let row = 0; row < flags.length; row++) bits[row >> 3] |= flags[row] << (row & 7);
  return bits;
}

function toOffsets(sizes: Float64Array): Int32Array {
  const offsets = new Int32Array(sizes.length + 1);
  for (let row = 0, end = 0; row < sizes.length; row++) {
    end = (end + sizes[row]) | 0;
    offsets[row + 1] = end;
  }
  return offsets;
}
