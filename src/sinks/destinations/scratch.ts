import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';

const REMOVAL = { recursive: true, force: true } as const;
const unfinished = new Set<string>();

function removeUnfinished(): void {
  for (const path of unfinished) rmSync(path, REMOVAL);
}

/** A path in the folder for a file or folder that is being written. It is hidden, and removed if the process exits. */
export function scratchIn(folder: string): string {
  const path = join(
    folder,
    `.morselvm-${Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString('hex')}.partial`,
  );
  if (unfinished.size === 0) process.on('exit', removeUnfinished);
  unfinished.add(path);
  return path;
}

/** Leaves whatever is at the path. */
export function keepScratch(path: string): void {
  unfinished.delete(path);
  if (unfinished.size === 0) process.off('exit', removeUnfinished);
}

export async function removeScratch(path: string): Promise<void> {
  if (!unfinished.has(path)) return;
  try {
    await rm(path, REMOVAL);
  } finally {
    keepScratch(path);
  }
}
