import type { StateRef } from '../bytecode/graph.ts';
import { MorselError } from '../errors.ts';
import type { Run } from '../vm/run.ts';
import { charge } from '../vm/time-slice.ts';
import type { Batch } from './batch.ts';

/** How batches become items: rows, or record batches. */
export interface Reading<Item> {
  readonly take: (run: Run, state: StateRef) => Batch | undefined;
  readonly read: (batch: Batch, items: Item[]) => void;
}

/** A worker may be deep in one huge value, or in LLVM, and the caller need not wait for that. */
const PATIENCE_MS = 15;

/** Executes a run, and reads its batches as they become ready. */
class Cursor<Item> {
  private readonly run: Run;
  private readonly state: StateRef;
  private readonly reading: Reading<Item>;
  private readonly settled: Promise<void>;
  private running = true;
  private failure: { readonly reason: unknown } | undefined;
  private drained = false;
  private onChange: (() => void) | undefined;
  private pause: Promise<unknown> | undefined;

  constructor(run: Run, state: StateRef, reading: Reading<Item>) {
    this.run = run;
    this.state = state;
    this.reading = reading;
    run.onOutput = () => this.onChange?.();
    this.settled = run.execute().then(
      () => this.settle(undefined),
      (reason: unknown) => this.settle({ reason }),
    );
  }

  /** Adds a batch to `items`. Gives false at the end, true if it read one, or something to await before trying again. */
  step(items: Item[]): boolean | Promise<unknown> {
    const { pause } = this;
    this.pause = undefined;
    if (pause) return pause;
    if (this.failure) throw this.failure.reason;
    this.run.throwIfCancelled();
    if (this.drained) return false;
    const batch = this.reading.take(this.run, this.state);
    if (!batch) return this.running && this.nextChange();
    if (this.running) this.run.wake();
    else this.drained = !batch.isFollowed;
    const started = this.drained ? undefined : performance.now();
    this.reading.read(batch, items);
    // Workers may keep the queue full for ever, and timers must still run.
    if (started !== undefined) this.pause = charge(performance.now() - started);
    return true;
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      this.onChange = resolve;
    });
  }

  /** Stops the run if it is still going, and waits a moment for its workers. The run frees itself after them. */
  close(): Promise<void> | undefined {
    if (!this.running) return undefined;
    this.run.setAwaited(true);
    this.run.cancel(new MorselError('CANCELLED', 'The result was closed'));
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS);
      this.settled.then(() => resolve(clearTimeout(timer)));
    });
  }

  private settle(failure: { readonly reason: unknown } | undefined): void {
    this.running = false;
    this.failure = failure;
    this.onChange?.();
  }
}

/** Every item. It reads while the run goes on, so the result need not fit in the memory budget. */
export async function collect<Item>(run: Run, state: StateRef, reading: Reading<Item>): Promise<Item[]> {
  const cursor = new Cursor(run, state, reading);
  const items: Item[] = [];
  try {
    // A small run has ended by the next turn, and then one call takes all that there is.
    await undefined;
    for (let step = cursor.step(items); step !== false; step = cursor.step(items)) {
      if (step !== true) await step;
    }
    return items;
  } catch (error) {
    await cursor.close();
    throw error;
  }
}

/** The items of each batch. The run stays a bounded distance ahead, and is cancelled if the consumer leaves. */
export async function* stream<Item>(run: Run, state: StateRef, reading: Reading<Item>): AsyncGenerator<Item[], void> {
  const cursor = new Cursor(run, state, reading);
  try {
    for (;;) {
      const items: Item[] = [];
      const step = cursor.step(items);
      if (step === false) return;
      if (step !== true) {
        await step;
        continue;
      }
      run.setAwaited(false);
      yield items;
      run.setAwaited(true);
    }
  } finally {
    await cursor.close();
  }
}
