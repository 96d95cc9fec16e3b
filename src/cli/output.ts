import { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { harmless } from '../control-codes.ts';
import { openFile, STANDARD_OUTPUT, writeAtomically } from '../sinks/destinations/open.ts';
import { endProgressBar } from './progress-bar.ts';

export type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

/** Standard output, with control codes spelled out, if it is a terminal. */
export function terminalOutput(): Writable | undefined {
  if (!process.stdout.isTTY) return undefined;
  const decoder = new StringDecoder();
  return new Writable({
    write(bytes, _, done) {
      endProgressBar();
      process.stdout.write(harmless(decoder.write(bytes)), done);
    },
  });
}

/** A file is replaced only once all of its contents are there, so a query may read it, and a failure leaves it be. */
export function writeChunks(path: string | undefined, chunks: Chunks): Promise<void> {
  const target = path ?? STANDARD_OUTPUT;
  const opening = openFile(target, (promise) => promise);
  return writeAtomically(target, opening, async (destination) => {
    for await (const chunk of chunks) {
      if (path === undefined && process.stdout.isTTY) endProgressBar();
      await destination.write([{ key: '', bytes: typeof chunk === 'string' ? Buffer.from(chunk) : chunk }]);
    }
  });
}
