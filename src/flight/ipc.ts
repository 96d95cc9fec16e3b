// Between Flight's messages and the bytes of an Arrow IPC stream.
import { MorselError } from '../errors.ts';
import { Table } from '../sources/ipc/flatbuffer.ts';
import { BATCH, CONTINUATION, HEADER_TYPES, MESSAGE } from '../sources/ipc/metadata.ts';
import { type FlightData, sizeOf } from './protocol.ts';

const PREFIX_BYTES = 8;
const ZEROS = new Uint8Array(8);

/** What brings a length to a multiple of eight. */
export const paddingOf = (length: number): Uint8Array => ZEROS.subarray(0, -length & 7);

const malformed = (problem: string) => new MorselError('INPUT', `The Arrow data is malformed: ${problem}.`);

export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** What a message's header says. Only a record batch has rows. */
export function readHeader(header: Uint8Array): { bodyBytes: number; rows: number } {
  try {
    const message = Table.rootOf(asBuffer(header));
    const isBatch = message.integer(MESSAGE.headerType, 1) === HEADER_TYPES.recordBatch;
    const rows = isBatch ? message.table(MESSAGE.header)?.long(BATCH.length) : 0;
    return { bodyBytes: Number(message.long(MESSAGE.bodyLength)), rows: Number(rows ?? 0) };
  } catch (error) {
    throw error instanceof RangeError ? malformed('a header is cut off') : error;
  }
}

/** A header as it stands in a stream, which is also how Flight gives a schema on its own. */
export function framed(header: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(PREFIX_BYTES + header.length + paddingOf(header.length).length);
  asBuffer(bytes).writeUInt32LE(CONTINUATION);
  asBuffer(bytes).writeUInt32LE(bytes.length - PREFIX_BYTES, 4);
  bytes.set(header, PREFIX_BYTES);
  return bytes;
}

/** The stream that the messages make. Bodies are not copied. */
export async function* toIpc(messages: Iterable<FlightData> | AsyncIterable<FlightData>): AsyncGenerator<Uint8Array> {
  for await (const { header, body = [] } of messages) {
    if (!header?.length) continue;
    // A body of another length would shift all that follows. Some writers leave out the last padding.
    const missing = readHeader(header).bodyBytes - sizeOf(body);
    if (missing < 0 || missing >= ZEROS.length)
      throw malformed('a body does not have the length that its header gives');
    yield framed(header);
    // apache-arrow aligns a body with `slice`, which for a Buffer makes no copy.
    for (const part of body) yield new Uint8Array(part.buffer, part.byteOffset, part.length);
    if (missing > 0) yield ZEROS.subarray(0, missing);
  }
  yield framed(new Uint8Array(0));
}

/** The messages of a stream that comes in chunks of any size. Bodies are views of the chunks. */
export async function* fromIpc(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): AsyncGenerator<FlightData> {
  let expected: 'prefix' | 'header' | 'body' = 'prefix';
  let missing = PREFIX_BYTES;
  let parts: Uint8Array[] = [];
  let header: Uint8Array | undefined;
  for await (const chunk of chunks) {
    for (let offset = 0; offset < chunk.length || missing === 0; ) {
      const part = chunk.subarray(offset, offset + missing);
      if (part.length > 0) parts.push(part);
      offset += part.length;
      missing -= part.length;
      if (missing > 0) break;
      if (expected === 'prefix') {
        const prefix = Buffer.concat(parts);
        if (prefix.readUInt32LE() !== CONTINUATION) throw malformed('a message does not begin where it should');
        missing = prefix.readUInt32LE(4);
        [expected, missing] = missing === 0 ? ['prefix', PREFIX_BYTES] : ['header', missing];
      } else if (expected === 'header') {
        header = Buffer.concat(parts);
        [expected, missing] = ['body', readHeader(header).bodyBytes];
        if (missing < 0) throw malformed('a body has a negative length');
      } else {
        yield { header, body: parts };
        [expected, missing] = ['prefix', PREFIX_BYTES];
      }
      parts = [];
    }
  }
  if (expected !== 'prefix' || parts.length > 0) throw malformed('the stream is cut off');
}
