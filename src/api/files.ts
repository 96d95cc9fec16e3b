import { existsSync } from 'node:fs';
import type { FileRequest } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import type { CsvSource } from '../sources/csv/source.ts';
import type { Field } from '../types/sql-type.ts';
import { type FileAccess, isUrl } from './file-access.ts';

/** A file as one plan saw it. */
export interface OpenFile {
  readonly request: FileRequest;
  readonly path: string;
  readonly source: CsvSource;
  readonly columns: readonly Field[];
}

const MOST_KEPT = 256;
const FORMAT_NAMES = { parquet: 'Parquet', json: 'JSON', arrow: 'Arrow' };
const EXTENSIONS = {
  parquet: /\.parquet$/i,
  json: /\.(json|jsonl|ndjson)(\.gz|\.zst)?$/i,
  arrow: /\.(arrows?|feather)$/i,
};

function checkSupported({ format, paths }: FileRequest, path: string): void {
  const refuse = (what: string, wayOut: string) => {
    throw new MorselError('UNSUPPORTED', `Reading ${what} is not supported: '${paths[0]}'. ${wayOut}`);
  };
  if (isUrl(path)) refuse('a URL', 'Download the file first.');
  if (paths.length > 1 || (/[*?[]/.test(path) && !existsSync(path))) {
    refuse('several files at once', 'Join them with UNION ALL.');
  }
  for (const other of ['parquet', 'json', 'arrow'] as const) {
    if (format ? format === other : EXTENSIONS[other].test(paths[0]))
      refuse(`${FORMAT_NAMES[other]} files`, 'Use CSV.');
  }
}

/** Opens files for queries. It remembers what was detected in each, so that a widened column stays wide. */
export class Files {
  private readonly access: FileAccess;
  private readonly sources = new Map<string, CsvSource>();
  private readonly trusted = new WeakSet<FileRequest>();

  constructor(access: FileAccess) {
    this.access = access;
  }

  /** For a file that the program named, and not the SQL: `fileAccess` does not apply to it. */
  trust(request: FileRequest): FileRequest {
    this.trusted.add(request);
    return request;
  }

  async open(request: FileRequest): Promise<OpenFile> {
    const path = this.pathOf(request);
    checkSupported(request, path);
    const key = JSON.stringify([path, request.options], (_, value) => (typeof value === 'bigint' ? `${value}` : value));
    let source = this.sources.get(key);
    if (!source?.isCurrent()) {
      const { openCsv } = await import('../sources/csv/source.ts');
      source = await openCsv(path, request.options);
    }
    this.sources.delete(key);
    this.sources.set(key, source);
    if (this.sources.size > MOST_KEPT) this.sources.delete(this.sources.keys().next().value as string);
    return { request, path, source, columns: source.columns };
  }

  /** Whether a plan that was made for the file may run again. */
  holds({ request, path, source, columns }: OpenFile): boolean {
    return source.columns === columns && this.pathOf(request) === path && source.isCurrent();
  }

  private pathOf(request: FileRequest): string {
    return this.trusted.has(request) ? request.paths[0] : this.access.permit(request.paths[0]);
  }
}

/** Whether the error was a value that did not fit a guessed type, which is wider now. */
export function widenFor(error: unknown, files: readonly OpenFile[]): boolean {
  if (!(error instanceof MorselError) || error.code !== 'CONVERSION') return false;
  if (!files.every(({ source }) => source.repeatable)) return false;
  // Another query may have met the same value first.
  return files.some(({ source, columns }) => source.columns !== columns || source.widen(error));
}
