import type { ArrowSource } from '../arrow/import.ts';

type Chunks = AsyncIterator<ArrowSource>;

/** A split is read on while less than this waits, in rows and in chunks. */
const ROWS_AHEAD = 32_768;
const CHUNKS_AHEAD = 16;

/** One split, which is read a bounded way ahead of whoever takes its chunks. */
class OpenSplit {
  private readonly chunks: Chunks;
  /** All have settled but the last, which may be the end or a failure. */
  private readonly waiting: Promise<IteratorResult<ArrowSource>>[] = [];
  private waitingRows = 0;
  private isPaused = true;
  private isAbandoned = false;

  constructor(chunks: Chunks) {
    this.chunks = chunks;
    this.resume();
  }

  /** Undefined at the end. */
  async take(): Promise<ArrowSource | undefined> {
    const result = await this.waiting.shift();
    if (!result || result.done) return undefined;
    this.waitingRows -= result.value.estimateRows();
    this.resume();
    return result.value;
  }

  abandon(): void {
    this.isAbandoned = true;
    for (const result of this.waiting.splice(0)) {
      result.then(({ done, value }) => done || value.release()).catch(() => undefined);
    }
    this.chunks.return?.().catch(() => undefined);
  }

  private resume(): void {
    if (!this.isPaused || this.isAbandoned) return;
    if (this.waitingRows >= ROWS_AHEAD || this.waiting.length >= CHUNKS_AHEAD) return;
    this.isPaused = false;
    const result = this.chunks.next().then((next) => {
      if (next.done) return next;
      this.waitingRows += next.value.estimateRows();
      this.isPaused = true;
      this.resume();
      return next;
    });
    // A failure waits for its turn.
    result.catch(() => undefined);
    this.waiting.push(result);
  }
}

/** The chunks of each split in turn. Up to `width` splits are open at once, and all are closed by the signal. */
export async function* readAhead(
  splits: AsyncIterator<Chunks>,
  width: number,
  signal: AbortSignal,
): AsyncGenerator<ArrowSource, void> {
  const open = new Set<OpenSplit>();
  signal.addEventListener('abort', () => {
    for (const split of open) split.abandon();
    splits.return?.().catch(() => undefined);
  });
  let latest: Promise<unknown> = Promise.resolve(true);
  const openNext = () => {
    const opening = latest.then(async (mayHaveMore) => {
      const next = mayHaveMore && !signal.aborted ? await splits.next() : undefined;
      if (!next || next.done || signal.aborted) return undefined;
      const split = new OpenSplit(next.value);
      open.add(split);
      return split;
    });
    latest = opening.catch(() => undefined);
    return opening;
  };
  const queue = Array.from({ length: width }, openNext);
  for (let split = await queue.shift(); split; split = await queue.shift()) {
    for (let chunk = await split.take(); chunk; chunk = await split.take()) yield chunk;
    open.delete(split);
    queue.push(openNext());
  }
}
