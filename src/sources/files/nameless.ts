import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { join } from 'node:path';

const DESCRIPTORS = process.platform === 'linux' ? '/proc/self/fd' : '/dev/fd';

/** A private file that the system removes once it is closed, however the process ends. */
export async function openNameless(folder: string): Promise<FileHandle> {
  const path = join(folder, `morselvm-${randomUUID()}`);
  const file = await open(path, 'ax+', 0o600);
  await unlink(path).catch((error) => file.close().then(() => Promise.reject(error)));
  return file;
}

/** Where this process can open the file again, until it is closed. */
export const locationOf = (file: FileHandle): string => `${DESCRIPTORS}/${file.fd}`;
