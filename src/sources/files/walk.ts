import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pacer } from '../../vm/time-slice.ts';
import { cannotRead, codeOf } from './failures.ts';
import { Glob } from './glob.ts';
import type { Pattern } from './patterns.ts';
import type { Search } from './storage.ts';

/** More would make the `fs` calls of the rest of the process wait. */
const FOLDERS_AT_ONCE = 8;
const NAMES_BETWEEN_PAUSES = 64;

interface Folder {
  /** From the start of the walk. Empty, or ending in a slash. */
  readonly path: string;
  /** Without links. */
  readonly location: string;
  readonly glob: Glob;
  readonly parent?: Folder;
}

const isOnTheWay = (location: string, folder: Folder | undefined): boolean =>
  folder !== undefined && (folder.location === location || isOnTheWay(location, folder.parent));

/** What is gone holds no files. Passing over anything else would lose rows without a word. */
const unlessGone = (location: string) => (error: unknown) => {
  if (!['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error))) throw cannotRead(location, error);
  return undefined;
};

/** The files below `start` that match, by their paths from there. */
export async function findFiles(start: string, pattern: Pattern, { access, signal }: Search): Promise<string[]> {
  const found: string[] = [];
  const pending: Folder[] = [];

  async function enter(link: string, folder: Omit<Folder, 'location'>): Promise<void> {
    const location = await realpath(link).catch(unlessGone(link));
    if (!location || isOnTheWay(location, folder.parent)) return;
    access?.permit(location, pattern.path);
    pending.push({ ...folder, location });
  }

  async function list(parent: Folder): Promise<void> {
    const entries = await readdir(parent.location, { withFileTypes: true }).catch(unlessGone(parent.location));
    const pace = pacer();
    for (const [index, entry] of entries?.entries() ?? []) {
      if (index % NAMES_BETWEEN_PAUSES === 0) await pace();
      signal.throwIfAborted();
      const path = parent.path + entry.name;
      if (entry.isFile()) {
        if (parent.glob.matchesName(entry.name)) found.push(path);
        continue;
      }
      const location = join(parent.location, entry.name);
      const folder = { path: `${path}/`, glob: parent.glob.inside(entry.name), parent };
      if (entry.isDirectory() && !folder.glob.isEmpty && !isOnTheWay(location, parent))
        pending.push({ ...folder, location });
      if (!entry.isSymbolicLink()) continue;
      const isWanted = parent.glob.matchesName(entry.name);
      const target = isWanted || !folder.glob.isEmpty ? await stat(location).catch(unlessGone(location)) : undefined;
      if (target?.isDirectory()) {
        if (!folder.glob.isEmpty) await enter(location, folder);
      } else if (target && isWanted) found.push(path);
    }
  }

  await enter(start, { path: '', glob: Glob.of(pattern.glob) });
  while (pending.length > 0) await Promise.all(pending.splice(-FOLDERS_AT_ONCE).map(list));
  return found;
}
