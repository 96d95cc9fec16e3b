// What CSV and JSON share.
import { type Field, isNumeric, type SqlType } from '../types/sql-type.ts';
import { isNullable, type Value } from '../types/value.ts';
import {
  compressionOf,
  type FormatRequest,
  inputsOf,
  NO_LIMIT,
  type SinkCall,
  type SpecRecord,
  UNCOMPRESSED,
} from './format.ts';

/** Large enough that compressing each block on its own costs next to nothing in size. */
const BLOCK_BYTES = 2 << 20;
const SUFFIXES: Readonly<Record<string, string>> = { gzip: '.gz', zstd: '.zst' };

export function lineOptions({ options, impliedCodec, isPartitioned }: FormatRequest, extension: string) {
  const compression = compressionOf(options, { ...UNCOMPRESSED, gzip: 'gzip', zstd: 'zstd' }, impliedCodec);
  const date = options.text('dateformat date_format');
  const timestamp = options.text('timestampformat timestamp_format');
  const format = {
    extension: extension + (SUFFIXES[compression.codec] ?? ''),
    groupRows: NO_LIMIT,
    groupBytes: compression.codec === 'none' && !isPartitioned ? 0 : BLOCK_BYTES,
    patternFor: ({ type: { id } }: Field) =>
      id === 'DATE' ? date : id.startsWith('TIMESTAMP') ? timestamp : undefined,
  };
  return { compression, format };
}

/** Whether native/formats/write/line_sink.cpp prints it straight into the line, as its cast to text would. */
export const isPrintable = (type: SqlType): boolean =>
  isNumeric(type) || ['BOOLEAN', 'DATE', 'TIMESTAMP', 'VARCHAR'].includes(type.id);

export interface LineColumn {
  readonly value: Value;
  /** At least its `prefix`. */
  readonly spec: SpecRecord;
}

export function lineCall(routine: string, columns: readonly LineColumn[], options: SpecRecord): SinkCall {
  const specs = columns.map(({ value, spec }) => {
    const { type } = value;
    const scale = type.id === 'DECIMAL' ? type.scale : 0;
    return { style: type.id.toLowerCase(), nullable: isNullable(value), scale, ...spec };
  });
  return { routine, inputs: columns.flatMap(({ value }) => inputsOf(value)), options: { ...options, columns: specs } };
}
