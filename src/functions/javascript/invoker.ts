import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import { describeValue, isList, UnfitValue } from '../../types/js-value-shape.ts';
import { charge, pacer } from '../../vm/time-slice.ts';
import { type Conformer, conformAll, travelsAsNumber } from './conform.ts';
import type { FunctionContext, FunctionOptions, Implementation } from './definition.ts';
import { type Columns, type Results, type RowLoop, rowLoop, type Stop } from './row-loop.ts';
import { Turns } from './turns.ts';

/** Room for the results of a vector. */
export interface Spare {
  readonly values: unknown[];
  readonly numbers?: Float64Array;
}

const DEFAULT_CONCURRENCY = 16;
/** How long the rows between two looks at the clock should take. */
const STRIDE_MS = 0.5;

const asArray = (results: Results): unknown[] => (Array.isArray(results) ? results : Array.from(results));

export function expectLength({ length }: { readonly length: number }, count: number): void {
  if (length !== count) throw new UnfitValue('', `there are ${length} values for ${count} rows`);
}

export function conformBatch(given: unknown, count: number, conformer: Conformer): unknown[] {
  if (!isList(given)) throw new UnfitValue('', `it is ${describeValue(given)}, and not an array of results`);
  expectLength(given, count);
  return conformAll(given, conformer);
}

/** Calls one function for all queries: within its limit on pending calls, and without holding up the event loop. */
export class Invoker {
  private readonly implementation: Implementation;
  private readonly conformer: Conformer;
  private readonly loop: RowLoop;
  private readonly turns: Turns;
  private readonly batchSize: number | undefined;
  private stride = 1;
  private givesPromises = false;
  /** So far. Numbers go straight to the typed array that the engine reads. */
  private givesOnlyNumbers: boolean;

  constructor(implementation: Implementation, options: FunctionOptions, conformer: Conformer) {
    this.implementation = implementation;
    this.conformer = conformer;
    this.loop = rowLoop(options.args.length, implementation, conformer);
    this.givesOnlyNumbers = travelsAsNumber(conformer.carrier);
    this.turns = new Turns(options.concurrency ?? DEFAULT_CONCURRENCY);
    this.batchSize = options.by === 'batch' ? (options.batchSize ?? VECTOR_SIZE) : undefined;
  }

  /** After a failure, a `spare` that has only `values` holds the results that had come. */
  evaluate(context: FunctionContext, columns: Columns, count: number, spare: Spare): Promise<Results> {
    const { batchSize } = this;
    if (batchSize) return this.byBatch(context, columns, count, spare.values, batchSize);
    return this.byRow(context, columns, count, spare);
  }

  /** One call, in its turn. `take` gets its result before another call can change that. */
  async call<T>(context: FunctionContext, args: readonly unknown[], take: (result: unknown) => T): Promise<T> {
    const turn = this.turns.take();
    if (turn) await turn;
    try {
      context.signal.throwIfAborted();
      const result = this.implementation.call(context, ...args);
      return take(typeof Object(result).then === 'function' ? await result : result);
    } finally {
      this.turns.end();
    }
  }

  private async byRow(context: FunctionContext, columns: Columns, count: number, spare: Spare): Promise<Results> {
    const { loop, conformer } = this;
    let results: Results =
      spare.numbers && this.givesOnlyNumbers
        ? spare.numbers.subarray(0, count)
        : Object.assign(spare.values, { length: count });
    let first = 0;
    let promised: Stop | undefined;
    while (first < count && !this.givesPromises) {
      context.signal.throwIfAborted();
      let end = Math.min(first + this.stride, count);
      const started = performance.now();
      const stop = loop(context, columns, first, end, results);
      if (stop) {
        this.givesOnlyNumbers = false;
        results = asArray(results).fill(stop.value, stop.row, stop.row + 1);
        end = stop.row + 1;
      }
      if (stop?.promise) {
        [promised, first] = [stop, end];
        break;
      }
      const elapsedMs = performance.now() - started;
      const affordable = Math.ceil(((end - first) * STRIDE_MS) / elapsedMs);
      this.stride = Math.min(affordable, 4 * this.stride, VECTOR_SIZE);
      first = end;
      const pause = charge(elapsedMs);
      if (pause) await pause;
    }
    if (first === count && !promised) return results;
    const values = asArray(results);
    const firstPromise = promised && this.adopt(values, promised);
    const rest = this.inParallel(first, count, 1, async (row) => {
      const args = columns.map((column) => column[row]);
      values[row] = await this.call(context, args, conformer.conform);
    });
    await Promise.all([firstPromise, rest]);
    return values;
  }

  /** Takes over the call that has shown the function to be asynchronous. No other can be pending yet. */
  private async adopt(results: unknown[], { row, promise }: Stop): Promise<void> {
    this.givesPromises = true;
    this.turns.take();
    try {
      results[row] = this.conformer.conform(await promise);
    } finally {
      this.turns.end();
    }
  }

  private async byBatch(context: FunctionContext, columns: Columns, count: number, results: unknown[], size: number) {
    results.length = count;
    await this.inParallel(0, count, size, async (first) => {
      const length = Math.min(size, count - first);
      const args = columns.map((column) => Array.prototype.slice.call(column, first, first + length));
      const batch = await this.call(context, args, (given) => conformBatch(given, length, this.conformer));
      for (let row = 0; row < length; row++) results[first + row] = batch[row];
    });
    return results;
  }

  /** Does the work for every `step`th row from `first` on, and starts no more once one has failed. */
  private async inParallel(first: number, end: number, step: number, work: (row: number) => Promise<void>) {
    const pace = pacer();
    let next = first;
    const lane = async () => {
      try {
        while (next < end) {
          const row = next;
          next += step;
          const pause = pace();
          if (pause) await pause;
          await work(row);
        }
      } finally {
        next = end;
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.turns.limit, Math.ceil((end - first) / step)) }, lane));
  }
}
