import { setTimeout as sleep } from 'node:timers/promises';
import { MorselError } from '../errors.ts';
import { ENDED } from '../vm/run.ts';
import { type Connections, WorkerLost } from './connections.ts';
import { Member } from './member.ts';

/** The workers that there are at some moment. */
export interface Roster {
  readonly urls: readonly string[];
  readonly connections: Connections;
}

/** Whoever starts and restarts workers. */
export interface Manager {
  /** How long to wait for a lost worker's successor. */
  readonly patienceMs: number;
  /** Starts the workers if they are not running. */
  roster(signal: AbortSignal): Promise<Roster>;
  /** Fails once the manager is lost. It ends with the signal. */
  watch(signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

const RETRY_MS = 250;

/** The workers of one query. */
export class Crew {
  members: readonly Member[] = [];
  private readonly manager: Manager;
  private readonly signal: AbortSignal;

  constructor(manager: Manager, signal: AbortSignal) {
    this.manager = manager;
    this.signal = signal;
    signal.addEventListener('abort', () => {
      for (const member of this.members) member.release(ENDED);
    });
  }

  /** Lets go of the workers that are lost, and takes on all others that answer. There is at least one afterwards. */
  async muster(): Promise<Connections> {
    const deadline = performance.now() + this.manager.patienceMs;
    const isAlive = ({ signal }: Member) => !signal.aborted;
    for (;;) {
      const { urls, connections } = await this.manager.roster(this.signal);
      this.signal.throwIfAborted();
      for (const member of this.members) if (member.connections !== connections) member.lose('Its job has ended.');
      const known = this.members.filter(isAlive);
      const fresh = urls
        .filter((url) => !known.some((member) => member.url === url))
        .map((url) => new Member(url, connections));
      this.members = [...known, ...fresh];
      const openings = await Promise.allSettled(fresh.map((member) => member.open()));
      const failures = openings.flatMap((opening) => (opening.status === 'rejected' ? [opening.reason] : []));
      const refusal = failures.find((failure) => !(failure instanceof WorkerLost));
      if (refusal) throw refusal;
      this.members = this.members.filter(isAlive);
      if (this.members.length > 0) return connections;
      if (performance.now() >= deadline) {
        throw new MorselError('IO', `No worker of the cluster can be reached. ${failures[0]?.message ?? ''}`.trim());
      }
      await sleep(RETRY_MS, undefined, { signal: this.signal });
    }
  }
}
