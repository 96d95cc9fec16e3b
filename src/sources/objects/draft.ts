import { LARGEST_EXACT_INTEGER } from '../../types/js-value.ts';
import type { Shape } from '../../types/js-value-shape.ts';
import { NO_BYTES } from '../arrow/array-data.ts';

/** One chunk of a column's values, compact but not yet committed to a type, since a later chunk may widen that. */
export interface Chunk {
  readonly length: number;
  /** A byte for each row: 0 for NULL. */
  readonly valid: Uint8Array;
  /** For each row a number, a boolean, a Date's milliseconds, or the size of a value that has parts. 0 under NULL. */
  readonly numbers: Float64Array;
  /** The bigints that `numbers` has only roughly, and their rows. */
  readonly wide: readonly (readonly [row: number, value: bigint])[];
  /** Strings in UTF-8, or byte arrays, end to end. */
  readonly bytes: Uint8Array;
  readonly children: ReadonlyMap<string, Chunk>;
}

/** About how many bytes the drafts of one table hold in the parts of their values. */
export interface Weight {
  bytes: number;
}

const BYTES_PER_VALUE = 9;
const BYTES_PER_WIDE_VALUE = 96;

export function chunkBytes({ valid, wide, bytes, children }: Chunk): number {
  let total = valid.length * BYTES_PER_VALUE + wide.length * BYTES_PER_WIDE_VALUE + bytes.length;
  for (const child of children.values()) total += chunkBytes(child);
  return total;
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
  private numbers = new Float64Array(0);
  private wide: [number, bigint][] = [];
  private strings: string[] = [];
  private blobs: Uint8Array[] = [];
  private elementCount = 0;

  constructor(name: string, shape: Shape, weight: Weight) {
    this.name = name;
    this.shape = shape;
    this.weight = weight;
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

  /** Ends a chunk. The next begins at row 0. */
  seal(length: number): Chunk {
    if (length > this.valid.length) this.grow(length);
    const numbers = this.numbers.slice(0, length);
    const bytes = this.strings.length > 0 ? encodeStrings(this.strings, numbers) : Buffer.concat(this.blobs);
    const childLength = this.shape.kind === 'array' || this.shape.kind === 'Map' ? this.elementCount : length;
    const children = new Map(Array.from(this.children, ([name, child]) => [name, child.seal(childLength)]));
    const chunk = { length, valid: this.valid.slice(0, length), numbers, wide: this.wide, bytes, children };
    this.valid.fill(0, 0, length);
    this.numbers.fill(0, 0, length);
    this.wide = [];
    this.strings = [];
    this.blobs = [];
    this.elementCount = 0;
    return chunk;
  }

  /** Like `seal`, for the rows of a table, which have nothing but their fields. */
  sealFields(length: number, without: { has(name: string): boolean }): Chunk {
    const fields = [...this.children].filter(([name]) => !without.has(name));
    const children = new Map(fields.map(([name, child]) => [name, child.seal(length)]));
    return { length, valid: NO_BYTES, numbers: new Float64Array(0), wide: [], bytes: NO_BYTES, children };
  }

  private grow(capacity: number): void {
    const { valid, numbers } = this;
    this.valid = new Uint8Array(capacity);
    this.numbers = new Float64Array(capacity);
    this.valid.set(valid);
    this.numbers.set(numbers);
  }

  private addString(value: string): number {
    this.strings.push(value);
    this.weight.bytes += value.length;
    return value.length;
  }

  private addBigint(row: number, value: bigint): number {
    const nearest = Number(value);
    if (Math.abs(nearest) >= LARGEST_EXACT_INTEGER) this.wide.push([row, value]);
    return nearest;
  }

  private addBlob(value: Uint8Array): number {
    const copy = Buffer.from(value);
    this.blobs.push(copy);
    this.weight.bytes += copy.length;
    return copy.length;
  }

  private addList(list: ArrayLike<unknown>): number {
    const item = this.child('item');
    const { length } = list;
    for (let index = 0; index < length; index++) item.set(this.elementCount++, list[index]);
    this.weight.bytes += length * BYTES_PER_VALUE;
    return length;
  }

  private addMap(map: Map<unknown, unknown>): number {
    const [keys, values] = [this.child('key'), this.child('value')];
    const first = this.elementCount;
    for (const [key, value] of map) {
      keys.set(this.elementCount, key);
      values.set(this.elementCount++, value);
    }
    this.weight.bytes += 2 * map.size * BYTES_PER_VALUE;
    return this.elementCount - first;
  }
}

/** Encodes them in one call, and turns `sizes` from UTF-16 units into bytes. */
function encodeStrings(strings: readonly string[], sizes: Float64Array): Uint8Array {
  const joined = strings.join('');
  const bytes = Buffer.from(joined);
  if (bytes.length === joined.length) return bytes;
  for (let row = 0, position = 0; row < sizes.length; row++) {
    const begin = position;
    for (let units = sizes[row]; units > 0; ) {
      const first = bytes[position];
      position += first < 0x80 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
      units -= first < 0xf0 ? 1 : 2;
    }
    sizes[row] = position - begin;
  }
  return bytes;
}
