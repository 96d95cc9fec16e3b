// Results between the call that asks for one and the end of the call that reads it.
import { MorselError } from '../errors.ts';
import { encodeSchema } from './batches.ts';
import { Handles } from './bounds.ts';
import { type Guest, type Statement, schemaOf } from './guest.ts';
import { framed } from './ipc.ts';
import { type FlightData, sizeOf } from './protocol.ts';

const UNREAD_MS = 300_000;
/** One more than a schema and a batch, so that a small result has ended and holds nothing of the engine's. */
const MESSAGES_AHEAD = 3;
/** A whole result of this size is cheaper to keep than to work out again. */
const SMALL_BYTES = 1 << 16;

interface Result {
  readonly controller: AbortController;
  messages: AsyncGenerator<FlightData, void>;
  /** Taken from `messages` already. */
  ahead: FlightData[];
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
  /** The unread queries that have started, oldest first. They hold memory, and no turn. */
  private readonly started = new Map<Result, Statement>();
  private readonly mostStarted: number;

  constructor(guest: Guest, most: number, mostStarted: number) {
    this.guest = guest;
    this.mostStarted = mostStarted;
    this.unread = new Handles('result', most, UNREAD_MS, (result) => this.end(result));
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
    const held = sizeOf(result.ahead.flatMap(({ body = [] }) => body));
    const mayRewind = onlyReads && (result.ahead.length === MESSAGES_AHEAD || held > SMALL_BYTES);
    const schema = framed(result.ahead[0].header as Uint8Array);
    const handle = this.unread.add(result, mayRewind ? bytes : bytes + held);
    if (mayRewind) this.started.set(result, statement);
    if (this.started.size > this.mostStarted) this.rewindOldest();
    return { schema, handle };
  }

  /** Its reader starts it again, with the types that it has found. */
  private rewindOldest(): void {
    const [[result, statement]] = this.started;
    this.started.delete(result);
    void result.messages.return();
    result.messages = this.guest.results(statement, result.controller.signal);
    result.ahead = [];
  }

  private end(result: Result): void {
    this.started.delete(result);
    result.controller.abort();
  }

  async *read(key: string, signal: AbortSignal): AsyncGenerator<FlightData, void> {
    const result = this.unread.take(key);
    this.started.delete(result);
    using _ = stopWith(signal, result);
    this.reading.set(key, result);
    try {
      yield* result.ahead.splice(0);
      yield* result.messages;
    } finally {
      this.reading.delete(key);
      this.end(result);
    }
  }

  cancel(key: string): void {
    this.end(this.reading.get(key) ?? this.unread.take(key));
  }

  clear(): void {
    this.unread.clear();
  }
}
