import { WIDTH } from '../../bytecode/machine.ts';
import { machineType } from '../../types/sql-type.ts';
import { type JoinType, outputColumns, type Plan } from '../logical.ts';
import type { Estimate } from './estimate.ts';

// Costs are nanoseconds for each row.
const KEY_FILTER = 0.5;
const PAIR = 1;
const MATCH = 2;
const READ_BACK = 4;
/** A table of more rows than this does not stay in the cache. */
const CACHED_ROWS = 100_000;
export const buildCost = (width: number): number => 7 + width / 6;
export const probeCost = (tableRows: number): number => (tableRows > CACHED_ROWS ? 8 : 2);
export const groupingCost = (groups: number): number => (groups > CACHED_ROWS ? 25 : 5);

export interface Cost {
  /** What is spent whatever lies above. */
  readonly fixed: number;
  /** What shrinks when a join above pushes its keys down. */
  readonly streamed: number;
}

/** One side of a join. */
export interface Side extends Cost {
  readonly rows: number;
  /** The bytes of a row. */
  readonly width: number;
}

export function sideOf(plan: Plan, { rows, streamed }: Estimate): Side {
  const width = outputColumns(plan).reduce((sum, { type }) => sum + WIDTH[machineType(type)], 0);
  return { rows, width, fixed: 0, streamed };
}

export const totalOf = ({ fixed, streamed }: Cost): number => fixed + streamed;

/** Whether a join drops the streamed rows that have no match, and so can have the scan drop them. */
const filtersProbe = (type: JoinType): boolean => type === 'inner' || type === 'semi' || type.startsWith('right');

/** `pairs` is the number of pairs of rows that match. Without keys every pair is tried. */
export function joinCost(type: JoinType, probe: Side, build: Side, pairs: number, hasKeys: boolean): Cost {
  const readsBack = type === 'full' || type.startsWith('right');
  const building = (buildCost(build.width) + (readsBack ? READ_BACK : 0)) * build.rows;
  const fixed = probe.fixed + totalOf(build) + building + KEY_FILTER * probe.rows;
  if (!hasKeys) return { fixed, streamed: probe.streamed + PAIR * probe.rows * build.rows + MATCH * pairs };
  const reaching = filtersProbe(type) ? Math.min(1, pairs / probe.rows) : 1;
  return { fixed, streamed: reaching * (probe.streamed + probeCost(build.rows) * probe.rows) + MATCH * pairs };
}
