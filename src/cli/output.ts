import { realpathSync, statSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { cannotWrite } from '../api/profile-output.ts';
import { MorselError } from '../errors.ts';
import { removingAfter } from './cleanup.ts';
import { harmless } from './terminal.ts';

export type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

export async function writeToStandardOutput(chunks: Chunks): Promise<void> {
  const { stdout } = process;
  for await (const chunk of chunks) {
    const safe = stdout.isTTY && typeof chunk === 'string' ? harmless(chunk) : chunk;
    await new Promise<void>((resolve, reject) => stdout.write(safe, (error) => (error ? reject(error) : resolve())));
  }
}

async function writeInPlace(path: string, chunks: Chunks, mode?: number): Promise<void> {
  const file = await open(path, 'w', mode);
  try {
    for await (const chunk of chunks) await file.writeFile(chunk);
  } finally {
    await file.close();
  }
}

/** A file is replaced only once all of its contents are there, so a query may read it, and a failure leaves it be. */
export async function writeToFile(path: string, chunks: Chunks): Promise<void> {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) return await writeInPlace(path, chunks);
    const target = existing ? realpathSync(path) : path;
    const partial = `${target}.${process.pid}.partial`;
    await removingAfter(partial, async () => {
      await writeInPlace(partial, chunks, existing?.mode);
      await rename(partial, target);
    });
  } catch (error) {
    throw error instanceof MorselError || (error as NodeJS.ErrnoException).code === 'EPIPE'
      ? error
      : cannotWrite(path, error);
  }
}
