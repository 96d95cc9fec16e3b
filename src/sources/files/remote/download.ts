import { tmpdir } from 'node:os';
import { unreadable } from '../failures.ts';
import { localEntry } from '../local.ts';
import { locationOf, openNameless } from '../nameless.ts';
import type { Search, StoredFile } from '../storage.ts';

/** Keeps a file whose server cannot send parts of it on disk, until the query is over. */
export async function download(
  path: string,
  chunks: AsyncIterable<Buffer>,
  { options, signal }: Search,
): Promise<StoredFile> {
  const cannotKeep = ({ message }: Error): never => {
    throw unreadable(path, `its server sends only whole files, and tempDirectory cannot hold it (${message})`);
  };
  const target = await openNameless(options.tempDirectory ?? tmpdir()).catch(cannotKeep);
  try {
    for await (const chunk of chunks) await target.appendFile(chunk).catch(cannotKeep);
    signal.throwIfAborted();
  } catch (error) {
    await target.close();
    throw error;
  }
  signal.addEventListener('abort', () => target.close().catch(() => undefined));
  return localEntry(path, locationOf(target)).open();
}
