import { type BigIntStats, closeSync, fstatSync, open, openSync, read, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Spec } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';

/** Stored bytes from a few places of an input. */
export interface RawSample {
  readonly head: Buffer;
  /** Whether `head` is all that there is. */
  readonly isWhole: boolean;
  readonly probes: readonly Buffer[];
}

/** Where a file's bytes come from. */
export interface Input {
  /** Whether it can be scanned more than once. */
  readonly repeatable: boolean;
  /** Stored bytes, or a guess. */
  readonly size: number;
  /** Changes when the input is seen to have changed. An equal version proves nothing: clocks are coarse. */
  readonly version: string;
  /** Makes sure that `sample` can give this much of the head. */
  prepare(headBytes: number): Promise<void>;
  /** What the input holds now. */
  sample(headBytes: number): RawSample;
  /** Lends what native/formats/csv/file.cpp needs to read the version that was last sampled. */
  lend<T>(use: (origin: Spec) => T): T;
}

const STANDARD_INPUT = '/dev/stdin';
const PROBE_COUNT = 4;
const PROBE_BYTES = 2 << 10;
/** A pipe cannot be read again with wider types, so it gets a longer look. One that ends within it is simply kept. */
const PIPE_HEAD_BYTES = 1 << 20;
const UNKNOWN_SIZE = 256 << 20;
const RETRY_MILLISECONDS = 2;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
};

const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

function cannotRead(path: string, cause: unknown): MorselError {
  const reason = CAUSES[codeOf(cause)] ?? (cause as Error).message;
  return new MorselError('IO', `Cannot read '${path}': ${reason}`, { cause, detail: { file: path } });
}

class FileInput implements Input {
  readonly repeatable = true;
  private readonly path: string;
  private readonly location: string;
  private status: BigIntStats;

  constructor(path: string, status: BigIntStats) {
    this.path = path;
    this.location = resolve(path);
    this.status = status;
  }

  get size(): number {
    return Number(this.status.size);
  }

  get version(): string {
    const { dev, ino, size, mtimeNs, ctimeNs } = this.status;
    return `${dev} ${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  }

  async prepare(): Promise<void> {}

  sample(headBytes: number): RawSample {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(this.location, 'r');
      return this.sampleFrom(descriptor, headBytes);
    } catch (error) {
      throw cannotRead(this.path, error);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  lend<T>(use: (origin: Spec) => T): T {
    const { ino: inode, size, mtimeNs: modified } = this.status;
    return use({ location: this.location, version: { inode, size, modified } });
  }

  private sampleFrom(descriptor: number, headBytes: number): RawSample {
    this.status = fstatSync(descriptor, { bigint: true });
    const readAt = (position: number, length: number): Buffer => {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
    };
    const rest = this.size - headBytes;
    if (rest <= PROBE_COUNT * PROBE_BYTES) return { head: readAt(0, this.size), isWhole: true, probes: [] };
    const probes = Array.from({ length: PROBE_COUNT }, (_, index) =>
      readAt(headBytes + Math.floor((rest * (index + 1)) / PROBE_COUNT) - PROBE_BYTES, PROBE_BYTES),
    );
    return { head: readAt(0, headBytes), isWhole: false, probes };
  }
}

/** Pipes whose head has been taken, so that whoever opens one again finds that head. */
const openPipes = new Map<string, PipeInput>();

class PipeInput implements Input {
  readonly version: string;
  private readonly path: string;
  private descriptor: number | undefined;
  private head = Buffer.alloc(0);
  private hasEnded = false;
  private isSpent = false;
  private reading = Promise.resolve();

  constructor(path: string, identity: string) {
    this.path = path;
    this.version = identity;
  }

  get repeatable(): boolean {
    return this.hasEnded;
  }

  get size(): number {
    return this.hasEnded ? this.head.length : UNKNOWN_SIZE;
  }

  prepare(headBytes: number): Promise<void> {
    this.reading = this.reading.then(() => this.readHead(Math.max(headBytes, PIPE_HEAD_BYTES)));
    return this.reading;
  }

  sample(): RawSample {
    return { head: this.head, isWhole: this.hasEnded, probes: [] };
  }

  lend<T>(use: (origin: Spec) => T): T {
    if (this.isSpent) {
      const message = `'${this.path}' can be read only once. Load it with CREATE TABLE ... AS SELECT first`;
      throw new MorselError('IO', message, { detail: { file: this.path } });
    }
    this.isSpent = !this.hasEnded;
    try {
      return use({ head: this.head, pipe: this.descriptor });
    } finally {
      this.close();
      // A named pipe may get another writer.
      if (this.path !== STANDARD_INPUT) openPipes.delete(this.version);
    }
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
      openPipes.delete(this.version);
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

export function openInput(path: string): Input {
  let status: BigIntStats;
  try {
    status = path === STANDARD_INPUT ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true });
  } catch (error) {
    throw cannotRead(path, error);
  }
  if (status.isFile() || status.isDirectory()) return new FileInput(path, status);
  const identity = `${status.dev} ${status.ino}`;
  const pipe = openPipes.get(identity) ?? new PipeInput(path, identity);
  openPipes.set(identity, pipe);
  return pipe;
}
