import { MorselError } from '../../errors.ts';
import type { FileHandle } from '../files/format.ts';
import { Table } from './flatbuffer.ts';
import { type Fail, Schema } from './schema.ts';

/** What the start and the end of an IPC file or stream say. */
export interface Metadata {
  readonly schema: Schema;
  /** The offset and the size of each dictionary and then of each batch, where a footer lists them. */
  readonly blocks: BigUint64Array | undefined;
  /** Where the message after the schema begins, if there are no blocks. */
  readonly firstByte: number;
  /** Whether it is in the file format. */
  readonly endsInFooter: boolean;
  /** From the first batch, as estimates. */
  readonly bytesPerRow: number;
  readonly compression: string | undefined;
}

const MAGIC = 'ARROW1';
export const CONTINUATION = 0xffffffff;
const LARGEST_METADATA = 64 << 20;
/** Writers pad the magic to their alignment. */
const LONGEST_PADDING = 64;
const TRAILER_BYTES = 4 + MAGIC.length;
const BLOCK_BYTES = 24;
/** The `MetadataVersion` of Arrow 0.8, before which the layout differed. */
const V4 = 3;
const MOST_MESSAGES_SAMPLED = 8;
const UNKNOWN_BYTES_PER_ROW = 64;

export const MESSAGE = { version: 0, headerType: 1, header: 2, bodyLength: 3 };
export const HEADER_TYPES = { schema: 1, recordBatch: 3 };
const FOOTER = { version: 0, schema: 1, dictionaries: 2, recordBatches: 3 };
export const BATCH = { length: 0, compression: 3 };

class MetadataReader {
  private readonly file: FileHandle;
  /** Where the part that is being read begins. */
  private byte = 0;

  constructor(file: FileHandle) {
    this.file = file;
  }

  readonly fail: Fail = (problem, code = 'INPUT') => {
    const { path } = this.file;
    const detail = { file: path, byte: String(this.byte) };
    throw new MorselError(code, `In '${path}', at byte ${this.byte}, ${problem}.`, { detail });
  };

  async read(): Promise<Metadata> {
    const head = await this.file.read(0, LONGEST_PADDING + 8);
    const start = head.toString('latin1', 0, MAGIC.length);
    if (start.startsWith('FEA1')) this.fail('the format is Feather 1. Save it as version 2', 'UNSUPPORTED');
    if (start !== MAGIC) return this.readStream(0);
    if (Number.isFinite(this.file.size)) return this.readFooter();
    let offset = 8;
    while (offset < LONGEST_PADDING && head.readUInt32LE(offset) === 0) offset += 8;
    if (head.readUInt32LE(offset) === CONTINUATION && (await this.schemaMessageAt(offset)))
      return this.readStream(offset);
    // Some writers put the schema in the footer alone.
    await this.file.drain?.();
    return this.readFooter();
  }

  private async schemaMessageAt(offset: number) {
    const found = await this.messageAt(offset);
    return found?.message.integer(MESSAGE.headerType, 1) === HEADER_TYPES.schema ? found : undefined;
  }

  private async readStream(offset: number): Promise<Metadata> {
    const first = (await this.schemaMessageAt(offset)) ?? this.fail('there is no Arrow schema');
    const schema = this.schemaOf(first.message.table(MESSAGE.header), first.message.integer(MESSAGE.version, 2));
    return {
      schema,
      blocks: undefined,
      firstByte: first.end,
      endsInFooter: offset > 0,
      ...(await this.sample(first.end)),
    };
  }

  private async readFooter(): Promise<Metadata> {
    const { file } = this;
    this.byte = Math.max(file.size - TRAILER_BYTES, 0);
    const trailer = await file.read(this.byte, TRAILER_BYTES);
    if (trailer.toString('latin1', 4) !== MAGIC) this.fail('the footer is missing, so the file is cut off');
    const size = trailer.readUInt32LE();
    if (size > this.byte) this.fail('the Arrow data is malformed: the footer is larger than the file');
    this.byte -= size;
    const footer = await this.flatbufferAt(this.byte, size);
    const schema = this.schemaOf(footer.table(FOOTER.schema), footer.integer(FOOTER.version, 2, V4 + 1));
    const dictionaries = footer.vector(FOOTER.dictionaries, BLOCK_BYTES);
    const blocks = this.blocksOf(Buffer.concat([dictionaries, footer.vector(FOOTER.recordBatches, BLOCK_BYTES)]));
    const firstBatch = blocks[(2 * dictionaries.length) / BLOCK_BYTES] ?? file.size;
    return { schema, blocks, firstByte: 0, endsInFooter: true, ...(await this.sample(Number(firstBatch))) };
  }

