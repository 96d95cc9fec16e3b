import { childFields } from '../types/arrow.ts';
import { decimalNumber, decimalText, type Integer, type ValueOptions } from '../types/js-value.ts';
import { dateText, intervalText, timestampDate, timestampText, timeText } from '../types/js-value-time.ts';
import { isNested, type NestedType, type SqlType } from '../types/sql-type.ts';
import { type Assembler, arrayAssembler, objectAssembler } from './assemble.ts';
import type { Batch } from './batch.ts';
import { decodeBytes, decodeText } from './text.ts';

/** Gives the values of one array of a batch. A typed array is a view, which lasts as long as the batch. */
export type Decoder<Value = unknown> = (batch: Batch, array: number) => ArrayLike<Value>;

/** Adds the rows of a batch to `rows`. */
export type RowReader = (batch: Batch, rows: unknown[]) => void;

type NumberArrayType = new (buffer: ArrayBuffer, start: number, length: number) => ArrayLike<number>;

export function numbers(ArrayType: NumberArrayType): Decoder<number> {
  return (batch, array) => {
    const view = new ArrayType(batch.buffer, batch.start(array, 1), batch.length(array));
    if (batch.nullCount(array) === 0) return view;
    const values = new Array<number>(view.length);
    for (let row = 0; row < values.length; row++) values[row] = view[row];
    return values;
  };
}

export function booleans(batch: Batch, array: number): boolean[] {
  const { bytes } = batch;
  const start = batch.start(array, 1);
  const values = new Array<boolean>(batch.length(array));
  for (let row = 0; row < values.length; row++) values[row] = ((bytes[start + (row >> 3)] >> (row & 7)) & 1) === 1;
  return values;
}

export function int64s(batch: Batch, array: number): Integer[] {
  const first = batch.start(array, 1) >> 2;
  const values = new Array<Integer>(batch.length(array));
  for (let row = 0; row < values.length; row++) values[row] = batch.int64(first + 2 * row);
  return values;
}

function uint64s(batch: Batch, array: number): Integer[] {
  const first = batch.start(array, 1) >> 2;
  const values = new Array<Integer>(batch.length(array));
  for (let row = 0; row < values.length; row++) values[row] = batch.uint64(first + 2 * row);
  return values;
}

export function int128s(batch: Batch, array: number): Integer[] {
  const first = batch.start(array, 1) >> 2;
  const values = new Array<Integer>(batch.length(array));
  for (let row = 0; row < values.length; row++) values[row] = batch.int128(first + 4 * row);
  return values;
}

const int32s = numbers(Int32Array);

/** Dates repeat, so each is formatted once for as long as it keeps its place in a small table. */
const DATE_SLOTS = 4096;
const cachedDays = new Float64Array(DATE_SLOTS).fill(Number.NaN);
const cachedDates = new Array<string>(DATE_SLOTS).fill('');

function cachedDateText(days: number): string {
  const slot = days & (DATE_SLOTS - 1);
  if (cachedDays[slot] !== days) {
    cachedDays[slot] = days;
    cachedDates[slot] = dateText(days);
  }
  return cachedDates[slot];
}

function intervals(batch: Batch, array: number): string[] {
  const first = batch.start(array, 1) >> 2;
  return Array.from({ length: batch.length(array) }, (_, row) => {
    const word = first + 4 * row;
    return intervalText(batch.words[word], batch.words[word + 1], batch.int64(word + 2));
  });
}

export function mapped<From, To>(decode: Decoder<From>, convert: (value: From) => To): Decoder<To> {
  return (batch, array) => {
    const decoded = decode(batch, array);
    const values = new Array<To>(decoded.length);
    for (let row = 0; row < values.length; row++) values[row] = convert(decoded[row]);
    return values;
  };
}

/** Decoders need not mind NULLs, since the sink writes zeros under them. */
export function decodeNullable(decode: Decoder, batch: Batch, array: number): ArrayLike<unknown> {
  const values = decode(batch, array) as unknown[];
  const nullCount = batch.nullCount(array);
  if (nullCount === 0) return values;
  if (nullCount === values.length) return values.fill(null);
  const { bytes } = batch;
  const start = batch.start(array, 0);
  for (let row = 0; row < values.length; row++) {
    if (((bytes[start + (row >> 3)] >> (row & 7)) & 1) === 0) values[row] = null;
  }
  return values;
}

