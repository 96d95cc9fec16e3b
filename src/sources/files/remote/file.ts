import { setMaxListeners } from 'node:events';
import type { RunContext, Spec } from '../../../bytecode/program.ts';
import { MorselError } from '../../../errors.ts';
import type { Search, StoredFile } from '../storage.ts';
import { Channel } from './channel.ts';
import { download } from './download.ts';
import { type Attempt, type Reply, RequestFailure, type Transport, withRetries } from './requests.ts';

export interface Remote {
  readonly path: string;
  readonly transport: Transport;
  readonly search: Search;
  /** Whether the ETag changes with every write. A web server often makes it from the size and the second. */
  readonly hasTrueEtag?: boolean;
}

/** What tells one version of a remote file from another. */
export interface Identity {
  readonly size: number;
  readonly etag: string | undefined;
  readonly lastModified: string | undefined;
}

/** The request that finds a file's size also brings this much of it. */
const FIRST_BYTES = 16 << 10;
/** A file up to this size is fetched whole at its first read, while the query has kept less than `MOST_KEPT_BYTES`. */
const SMALL_FILE_BYTES = 64 << 10;
const MOST_KEPT_BYTES = 32 << 20;

function rangeIn({ contentRange = '' }: Reply): { first: number; last: number; size: number } | undefined {
  const [first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/i.exec(contentRange)?.slice(1).map(Number) ?? [];
  return first <= last && last < size && Number.isSafeInteger(size) ? { first, last, size } : undefined;
}

async function* bodyOf({ body }: Reply, { traffic }: Search, attempt: Attempt): AsyncGenerator<Buffer> {
  for await (const chunk of body ?? []) {
    attempt.heard();
    traffic.bytes += chunk.length;
    yield chunk;
  }
}

/** Fills the start of `target`, whose first byte is the file's `offset`, and gives how much of it. */
async function receive(
  reply: Reply,
  offset: number,
  target: Buffer,
  search: Search,
  attempt: Attempt,
): Promise<number> {
  const range = rangeIn(reply);
  const wrongRange = new RequestFailure('the server sent other bytes than it was asked for', false);
  if (range?.first !== offset || range.last >= offset + target.length) {
    reply.body?.destroy();
    throw wrongRange;
  }
  const length = range.last + 1 - offset;
  let filled = 0;
  for await (const chunk of bodyOf(reply, search, attempt)) {
    if (filled + chunk.length > length) throw wrongRange;
    filled += chunk.copy(target, filled);
  }
  if (filled < length) throw new RequestFailure('the answer broke off', true);
  return length;
}

/** The same file, marked so that reading it does not count a second time. */
function asCopy(file: StoredFile, version: string): StoredFile {
  file.rest?.();
  return {
    ...{ path: file.path, size: file.size, version, isSettled: false, isRepeatable: true, read: file.read },
    lend: (run, use) => file.lend(run, (origin) => use({ ...(origin as object), isCopy: true })),
  };
}

export class RemoteFile implements StoredFile {
  readonly isRepeatable = true;
  readonly path: string;
  readonly size: number;
  readonly version: string;
  readonly isSettled: boolean;
  private readonly remote: Remote;
  private readonly identity: Identity;
  private head: Buffer;
  private whole: Promise<void> | undefined;

  /** Begins with a GET, because a signed URL allows no HEAD, and because only a GET shows whether ranges work. */
  static open(remote: Remote): Promise<StoredFile> {
    const { path, transport, search } = remote;
    setMaxListeners(0, search.signal);
    return withRetries(path, search.options.http, search.signal, async (attempt) => {
      let reply = await transport(`bytes=0-${FIRST_BYTES - 1}`, attempt.signal);
      const size = reply.status === 206 ? rangeIn(reply)?.size : undefined;
      if (size !== undefined) {
        const head = Buffer.allocUnsafe(Math.min(size, FIRST_BYTES));
        const length = await receive(reply, 0, head, search, attempt);
        return new RemoteFile(
          remote,
          { size, etag: reply.etag, lastModified: reply.lastModified },
          head.subarray(0, length),
        );
      }
      // The file is empty, or of a length that the server does not tell.
      if (reply.status !== 200) {
        reply.body?.destroy();
        reply = await transport(undefined, attempt.signal);
      }
      try {
        if (reply.status !== 200)
          throw new RequestFailure(`the server answered ${reply.status} for the whole file`, false);
        const copy = await download(path, bodyOf(reply, search, attempt), search);
        return asCopy(copy, `${copy.size} ${reply.etag} ${reply.lastModified}`);
      } finally {
        reply.body?.destroy();
      }
    });
  }

  constructor(remote: Remote, identity: Identity, head: Buffer = Buffer.alloc(0)) {
    this.path = remote.path;
    this.size = identity.size;
    this.version = `${identity.size} ${identity.etag} ${identity.lastModified}`;
    this.isSettled = remote.hasTrueEtag === true && identity.etag !== undefined;
    this.remote = remote;
    this.identity = identity;
    this.head = head;
    remote.search.traffic.keptBytes += head.length;
    setMaxListeners(0, remote.search.signal);
  }

  readonly read = async (offset: number, length: number): Promise<Buffer> => {
    const end = Math.min(offset + length, this.size);
    if (end > this.head.length) await this.warmUp();
    if (end <= this.head.length || end <= offset) return this.head.subarray(offset, end);
    return this.fetch(offset, end - offset, this.remote.search.signal);
  };

  /** Small files are fetched many at a time as they are opened, where the scan would wait for each in turn. */
  async warmUp(): Promise<void> {
    const { traffic, signal } = this.remote.search;
    const missing = this.size - this.head.length;
    if (!this.whole && missing > 0 && this.size <= SMALL_FILE_BYTES && traffic.keptBytes + missing <= MOST_KEPT_BYTES) {
      traffic.keptBytes += missing;
      const { head } = this;
      this.whole = this.fetch(head.length, missing, signal).then((rest) => {
        this.head = Buffer.concat([head, rest]);
      });
    }
    await this.whole;
  }

  rest(): void {
    const { traffic } = this.remote.search;
    if (traffic.keptBytes <= MOST_KEPT_BYTES || this.whole) return;
    traffic.keptBytes -= this.head.length;
    this.head = Buffer.alloc(0);
  }

  lend<T>(run: RunContext, use: (origin: Spec) => T): T {
    const { path, size, head } = this;
    if (head.length === size) return use({ path, head, isCopy: true });
    return use({ path, size, ...Channel.of(run).add((offset, length, signal) => this.fetch(offset, length, signal)) });
  }

  private async fetch(offset: number, length: number, signal: AbortSignal): Promise<Buffer> {
    const { transport, search } = this.remote;
    const bytes = Buffer.allocUnsafe(length);
    let filled = offset < this.head.length ? this.head.copy(bytes, 0, offset) : 0;
    // A server may send less than it was asked for.
    while (filled < length) {
      const [from, target] = [offset + filled, bytes.subarray(filled)];
      filled += await withRetries(this.path, search.options.http, signal, async (attempt) => {
        const reply = await transport(`bytes=${from}-${offset + length - 1}`, attempt.signal);
        this.checkUnchanged(reply);
        return receive(reply, from, target, search, attempt);
      });
    }
    return bytes;
  }

  private checkUnchanged(reply: Reply): void {
    const { size, etag, lastModified } = this.identity;
    const differ = (known: string | undefined, seen: string | undefined) => known && seen && known !== seen;
    const unquoted = (tag: string | undefined) => tag?.replace(/^W\/|"/g, '');
    const hasOtherSize = reply.status === 416 || (rangeIn(reply)?.size ?? size) !== size;
    if (!hasOtherSize && !differ(unquoted(etag), unquoted(reply.etag)) && !differ(lastModified, reply.lastModified))
      return;
    reply.body?.destroy();
    const message = `'${this.path}' changed while it was being read. Run the query again once it is written`;
    throw new MorselError('IO', message, { detail: { file: this.path } });
  }
}
