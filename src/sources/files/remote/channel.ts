import { setMaxListeners } from 'node:events';
import type { RunContext } from '../../../bytecode/program.ts';
import { type Handle, native } from '../../../native.ts';

interface Request {
  readonly handle: Handle;
  readonly file: number;
  readonly offset: number;
  readonly length: number;
}

type Fetch = (offset: number, length: number, signal: AbortSignal) => Promise<Buffer>;

const addon = native<{
  createFetchChannel(): { handle: Handle; number: number };
  takeFetchRequests(channel: Handle): Request[];
  supplyFetched(request: Handle, bytes: Buffer): void;
}>();

const MOST_REQUESTS_AT_ONCE = 16;

/** Fetches what the scans of one run ask for through native/formats/input_remote.cpp, in the order of their asking. */
export class Channel {
  private static readonly byRun = new WeakMap<RunContext, Channel>();
  private readonly run: RunContext;
  private readonly native = addon.createFetchChannel();
  private readonly files: Fetch[] = [];
  private readonly waiting: Request[] = [];
  private underWay = 0;

  static of(run: RunContext): Channel {
    const channel = Channel.byRun.get(run) ?? new Channel(run);
    Channel.byRun.set(run, channel);
    return channel;
  }

  private constructor(run: RunContext) {
    this.run = run;
    setMaxListeners(0, run.signal);
    run.onEnd(() => addon.release(this.native.handle));
    run.onNotice(() => {
      if (run.signal.aborted) return;
      for (const request of addon.takeFetchRequests(this.native.handle)) this.waiting.push(request);
      while (this.underWay < MOST_REQUESTS_AT_ONCE && this.waiting.length > 0) this.serve();
    });
  }

  /** Gives the file's address, for its origin. */
  add(fetch: Fetch): { channel: number; file: number } {
    return { channel: this.native.number, file: this.files.push(fetch) - 1 };
  }

  private async serve(): Promise<void> {
    const { run } = this;
    this.underWay++;
    for (let request = this.waiting.shift(); request; request = this.waiting.shift()) {
      try {
        addon.supplyFetched(request.handle, await this.files[request.file](request.offset, request.length, run.signal));
      } catch (error) {
        if (!run.signal.aborted) run.cancel(error);
      } finally {
        addon.release(request.handle);
      }
    }
    this.underWay--;
  }
}