function wideIntegers(decode: Decoder<Integer>, { bigints }: ValueOptions): Decoder {
  if (bigints === 'always') return mapped(decode, BigInt);
  return bigints === 'string' ? mapped(decode, String) : decode;
}

const PLAIN_DECODERS = {
  NULL: (batch: Batch, array: number) => new Array<null>(batch.length(array)),
  BOOLEAN: booleans,
  TINYINT: numbers(Int8Array),
  SMALLINT: numbers(Int16Array),
  INTEGER: int32s,
  UTINYINT: numbers(Uint8Array),
  USMALLINT: numbers(Uint16Array),
  UINTEGER: numbers(Uint32Array),
  FLOAT: numbers(Float32Array),
  DOUBLE: numbers(Float64Array),
  VARCHAR: decodeText,
  UUID: decodeText,
  BLOB: decodeBytes,
  DATE: mapped(int32s, cachedDateText),
  TIME: mapped(int64s, (micros) => timeText(Number(micros))),
  INTERVAL: intervals,
} satisfies Partial<Record<SqlType['id'], Decoder>>;

function decoderOf(type: SqlType, options: ValueOptions): Decoder {
  switch (type.id) {
    case 'BIGINT':
      return wideIntegers(int64s, options);
    case 'UBIGINT':
      return wideIntegers(uint64s, options);
    case 'HUGEINT':
      return wideIntegers(int128s, options);
    case 'DECIMAL': {
      const { scale } = type;
      if (options.decimals === 'number') return mapped(int128s, (scaled) => decimalNumber(scaled, scale));
      return mapped(int128s, (scaled) => decimalText(scaled, scale));
    }
    case 'TIMESTAMP':
    case 'TIMESTAMPTZ': {
      const zone = type.id === 'TIMESTAMP' ? '' : 'Z';
      if (options.timestamps === 'string') return mapped(int64s, (micros) => timestampText(micros, zone));
      return mapped(int64s, timestampDate);
    }
    case 'LIST':
      return lists(decoderOf(type.element, options));
    case 'MAP': {
      const entries = structs([type.key, type.value], arrayAssembler(2), options);
      return mapped(lists(entries), (pairs) => new Map(pairs as [unknown, unknown][]));
    }
    case 'STRUCT': {
      const names = type.fields.map(({ name }) => name);
      const assemble = isTuple(type) ? arrayAssembler(names.length) : objectAssembler(names);
      const types = type.fields.map((field) => field.type);
      return structs(types, assemble, options);
    }
    default:
      return PLAIN_DECODERS[type.id];
  }
}

/** What `(1, 2)` makes. Its fields have no names to be properties. */
const isTuple = ({ fields }: NestedType & { id: 'STRUCT' }): boolean =>
  fields.length > 0 && fields.every(({ name }) => name === '');

function lists(decodeElements: Decoder): Decoder<unknown[]> {
  return (batch, array) => {
    const elements = decodeNullable(decodeElements, batch, array + 1);
    const offsets = batch.start(array, 1) >> 2;
    const values = new Array<unknown[]>(batch.length(array));
    for (let row = 0; row < values.length; row++) {
      const begin = batch.words[offsets + row];
      const list = new Array<unknown>(batch.words[offsets + row + 1] - begin);
      for (let index = 0; index < list.length; index++) list[index] = elements[begin + index];
      values[row] = list;
    }
    return values;
  };
}

/** How many arrays of a batch a type takes. */
const arrayCount = (type: SqlType): number =>
  isNested(type) ? childFields(type).reduce((count, child) => count + arrayCount(child.type), 1) : 1;

/** Gives the values of each field of a struct array. */
export function fieldsDecoder(types: readonly SqlType[], options: ValueOptions) {
  let next = 1;
  const fields = types.map((type) => {
    const distance = next;
    next += arrayCount(type);
    return { decode: decoderOf(type, options), distance };
  });
  return (batch: Batch, array: number) =>
    fields.map(({ decode, distance }) => decodeNullable(decode, batch, array + distance));
}

function structs(types: readonly SqlType[], assemble: Assembler, options: ValueOptions): Decoder {
  const decodeFields = fieldsDecoder(types, options);
  return (batch, array) => {
    const values: unknown[] = [];
    assemble(decodeFields(batch, array), batch.length(array), values);
    return values;
  };
}

export function rowReader(types: readonly SqlType[], assemble: Assembler, options: ValueOptions): RowReader {
  const decodeColumns = fieldsDecoder(types, options);
  return (batch, rows) => assemble(decodeColumns(batch, 0), batch.length(0), rows);
}
