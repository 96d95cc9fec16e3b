import type { RecordBatch, Table } from 'apache-arrow';
import { type ArrowLoader, loadArrow } from '../results/arrow-library.ts';
import { append } from './append.ts';
import type { Connector } from './connector.ts';
import { Engine } from './engine.ts';
import type { OpenOptions, QueryOptions } from './options.ts';
import type { ParameterValues } from './parameters.ts';
import { Query, type Row } from './query.ts';
import { register } from './tables.ts';
import { joinTemplate } from './template.ts';

/**
 * An Arrow table or batch, an array of objects, an object of arrays or typed arrays, an iterable of rows or batches, a
 * connector, or the path of a file.
 */
export type Source = Table | RecordBatch | Connector | Iterable<object> | AsyncIterable<object> | object | string | URL;

export interface RegisterOptions {
  /** Scans Arrow columns in place, with no copy. Their buffers must be shared, or the engine's own. */
  readonly borrow?: boolean | undefined;
  /** For a file: the options of `read_csv`, such as `header` and `types`, and `format`. */
  readonly [fileOption: string]: unknown;
}

/** A query runs later than it is made, when its caller may have refilled the array. */
function copyOf(parameters: ParameterValues | null | undefined): ParameterValues | undefined {
  if (parameters === null) return undefined;
  if (Array.isArray(parameters)) return parameters.slice();
  return typeof parameters === 'object' ? { ...parameters } : parameters;
}

/** Tables in memory, and the queries over them. Any number of queries may be open at once. */
export class Database {
  readonly #engine: Engine;

  /** Databases come from `open`. */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** SQL as a tagged template. Values become parameters, and other templates nest. */
  readonly sql = <T = Row>(strings: TemplateStringsArray, ...parts: unknown[]): Query<T> => {
    const { text, values } = joinTemplate(strings, parts, Query.fragmentOf);
    return new Query(this.#engine, { text, parameters: values });
  };

  /** One or more statements, with parameters as `$1`, `?` or `$name`. The result is that of the last statement. */
  query<T = Row>(text: string, parameters?: ParameterValues | null, options?: QueryOptions): Query<T> {
    return new Query(this.#engine, { text, parameters: copyOf(parameters), options });
  }

  /** Makes a table, in the place of any with that name. Data in memory is copied; a file is read at each query. */
  register(name: string, source: Source, options: RegisterOptions = {}): Promise<void> {
    return register(this.#engine, name, source, options);
  }

  /** Adds rows to a table, matching columns by name. Either all of them are added or none. */
  append(name: string, source: Source, options: RegisterOptions = {}): Promise<void> {
    return append(this.#engine, name, source, options);
  }

  /** Cancels the queries that are still open, and frees every table. */
  close(): Promise<void> {
    return this.#engine.close();
  }
}

/**
 * A new, empty database. The CommonJS and ES builds of apache-arrow do not accept each other's tables, so each entry
 * point of this package gives its own as `arrow`.
 */
export function open(options: OpenOptions = {}, arrow: ArrowLoader = loadArrow): Database {
  return new Database(new Engine(options, arrow));
}
