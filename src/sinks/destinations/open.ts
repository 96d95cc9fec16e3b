import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { cannotWrite, MorselError } from '../../errors.ts';
import type { WriteTarget } from '../target.ts';
import type { Destination, Until } from './destination.ts';
import { replacingFile } from './file.ts';
import { toFolder } from './folder.ts';
import { toDevice, toPipe, toStream } from './stream.ts';

export const STANDARD_OUTPUT = '/dev/stdout';

/** These may be sockets, or files that the shell has opened for appending, so they are never opened again. */
export function standardStreamAt(path: string): 'stdout' | 'stderr' | undefined {
  if (/^\/(dev\/stdout|(dev|proc\/self)\/fd\/1)$/.test(path)) return 'stdout';
  return /^\/(dev\/stderr|(dev|proc\/self)\/fd\/2)$/.test(path) ? 'stderr' : undefined;
}

/** Where a path leads, also through a link to a file that does not exist yet. The links must not form a loop. */
function followLinks(path: string): string {
  const folder = realpathSync.native(dirname(path));
  const direct = join(folder, basename(path));
  if (!lstatSync(direct, { throwIfNoEntry: false })?.isSymbolicLink()) return direct;
  const link = readlinkSync(direct);
  return followLinks(isAbsolute(link) ? link : folder + sep + link);
}

export async function openFile(path: string, until: Until): Promise<Destination> {
  const standard = standardStreamAt(path);
  if (standard) return toStream(process[standard], until);
  const old = statSync(path, { throwIfNoEntry: false });
  if (old?.isDirectory() || path.endsWith(sep)) throw new Error('it is a folder. Name a file, or add PARTITION_BY.');
  if (old && !old.isFile()) return old.isFIFO() ? toPipe(path, until) : toDevice(path);
  return replacingFile(followLinks(path), old);
}

export async function openTarget(path: string, { partitioning, format }: WriteTarget, until: Until) {
  if (!partitioning) return openFile(path, until);
  const old = statSync(path, { throwIfNoEntry: false });
  return toFolder(followLinks(path), old, partitioning, format.extension);
}

/** Fills a destination, and commits it if that succeeds. What the system refuses becomes an IO error. */
export async function writeAtomically<T>(
  path: string,
  opening: Promise<Destination>,
  fill: (destination: Destination) => Promise<T>,
): Promise<T> {
  const explain = (error: unknown): never => {
    throw error instanceof MorselError ? error : cannotWrite(path, error);
  };
  const destination = await opening.catch(explain);
  try {
    const result = await fill(destination).catch(explain);
    await destination.commit().catch(explain);
    return result;
  } finally {
    // The outcome is settled, and a failure to tidy up must not hide it.
    await destination.close().catch(() => undefined);
  }
}
