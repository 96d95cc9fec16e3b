import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { RunContext, Spec } from '../../bytecode/program.ts';
import { cannotRead } from './failures.ts';
import { openPipe, STANDARD_INPUT } from './pipe.ts';
import type { Entry, StoredFile } from './storage.ts';

/** Longer than the tick of any file system's clock. */
const SETTLING_MS = 2100;
/** The same, for one whose times have fractions of a second. */
const FINE_SETTLING_MS = 25;

class LocalFile implements StoredFile {
  readonly isRepeatable = true;
  readonly path: string;
  readonly size: number;
  readonly version: string;
  readonly isSettled: boolean;
  readonly settlingMs: number;
  private readonly location: string;
  private readonly status: BigIntStats;
  private descriptor: number | undefined;
  private isInSpell = true;

  constructor(path: string, location: string, status: BigIntStats) {
    const { dev, ino, size, mtimeNs, ctimeNs, ctimeMs } = status;
    this.path = path;
    this.location = location;
    this.status = status;
    this.size = Number(size);
    this.version = `${dev} ${ino} ${size} ${mtimeNs} ${ctimeNs}`;
    this.isSettled = Date.now() - Number(ctimeMs) > SETTLING_MS;
    const tick = ctimeNs % 1_000_000_000n === 0n ? SETTLING_MS : FINE_SETTLING_MS;
    this.settlingMs = tick - Math.max(Date.now() - Number(ctimeMs), 0);
  }

  /** Metadata is small, and a trip through the thread pool would cost more than the read. */
  readonly read = async (offset: number, length: number): Promise<Buffer> => {
    const bytes = Buffer.allocUnsafe(Math.max(Math.min(length, this.size - offset), 0));
    try {
      this.descriptor ??= openSync(this.location, constants.O_RDONLY | constants.O_NONBLOCK);
      return bytes.subarray(0, readSync(this.descriptor, bytes, 0, bytes.length, offset));
    } catch (error) {
      throw cannotRead(this.path, error);
    } finally {
      if (!this.isInSpell) this.rest();
    }
  };

  rest(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
    this.isInSpell = false;
  }

  get localOrigin(): Spec {
    const { ino: inode, size, mtimeNs: modified } = this.status;
    return { path: this.path, location: this.location, version: { inode, size, modified } };
  }

  lend<T>(_run: RunContext, use: (origin: Spec) => T): T {
    return use(this.localOrigin);
  }
}

function openLocal(path: string, location: string): StoredFile | Promise<StoredFile> {
  let status: BigIntStats;
  try {
    status = path === STANDARD_INPUT ? fstatSync(0, { bigint: true }) : statSync(location, { bigint: true });
  } catch (error) {
    throw cannotRead(path, error);
  }
  if (status.isDirectory()) throw cannotRead(path, { code: 'EISDIR' });
  return status.isFile() ? new LocalFile(path, location, status) : openPipe(path, `${status.dev} ${status.ino}`);
}

export function localEntry(path: string, location = resolve(path)): Entry {
  return { path, location, open: () => openLocal(path, location) };
}
