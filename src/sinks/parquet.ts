import type { OptionValue } from '../catalog/relation.ts';
import { Compression } from '../sources/parquet/constants.ts';
import { version } from '../version.ts';
import { columnar } from './columnar.ts';
import { compressionOf, type FormatRequest, type OutputFormat, UNCOMPRESSED } from './format.ts';
import { parquetSchema, type Struct } from './parquet-schema.ts';

const CODECS = {
  ...UNCOMPRESSED,
  snappy: 'snappy',
  zstd: 'zstd',
  gzip: 'gzip',
  brotli: 'brotli',
  lz4: 'lz4Raw',
  lz4_raw: 'lz4Raw',
} as const;

function keyValues(value: OptionValue): Struct[] | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  const entries = Object.entries(value);
  if (entries.some(([, item]) => typeof item === 'object')) return undefined;
  return entries.map(([key, item]) => [
    [1, { binary: key }],
    [2, { binary: String(item) }],
  ]);
}

export function parquetFormat(request: FormatRequest): OutputFormat {
  const { fields, options } = request;
  const compression = compressionOf(options, CODECS, 'snappy');
  const spec = {
    kind: 'parquet',
    ...compression,
    ...parquetSchema(fields),
    compression: Compression[compression.codec],
    dictionaryLimit: options.integer('dictionary_size_limit', 0),
    metadata: options.take('kv_metadata', "a struct of texts, such as {owner: 'me'}", keyValues) ?? [],
    createdBy: `morselvm version ${version()}`,
  };
  return { ...columnar(request), extension: 'parquet', spec: () => spec };
}
