import type { FunctionContext } from './definition.ts';
import type { Columns, Invoker } from './invoker.ts';

/** Where the result for some arguments will be. */
interface Promised {
  readonly results: Promise<unknown[]>;
  readonly place: number;
}

function keyOf(columns: Columns, row: number): string {
  const only = columns.length === 1 ? columns[0][row] : undefined;
  if (typeof only === 'string' || typeof only === 'number') return Object.is(only, -0) ? '=-0' : `=${only}`;
  // Loading the module would slow every start.
  return process
    .getBuiltinModule('node:v8')
    .serialize(columns.map((column) => column[row]))
    .toString('latin1');
}

/** Asks a function once for equal arguments, and remembers the results that were used last. */
export class Memo {
  private readonly invoker: Invoker;
  private readonly capacity: number;
  /** In order of last use. */
  private readonly known = new Map<string, unknown>();
  /** A query waits only for its own calls, since another's may be cancelled. */
  private readonly asked = new WeakMap<AbortSignal, Map<string, Promised>>();

  constructor(invoker: Invoker, capacity: number) {
    this.invoker = invoker;
    this.capacity = capacity;
  }

  async evaluate(context: FunctionContext, columns: Columns, count: number): Promise<unknown[]> {
    const asked = this.asked.get(context.signal) ?? new Map<string, Promised>();
    this.asked.set(context.signal, asked);
    const own = Promise.withResolvers<unknown[]>();
    const fresh: { row: number; key: string }[] = [];
    const awaited: { row: number; promised: Promised }[] = [];
    const values = new Array<unknown>(count);
    for (let row = 0; row < count; row++) {
      const key = keyOf(columns, row);
      values[row] = this.known.get(key);
      if (values[row] !== undefined) {
        this.remember(key, values[row]);
        continue;
      }
      const promised = asked.get(key) ?? { results: own.promise, place: fresh.push({ row, key }) - 1 };
      asked.set(key, promised);
      awaited.push({ row, promised });
    }
    const picked = columns.map((column) => fresh.map(({ row }) => column[row]));
    own.resolve(this.invoker.evaluate(context, picked, fresh.length));
    for (const [place, value] of (await own.promise).entries()) {
      this.remember(fresh[place].key, value);
      asked.delete(fresh[place].key);
    }
    for (const { row, promised } of awaited) values[row] = (await promised.results)[promised.place];
    return values;
  }

  private remember(key: string, value: unknown): void {
    const { known } = this;
    known.delete(key);
    known.set(key, value);
    if (known.size > this.capacity) known.delete(known.keys().next().value as string);
  }
}
