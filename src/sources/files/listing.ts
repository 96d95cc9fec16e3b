import { statSync } from 'node:fs';
import { isAbsolute, join, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MorselError } from '../../errors.ts';
import { pacer } from '../../vm/time-slice.ts';
import { unreadable } from './failures.ts';
import { localEntry } from './local.ts';
import { dataFiles, folderPattern, globPattern, hasWildcard } from './patterns.ts';
import type { Entry, Search } from './storage.ts';
import { isFlight, isS3, isUrl, shownPath } from './urls.ts';

const LONGEST_PATH = 16_384;

function kindOf(location: string): 'file' | 'folder' | undefined {
  try {
    return statSync(location).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
}

async function listLocal(path: string, search: Search): Promise<Entry[]> {
  const { format, access, folder } = search;
  const permit = (given: string) => {
    // `join` would take out a `..` before the link in front of it has been followed.
    const whole = folder === undefined || isAbsolute(given) ? given : folder + sep + given;
    return resolve(access?.permit(whole, given) ?? whole);
  };
  const glob = hasWildcard(path) ? globPattern(path) : undefined;
  const start = permit(glob ? glob.base || '.' : path);
  // A file whose name only looks like a glob is that file.
  const kind = kindOf(glob ? join(start, path.slice(glob.base.length)) : start);
  const pattern = kind === 'folder' ? folderPattern(path) : kind === 'file' ? undefined : glob;
  if (!pattern) return [localEntry(path, glob ? permit(path) : start)];

  const cwd = permit(pattern.base || '.');
  const { findFiles } = await import('./walk.ts');
  const names = await findFiles(cwd, pattern, search);
  const entries: Entry[] = [];
  const pace = pacer();
  for (const name of dataFiles(pattern, names, format)) {
    const location = join(cwd, name);
    // A refusal names the glob, and not the file that a link led to.
    entries.push(localEntry(pattern.base + name, access?.permit(location, path) ?? location));
    if (access) await pace();
  }
  return entries;
}

export function localPathOf(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw unreadable(shownPath(url), (error as Error).message);
  }
}

async function listOne(path: string, search: Search): Promise<readonly Entry[]> {
  if (path.length > LONGEST_PATH) throw new MorselError('LIMIT', `A path can have at most ${LONGEST_PATH} characters.`);
  if (path.includes('\0')) throw unreadable(shownPath(path).replaceAll('\0', '\\0'), 'the name holds a zero byte');
  if (!isUrl(path)) return listLocal(path, search);
  if (/^file:/i.test(path)) return listLocal(localPathOf(path), search);
  if (isS3(path)) return (await import('./remote/s3.ts')).listS3(path, search);
  if (/^https?:/i.test(path)) return [(await import('./remote/http.ts')).httpEntry(path, search)];
  const reason = isFlight(path)
    ? 'only a query can read a Flight server. Copy its rows into a table first'
    : 'a URL must begin with http, https, s3, grpc or file';
  const message = `Cannot read '${shownPath(path)}': ${reason}`;
  throw new MorselError('UNSUPPORTED', message, { detail: { file: shownPath(path) } });
}

/** The files that paths, folders, globs and URLs stand for now. */
export async function listFiles(paths: readonly string[], search: Search): Promise<Entry[]> {
  const lists: (readonly Entry[])[] = [];
  const pace = pacer();
  for (const path of paths) {
    lists.push(await listOne(path, search));
    await pace();
  }
  return lists.flat();
}
