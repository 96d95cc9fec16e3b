import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';

export interface Measurement {
  readonly firstMs: number;
  readonly hotMs: number;
  readonly peakBytes: number;
  /** Resident memory after the first run. */
  readonly heldBytes: number | undefined;
}

/** What came of one query on one engine. */
export interface Outcome {
  readonly measurement?: Measurement;
  /** Why it could not run. */
  readonly error?: string;
  /** How our answer differs from this one. */
  readonly differs?: string | undefined;
}

export interface QueryResult {
  readonly name: string;
  /** One for each contender. */
  readonly outcomes: readonly Outcome[];
}

export interface WorkloadResult {
  readonly name: string;
  readonly contenders: readonly string[];
  readonly threads: number;
  readonly runs: number;
  readonly apart: boolean;
  readonly partial: boolean;
  readonly setup: readonly Measurement[];
  readonly queries: readonly QueryResult[];
}

export type Figure = keyof Measurement;

export const geometricMean = (values: readonly number[]): number =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Another contender's figure over ours, if both ran the query and gave the same answer. */
export function ratio({ outcomes }: QueryResult, other: number, figure: Figure): number | undefined {
  const [ours, theirs] = [outcomes[0].measurement?.[figure], outcomes[other].measurement?.[figure]];
  return ours === undefined || theirs === undefined || outcomes[other].differs ? undefined : theirs / ours;
}

export interface QueryRatio {
  readonly query: string;
  readonly ratio: number;
}

/** The ratios of the queries that have one, the worst first. */
export const ranked = (queries: readonly QueryResult[], of: (query: QueryResult) => number | undefined): QueryRatio[] =>
  queries
    .map((query) => ({ query: query.name, ratio: of(query) }))
    .filter((each): each is QueryRatio => each.ratio !== undefined)
    .sort((a, b) => a.ratio - b.ratio);

/** Whether we failed a query, or gave another answer than a peer. */
export const hasFault = ({ queries }: WorkloadResult): boolean =>
  queries.some(({ outcomes }) => outcomes[0].error || outcomes.some(({ differs }) => differs));

/** Each workload has a file of its own, and a run of some of its queries does not replace a run of all. */
export function save(result: WorkloadResult, folder: string): void {
  const machine = { cpu: cpus()[0].model, cores: cpus().length, memoryBytes: totalmem(), node: process.version };
  const slug = result.name
    .toLowerCase()
    .replaceAll(/(?<=\d),(?=\d)/g, '')
    .replaceAll(/[^\w.]+/g, '-');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, `${slug}${result.partial ? '.partial' : ''}.json`),
    `${JSON.stringify({ ...result, machine, date: new Date().toISOString() }, null, 2)}\n`,
  );
}
