import { type Dirent, readdir } from 'node:fs';
import { glob } from 'tinyglobby';
import { cannotRead, codeOf } from './failures.ts';
import type { Pattern } from './patterns.ts';

type Listed = (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void;

/** The files below `folder` that match, by their paths from there. */
export async function findFiles(folder: string, pattern: Pattern, signal: AbortSignal): Promise<string[]> {
  // The library passes over a folder that it cannot list, which would lose its rows without a word.
  let failure: Error | undefined;
  const listFolder = (path: string, options: { withFileTypes: true }, done: Listed) =>
    readdir(path, options, (error, entries) => {
      if (error && codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') failure ??= cannotRead(path, error);
      done(error, entries);
    });
  const fs = { readdir: listFolder as typeof readdir };
  const names = await glob(pattern.glob, { cwd: folder, expandDirectories: false, extglob: false, signal, fs });
  signal.throwIfAborted();
  if (failure) throw failure;
  return names;
}
