import type { FileRequest } from '../catalog/relation.ts';
import type { FileCollection } from '../sources/files/collection.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import type { FileSource } from '../sources/files/source.ts';
import type { Activity } from './activity.ts';
import type { FileAccess } from './file-access.ts';

const MOST_KEPT = 256;

/** Opens files for queries. It remembers what was found in each, so that a widened column stays wide. */
export class Files {
  private readonly access: FileAccess;
  readonly options: RemoteOptions;
  private readonly collections = new Map<string, FileCollection>();
  private readonly trusted = new WeakSet<FileRequest>();

  constructor(access: FileAccess, options: RemoteOptions) {
    this.options = options;
    this.access = access;
  }

  /** For a file that the program named, and not the SQL: `fileAccess` does not apply to it. */
  trust(request: FileRequest): FileRequest {
    this.trusted.add(request);
    return request;
  }

  /** What the request must obey, if anything. */
  guardOf(request: FileRequest, access = this.access): FileAccess | undefined {
    return this.trusted.has(request) || access.isOpen ? undefined : access;
  }

  /** Relative paths start from `folder`, or else from wherever the process is at each look. */
  async open(request: FileRequest, signal: AbortSignal, folder?: string, access = this.access): Promise<FileSource> {
    const { collectionOf, FileSource } = await import('../sources/files/open.ts');
    const guard = this.guardOf(request, access);
    const key = JSON.stringify([guard?.id, request], (_, value) => (typeof value === 'bigint' ? `${value}` : value));
    const collection = this.collections.get(key) ?? collectionOf(request, { access: guard, options: this.options });
    this.collections.delete(key);
    this.collections.set(key, collection);
    if (this.collections.size > MOST_KEPT) this.collections.delete(this.collections.keys().next().value as string);
    return FileSource.open(collection, signal, folder);
  }
}

export const areRepeatable = (files: readonly FileSource[]): boolean => files.every((source) => source.isRepeatable);

/** Whether another attempt may avoid the error: a guessed type is wider or known now, or the files have changed. */
export async function mendFiles(activity: Activity, error: unknown, files: readonly FileSource[]): Promise<boolean> {
  if (!areRepeatable(files)) return false;
  const search = files.map((source) => source.searchCalledForBy(error)).find(Boolean);
  if (!search) return files.some((source) => source.mendsItself(error));
  await (await import('./blank-columns.ts')).searchBlankColumns(activity, search);
  return true;
}
