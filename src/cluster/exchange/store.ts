import { createReadStream, createWriteStream, mkdirSync } from 'node:fs';
import { type FileHandle, open, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { cannotWrite, MorselError } from '../../errors.ts';
import { fromIpc, toIpc } from '../../flight/ipc.ts';
import type { FlightData } from '../../flight/protocol.ts';
import { type Piece, writeAll } from '../../sinks/destinations/destination.ts';
import { removeScratch, scratchIn } from '../../sinks/destinations/scratch.ts';

const READ_BYTES = 1 << 20;

/** The name of one partition of a task's output. No two attempts of a query have the same number. */
export const fileName = (attempt: number, partition: number): string => `${attempt}-${partition}`;

/** Takes one attempt's rows. */
export class OutputFiles {
  /** By partition. One without rows may have no file, and so no entry. */
  readonly bytes: number[] = [];
  private readonly files = new Map<number, FileHandle>();
  private readonly pathOf: (partition: number) => string;

  constructor(pathOf: (partition: number) => string) {
    this.pathOf = pathOf;
  }

  async write(pieces: readonly Piece[]): Promise<void> {
    for (const [partition, own] of Map.groupBy(pieces, ({ key }) => Number(key))) {
      const path = this.pathOf(partition);
      try {
        if (!this.files.has(partition)) this.files.set(partition, await open(path, 'w'));
        await writeAll(this.files.get(partition) as FileHandle, own);
      } catch (error) {
        throw cannotWrite(path, error);
      }
      this.bytes[partition] = own.reduce((sum, { bytes }) => sum + bytes.length, this.bytes[partition] ?? 0);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.files.values().map((file) => file.close()));
  }
}

/** The Arrow streams that one query has on one machine. They are files, which the system keeps in memory while it can. */
export class Store {
  private readonly folder: string;
  private readonly arrivals = new Map<string, Promise<void>>();
  private arrivalCount = 0;

  constructor(tempDirectory: string) {
    this.folder = scratchIn(tempDirectory);
    try {
      mkdirSync(this.folder, { mode: 0o700 });
    } catch (error) {
      throw cannotWrite(tempDirectory, error);
    }
  }

  pathOf(name: string): string {
    if (!/^\d+-\d+$/.test(name)) throw new MorselError('INPUT', 'That is not the name of a partition.');
    return join(this.folder, name);
  }

  create(attempt: number): OutputFiles {
    return new OutputFiles((partition) => this.pathOf(fileName(attempt, partition)));
  }

  send(name: string): AsyncIterable<FlightData> {
    return fromIpc(createReadStream(this.pathOf(name), { highWaterMark: READ_BYTES }));
  }

  /** Stores the messages under a name, unless that has been done or is under way. Gives the path. */
  async receive(name: string, messages: () => AsyncIterable<FlightData>): Promise<string> {
    const path = this.pathOf(name);
    for (let earlier = this.arrivals.get(name); earlier; earlier = this.arrivals.get(name)) {
      // Its task may have been cancelled, which says nothing of this one.
      if (
        await earlier.then(
          () => true,
          () => false,
        )
      )
        return path;
    }
    const arrival = this.write(path, messages).catch((error) => {
      this.arrivals.delete(name);
      throw error;
    });
    this.arrivals.set(name, arrival);
    await arrival;
    return path;
  }

  private async write(path: string, messages: () => AsyncIterable<FlightData>): Promise<void> {
    const partial = `${path}.${this.arrivalCount++}`;
    try {
      await pipeline(toIpc(messages()), createWriteStream(partial, { highWaterMark: 4 * READ_BYTES }));
      await rename(partial, path);
    } catch (error) {
      throw error instanceof MorselError ? error : cannotWrite(path, error);
    }
  }

  remove(): Promise<void> {
    return removeScratch(this.folder);
  }
}
