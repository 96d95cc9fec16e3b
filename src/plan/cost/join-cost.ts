import type { JoinType } from '../logical.ts';

// Costs are nanoseconds for each row.
export const BUILD_COST = 10;
const KEY_FILTER = 0.5;
const PAIR = 1;
const MATCH = 2;
/** A table of more rows than this does not stay in the cache. */
const CACHED_ROWS = 100_000;
export const probeCost = (tableRows: number): number => (tableRows > CACHED_ROWS ? 8 : 2);
export const groupingCost = (groups: number): number => (groups > CACHED_ROWS ? 25 : 5);

export interface Work {
  readonly rows: number;
  /** What is spent whatever lies above. */
  readonly fixed: number;
  /** What shrinks when a join above pushes its keys down. */
  readonly streamed: number;
}

export const totalOf = ({ fixed, streamed }: Omit<Work, 'rows'>): number => fixed + streamed;

/** Whether a join drops the streamed rows that have no match, and so can have the scan drop them. */
export const filtersProbe = (type: JoinType): boolean =>
  type !== 'left' && type !== 'full' && type !== 'anti' && type !== 'mark';

/** `pairs` is the number of pairs of rows that match. Without keys every pair is tried. */
export function joinWork(probe: Work, build: Work, pairs: number, hasKeys: boolean, filters: boolean) {
  const fixed = probe.fixed + totalOf(build) + BUILD_COST * build.rows + KEY_FILTER * probe.rows;
  if (!hasKeys) return { fixed, streamed: probe.streamed + PAIR * probe.rows * build.rows + MATCH * pairs };
  const reaching = filters ? Math.min(1, pairs / probe.rows) : 1;
  return { fixed, streamed: reaching * (probe.streamed + probeCost(build.rows) * probe.rows) + MATCH * pairs };
}
