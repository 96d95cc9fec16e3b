import { isDeepStrictEqual } from 'node:util';
import type { TableSource } from '../sources/table-source.ts';
import { sourcesIn } from '../views/delta.ts';
import { Activity } from './activity.ts';
import type { Engine } from './engine.ts';
import { asMorselError } from './failure.ts';
import { Job } from './job.ts';
import type { Request } from './script.ts';

/** A query's rows, and again after each change of a table that it reads. Changes that come meanwhile count as one. */
export async function* watch(engine: Engine, request: Request): AsyncGenerator<unknown[], void> {
  const waiting = new Activity(engine);
  /** Undefined while the query runs, when any table may turn out to be among them. */
  let sources: ReadonlySet<TableSource> | undefined;
  const changed = new Set<TableSource>();
  let wake = () => {};
  const listener = (tables: readonly TableSource[]) => {
    for (const table of tables) if (sources?.has(table) ?? true) changed.add(table);
    wake();
  };
  try {
    waiting.begin({ signal: request.options?.signal });
    engine.watchers.add(listener);
    waiting.signal.addEventListener('abort', () => engine.watchers.delete(listener));
    let last: unknown[] | undefined;
    for (let hasNews = true; ; ) {
      const { version } = engine;
      let read = new Set<TableSource>();
      sources = undefined;
      changed.clear();
      const rows = await new Job(engine, { ...request, onlyReads: true }).collect(({ result, run, options, plan }) => {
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
    throw asMorselError(error);
  } finally {
    waiting.end();
  }
}
