import type { Figure } from '../results.ts';

/** A row of the main table: one figure of the workloads whose names match, as the second contender's over ours. */
export interface Target {
  readonly title: string;
  readonly workloads: RegExp;
  readonly figure: Figure;
  /** The least geometric mean that meets it, and the least ratio of any one query. */
  readonly mean?: number;
  readonly floor?: number;
}

const hot = (title: string, workloads: RegExp, mean?: number, floor?: number): Target => ({
  title,
  workloads,
  figure: 'hotMs',
  ...(mean && { mean }),
  ...(floor && { floor }),
});
const firstRun = (...args: Parameters<typeof hot>): Target => ({ ...hot(...args), figure: 'firstMs' });
const tpch = (scale: number, variant: string) => new RegExp(`^TPC-H at scale factor ${scale}, ${variant}$`);
const LOADING = /^Loading (5,000,000 rows of events|lineitem at scale factor 1) from Parquet$/;

/** Only runs at these sizes are published. */
export const TARGETS: readonly Target[] = [
  hot('1BRC from CSV, 100M rows', /^1BRC, 100,000,000 rows, plain, from CSV$/, 5),
  hot('1BRC in memory, 100M rows', /^1BRC, 100,000,000 rows, plain, from memory$/, 10),
  hot('1BRC on other files, from CSV', /^1BRC, 100,000,000 rows, (?!plain|tiers).*, from CSV$/, 3),
  hot('1BRC on other files, in memory', /^1BRC, 100,000,000 rows, (?!plain|tiers).*, from memory$/, 8),
  firstRun('1BRC from CSV, 1B rows, one run', /^1BRC, 1,000,000,000 rows, from CSV$/),
  ...[1, 10].flatMap((scale) => [
    hot(`TPC-H SF${scale} in memory`, tpch(scale, 'in memory'), 3, 1.2),
    firstRun(`TPC-H SF${scale} in memory, first run`, tpch(scale, 'in memory'), scale === 1 ? 1 : 2),
    hot(`TPC-H SF${scale} from Parquet`, tpch(scale, 'from Parquet'), 2, 1),
    hot(`TPC-H SF${scale} shuffled`, tpch(scale, 'shuffled, with scattered keys'), 2),
  ]),
  hot('TPC-DS SF1 in memory', /^TPC-DS at scale factor 1, in memory$/, 2, 0.8),
  hot('H2O grouping, 10M rows', /^H2O grouping, 10,000,000 rows$/, 2, 1),
  hot('H2O joins, 10M rows', /^H2O joins, 10,000,000 rows$/, 2, 1),
  hot('Event log, 10M rows', /^Event log, 10,000,000 rows$/, 2, 1),
  hot('Event log, 100M rows', /^Event log, 100,000,000 rows$/, 2, 1),
  hot('Each function alone', /^Functions, 2,000,000 rows, (?!.*, within )/, 1.5, 0.8),
  hot('Scanning CSV', /^Scanning CSV, 5,000,000 rows$/, 3),
  hot('Scanning CSV of mixed types', /^Wide CSV, 2,000,000 rows$/, 3),
  hot('Scanning JSON lines', /^Scanning JSON lines, 5,000,000 rows$/, 2),
  hot('Scanning Parquet', /^Scanning Parquet, 5,000,000 rows$/, 2),
  hot('Writing Parquet', /^Writing Parquet, (lineitem at scale factor 1|2,000,000 rows of a wide table)$/, 1.5),
  hot('Writing CSV', /^Writing CSV, (lineitem at scale factor 1|2,000,000 rows of a wide table)$/, 2),
  hot('Loading Parquet', LOADING, 1.5),
  { title: 'Loading Parquet, peak memory', workloads: LOADING, figure: 'peakBytes', mean: 2 },
  { title: 'Loading Parquet, memory held', workloads: LOADING, figure: 'heldBytes', mean: 2 },
  hot('A small query, changing literal', /^1,000 small queries with a changing literal$/, 10),
  hot('1M rows out as objects', /^1,000,000 rows out as objects$/, 5),
  hot('1M objects in', /^1,000,000 rows in as objects$/, 3),
  hot('Sync JavaScript functions', /^JavaScript functions, 5,000,000 rows$/, 2, 2),
  hot('Top-10 cosine search, 1M vectors', /^Vector search, 1,000,000 rows$/, 3),
  hot('Flight SQL to ADBC', /^Flight SQL to ADBC, TPC-H at scale factor 1$/, 2, 1),
  hot('A new process to SELECT 1', /^A new process to SELECT 1$/, 1.5),
  hot('The command on 1 MB of CSV', /^The command on 1 MB of CSV$/, 1.5),
  hot('The command on 1BRC, 100M rows', /^The command on 1BRC, 100,000,000 rows$/, 4),
];

/** Workloads with other contenders than DuckDB alone, or under a memory limit. */
export const OTHER_CONTENDERS =
  /^Peers on (TPC-H at scale factor 10?|1BRC, 100,000,000 rows), |^1BRC, (100,000,000 rows, tiers|1,000,000,000 rows, from memory)|^(Operators on 32,000,000 rows|TPC-H at scale factor 10?, .*|Event log, 10{1,2},000,000 rows|H2O \w+, 10,000,000 rows), within /;

export const SPILLING = {
  name: 'Operators on 32,000,000 rows, within 128MB',
  /** Over the time with no limit. */
  mostSlowdown: 3,
  mostPeakBytes: 1.1 * 128e6 + 150e6,
};

export const TIERS = /^Tiers, 10*(,000)* rows$/;
/** The most that the adaptive tier should take, over the fastest forced one. */
export const TIER_TARGET = 1.2;

/** Pairs of workloads, the second with ten times the rows. */
export const TENFOLD: readonly (readonly [small: string, large: string])[] = [
  ['Event log, 1,000,000 rows', 'Event log, 10,000,000 rows'],
  ['Event log, 10,000,000 rows', 'Event log, 100,000,000 rows'],
  ['TPC-H at scale factor 1, in memory', 'TPC-H at scale factor 10, in memory'],
];
/** The most that time should grow with ten times the rows, where a query does not sort. */
export const GROWTH_TARGET = 12;

export const isPublished = (name: string): boolean =>
  [...TARGETS.map(({ workloads }) => workloads), OTHER_CONTENDERS, TIERS].some((pattern) => pattern.test(name)) ||
  TENFOLD.flat().includes(name);