  private schemaOf(table: Table | undefined, version: number): Schema {
    if (!table) this.fail('there is no Arrow schema');
    if (version < V4) this.fail('the format is older than Arrow 0.8, which is not supported', 'UNSUPPORTED');
    return new Schema(table, version, this.fail);
  }

  private blocksOf(listed: Buffer): BigUint64Array {
    const blocks = new BigUint64Array((2 * listed.length) / BLOCK_BYTES);
    const room = BigInt(this.byte);
    let total = 0n;
    for (let at = 0, index = 0; at < listed.length; at += BLOCK_BYTES, index += 2) {
      const offset = listed.readBigUInt64LE(at);
      const size = BigInt(listed.readUInt32LE(at + 8)) + listed.readBigUInt64LE(at + 16);
      total += size;
      if (offset < MAGIC.length || size === 0n || offset + size > room || total > room) {
        this.fail('the Arrow data is malformed: the footer lists a batch that does not lie within the file');
      }
      blocks.set([offset, size], index);
    }
    return blocks;
  }

  private async flatbufferAt(offset: number, size: number): Promise<Table> {
    if (offset + size > this.file.size) this.fail('the data is cut off, or is not Arrow');
    if (size > LARGEST_METADATA) this.fail('the metadata is larger than the limit of 64 MB', 'LIMIT');
    return Table.rootOf(await this.file.read(offset, size));
  }

  private async messageAt(offset: number): Promise<{ message: Table; end: number } | undefined> {
    this.byte = offset;
    const prefix = await this.file.read(offset, 8);
    const prefixSize = prefix.readUInt32LE() === CONTINUATION ? 8 : 4;
    const size = prefix.readUInt32LE(prefixSize - 4);
    if (size === 0) return undefined;
    const message = await this.flatbufferAt(offset + prefixSize, size);
    const bodySize = Number(message.long(MESSAGE.bodyLength));
    if (bodySize < 0 || bodySize > this.file.size) this.fail('the data is cut off');
    return { message, end: offset + prefixSize + size + bodySize };
  }

  /** The scan reports whatever is wrong with these messages, if it comes to them. */
  private async sample(start: number): Promise<Pick<Metadata, 'bytesPerRow' | 'compression'>> {
    // Looking ahead in a pipe would hold all the bytes on the way.
    const mostMessages = Number.isFinite(this.file.size) ? MOST_MESSAGES_SAMPLED : 0;
    try {
      for (let offset = start, count = 0; count < mostMessages && offset < this.file.size; count++) {
        const next = await this.messageAt(offset);
        if (!next) break;
        const isBatch = next.message.integer(MESSAGE.headerType, 1) === HEADER_TYPES.recordBatch;
        const batch = isBatch ? next.message.table(MESSAGE.header) : undefined;
        const rows = Number(batch?.long(BATCH.length));
        const codec = batch?.table(BATCH.compression)?.integer(0, 1);
        if (rows > 0) return { bytesPerRow: (next.end - offset) / rows, compression: ['LZ4', 'zstd'][codec ?? -1] };
        offset = next.end;
      }
    } catch (error) {
      const isDamage = error instanceof MorselError && (error.code === 'INPUT' || error.code === 'LIMIT');
      if (!isDamage && !(error instanceof RangeError)) throw error;
    }
    return { bytesPerRow: UNKNOWN_BYTES_PER_ROW, compression: undefined };
  }
}

export async function readMetadata(file: FileHandle): Promise<Metadata> {
  const reader = new MetadataReader(file);
  return reader.read().catch((error) => {
    if (error instanceof RangeError) reader.fail('the Arrow metadata is cut off or malformed');
    throw error;
  });
}
