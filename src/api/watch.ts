import { isDeepStrictEqual } from 'node:util';
import { MorselError } from '../errors.ts';
import type { TableSource } from '../sources/table-source.ts';
import { sourcesIn } from '../views/delta.ts';
import { Activity } from './activity.ts';
import type { Engine } from './engine.ts';
import { asMorselError } from './failure.ts';
import { Job } from './job.ts';
import { checkQueryOptions } from './options.ts';
import type { Request } from './script.ts';

type Results = AsyncGenerator<unknown[], void>;

const LEFT = new MorselError('CANCELLED', 'The reader has left.');

/** A query's rows, and again after each change of a table that it reads. Changes that come meanwhile count as one. */
export function watch(engine: Engine, request: Request): Results {
  const waiting = new Activity(engine);
  const results = follow(waiting, request);
  // A generator would queue these behind a pending `next`, which may wait for ever.
  for (const name of ['return', 'throw'] as const) {
    const leave = results[name].bind(results);
    results[name] = (value: never) => {
      waiting.cancel(LEFT);
      return leave(value);
    };
  }
  return results;
}

async function* follow(waiting: Activity, request: Request): Results {
  const { engine } = waiting;
  /** Undefined while the query runs, when any table may turn out to be among them. */
  let sources: ReadonlySet<TableSource> | undefined;
  const changed = new Set<TableSource>();
  let wake = () => {};
  const listener = (tables: readonly TableSource[]) => {
    for (const table of tables) if (sources?.has(table) ?? true) changed.add(table);
    wake();
  };
  try {
    if (request.options !== undefined) checkQueryOptions(request.options);
    waiting.begin({ signal: request.options?.signal });
    const eachRun = { ...request, options: { ...request.options, signal: waiting.signal }, onlyReads: true };
    engine.watchers.add(listener);
    waiting.signal.addEventListener('abort', () => engine.watchers.delete(listener));
    let last: unknown[] | undefined;
    for (let hasNews = true; ; ) {
      const { version } = engine;
      let read = new Set<TableSource>();
      sources = undefined;
      changed.clear();
      const rows = await new Job(engine, eachRun).collect(({ result, run, options, plan }) => {
        read = sourcesIn(plan);
        return result.objects(run, options);
      });
      sources = read;
      // A new definition or setting mostly has nothing to do with this query.
      if (hasNews || !isDeepStrictEqual(rows, last)) {
        waiting.throwIfCancelled();
        waiting.isParked = true;
        yield rows;
        waiting.isParked = false;
      }
      last = rows;
      waiting.throwIfCancelled();
      while (read.isDisjointFrom(changed) && engine.version === version) {
        const next = Promise.withResolvers<void>();
        wake = next.resolve;
        await waiting.until(next.promise);
      }
      hasNews = !read.isDisjointFrom(changed);
    }
  } catch (error) {
    // While it is parked, an error is one that the reader threw in.
    if (waiting.isParked) throw error;
    const { reason = error } = waiting.signal;
    if (reason !== LEFT) throw asMorselError(reason);
  } finally {
    waiting.end();
  }
}
