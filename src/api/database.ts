import type { RecordBatch, Table } from 'apache-arrow';
import type { AskOptions, AskResult } from '../ai/options.ts';
import type { FlightServer, ServeOptions } from '../flight/options.ts';
import type {
  FunctionOptions,
  Implementation,
  TableFunctionOptions,
  TableImplementation,
} from '../functions/javascript/definition.ts';
import { type ArrowLoader, loadArrow } from '../results/arrow-library.ts';
import { append } from './append.ts';
import type { Connector } from './connector.ts';
import { Engine } from './engine.ts';
import { defineFunction, defineTableFunction } from './functions.ts';
import type { OpenOptions, QueryOptions } from './options.ts';
import type { ParameterValues } from './parameters.ts';
import { Query, type Row } from './query.ts';
import { type SyntaxTree, textOf } from './syntax-tree.ts';
import { register } from './tables.ts';
import { type SqlTag, sqlTag } from './template.ts';

/**
 * An Arrow table or batch, an array of objects, an object of arrays or typed arrays, an iterable of rows or batches, a
 * connector, the path of a file or, with the option `format`, a file's bytes or a stream of them.
 */
export type Source = Table | RecordBatch | Connector | Iterable<object> | AsyncIterable<object> | object | string | URL;

export interface RegisterOptions {
  /** Scans Arrow columns in place, with no copy. Their buffers must be shared, or the engine's own. */
  readonly borrow?: boolean | undefined;
  /** The format of a file, where its extension does not tell. With it, data that is no path is a file's contents. */
  readonly format?: 'csv' | 'json' | 'parquet' | 'arrow' | undefined;
  /** For a file: the options of its reader, such as `header` and `types`. */
  readonly [fileOption: string]: unknown;
}

export interface AppendOptions extends RegisterOptions {
  /** For a stream that goes on: commits what has come, this many milliseconds after the first row that waits. */
  readonly commitEvery?: number | undefined;
}

/** A query runs later than it is made, when its caller may have refilled the array. */
function copyOf(parameters: ParameterValues | null | undefined): ParameterValues | undefined {
  if (parameters === null) return undefined;
  if (Array.isArray(parameters)) return parameters.slice();
  return typeof parameters === 'object' ? { ...parameters } : parameters;
}

/** Tables in memory, and the queries over them. Any number of queries may be open at once. */
export class Database implements AsyncDisposable {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** SQL as a tagged template. Values become parameters, and other templates nest. */
  readonly sql: SqlTag = sqlTag(
    ({ text, values }) => new Query(this.#engine, { text, parameters: values }),
    Query.fragmentOf,
  );

  /** One or more statements, with parameters as `$1`, `?` or `$name`. The result is that of the last statement. */
  query<T = Row>(sql: string | SyntaxTree, parameters?: ParameterValues | null, options?: QueryOptions): Query<T> {
    return new Query(this.#engine, { text: textOf(sql), parameters: copyOf(parameters), options });
  }

  /** Makes a table, in the place of any with that name. Data in memory is copied; a file is read at each query. */
  register(name: string, source: Source, options: RegisterOptions = {}): Promise<void> {
    return register(this.#engine, name, source, options);
  }

  /** Adds rows to a table, matching columns by name. Either all of them are added or none, but see `commitEvery`. */
  append(name: string, source: Source, options: AppendOptions = {}): Promise<void> {
    return append(this.#engine, name, source, options);
  }

  /** Lets SQL call a function, sync or async, in the place of any with that name. See docs/javascript-functions.md. */
  function(name: string, options: FunctionOptions, implementation: Implementation): void {
    defineFunction(this.#engine, name, options, implementation);
  }

  /** Lets FROM call a function that gives rows, such as a generator. */
  tableFunction(name: string, options: TableFunctionOptions, implementation: TableImplementation): void {
    defineTableFunction(this.#engine, name, options, implementation);
  }

  /** Lets other programs query this database through Arrow Flight SQL. See docs/flight.md. */
  async serve(options: ServeOptions = {}): Promise<FlightServer> {
    return (await import('../flight/serve.ts')).serve(this.#engine, options);
  }

  /** Has the chat model write a query for a question, and runs it. It can only read tables. See docs/models.md. */
  async ask<T = Row>(question: string, options: AskOptions = {}): Promise<AskResult<T>> {
    const { ask } = await import('../ai/ask.ts');
    return ask(this.#engine, question, options, (request) => new Query<T>(this.#engine, request));
  }

  /** Cancels the queries that are still open, and frees every table. */
  close(): Promise<void> {
    return this.#engine.close();
  }

  /** Closes the database, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** A new, empty database in memory. */
export function open(options?: OpenOptions): Database;
// The CommonJS and ES builds of apache-arrow do not accept each other's tables, so each entry point gives its own.
export function open(options: OpenOptions = {}, arrow: ArrowLoader = loadArrow): Database {
  return new Database(new Engine(options, arrow));
}
