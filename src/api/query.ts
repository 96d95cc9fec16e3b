import { Readable } from 'node:stream';
import type { RecordBatch, Table } from 'apache-arrow';
import { MorselError } from '../errors.ts';
import type { Profile } from '../profile/profile.ts';
import type { StreamFormat } from '../sinks/stream-formats.ts';
import { typeName } from '../types/sql-type.ts';
import { pacer } from '../vm/time-slice.ts';
import type { Engine } from './engine.ts';
import { Job } from './job.ts';
import type { Answer, Request } from './script.ts';
import { byteStream, rowStream } from './streams.ts';
import { Fragment } from './template.ts';
import { watch } from './watch.ts';

/** A row as a plain object, by the names of its columns. */
export type Row = Record<string, unknown>;

export interface ColumnDescription {
  readonly name: string;
  /** As SQL writes it, such as `DECIMAL(9,2)`. */
  readonly type: string;
}

const ROWS_BETWEEN_PAUSES = 1024;

const asObjects = ({ result, run, options }: Answer) => result.objects(run, options);
const asArrays = ({ result, run, options }: Answer) => result.arrays(run, options);

/** SQL and its parameters. Nothing happens until it is consumed, and each way of consuming it runs it. */
export class Query<T = Row> implements Promise<T[]>, AsyncIterable<T> {
  readonly #engine: Engine;
  readonly #request: Request;
  #rows: Promise<T[]> | undefined;

  /** @internal */
  constructor(engine: Engine, request: Request) {
    this.#engine = engine;
    this.#request = request;
  }

  /** @internal The SQL and values of a query that is nested in a template. */
  static fragmentOf(part: unknown): Fragment | undefined {
    if (!(part instanceof Query)) return undefined;
    const { text, parameters = [], options } = part.#request;
    if (Array.isArray(parameters) && !options) return new Fragment(text, parameters);
    throw new MorselError('INPUT', 'A query with named parameters or options cannot be nested. Write it with db.sql.');
  }

  get [Symbol.toStringTag](): string {
    return 'Query';
  }

  /** The rows as plain objects. However often it is awaited, it runs once. */
  // biome-ignore lint/suspicious/noThenProperty: awaiting a query is what runs it.
  then<Fulfilled = T[], Rejected = never>(
    onFulfilled?: ((rows: T[]) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: MorselError) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.#rows ??= this.#job().collect(asObjects) as Promise<T[]>;
    return this.#rows.then(onFulfilled, onRejected);
  }

  catch<Rejected = never>(
    onRejected?: ((error: MorselError) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<T[] | Rejected> {
    return this.then(undefined, onRejected);
  }

  finally(onFinally?: (() => void) | null): Promise<T[]> {
    return this.then().finally(onFinally);
  }

  /** The rows as arrays. */
  values(): Promise<unknown[][]> {
    return this.#job().collect(asArrays);
  }

  /** The rows as arrays of text, each value as `CAST(value AS VARCHAR)` writes it. Nothing is rounded. */
  texts(): Promise<(string | null)[][]> {
    return new Job(this.#engine, { ...this.#request, asText: true }).collect(asArrays) as Promise<(string | null)[][]>;
  }

  /** The rows as an Arrow table, in buffers that the caller owns. */
  arrow(): Promise<Table> {
    return this.#job().collect(({ result, run }) => result.table(run, this.#engine.loadArrow));
  }

  /** The names and types of the result. Runs nothing. */
  async columns(): Promise<ColumnDescription[]> {
    const fields = await this.#job().describe();
    return fields.map(({ name, type }) => ({ name, type: typeName(type) }));
  }

  /** Runs the query, drops its rows and gives its profile. */
  async profile(): Promise<Profile> {
    const job = new Job(this.#engine, { ...this.#request, profile: true });
    await job.drain();
    return job.profile as Profile;
  }

  /** Streams Arrow record batches. The query runs only as far ahead as a few batches, and leaving ends it. */
  batches(): AsyncGenerator<RecordBatch, void> {
    return this.#job().stream(({ result, run }) => result.streamBatches(run, this.#engine.loadArrow));
  }

  /**
   * Yields the rows, and again after each change of a table or view that the query reads. A slow reader gets only the
   * latest. Leaving the loop ends it, and so does the query's signal.
   */
  watch(): AsyncGenerator<T[], void> {
    return watch(this.#engine, this.#request) as AsyncGenerator<T[], void>;
  }

  /** A Node.js stream of rows or, with a format, of its bytes. Destroying it ends the query. */
  stream(format?: StreamFormat): Readable {
    return format === undefined
      ? rowStream(this.#engine, this.#request)
      : byteStream(this.#engine, this.#request, format);
  }

  /** `stream` as a web stream, such as the body of a `Response`. */
  webStream(): ReadableStream<T>;
  webStream(format: StreamFormat): ReadableStream<Uint8Array>;
  webStream(format?: StreamFormat): ReadableStream {
    return Readable.toWeb(this.stream(format)) as ReadableStream;
  }

  /** Streams the rows as plain objects, in the manner of `batches`. */
  async *[Symbol.asyncIterator](): AsyncGenerator<T, void> {
    const job = this.#job();
    for await (const rows of job.stream(({ result, run, options }) => result.streamObjects(run, options))) {
      // The reader's loop runs in microtasks, which would never let timers and I/O in.
      const pace = pacer();
      for (let index = 0; index < rows.length; index++) {
        if (index % ROWS_BETWEEN_PAUSES === ROWS_BETWEEN_PAUSES - 1) await pace();
        job.throwIfCancelled();
        yield rows[index] as T;
      }
    }
  }

  #job(): Job {
    return new Job(this.#engine, this.#request);
  }
}
