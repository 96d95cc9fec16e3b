// What keeps clients from taking more than their share.
import { randomBytes } from 'node:crypto';
import { MorselError } from '../errors.ts';
import { asBuffer } from './ipc.ts';
import { refusal } from './status.ts';

/** Lets so many calls run at once, and so many more wait in order. */
export class Turns {
  private free: number;
  private readonly mostWaiting: number;
  private readonly waiting = new Set<() => void>();

  constructor(mostRunning: number, mostWaiting: number) {
    this.free = mostRunning;
    this.mostWaiting = mostWaiting;
  }

  async take(signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    if (this.free > 0) this.free--;
    else await this.wait(signal);
    return { [Symbol.dispose]: () => this.pass() };
  }

  private wait(signal: AbortSignal): Promise<void> {
    if (this.waiting.size >= this.mostWaiting) {
      throw new MorselError('LIMIT', 'The server has too many calls waiting. Try again later.');
    }
    return new Promise((resolve, reject) => {
      this.waiting.add(resolve);
      signal.addEventListener('abort', () => this.waiting.delete(resolve) && reject(signal.reason));
    });
  }

  private pass(): void {
    const [next] = this.waiting;
    if (this.waiting.delete(next)) next();
    else this.free++;
  }
}

export const keyOf = (handle: Uint8Array = new Uint8Array(0)): string => asBuffer(handle).toString('latin1');

const MOST_KEPT_BYTES = 256 << 20;

/**
 * What clients have left on the server, by handles that cannot be guessed. A client that dies closes nothing, so the
 * entry that has been unused for longest makes room, and each goes after an idle time.
 */
export class Handles<Value> {
  /** In order of last use. */
  private readonly entries = new Map<string, { value: Value; bytes: number; timer: NodeJS.Timeout }>();
  private readonly noun: string;
  private readonly most: number;
  private readonly idleMs: number;
  private readonly onDrop: ((value: Value) => void) | undefined;
  private bytes = 0;

  constructor(noun: string, most: number, idleMs: number, onDrop?: (value: Value) => void) {
    this.noun = noun;
    this.most = most;
    this.idleMs = idleMs;
    this.onDrop = onDrop;
  }

  add(value: Value, bytes: number): Uint8Array {
    const handle = randomBytes(16);
    this.put(keyOf(handle), value, bytes);
    return handle;
  }

  /** Counts as a use. */
  get(key: string): Value {
    const { value, bytes } = this.remove(key);
    this.put(key, value, bytes);
    return value;
  }

  replace(key: string, value: Value, bytes: number): void {
    this.remove(key);
    this.put(key, value, bytes);
  }

  take(key: string): Value {
    return this.remove(key).value;
  }

  drop(key: string): void {
    if (!this.entries.has(key)) return;
    const value = this.take(key);
    this.onDrop?.(value);
  }

  clear(): void {
    for (const key of this.entries.keys()) this.drop(key);
  }

  private put(key: string, value: Value, bytes: number): void {
    for (const oldest of this.entries.keys()) {
      if (this.entries.size < this.most && this.bytes + bytes <= MOST_KEPT_BYTES) break;
      this.drop(oldest);
    }
    this.entries.set(key, { value, bytes, timer: setTimeout(() => this.drop(key), this.idleMs).unref() });
    this.bytes += bytes;
  }

  private remove(key: string) {
    const entry = this.entries.get(key);
    if (!entry) {
      const causes = 'It was used up or closed, it lay idle for too long, or newer ones took its place';
      throw refusal('NOT_FOUND', 'INPUT', `The server has no such ${this.noun}. ${causes}.`);
    }
    clearTimeout(entry.timer);
    this.entries.delete(key);
    this.bytes -= entry.bytes;
    return entry;
  }
}
