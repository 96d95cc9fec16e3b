import { setMaxListeners } from 'node:events';
import { DescriptorType } from '../flight/protocol.ts';
import { version } from '../version.ts';
import { type Connections, isBreak, WorkerLost } from './connections.ts';
import type { Store } from './exchange/store.ts';
import { BEAT_MS, decode, encode, type Hold, type Outcome, type TaskRequest, type Ticket } from './protocol.ts';

/** A worker that misses so many beats in a row is given up. They are counted, as this process may stand still too. */
const MOST_MISSED_BEATS = 20;

/** One worker, as one query holds it. */
export class Member {
  readonly hold = crypto.randomUUID();
  readonly url: string;
  readonly connections: Connections;
  private readonly ending = new AbortController();
  private readonly uploads = new Map<string, Promise<void>>();

  constructor(url: string, connections: Connections) {
    this.url = url;
    this.connections = connections;
    setMaxListeners(0, this.signal);
  }

  /** Aborted once it is lost, with a `WorkerLost`, or released. */
  get signal(): AbortSignal {
    return this.ending.signal;
  }

  /** Resolves once the worker holds the query. */
  open(): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    let missed = 0;
    const timer = setInterval(
      () => ++missed >= MOST_MISSED_BEATS && this.lose(`'${this.url}' has gone silent.`),
      BEAT_MS,
    );
    const listen = async () => {
      const action = { type: 'hold', body: encode<Hold>({ hold: this.hold, version: version() }) };
      for await (const _ of this.connections.to(this.url, 'holds').call('DoAction', [action], this.signal)) {
        missed = 0;
        resolve();
      }
    };
    listen()
      .catch((error) => {
        reject(this.explain(error));
        this.lose(error.message);
      })
      .finally(() => clearInterval(timer));
    return promise;
  }

  async run(request: Omit<TaskRequest, 'hold'>, signal: AbortSignal): Promise<Outcome> {
    const action = { type: 'run', body: encode<TaskRequest>({ ...request, hold: this.hold }) };
    try {
      const { body } = await this.connections
        .to(this.url)
        .ask('DoAction', action, AbortSignal.any([signal, this.signal]));
      return decode(body);
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Workers cannot call the coordinator, so what it has for them is sent ahead. */
  upload(store: Store, name: string): Promise<void> {
    const descriptor = { type: DescriptorType.command, command: encode<Ticket>({ hold: this.hold, name }) };
    async function* messages() {
      yield { descriptor };
      yield* store.send(name);
    }
    return this.uploads.getOrInsertComputed(name, async () => {
      await Array.fromAsync(this.connections.to(this.url).call('DoPut', messages(), this.signal)).catch((error) => {
        throw this.explain(error);
      });
    });
  }

  lose(reason: string): void {
    if (this.signal.aborted) return;
    this.connections.forget(this.url);
    this.ending.abort(new WorkerLost(this.hold, reason));
  }

  /** The worker then stops the query's tasks, and deletes its files. */
  release(reason: unknown): void {
    this.ending.abort(reason);
  }

  private explain(error: unknown): unknown {
    if (!isBreak(error)) return error;
    this.lose(error.message);
    return this.signal.reason;
  }
}
