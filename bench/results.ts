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

export interface SavedResult extends WorkloadResult {
  readonly machine: { cpu: string; cores: number; memoryBytes: number; node: string };
  readonly date: string;
}

export type Figure = keyof Measurement;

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

/** The geometric mean. */
export const meanOf = (ratios: readonly QueryRatio[]): number | undefined =>
  ratios.length > 0 ? Math.exp(ratios.reduce((sum, each) => sum + Math.log(each.ratio), 0) / ratios.length) : undefined;

/** The time of the fastest other contender over ours. */
export function ratioToFastest(query: QueryResult, figure: Figure): number | undefined {
  const ratios = query.outcomes.slice(1).flatMap((_, index) => ratio(query, index + 1, figure) ?? []);
  return ratios.length > 0 ? Math.min(...ratios) : undefined;
}

/** For each query, how many times as long a contender takes in the larger workload. The steepest comes first. */
export const growth = (small: WorkloadResult, large: WorkloadResult, contender: number): QueryRatio[] =>
  ranked(large.queries, ({ name, outcomes }) => {
    const before = small.queries.find((query) => query.name === name)?.outcomes[contender].measurement;
    const after = outcomes[contender].measurement;
    return before && after && after.hotMs / before.hotMs;
  }).reverse();

/** Whether we failed the query, or gave an answer that a peer contradicts and none confirms. */
export const isFault = ({ outcomes: [ours, ...others] }: QueryResult): boolean =>
  ours.error !== undefined ||
  (others.some(({ differs }) => differs) && !others.some(({ measurement, differs }) => measurement && !differs));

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
