import type { FileHandle } from 'node:fs/promises';

/** Bytes for the end of a partition's file. They are good only until `write` resolves. */
export interface Piece {
  readonly key: string;
  readonly bytes: Uint8Array;
}

/** A folder in which other processes may write whole partitions, each in a new folder of its own. */
export interface Workshop {
  readonly path: string;
  /** Makes the partitions in one of those part of the write. */
  adopt(folder: string): void;
}

/** Where written bytes go. One call at a time, and the last is `close`. */
export interface Destination {
  /** Whether a reader has met something of this write, so that it cannot start again. */
  readonly hasDelivered: boolean;
  readonly workshop?: Workshop;
  write(pieces: readonly Piece[]): Promise<void>;
  /** Makes all that was written take the place of what was there. */
  commit(): Promise<void>;
  /** Leaves nothing of a write that was not committed. */
  close(): Promise<void>;
}

/** Waits for something outside the engine, but no longer than until the write is cancelled. */
export type Until = <T>(promise: Promise<T>) => Promise<T>;

export async function writeAll(file: FileHandle, pieces: readonly Piece[]): Promise<void> {
  for (const { bytes } of pieces) {
    for (let done = 0; done < bytes.length; ) done += (await file.write(bytes, done)).bytesWritten;
  }
}
