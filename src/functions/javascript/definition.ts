/** The `this` of a call. */
export interface FunctionContext {
  /** Aborted once the query needs nothing more, whether it ended, failed or was cancelled. */
  readonly signal: AbortSignal;
}

export interface FunctionOptions {
  /** The SQL types of the arguments. */
  readonly args: readonly string[];
  /** The SQL type of the result. */
  readonly returns: string;
  /** What a call gets for each argument: a value, which is the default, an array of values, or an Arrow Vector. */
  readonly by?: 'row' | 'batch' | 'vector' | undefined;
  /** With `by: 'batch'`, the most rows in a call. By default, 2,048. */
  readonly batchSize?: number | undefined;
  /** The most calls whose promises may be pending at once, over all queries. By default, 16. */
  readonly concurrency?: number | undefined;
  /** How many results to remember, so that equal arguments are asked once. By default, none. */
  readonly cacheSize?: number | undefined;
  /** Whether to call it where an argument is NULL. By default, the result there is NULL. */
  readonly callOnNull?: boolean | undefined;
  /** Whether equal arguments may give different results. */
  readonly volatile?: boolean | undefined;
}

export interface TableFunctionOptions {
  /** The SQL types of the arguments. */
  readonly args: readonly string[];
  /** The SQL type of each column, by its name. */
  readonly columns: Readonly<Record<string, string>>;
  /** For choosing the order of joins. By default, a thousand. */
  readonly estimatedRows?: number | undefined;
}

// biome-ignore lint/suspicious/noExplicitAny: the types of the arguments are given as SQL, and nothing else accepts `(x) => x * 2`
export type Implementation<Result = unknown> = (this: FunctionContext, ...args: any[]) => Result;

type Rows = Iterable<object> | AsyncIterable<object>;
export type TableImplementation = Implementation<Rows | PromiseLike<Rows>>;
