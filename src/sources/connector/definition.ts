import type { RecordBatch, Schema, Table } from 'apache-arrow';

/** As a result shows it under the default options. */
export type FilterValue = boolean | number | bigint | string | Date | Uint8Array;

/** A condition that every row of the result meets. No comparison holds for NULL. */
export type ConnectorFilter = { readonly column: string } & (
  | { readonly operator: '=' | '<>' | '<' | '<=' | '>' | '>=' | 'starts with'; readonly value: FilterValue }
  | { readonly operator: 'in'; readonly values: readonly FilterValue[] }
  | { readonly operator: 'is null' | 'is not null' }
);

/** What one scan asks of a connector. */
export interface ConnectorRequest {
  /** The columns that each batch must have. There are none for `count(*)`, where only its length matters. */
  readonly columns: readonly string[];
  /** Hints: rows that fail any of them may be left out. The engine applies them all again. */
  readonly filters: readonly ConnectorFilter[];
  /** Aborted once the scan needs nothing more, whether it ended, failed or was cancelled. */
  readonly signal: AbortSignal;
}

type Sequence<T> = Iterable<T> | AsyncIterable<T>;
type Awaitable<T> = T | PromiseLike<T>;
type Batch = RecordBatch | Table;

export interface ConnectorDefinition<Split = unknown> {
  readonly schema: Schema;
  /** The parts of the data, in the order of their rows. Without it there is one, `undefined`. */
  splits?(request: ConnectorRequest): Awaitable<Sequence<Split>>;
  /** The rows of one split, in order. */
  read(split: Split, request: ConnectorRequest): Awaitable<Batch | Sequence<Batch>>;
  /** How many splits one scan reads at once, 4 by default. */
  readonly concurrency?: number | undefined;
  /** For choosing the order of joins. By default, a million. */
  readonly estimatedRows?: number | undefined;
}
