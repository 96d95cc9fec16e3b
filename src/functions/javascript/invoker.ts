import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import { describeValue, isList, UnfitValue } from '../../types/js-value-shape.ts';
import { charge, pacer } from '../../vm/time-slice.ts';
import { type Conformer, conformAll } from './conform.ts';
import type { FunctionContext, FunctionOptions, Implementation } from './definition.ts';
import { Turns } from './turns.ts';

/** The values of each argument. */
export type Columns = readonly ArrayLike<unknown>[];

/** Gives `end`, or the first row whose result is a promise, which it leaves in `results`. */
type RowLoop = (context: FunctionContext, columns: Columns, first: number, end: number, results: unknown[]) => number;

const DEFAULT_CONCURRENCY = 16;
/** How long the rows between two looks at the clock should take. */
const STRIDE_MS = 0.5;

let loopCount = 0;

/** Each function gets code of its own, into which V8 can inline it. Equal texts would share what V8 learns. */
function compileLoop(arity: number, implementation: Implementation, { conform }: Conformer): RowLoop {
  const places = Array.from({ length: arity }, (_, place) => place);
  const source = `// ${loopCount++}
    return (context, columns, first, end, results) => {
      ${places.map((place) => `const c${place} = columns[${place}];`).join('')}
      for (let row = first; row < end; row++) {
        const result = implementation.call(context${places.map((place) => `, c${place}[row]`).join('')});
        if (typeof result === 'object' && typeof result?.then === 'function') return (results[row] = result), row;
        results[row] = conform(result);
      }
      return end;
    };`;
  return new Function('implementation', 'conform', source)(implementation, conform);
}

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

  constructor(implementation: Implementation, options: FunctionOptions, conformer: Conformer) {
    this.implementation = implementation;
    this.conformer = conformer;
    this.loop = compileLoop(options.args.length, implementation, conformer);
    this.turns = new Turns(options.concurrency ?? DEFAULT_CONCURRENCY);
    this.batchSize = options.by === 'batch' ? (options.batchSize ?? VECTOR_SIZE) : undefined;
  }

  /** The conformed result for each row, in `spare`. After a failure, that holds those which had come. */
  evaluate(context: FunctionContext, columns: Columns, count: number, spare: unknown[] = []): Promise<unknown[]> {
    const { batchSize: size } = this;
    return size ? this.byBatch(context, columns, count, spare, size) : this.byRow(context, columns, count, spare);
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

  private async byRow(
    context: FunctionContext,
    columns: Columns,
    count: number,
    results: unknown[],
  ): Promise<unknown[]> {
    const { loop, conformer } = this;
    results.length = count;
    let first = 0;
    let firstPromise: Promise<void> | undefined;
    while (first < count && !this.givesPromises) {
      context.signal.throwIfAborted();
      const end = Math.min(first + this.stride, count);
      const started = performance.now();
      const reached = loop(context, columns, first, end, results);
      if (reached < end) {
        firstPromise = this.adopt(results, reached);
        first = reached + 1;
        break;
      }
      const elapsedMs = performance.now() - started;
      const affordable = Math.ceil(((end - first) * STRIDE_MS) / elapsedMs);
      this.stride = Math.min(affordable, 4 * this.stride, VECTOR_SIZE);
      first = end;
      const pause = charge(elapsedMs);
      if (pause) await pause;
    }
    if (first === count && !firstPromise) return results;
    const rest = this.inParallel(first, count, 1, async (row) => {
      const args = columns.map((column) => column[row]);
      results[row] = await this.call(context, args, conformer.conform);
    });
    await Promise.all([firstPromise, rest]);
    return results;
  }

  /** Takes over the call that has shown the function to be asynchronous. No other can be pending yet. */
  private async adopt(results: unknown[], row: number): Promise<void> {
    this.givesPromises = true;
    this.turns.take();
    try {
      results[row] = this.conformer.conform(await results[row]);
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
