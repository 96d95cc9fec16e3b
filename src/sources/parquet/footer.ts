import { type ErrorCode, MorselError } from '../../errors.ts';
import type { FileHandle } from '../files/format.ts';
import { addon, type Footer, type StoredSchema } from './addon.ts';

/** A SchemaElement of parquet.thrift, with -1 for what is absent. */
export interface Element {
  readonly name: string;
  readonly physical: number;
  readonly typeLength: number;
  readonly repetition: number;
  readonly children: number;
  readonly converted: number;
  readonly scale: number;
  readonly precision: number;
  readonly logical: number;
  readonly unit: number;
  readonly bitWidth: number;
  /** Whether an integer is signed, or a time adjusted to UTC. */
  readonly flag: boolean;
}

const LARGEST_FOOTER = 256 << 20;
const MAGIC_BYTES = 4;
/** The footer's length, and the magic. */
const TRAILER_BYTES = 8;
/** Most footers come with the first read. */
const FIRST_READ = { local: 8 << 10, remote: 64 << 10 };
const NUMBERS_PER_ELEMENT = 11;

export function refusal(code: ErrorCode, path: string, place: string, problem: string, detail = {}): MorselError {
  const message = `Cannot read Parquet file '${path}', ${place}: ${problem}.`;
  return new MorselError(code, message, { detail: { file: path, ...detail } });
}

/** A file with the same schema as `sibling` shares that very object. */
export async function readFooter({ path, size, read, localOrigin }: FileHandle, sibling?: Footer): Promise<Footer> {
  const refuse = (code: ErrorCode, offset: number, problem: string) =>
    refusal(code, path, `at byte ${offset}`, problem, { offset: String(offset) });
  if (size < MAGIC_BYTES + TRAILER_BYTES) throw refuse('INPUT', size, 'it is too short to hold a footer');
  const tailBytes = Math.min(size, localOrigin ? FIRST_READ.local : FIRST_READ.remote);
  const tail = await read(size - tailBytes, tailBytes);
  const magic = tail.toString('latin1', tailBytes - MAGIC_BYTES);
  if (magic === 'PARE') throw refuse('UNSUPPORTED', size - MAGIC_BYTES, 'encrypted files are not supported');
  if (magic !== 'PAR1') {
    const problem = 'it does not end in PAR1, so it is cut short, still being written, or not Parquet';
    throw refuse('INPUT', size - MAGIC_BYTES, problem);
  }
  const length = tail.readUInt32LE(tailBytes - TRAILER_BYTES);
  const start = size - TRAILER_BYTES - length;
  if (start < MAGIC_BYTES) throw refuse('INPUT', size - TRAILER_BYTES, 'the footer is longer than the file');
  if (length > LARGEST_FOOTER) throw refuse('LIMIT', start, 'the footer passes the limit of 256 MB');
  const known = tail.subarray(Math.max(tailBytes - TRAILER_BYTES - length, 0), -TRAILER_BYTES);
  const bytes = known.length < length ? Buffer.concat([await read(start, length - known.length), known]) : known;
  const { handle, groupRows, schema } = await addon.parseParquetFooter(bytes, start, path, sibling?.handle);
  return { handle, groupRows, schema: schema ?? (sibling as Footer).schema };
}

export function elementsOf({ names, numbers }: StoredSchema): Element[] {
  return names.map((name, index) => {
    const [physical, typeLength, repetition, children, converted, scale, precision, logical, unit, bitWidth, flag] =
      numbers.subarray(index * NUMBERS_PER_ELEMENT);
    const annotations = { converted, scale, precision, logical, unit, bitWidth, flag: flag === 1 };
    return { name, physical, typeLength, repetition, children, ...annotations };
  });
}
