import { constants, open as openDescriptor } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type Destination, type Until, writeAll } from './destination.ts';

const READER_POLL_MS = 10;

const ignore = () => undefined;

/** Writes to a stream that stays open. It gets copies, since it may keep them past its callback. */
export function toStream(stream: Writable, until: Until): Destination {
  // A failed write reaches its callback, and would then end the process as an event that nobody hears.
  stream.once('error', ignore);
  let isWriting = false;
  let hasDelivered = false;
  return {
    get hasDelivered() {
      return hasDelivered;
    },
    async write(pieces) {
      const bytes = Buffer.concat(pieces.map((piece) => piece.bytes));
      isWriting = true;
      hasDelivered = true;
      await until(
        new Promise<void>((resolve, reject) => stream.write(bytes, (error) => (error ? reject(error) : resolve()))),
      );
      isWriting = false;
    },
    commit: async () => undefined,
    async close() {
      if (!isWriting) stream.off('error', ignore);
    },
  };
}

/** A pipe is never waited for in a system call, which nothing could cancel. */
export async function toPipe(path: string, until: Until): Promise<Destination> {
  const { Socket } = await import('node:net');
  for (;;) {
    try {
      const fd = await promisify(openDescriptor)(path, constants.O_WRONLY | constants.O_NONBLOCK);
      const pipe = new Socket({ fd, readable: false });
      // Its reader leaves when it is closed, even with nothing written.
      return { ...toStream(pipe, until), hasDelivered: true, close: async () => void pipe.destroy() };
    } catch (error) {
      // It has no reader yet.
      if ((error as NodeJS.ErrnoException).code !== 'ENXIO') throw error;
      await until(setTimeout(READER_POLL_MS));
    }
  }
}

export async function toDevice(path: string): Promise<Destination> {
  const file = await open(path, constants.O_WRONLY);
  const close = () => file.close();
  return { hasDelivered: true, write: (pieces) => writeAll(file, pieces), commit: close, close };
}
