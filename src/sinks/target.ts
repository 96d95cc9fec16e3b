import { bindError } from '../catalog/names.ts';
import type { OptionValue } from '../catalog/relation.ts';
import { isFlight } from '../sources/files/urls.ts';
import type { Field } from '../types/sql-type.ts';
import { arrowFormat } from './arrow.ts';
import { csvFormat } from './csv.ts';
import type { FormatRequest, OutputFormat } from './format.ts';
import { jsonFormat } from './json.ts';
import { CopyOptions } from './options.ts';
import { parquetFormat } from './parquet.ts';
import { type Partitioning, partitioningOf } from './partitions.ts';

/** Where to write, and the options of COPY by their names in lower case. */
export interface WriteRequest {
  readonly path: string;
  readonly options: Readonly<Record<string, OptionValue>>;
}

/** A request whose options have been checked. */
export interface WriteTarget extends WriteRequest {
  readonly fields: readonly Field[];
  readonly format: OutputFormat;
  /** The positions of the columns that go into files. */
  readonly stored: readonly number[];
  readonly partitioning: Partitioning | undefined;
  /** For a Flight SQL server: what becomes of the table. */
  readonly mode?: IngestMode | undefined;
}

const INGEST_MODES = {
  create: 'create',
  append: 'append',
  replace: 'replace',
  create_append: 'create_append',
} as const;
export type IngestMode = keyof typeof INGEST_MODES;

/** Many servers take no message of over 4 MB. */
const FLIGHT_DEFAULTS = { row_group_size_bytes: 2 ** 20 };

interface FormatEntry {
  readonly title: string;
  create(request: FormatRequest): OutputFormat;
}

const JSON_FORMAT: FormatEntry = { title: 'JSON', create: jsonFormat };
const ARROW: FormatEntry = {
  title: 'Arrow',
  create: (request) => arrowFormat(request, request.extension !== 'arrows'),
};

/** By the value of FORMAT, which is also an extension. */
const FORMATS: Readonly<Record<string, FormatEntry>> = {
  csv: { title: 'CSV', create: csvFormat },
  parquet: { title: 'Parquet', create: parquetFormat },
  json: JSON_FORMAT,
  jsonl: JSON_FORMAT,
  ndjson: JSON_FORMAT,
  arrow: ARROW,
  feather: ARROW,
  arrows: { title: 'Arrow', create: (request) => arrowFormat(request, false) },
};

/** The extension of a path in lower case, and the compression that a further one names. */
export function extensionOf(path: string): Pick<FormatRequest, 'extension' | 'impliedCodec'> {
  const [, rest, suffix] = /^(.*?)(\.gz|\.zst)?$/s.exec(path.toLowerCase()) ?? [];
  const [, extension = ''] = /\.(\w+)$/.exec(rest) ?? [];
  return { extension, impliedCodec: suffix === '.gz' ? 'gzip' : suffix ? 'zstd' : 'none' };
}

function flightTarget({ path, options: values }: WriteRequest, fields: readonly Field[]): WriteTarget {
  const options = new CopyOptions({ ...FLIGHT_DEFAULTS, ...values });
  const mode = options.choice('mode', INGEST_MODES);
  const format = arrowFormat({ fields, options, extension: '', impliedCodec: 'none', isPartitioned: false }, false);
  options.refuseOthers('Flight');
  return { path, options: values, fields, format, stored: [...fields.keys()], partitioning: undefined, mode };
}

export function targetOf({ path, options: values }: WriteRequest, fields: readonly Field[]): WriteTarget {
  if (isFlight(path)) return flightTarget({ path, options: values }, fields);
  if (path === '') throw bindError('COPY needs a path that is not empty.');
  const options = new CopyOptions(values);
  const { extension, impliedCodec } = extensionOf(path);
  const entry = options.choice('format', FORMATS) ?? FORMATS[Object.hasOwn(FORMATS, extension) ? extension : 'csv'];
  const names = fields.map(({ name }) => name);
  const partitioning = partitioningOf(options, names);
  const omitted = new Set(partitioning?.keepsColumns ? [] : partitioning?.columns);
  const stored = [...fields.keys()].filter((column) => !omitted.has(column));
  const format = entry.create({
    ...{ options, extension, impliedCodec },
    fields: stored.map((column) => fields[column]),
    isPartitioned: partitioning !== undefined,
  });
  // Both always hold, so they are checked and change nothing.
  options.flag('preserve_order');
  options.flag('use_tmp_file');
  options.refuseOthers(entry.title);
  return { path, options: values, fields, format, stored, partitioning };
}
