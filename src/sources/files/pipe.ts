import { constants } from 'node:buffer';
import { closeSync, open, read } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { RunContext, Spec } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';
import { cannotRead, codeOf } from './failures.ts';
import type { StoredFile } from './storage.ts';

export const STANDARD_INPUT = '/dev/stdin';

/** A pipe cannot be read again with wider types, so it gets a longer look. One that ends within it is simply kept. */
const FIRST_HEAD_BYTES = 1 << 20;
const MOST_KEPT_BYTES = Math.min(2 ** 31 - 1, constants.MAX_LENGTH);
const RETRY_MILLISECONDS = 2;

/** Pipes whose head has been taken, so that whoever opens one again finds that head. */
const openPipes = new Map<string, Pipe>();
let pipeCount = 0;

class Pipe implements StoredFile {
  readonly isSettled = true;
  readonly version = `pipe ${++pipeCount}`;
  readonly path: string;
  private readonly identity: string;
  private descriptor: number | undefined;
  private head = Buffer.alloc(0);
  private hasEnded = false;
  private isSpent = false;
  private reading = Promise.resolve();

  constructor(path: string, identity: string) {
    this.path = path;
    this.identity = identity;
  }

  get isRepeatable(): boolean {
    return this.hasEnded;
  }

  get size(): number {
    return this.hasEnded ? this.head.length : Number.POSITIVE_INFINITY;
  }

  readonly read = async (offset: number, length: number): Promise<Buffer> => {
    this.reading = this.reading.then(() => this.readHead(Math.max(offset + length, FIRST_HEAD_BYTES)));
    await this.reading;
    return this.head.subarray(offset, offset + length);
  };

  async drain(): Promise<void> {
    while (!this.hasEnded) {
      if (this.isSpent) throw this.spent();
      if (this.head.length === MOST_KEPT_BYTES) {
        const message = `'${this.path}' is a pipe of over 2 GB, in a format that cannot be read in order. Save it to a file`;
        throw new MorselError('LIMIT', message, { detail: { file: this.path } });
      }
      await this.read(0, Math.min(2 * this.head.length, MOST_KEPT_BYTES));
    }
  }

  lend<T>(_run: RunContext, use: (origin: Spec) => T): T {
    if (this.isSpent) throw this.spent();
    this.isSpent = !this.hasEnded;
    try {
      return use({ path: this.path, head: this.head, pipe: this.descriptor });
    } finally {
      this.close();
      // A named pipe may get another writer.
      if (this.path !== STANDARD_INPUT) openPipes.delete(this.identity);
    }
  }

  private spent(): MorselError {
    const message = `'${this.path}' can be read only once. Load it with CREATE TABLE ... AS SELECT first`;
    return new MorselError('IO', message, { detail: { file: this.path } });
  }

  private close(): void {
    if (this.descriptor) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private async readHead(headBytes: number): Promise<void> {
    if (this.hasEnded || this.isSpent || this.head.length >= headBytes) return;
    const head = Buffer.allocUnsafe(headBytes);
    let size = this.head.copy(head);
    try {
      // Standard input may be a socket, which cannot be opened by name.
      this.descriptor ??= this.path === STANDARD_INPUT ? 0 : await promisify(open)(this.path, 'r');
      while (size < headBytes && !this.hasEnded) {
        const count = await readSome(this.descriptor, head.subarray(size));
        this.hasEnded = count === 0;
        size += count;
      }
    } catch (error) {
      openPipes.delete(this.identity);
      this.close();
      throw cannotRead(this.path, error);
    }
    this.head = head.subarray(0, size);
    if (this.hasEnded) this.close();
  }
}

async function readSome(descriptor: number, target: Buffer): Promise<number> {
  for (;;) {
    try {
      return (await promisify(read)(descriptor, target, 0, target.length, null)).bytesRead;
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') throw error;
      await sleep(RETRY_MILLISECONDS);
    }
  }
}

export async function openPipe(path: string, identity: string): Promise<StoredFile> {
  const pipe = openPipes.get(identity) ?? new Pipe(path, identity);
  openPipes.set(identity, pipe);
  await pipe.read(0, 0);
  return pipe;
}
