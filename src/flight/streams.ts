// What both ends do with the stream of a call.
import type { Readable, Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';

export const MOST_MESSAGE_BYTES = 64 << 20;

/** gRPC would hold 16 messages for a slow reader, whatever their size, and has no option for that. */
export function readOneAhead(call: Readable): void {
  (call as unknown as { _readableState: { highWaterMark: number } })._readableState.highWaterMark = 1;
}

/** Where a server's call frames its messages. A version of gRPC that no longer asks here is only slower. */
interface Framing {
  readonly handler: { serialize(message: unknown): Buffer };
  serializeMessage(message: unknown): Buffer;
}

const FRAME_PREFIX_BYTES = 5;

/**
 * gRPC allocates a buffer for each message, and at a gigabyte a second V8 then spends a whole core on collecting them.
 * `send` has one message under way at a time, so one buffer serves a call.
 */
export function reuseSendBuffer(call: Writable): void {
  const framing = (call as unknown as { call: Framing }).call;
  let buffer = Buffer.alloc(0);
  framing.serializeMessage = (message) => {
    const bytes = framing.handler.serialize(message);
    const size = FRAME_PREFIX_BYTES + bytes.length;
    if (buffer.length < size) buffer = Buffer.allocUnsafe(size + (size >> 2));
    // The first byte says that it is not compressed.
    buffer.writeUInt32BE(bytes.length, buffer.writeUInt8(0));
    bytes.copy(buffer, FRAME_PREFIX_BYTES);
    return buffer.subarray(0, size);
  };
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
