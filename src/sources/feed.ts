import { AsyncResource } from 'node:async_hooks';
import type { Builder } from '../bytecode/builder.ts';
import type { RunContext } from '../bytecode/program.ts';
import { type Handle, native } from '../native.ts';
import type { Field } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import type { ArrowSource } from './arrow/import.ts';
import { outputsOf, valuesOf } from './arrow/outputs.ts';

/** `opened` and `wanted` each ask for one answer. `drained` follows a failure, once the rows before it are through. */
const FeedEvent = { opened: 0, wanted: 1, drained: 2, closed: 3 } as const;

const addon = native<{
  /** The listener hears of each pass over the feed by its number, and gets the pass's supply as it is opened. */
  createFeed(listener: (event: number, pass: number, supply: Handle) => void): Handle;
  /** Adds the rows of an imported table. */
  supplyFeed(supply: Handle, table: Handle): void;
  endFeed(supply: Handle, hasFailed: boolean): void;
}>();

/**
 * Gives the rows of one pass, as imported chunks whose columns have the scan's types or the type NULL. The feed releases
 * each. It is called only once tasks need rows, and again if the query scans the source again.
 */
export type Producer = (run: RunContext, signal: AbortSignal) => AsyncIterator<ArrowSource>;

/** A morsel is one batch, or part of one. This many rows in it make it worth compiling and sharing out. */
const USUAL_MORSEL_ROWS = 8192;

class Pass {
  private readonly run: RunContext;
  private readonly supply: Handle;
  private readonly controller = new AbortController();
  private readonly produce: Producer;
  private chunks: AsyncIterator<ArrowSource> | undefined;
  private failure: unknown;

  constructor(run: RunContext, supply: Handle, produce: Producer) {
    this.run = run;
    this.supply = supply;
    this.produce = produce;
  }

  async answer(): Promise<void> {
    const { signal } = this.controller;
    try {
      this.chunks ??= this.produce(this.run, signal);
      const { done, value: chunk } = await this.chunks.next();
      try {
        if (signal.aborted) return;
        if (done) addon.endFeed(this.supply, false);
        else addon.supplyFeed(this.supply, chunk.table);
      } finally {
        if (!done) chunk.release();
      }
    } catch (error) {
      this.failure = error;
      if (!signal.aborted) addon.endFeed(this.supply, true);
    }
  }

  fail(): void {
    this.run.cancel(this.failure);
  }

  close(): void {
    addon.release(this.supply);
    this.controller.abort();
    // The producer may never answer again, so nothing waits for it to close.
    this.chunks?.return?.().catch(() => undefined);
  }
}

function openFeed(run: RunContext, produce: Producer): Handle {
  const passes = new Map<number, Pass>();
  const listener = (event: number, number: number, supply: Handle) => {
    if (event === FeedEvent.opened) passes.set(number, new Pass(run, supply, produce));
    const pass = passes.get(number) as Pass;
    if (event === FeedEvent.drained) return pass.fail();
    if (event !== FeedEvent.closed) return void pass.answer();
    passes.delete(number);
    pass.close();
  };
  return addon.createFeed(AsyncResource.bind(listener));
}

/**
 * Makes a source whose tasks block until JavaScript supplies their rows. Rows keep their order, the producer is asked
 * for them only as fast as the query takes them, and what it throws fails the query when the rows before are through.
 */
export function scanFeed(b: Builder, label: string, columns: readonly Field[], produce: Producer): Value[] {
  const state = b.program.resource(label, (run) => openFeed(run, produce));
  const { outputs } = b.source('feed.scan', { state, outputs: outputsOf(columns), unitsPerRow: 1 / USUAL_MORSEL_ROWS });
  return valuesOf(b, columns, outputs);
}
