export interface BenchOptions {
  readonly threads: number;
  /** Timed runs of each query after its first. */
  readonly runs: number;
  readonly rows: number | undefined;
  readonly scale: number;
  /** A folder with `schema.sql` and one `q*.sql` for each query. */
  readonly queries: string | undefined;
  /** Only the workloads and queries whose names match. */
  readonly only: RegExp;
}

export type EngineName = 'morselvm' | 'duckdb';

/** One text for all engines, or one for each where a peer needs its own to do its best. */
export type Sql = string | Readonly<Record<EngineName, string>>;

export const sqlFor = (sql: Sql, engine: EngineName): string => (typeof sql === 'string' ? sql : sql[engine]);

/** One engine, set up one way, in a process of its own. */
export type Contender =
  | { readonly label: string; readonly engine: EngineName; readonly threads: number; readonly tier?: string }
  /** A hand-written program, which speaks the protocol of `Process` in lines of JSON. */
  | { readonly label: string; readonly command: readonly string[] };

/** Queries over one set of data. The first contender is ours, and every other is compared with it. */
export interface Workload {
  readonly name: string;
  readonly contenders: readonly Contender[];
  /** Not timed with the queries. */
  readonly setup: readonly Sql[];
  readonly queries: readonly { readonly name: string; readonly sql: Sql }[];
  readonly runs?: number;
}

/** Makes each workload's data as it is reached. */
export type Suite = (options: BenchOptions) => Generator<Workload>;

export const ours = (threads: number): Contender => ({ label: 'morselvm', engine: 'morselvm', threads });
export const duckdb = (threads: number): Contender => ({ label: 'DuckDB', engine: 'duckdb', threads });
export const quoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;
