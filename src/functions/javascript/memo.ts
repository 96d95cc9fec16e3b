import { types } from 'node:util';
import type { FunctionContext } from './definition.ts';

import type { Invoker } from './invoker.ts';
import type { Recent } from './recent.ts';
import type { Columns, Results } from './row-loop.ts';

/** Where the result for some arguments will be. */
interface Promised {
  readonly results: Promise<Results>;
  readonly place: number;
}

/** Tells apart the values of one SQL type. `v8.serialize` would also tell apart V8's ways to hold one value. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value);
  if (types.isDate(value)) return String(value.getTime());
  if (types.isUint8Array(value)) return `x${Buffer.from(value).toString('hex')}`;
  return `[${Array.from(types.isMap(value) ? value : Object.values(value), textOf)}]`;
}

const keyOf = (columns: Columns, row: number): string => columns.map((column) => textOf(column[row])).join();

/** Asks a function once for equal arguments, and remembers the results that were used last. */
export class Memo {
  private readonly invoker: Invoker;
  private readonly known: Recent;
  private readonly prefix: string;
  /** A query waits only for its own calls, since another's may be cancelled. */
  private readonly asked = new WeakMap<AbortSignal, Map<string, Promised>>();

  /** Functions that share `known` each have a `prefix` of their own for its keys. */
  constructor(invoker: Invoker, known: Recent, prefix = '') {
    this.invoker = invoker;
    this.known = known;
    this.prefix = prefix;
  }

  async evaluate(context: FunctionContext, columns: Columns, count: number): Promise<unknown[]> {
    const asked = this.asked.get(context.signal) ?? new Map<string, Promised>();
    this.asked.set(context.signal, asked);
    const own = Promise.withResolvers<Results>();
    const fresh: { row: number; key: string }[] = [];
    const awaited: { row: number; promised: Promised }[] = [];
    const values = new Array<unknown>(count);
    for (let row = 0; row < count; row++) {
      const key = this.prefix + keyOf(columns, row);
      values[row] = this.known.get(key);
      if (values[row] !== undefined) continue;
      const promised = asked.get(key) ?? { results: own.promise, place: fresh.push({ row, key }) - 1 };
      asked.set(key, promised);
      awaited.push({ row, promised });
    }
    const picked = columns.map((column) => fresh.map(({ row }) => column[row]));
    const results: unknown[] = [];
    own.resolve(this.invoker.evaluate(context, picked, fresh.length, { values: results }));
    try {
      await own.promise;
    } finally {
      // What came before a failure has been paid for too.
      results.forEach((value, place) => {
        if (value !== undefined) this.known.set(fresh[place].key, value);
      });
    }
    for (const { key } of fresh) asked.delete(key);
    for (const { row, promised } of awaited) values[row] = (await promised.results)[promised.place];
    return values;
  }
}
