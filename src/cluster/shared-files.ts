// The coordinator lists the files of a scan, and each task reads its part of exactly those.
import type { RunContext } from '../bytecode/program.ts';
import type { FileRequest } from '../catalog/relation.ts';
import { MorselError } from '../errors.ts';
import type { FileCollection } from '../sources/files/collection.ts';
import type { FilePart } from '../sources/files/format.ts';
import { localEntry } from '../sources/files/local.ts';
import { collectionOf } from '../sources/files/open.ts';
import type { RemoteOptions } from '../sources/files/remote/options.ts';
import type { Chooser, FileSource } from '../sources/files/source.ts';
import type { Entry, Search, StoredFile } from '../sources/files/storage.ts';
import { isS3, isUrl } from '../sources/files/urls.ts';
import type { TableSource } from '../sources/table-source.ts';
import type { Field } from '../types/sql-type.ts';
import { pacer } from '../vm/time-slice.ts';

interface ListedFile extends Pick<Entry, 'path' | 'location'> {
  readonly size: number;
  /** The part of its version on which all machines agree. */
  readonly stamp: string;
}

export interface Listing {
  readonly request: FileRequest;
  readonly files: readonly ListedFile[];
  /** As the coordinator planned with them. */
  readonly columns: readonly Field[];
  readonly wantsEveryColumn: boolean;
}

const OPENED_AT_ONCE = 32;

/** Undefined for what only this process can read, such as a pipe, or a URL that may need its headers. */
function stampOf(location: string, file: StoredFile): string | undefined {
  if (isUrl(location)) return isS3(location) ? file.version : undefined;
  const version = (file.localOrigin as { version?: { modified: bigint } } | undefined)?.version;
  return version && !/^\/(dev\/(stdin|fd\/)|proc\/)/.test(location) ? `${file.size} ${version.modified}` : undefined;
}

export function isShareable({ request, exampleFile: { location, file } }: FileSource): boolean {
  return request !== undefined && stampOf(location, file) !== undefined;
}

export async function listingOf(source: FileSource, run: RunContext): Promise<Listing> {
  const entries = [...(await source.surveyFor(run)).entries];
  const pace = pacer();
  const describe = async ({ path, location, open }: Entry) => {
    const file = await open();
    const stamp = stampOf(location, file);
    if (stamp === undefined) throw source.keepLocal();
    return { path, location, size: file.size, stamp };
  };
  const files: ListedFile[] = [];
  for (let first = 0; first < entries.length; first += OPENED_AT_ONCE) {
    files.push(...(await Promise.all(entries.slice(first, first + OPENED_AT_ONCE).map(describe))));
    await pace();
  }
  const { request, columns, wantsEveryColumn } = source;
  if (!request) throw source.keepLocal();
  return { request, files, columns, wantsEveryColumn };
}

async function entryOf({ path, location, stamp }: ListedFile, search: Search): Promise<Entry> {
  const entry = isS3(location)
    ? (await import('../sources/files/remote/s3.ts')).entryOf(location, search)
    : localEntry(path, location);
  const open = async () => {
    const file = await entry.open();
    if (stampOf(location, file) === stamp) return file;
    const message = `'${path}' has changed since the query began, or is not the file that the coordinator has there.`;
    throw new MorselError('IO', message, { detail: { file: path } });
  };
  return { ...entry, open };
}

export const listedCollection = ({ request, files }: Listing, options: RemoteOptions): FileCollection =>
  collectionOf(request, { access: undefined, options }, (search) =>
    Promise.all(files.map((file) => entryOf(file, search))),
  );

/** Lays the files end to end, and gives how much of each lies in one task's stretch of the bytes. */
export function partsOf(sizes: readonly number[], task: number, tasks: number): FilePart[] {
  const weights = sizes.map((size) => Math.max(size, 1));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  let start = 0;
  return weights.map((weight) => {
    const [from, to] = [task, task + 1].map((edge) =>
      Math.min(Math.max(((total * edge) / tasks - start) / weight, 0), 1),
    );
    start += weight;
    return { from, to };
  });
}

/** One task's rows. Those of the next task follow them. A file that cannot be divided goes where its middle lies. */
export function partOf(source: FileSource, { files }: Listing, task: number, tasks: number): TableSource {
  const choose: Chooser = async ({ survey, pathColumns }, code, run) => {
    const wanted = code.sift(pathColumns, run) ?? [...files.keys()];
    const parts = partsOf(
      wanted.map((index) => files[index].size),
      task,
      tasks,
    );
    const isOwn = ({ from, to }: FilePart) => (survey.format.divides ? from < to : from <= 0.5 && to > 0.5);
    const own = new Map(wanted.flatMap((index, at) => (isOwn(parts[at]) ? [[index, parts[at]] as const] : [])));
    const members = await survey.openAll([...own.keys()]);
    return survey.format.divides ? members.map((member) => ({ ...member, part: own.get(member.index) })) : members;
  };
  return source.narrowed(choose, 1 / tasks);
}
