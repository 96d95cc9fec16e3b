import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Spec } from '../bytecode/program.ts';
import { bindError } from '../catalog/names.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import type { Field } from '../types/sql-type.ts';
import { isNullable, type Value } from '../types/value.ts';
import type { CopyOptions } from './options.ts';

export type SpecRecord = { readonly [key: string]: Spec };

/** The call that ends a pipeline: one of the routines that derive from `Sink` in native/formats/write/sink.h. */
export interface SinkCall {
  readonly routine: string;
  readonly inputs: readonly Register[];
  readonly options: SpecRecord;
}

/** A file format, with the columns and the options of one statement. */
export interface OutputFormat {
  /** For the files of partitions. */
  readonly extension: string;
  /** Rows are encoded together until they reach one of these. */
  readonly groupRows: number;
  readonly groupBytes: number;
  /** The `strftime` pattern that a column must go through first, if any. */
  patternFor?(field: Field): string | undefined;
  lower(b: Builder, values: readonly Value[], settings: FunctionSettings): SinkCall;
  /** What the native `Format` is built from. */
  spec(): Spec | Promise<Spec>;
}

export interface FormatRequest {
  readonly fields: readonly Field[];
  readonly options: CopyOptions;
  /** In lower case, with no dot. */
  readonly extension: string;
  /** What a last `.gz` or `.zst` in the path stands for. */
  readonly impliedCodec: Codec;
  readonly isPartitioned: boolean;
}

/** The names of native/formats/codecs.h. */
export type Codec = 'none' | 'snappy' | 'gzip' | 'brotli' | 'zstd' | 'lz4Raw' | 'lz4Frame';

export const NO_LIMIT = Number.MAX_SAFE_INTEGER;
export const UNCOMPRESSED = { none: 'none', uncompressed: 'none' } as const;

const LEVELS: Partial<Record<Codec, readonly [number, number]>> = { gzip: [1, 9], brotli: [1, 11], zstd: [-7, 22] };

/** What `Compressor` in native/formats/write/bytes.h reads. */
export function compressionOf<Chosen extends Codec>(
  options: CopyOptions,
  choices: Readonly<Record<string, Chosen>>,
  usual: Chosen,
): { readonly codec: Chosen; readonly level: number } {
  const codec = options.choice('compression codec', { auto: usual, ...choices }) ?? usual;
  const levels = LEVELS[codec];
  const level = options.integer('compression_level', levels?.[0] ?? -NO_LIMIT, levels?.[1]);
  if (level !== undefined && !levels) throw bindError('COMPRESSION_LEVEL needs a COMPRESSION that has levels.');
  return { codec, level: level ?? 0 };
}

export const inputsOf = (value: Value): Register[] => (isNullable(value) ? [value.data, value.valid] : [value.data]);
