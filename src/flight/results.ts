// Results between the call that asks for one and the end of the call that reads it.
import { MorselError } from '../errors.ts';
import { encodeSchema } from './batches.ts';
import { Handles } from './bounds.ts';
import { type Guest, type Statement, schemaOf } from './guest.ts';
import { framed } from './ipc.ts';
import type { FlightData } from './protocol.ts';

const UNREAD_MS = 300_000;
/** One more than a schema and a batch, so that a small result has ended and holds nothing of the engine's. */
const MESSAGES_AHEAD = 3;

interface Result {
  readonly controller: AbortController;
  readonly messages: AsyncGenerator<FlightData, void>;
  /** Taken from `messages` already. */
  readonly ahead: FlightData[];
}

function stopWith(signal: AbortSignal, { controller }: Result): Disposable {
  const stop = () => controller.abort();
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', stop) };
}

export class Results {
  private readonly guest: Guest;
  private readonly unread: Handles<Result>;
  private readonly reading = new Map<string, Result>();

  constructor(guest: Guest, most: number) {
    this.guest = guest;
    this.unread = new Handles('result', most, UNREAD_MS, ({ controller }) => controller.abort());
  }

  /**
   * A query waits for its reader. A change runs now, because drivers need not read its count. So does a query on
   * guessed types, up to its first rows, because drivers hold the server to the schema that it names here.
   */
  async open(statement: Statement, signal: AbortSignal): Promise<{ handle: Uint8Array; schema: Uint8Array }> {
    const { onlyReads, sets = [[]], bytes } = statement;
    if (!onlyReads && sets.length > 1) {
      throw new MorselError('INPUT', 'A change with several rows of parameters must be run as an update.');
    }
    const controller = new AbortController();
    const result: Result = { controller, messages: this.guest.results(statement, controller.signal), ahead: [] };
    using _ = stopWith(signal, result);
    const described = onlyReads ? await this.guest.describe(statement, signal) : undefined;
    if (described && !described.isGuessed) {
      return { schema: encodeSchema(schemaOf(described.fields)), handle: this.unread.add(result, bytes) };
    }
    while (result.ahead.length < MESSAGES_AHEAD) {
      const { done, value } = await result.messages.next();
      if (done) break;
      result.ahead.push({ header: value.header, body: [Buffer.concat(value.body ?? [])] });
    }
    return { schema: framed(result.ahead[0].header as Uint8Array), handle: this.unread.add(result, bytes) };
  }

  async *read(key: string, signal: AbortSignal): AsyncGenerator<FlightData, void> {
    const result = this.unread.take(key);
    using _ = stopWith(signal, result);
    this.reading.set(key, result);
    try {
      yield* result.ahead.splice(0);
      yield* result.messages;
    } finally {
      this.reading.delete(key);
      result.controller.abort();
    }
  }

  cancel(key: string): void {
    (this.reading.get(key) ?? this.unread.take(key)).controller.abort();
  }

  clear(): void {
    this.unread.clear();
  }
}
