/**
 * A table of a flatbuffer, whose fields go by number. A read outside the buffer throws a RangeError, which is how
 * damage shows.
 */
export class Table {
  private readonly bytes: Buffer;
  private readonly position: number;
  private readonly directory: number;

  private constructor(bytes: Buffer, pointer: number) {
    this.bytes = bytes;
    this.position = pointer + bytes.readUInt32LE(pointer);
    this.directory = this.position - bytes.readInt32LE(this.position);
  }

  static rootOf(bytes: Buffer): Table {
    return new Table(bytes, 0);
  }

  /** A signed integer of so many bytes, up to four. */
  integer(field: number, width: number, absent = 0): number {
    const place = this.placeOf(field);
    return place ? this.bytes.readIntLE(place, width) : absent;
  }

  long(field: number): bigint {
    const place = this.placeOf(field);
    return place ? this.bytes.readBigInt64LE(place) : 0n;
  }

  table(field: number): Table | undefined {
    const place = this.placeOf(field);
    return place ? new Table(this.bytes, place) : undefined;
  }

  *tables(field: number): Generator<Table> {
    const { start, count } = this.spanOf(field, 4);
    for (let index = 0; index < count; index++) yield new Table(this.bytes, start + 4 * index);
  }

  /** The bytes of a text, or of a vector of structs. */
  vector(field: number, width = 1): Buffer {
    const { start, count } = this.spanOf(field, width);
    return this.bytes.subarray(start, start + count * width);
  }

  private spanOf(field: number, width: number): { start: number; count: number } {
    const place = this.placeOf(field);
    if (!place) return { start: 0, count: 0 };
    const start = place + this.bytes.readUInt32LE(place) + 4;
    const count = this.bytes.readUInt32LE(start - 4);
    if (start + count * width > this.bytes.length) throw new RangeError('A vector runs past the end of its flatbuffer');
    return { start, count };
  }

  private placeOf(field: number): number {
    const entry = 4 + 2 * field;
    const distance = entry < this.bytes.readUInt16LE(this.directory) && this.bytes.readUInt16LE(this.directory + entry);
    return distance ? this.position + distance : 0;
  }
}
