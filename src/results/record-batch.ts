import type * as Arrow from 'apache-arrow';
import { MorselError } from '../errors.ts';
import { childFields } from '../types/arrow.ts';
import { intervalText } from '../types/js-value-time.ts';
import type { Field, SqlType } from '../types/sql-type.ts';
import type { ArrowLibrary } from './arrow-library.ts';
import { propertyNames } from './assemble.ts';
import type { Batch } from './batch.ts';

const PLAIN_TYPES = {
  NULL: 'Null',
  BOOLEAN: 'Bool',
  TINYINT: 'Int8',
  SMALLINT: 'Int16',
  INTEGER: 'Int32',
  BIGINT: 'Int64',
  UTINYINT: 'Uint8',
  USMALLINT: 'Uint16',
  UINTEGER: 'Uint32',
  UBIGINT: 'Uint64',
  FLOAT: 'Float32',
  DOUBLE: 'Float64',
  VARCHAR: 'Utf8',
  UUID: 'Utf8',
  BLOB: 'Binary',
  DATE: 'DateDay',
  TIME: 'TimeMicrosecond',
  TIMESTAMP: 'TimestampMicrosecond',
  INTERVAL: 'IntervalMonthDayNano',
} as const;

/** apache-arrow merges fields that share a name, so repeats are renamed as they are in objects. */
function toFields(arrow: ArrowLibrary, fields: readonly Field[]): Arrow.Field[] {
  const names = propertyNames(fields.map(({ name }) => name));
  return fields.map(({ type }, index) => new arrow.Field(names[index], toDataType(arrow, type), true));
}

function toDataType(arrow: ArrowLibrary, type: SqlType): Arrow.DataType {
  const { Decimal, Field, List, Map_, Struct, TimestampMicrosecond } = arrow;
  switch (type.id) {
    case 'HUGEINT':
      return new Decimal(0, 38);
    case 'DECIMAL':
      return new Decimal(type.scale, type.precision);
    case 'TIMESTAMPTZ':
      return new TimestampMicrosecond('UTC');
    case 'LIST':
      return new List(toFields(arrow, childFields(type))[0]);
    case 'STRUCT':
      return new Struct<Arrow.TypeMap>(toFields(arrow, type.fields));
    case 'MAP': {
      const entry = [
        new Field('key', toDataType(arrow, type.key), false),
        new Field('value', toDataType(arrow, type.value), true),
      ];
      return new Map_(new Field('entries', new Struct<{ key: Arrow.DataType; value: Arrow.DataType }>(entry), false));
    }
    default:
      return new arrow[PLAIN_TYPES[type.id]]();
  }
}

export const toSchema = (arrow: ArrowLibrary, fields: readonly Field[]): Arrow.Schema =>
  new arrow.Schema(toFields(arrow, fields));

/** Its columns are views of the batch's buffer. */
export function toRecordBatch(arrow: ArrowLibrary, schema: Arrow.Schema, batch: Batch): Arrow.RecordBatch {
  const { Data, DataType, RecordBatch, Struct } = arrow;
  let arrayCount = 0;

  function nextData(type: Arrow.DataType): Arrow.Data {
    const array = arrayCount++;
    const length = batch.length(array);
    const nullCount = batch.nullCount(array);
    if (DataType.isNull(type)) return new Data(type, 0, length, length);
    const bitmap = (buffer: 0 | 1) => new Uint8Array(batch.buffer, batch.start(array, buffer), (length + 7) >> 3);
    const isText = DataType.isUtf8(type) || DataType.isBinary(type);
    const hasOffsets = isText || DataType.isList(type) || DataType.isMap(type);
    const offsets = hasOffsets ? new Int32Array(batch.buffer, batch.start(array, 1), length + 1) : undefined;
    let values: unknown;
    if (isText) values = new Uint8Array(batch.buffer, batch.start(array, 2), offsets?.[length]);
    else if (DataType.isBool(type)) values = bitmap(1);
    else if (!type.children)
      values = new type.ArrayType(batch.buffer, batch.start(array, 1), length * stride(arrow, type));
    if (DataType.isInterval(type)) toNanoseconds(batch, array);
    const children = type.children?.map((child) => nextData(child.type));
    const buffers = [offsets, values, nullCount > 0 ? bitmap(0) : new Uint8Array(0)];
    return new Data(type, 0, length, nullCount, buffers as Partial<Arrow.Data['buffers']>, children);
  }

  return new RecordBatch(schema, nextData(new Struct(schema.fields)) as Arrow.Data<Arrow.Struct>);
}

/** Elements of the typed array in one value. */
function stride({ DataType }: ArrowLibrary, type: Arrow.DataType): number {
  return DataType.isDecimal(type) || DataType.isInterval(type) ? 4 : 1;
}

function toNanoseconds(batch: Batch, array: number): void {
  const start = batch.start(array, 1);
  const halves = new BigInt64Array(batch.buffer, start, 2 * batch.length(array));
  for (let half = 1; half < halves.length; half += 2) {
    const micros = halves[half];
    halves[half] = micros * 1000n;
    if (halves[half] === micros * 1000n) continue;
    const word = (start >> 2) + 2 * (half - 1);
    const problem = `Arrow cannot hold the interval ${intervalText(batch.words[word], batch.words[word + 1], micros)}`;
    throw new MorselError('CONVERSION', `${problem} in nanoseconds. Cast it to VARCHAR, or express it in days.`);
  }
}
