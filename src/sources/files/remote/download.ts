import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unreadable } from '../failures.ts';
import { localEntry } from '../local.ts';
import type { Search, StoredFile } from '../storage.ts';

/** Keeps a file whose server cannot send parts of it on disk, until the query is over. */
export async function download(
  path: string,
  chunks: AsyncIterable<Buffer>,
  { options, signal }: Search,
): Promise<StoredFile> {
  const location = join(options.tempDirectory ?? tmpdir(), `morselvm-download-${randomUUID()}`);
  const remove = () => rmSync(location, { force: true });
  const cannotKeep = ({ message }: Error): never => {
    throw unreadable(path, `its server sends only whole files, and tempDirectory cannot hold it (${message})`);
  };
  const target: FileHandle = await open(location, 'wx', 0o600).catch(cannotKeep);
  try {
    for await (const chunk of chunks) await target.writeFile(chunk).catch(cannotKeep);
    await target.close();
    signal.throwIfAborted();
  } catch (error) {
    remove();
    await target.close();
    throw error;
  }
  signal.addEventListener('abort', remove);
  return localEntry(path, location).open();
}
