import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { native } from '../../native.ts';

const addon = native<{ removeAtEnd(path: string, isWanted: boolean): void }>();
const unfinished = new Set<string>();

/** A path in the folder for a file or folder that is being written. It is hidden, and removed if its thread ends. */
export function scratchIn(folder: string): string {
  const path = join(
    folder,
    `.morselvm-${Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString('hex')}.partial`,
  );
  addon.removeAtEnd(path, true);
  unfinished.add(path);
  return path;
}

/** Leaves whatever is at the path. */
export function keepScratch(path: string): void {
  unfinished.delete(path);
  addon.removeAtEnd(path, false);
}

export async function removeScratch(path: string): Promise<void> {
  if (!unfinished.has(path)) return;
  try {
    await rm(path, { recursive: true, force: true });
  } finally {
    keepScratch(path);
  }
}
