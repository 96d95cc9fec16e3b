// What both ends do with the stream of a call.
import type { Readable, Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

export const MOST_MESSAGE_BYTES = 64 << 20;

/** gRPC would hold 16 messages for a slow reader, whatever their size, and has no option for that. */
export function readOneAhead(call: Readable): void {
  (call as unknown as { _readableState: { highWaterMark: number } })._readableState.highWaterMark = 1;
}

/** The messages that come in. Leaving them keeps the call open for an answer. */
export async function* inOrder(call: Readable, signal: AbortSignal): AsyncGenerator<unknown, void> {
  try {
    yield* call.iterator({ destroyOnReturn: false });
  } catch (error) {
    throw signal.reason ?? error;
  }
  // Node.js also ends the stream of a connection that broke, and says so a moment later.
  await setImmediate();
  signal.throwIfAborted();
}

/** Resolves once the message has gone out. gRPC never calls back for a call that is over, so the signal must tell. */
export function send(call: Writable, message: unknown, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener('abort', abort);
    call.write(message, (error) => {
      signal.removeEventListener('abort', abort);
      if (error) reject(signal.reason ?? error);
      else resolve();
    });
  });
}
