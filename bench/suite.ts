export interface BenchOptions {
  readonly threads: number;
  /** Timed runs of each query after its first. */
  readonly runs: number;
  readonly rows: number | undefined;
  readonly scale: number;
  /** The folder that holds the queries of `tpch`, `tpcds` and `h2o`, each in a folder of that name. */
  readonly queries: string;
  /** Only the workloads and queries whose names match. */
  readonly only: RegExp;
  readonly memoryLimit: string | undefined;
  /** Whether each engine runs all its queries and exits before the next one starts. */
  readonly apart: boolean;
  /** The Python that has the peers other than DuckDB. */
  readonly python: string;
}

export type EngineName = 'morselvm' | 'duckdb' | 'chdb' | 'polars' | 'datafusion' | 'hyper';

/** One text for all engines, or one for each where a peer needs its own to do its best. */
export type Sql = string | Readonly<Partial<Record<EngineName, string>>>;

export function sqlFor(sql: Sql, engine: EngineName): string {
  const text = typeof sql === 'string' ? sql : sql[engine];
  if (text === undefined) throw new Error('the query is not written for this engine');
  return text;
}

/** One engine, set up one way, in a process of its own. */
export interface Contender {
  readonly label: string;
  readonly engine: EngineName;
  readonly threads: number;
  readonly tier?: string;
  /** A program that speaks the protocol of engines/protocol.mjs, in place of the engine's usual host. */
  readonly command?: readonly string[];
  /** Set for an engine with its own rules for the digits of a decimal quotient, whose numbers are compared loosely. */
  readonly roundsDecimals?: boolean;
  /** What it runs in place of the workload's set-up. */
  readonly setup?: readonly string[];
}

export interface Query {
  readonly name: string;
  /** What is timed. Its rows are the answer, and are compared in order, unless there is a `checksumOf`. */
  readonly sql: Sql;
  /** Run before each timed run and after the last, and not timed. */
  readonly reset?: Sql;
  /** Called before each timed run, for what SQL cannot reset. */
  readonly before?: (engine: EngineName) => void;
  /** A query whose rows are too many to fetch, and are compared by checksum after the last run. */
  readonly checksumOf?: Sql;
  /** Whether ORDER BY leaves ties, so that rows may rightly differ in order, and at a LIMIT. */
  readonly ties?: boolean;
}

/** Queries over one set of data. The first contender is ours, and every other is compared with it. */
export interface Workload {
  readonly name: string;
  readonly contenders: readonly Contender[];
  /** Not timed with the queries. */
  readonly setup: readonly Sql[];
  readonly queries: readonly Query[];
  readonly runs?: number;
  /** Set where the engines' data does not fit in memory together. */
  readonly apart?: boolean;
  /** Set where `--only` left some queries out. */
  readonly partial?: boolean;
  /** Set where it is the workload before it at ten times the rows. */
  readonly tenfold?: boolean;
}

/** Makes each workload's data as it is reached. */
export type Suite = (options: BenchOptions) => Iterable<Workload> | AsyncIterable<Workload>;

export const ours = (threads: number): Contender => ({ label: 'morselvm', engine: 'morselvm', threads });
export const duckdb = (threads: number): Contender => ({ label: 'DuckDB', engine: 'duckdb', threads });
export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
export const rowCount = (rows: number): string => `${rows.toLocaleString('en')} rows`;

/** A query with a large result, which goes into a table so that no time is spent on making JavaScript values. */
export const intoTable = (name: string, select: string, order: 'in order' | 'any order' = 'any order'): Query => ({
  name,
  sql: `CREATE TABLE answer AS ${select}`,
  reset: 'DROP TABLE IF EXISTS answer',
  checksumOf: `SELECT ${order === 'in order' ? 'row_number() OVER () AS position, ' : ''}* FROM answer`,
});

export const named = (queries: Readonly<Record<string, Sql>>): Query[] =>
  Object.entries(queries).map(([name, sql]) => ({ name, sql }));

/** A workload with those of its queries that `--only` selects. `prepare` makes its data, if there are any. */
export function* selected(
  { only, threads }: BenchOptions,
  name: string,
  all: readonly Query[],
  prepare: () => Pick<Workload, 'setup'> & Partial<Workload>,
): Generator<Workload> {
  const queries = all.filter((query) => only.test(query.name) || only.test(`${name}: ${query.name}`));
  if (queries.length === 0) return;
  const partial = queries.length < all.length;
  yield { name, queries, partial, contenders: [ours(threads), duckdb(threads)], ...prepare() };
}
