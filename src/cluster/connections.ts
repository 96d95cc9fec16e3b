import { MorselError } from '../errors.ts';
import { FlightClient } from '../flight/client.ts';
import type { Store } from './exchange/store.ts';
import { encode, type Location, MOST_MESSAGE_BYTES, type Ticket } from './protocol.ts';

/** So many partitions are on their way to one task at a time. */
const FETCHED_AT_ONCE = 8;

/** A worker cannot be reached, or has let go of a query. */
export class WorkerLost extends MorselError {
  readonly hold: string;

  constructor(hold: string, reason: string) {
    super('IO', reason);
    this.hold = hold;
  }
}

/** Whether a call failed on its way, and not by the worker's own refusal. */
export const isBreak = (error: unknown): error is MorselError =>
  error instanceof MorselError &&
  error.code === 'IO' &&
  error.detail.status !== undefined &&
  error.detail.status !== 'UNKNOWN';

/** A connection takes only so many calls at once, and a hold that waited behind tasks would pass for a lost worker. */
type Lane = 'holds' | 'work';

/** The connections to each worker. */
export class Connections {
  private readonly clients = new Map<string, Map<Lane, FlightClient>>();
  private readonly token: string;
  private readonly ca: string | undefined;

  constructor(token: string, ca: string | undefined) {
    this.token = token;
    this.ca = ca;
  }

  to(url: string, lane: Lane = 'work'): FlightClient {
    const { token, ca } = this;
    return this.clients
      .getOrInsertComputed(url, () => new Map())
      .getOrInsertComputed(lane, () => new FlightClient(url, { token, ca, maxMessageBytes: MOST_MESSAGE_BYTES }));
  }

  /** gRPC would wait longer and longer before it tried a broken connection again. Calls under way go on. */
  forget(url: string): void {
    for (const client of this.clients.get(url)?.values() ?? []) client[Symbol.dispose]();
    this.clients.delete(url);
  }

  /** Gives the paths of partitions, once those that another hold than `own` has are in the store too. */
  async fetch(locations: readonly Location[], store: Store, own: string | undefined, signal: AbortSignal) {
    const queue = locations.filter(({ hold }) => hold !== own);
    // Tasks begin at different workers, or all would call on the first one.
    queue.push(...queue.splice(0, Math.floor(Math.random() * queue.length)));
    const work = async () => {
      for (let next = queue.pop(); next; next = queue.pop()) {
        const { url, hold, name } = next;
        const messages = () => this.to(url).call('DoGet', [{ ticket: encode<Ticket>({ hold, name }) }], signal);
        await store.receive(name, messages).catch((error) => {
          queue.length = 0;
          if (!isBreak(error)) throw error;
          this.forget(url);
          throw new WorkerLost(hold, error.message);
        });
      }
    };
    await allOrFirstFailure(Array.from({ length: FETCHED_AT_ONCE }, work));
    return locations.map(({ name }) => store.pathOf(name));
  }

  close(): void {
    for (const url of this.clients.keys()) this.forget(url);
  }
}

/** `Promise.all`, which leaves nothing under way when it fails. */
export async function allOrFirstFailure<T>(promises: readonly Promise<T>[]): Promise<T[]> {
  try {
    return await Promise.all(promises);
  } finally {
    await Promise.allSettled(promises);
  }
}
