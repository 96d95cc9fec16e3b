// Between Flight's messages and apache-arrow's schemas and batches.
import { type Data, DataType, type Field, Message, type RecordBatch, RecordBatchReader, Schema } from 'apache-arrow';
import { HEADER_TYPES } from '../sources/ipc/metadata.ts';
import { framed, paddingOf, toIpc } from './ipc.ts';
import type { FlightData } from './protocol.ts';

const NOTHING = new Uint8Array(0);
const VERSION_5 = 4;

export const schemaMessage = (schema: Schema): FlightData => ({ header: schemaHeader(schema) });
const schemaHeader = ({ fields }: Schema): Uint8Array =>
  Message.encode(Message.from(new Schema(fields.map(withDigits))));

/** JDBC takes a decimal's digits from here, and not from its type. Tools round to them. */
function withDigits(field: Field): Field {
  if (!DataType.isDecimal(field.type)) return field;
  const metadata = new Map(field.metadata)
    .set('ARROW:FLIGHT:SQL:PRECISION', `${field.type.precision}`)
    .set('ARROW:FLIGHT:SQL:SCALE', `${field.type.scale}`);
  return field.clone({ metadata });
}

/** A schema on its own, as a FlightInfo holds it. */
export const encodeSchema = (schema: Schema): Uint8Array => framed(schemaHeader(schema));
export const decodeSchema = (bytes: Uint8Array): Schema => RecordBatchReader.from(new Uint8Array(bytes)).open().schema;

export async function* decodeBatches(messages: AsyncIterable<FlightData>): AsyncGenerator<RecordBatch, void> {
  yield* await RecordBatchReader.from(toIpc(messages));
}

/** Where each part of a batch's flatbuffer lies. Only its two vectors, which come last, vary in size. */
const AT = { messageFields: 4, message: 16, batchFields: 40, batch: 56, nodes: 84 };

/** `nodes` and `buffers` hold two numbers for each entry. */
function batchHeader(rows: number, nodes: readonly number[], buffers: readonly number[], bodyBytes: number): Buffer {
  const buffersAt = AT.nodes + 8 * (nodes.length + 1);
  const bytes = Buffer.alloc(buffersAt + 4 + 8 * buffers.length);
  const long = (at: number, value: number) => bytes.writeUIntLE(value, at, 6);
  const point = (at: number, target: number) => bytes.writeUInt32LE(target - at, at);
  const table = (at: number, fieldsAt: number, size: number, offsets: readonly number[]) => {
    const words = [4 + 2 * offsets.length, size, ...offsets];
    for (const [index, word] of words.entries()) bytes.writeUInt16LE(word, fieldsAt + 2 * index);
    bytes.writeInt32LE(at - fieldsAt, at);
  };
  const vector = (at: number, values: readonly number[]) => {
    bytes.writeUInt32LE(values.length / 2, at);
    for (const [index, value] of values.entries()) long(at + 4 + 8 * index, value);
  };
  point(0, AT.message);
  // Message: version, header type, header, body length.
  table(AT.message, AT.messageFields, 19, [16, 18, 4, 8]);
  point(AT.message + 4, AT.batch);
  long(AT.message + 8, bodyBytes);
  bytes.writeUInt16LE(VERSION_5, AT.message + 16);
  bytes.writeUInt8(HEADER_TYPES.recordBatch, AT.message + 18);
  // RecordBatch: length, nodes, buffers.
  table(AT.batch, AT.batchFields, 20, [8, 4, 16]);
  point(AT.batch + 4, AT.nodes);
  long(AT.batch + 8, rows);
  point(AT.batch + 16, buffersAt);
  vector(AT.nodes, nodes);
  vector(buffersAt, buffers);
  return bytes;
}

/** For a batch of a result, which has no slices, dictionaries or unions. The body is views of its buffers. */
export function batchMessage(batch: RecordBatch): FlightData {
  const nodes: number[] = [];
  const buffers: number[] = [];
  const body: Uint8Array[] = [];
  let size = 0;
  const add = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => {
    const padding = paddingOf(byteLength);
    buffers.push(size, byteLength);
    body.push(new Uint8Array(buffer, byteOffset, byteLength), padding);
    size += byteLength + padding.length;
  };
  const visit = ({ type, length, nullCount, nullBitmap, valueOffsets, values, children }: Data) => {
    nodes.push(length, nullCount);
    if (DataType.isNull(type)) return;
    add(nullCount > 0 ? nullBitmap : NOTHING);
    if (valueOffsets) add(valueOffsets);
    if (values) add(values);
    children.forEach(visit);
  };
  batch.data.children.forEach(visit);
  return { header: batchHeader(batch.numRows, nodes, buffers, size), body };
}
