import { setMaxListeners } from 'node:events';
import { setInterval } from 'node:timers/promises';
import type { Engine } from '../api/engine.ts';
import { MorselError } from '../errors.ts';
import { type Handlers, type Listener, type ListenOptions, listen } from '../flight/listener.ts';
import { refusal } from '../flight/status.ts';
import { version } from '../version.ts';
import { Store } from './exchange/store.ts';
import { BEAT_MS, decode, encode, type Hold, MOST_MESSAGE_BYTES, type TaskRequest, type Ticket } from './protocol.ts';
import { WorkerTasks } from './worker-tasks.ts';

/** One query, for as long as its coordinator holds it open. */
interface Held {
  readonly store: Store;
  readonly signal: AbortSignal;
  readonly tasks: Set<Promise<unknown>>;
}

export interface WorkerOptions extends ListenOptions {
  /** Hears how many queries are open, whenever that changes. */
  readonly onLoad?: ((queries: number) => void) | undefined;
}

/** Serves tasks and their outputs on an engine, to whoever has the token. */
export async function startWorker(engine: Engine, options: WorkerOptions): Promise<Listener> {
  const queries = new Map<string, Held>();
  const runner = new WorkerTasks(engine, options.token);

  /** Asked again after each piece of work: what failed because its hold ended is a loss, and no fault of the query. */
  function held(id: string): Held {
    const query = queries.get(id);
    if (!query) throw refusal('UNAVAILABLE', 'IO', 'The worker no longer holds this query.');
    return query;
  }

  async function* hold({ hold: id, version: wanted }: Hold, signal: AbortSignal) {
    if (wanted !== version()) {
      throw new MorselError(
        'UNSUPPORTED',
        `The worker has morselvm ${version()}, and the coordinator ${wanted}. Install one version on both.`,
      );
    }
    setMaxListeners(0, signal);
    const query: Held = { store: new Store(engine.tempDirectory), signal, tasks: new Set() };
    queries.set(id, query);
    options.onLoad?.(queries.size);
    try {
      yield {};
      for await (const _ of setInterval(BEAT_MS, undefined, { signal })) yield {};
    } finally {
      queries.delete(id);
      await Promise.allSettled(query.tasks);
      await query.store.remove();
      options.onLoad?.(queries.size);
    }
  }

  async function* run(request: TaskRequest, signal: AbortSignal) {
    const query = held(request.hold);
    const task = runner.run(request, query.store, AbortSignal.any([signal, query.signal]));
    query.tasks.add(task);
    const outcome = await task.finally(() => query.tasks.delete(task));
    held(request.hold);
    yield { body: encode(outcome) };
  }

  const handlers: Handlers = {
    DoAction({ type, body }, signal) {
      if (type === 'hold') return hold(decode(body), signal);
      if (type === 'run') return run(decode(body), signal);
      throw new MorselError('UNSUPPORTED', 'A worker has the actions hold and run.');
    },
    async *DoGet({ ticket }) {
      const { hold, name } = decode<Ticket>(ticket);
      try {
        yield* held(hold).store.send(name);
      } finally {
        held(hold);
      }
    },
    async *DoPut(upload) {
      const { hold, name } = decode<Ticket>((await upload.next()).value?.descriptor?.command);
      await held(hold)
        .store.receive(name, () => upload)
        .finally(() => held(hold));
      yield {};
    },
  };
  const listener = await listen(handlers, { ...options, maxMessageBytes: MOST_MESSAGE_BYTES });
  return { ...listener, close: (graceMs) => listener.close(graceMs).finally(() => runner.close()) };
}
