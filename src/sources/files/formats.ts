import type { FileRequest } from '../../catalog/relation.ts';
import { MorselError } from '../../errors.ts';
import type { FileFormat, FileHandle } from './format.ts';

export type FormatName = NonNullable<FileRequest['format']>;

const LOADERS: Partial<Record<FormatName, () => Promise<FileFormat>>> = {
  arrow: async () => (await import('../ipc/format.ts')).arrow,

  csv: async () => (await import('../csv/format.ts')).csvFormat(),

  json: async () => (await import('../json/format.ts')).jsonFormat(),

  parquet: async () => (await import('../parquet/format.ts')).parquet,
};

const EXTENSIONS: Readonly<Record<FormatName, RegExp>> = {
  csv: /\.(csv|tsv)(\.gz|\.zst)?$/i,
  parquet: /\.(parquet|parq|pq)$/i,
  json: /\.(json|jsonl|ndjson)(\.gz|\.zst)?$/i,
  arrow: /\.(arrows?|feather|ipc)$/i,
};

/** Matched against the first bytes, one character for each. Text never holds the control bytes that follow a magic. */
const SIGNATURES: readonly (readonly [FormatName, RegExp])[] = [
  ['parquet', /^PAR1[^ -~\t\r\n]/],
  ['arrow', /^(ARROW1\0\0|\xff{4})/],
  ['json', /^(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"([^"\\]|\\.)*"\s*:/],
];
const SIGNATURE_BYTES = 512;

export const formatByExtension = (path: string): FormatName | undefined =>
  (Object.keys(EXTENSIONS) as FormatName[]).find((name) => EXTENSIONS[name].test(path));

async function formatByContent(file: FileHandle): Promise<FormatName> {
  const head = (await file.read(0, SIGNATURE_BYTES)).toString('latin1');
  return SIGNATURES.find(([, signature]) => signature.test(head))?.[0] ?? 'csv';
}

/** The format that was named, or else the one that the file's extension shows, or else its first bytes. */
export async function formatFor(
  named: FormatName | undefined,
  path: string,
  open: () => Promise<FileHandle>,
): Promise<FileFormat> {
  const name = named ?? formatByExtension(path) ?? (await formatByContent(await open()));
  const load = LOADERS[name];
  if (!load) throw new MorselError('UNSUPPORTED', `Reading the format ${name} is not supported. Use CSV.`);
  return load();
}
