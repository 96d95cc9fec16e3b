import type { PipelineStatistics, RunStatistics } from '../vm/statistics.ts';
import type { PhysicalPlan } from './prepare.ts';

/** In milliseconds. A program from the cache spends none before `execute`. */
export interface Phases {
  readonly parse: number;
  /** Includes opening files and detecting their dialect. */
  readonly bind: number;
  readonly optimize: number;
  readonly generate: number;
  readonly execute: number;
}

export interface PlanProfile {
  readonly operator: string;
  readonly detail: string;
  readonly estimatedRows: number;
  /** The rows that left the operator. */
  readonly rows: number;
  readonly children: readonly PlanProfile[];
}

export interface Profile {
  readonly totalMs: number;
  readonly phases: Phases;
  readonly cacheHit: boolean;
  /** From files. */
  readonly bytesRead: number;
  /** The most that the query held at once, not counting its tables. */
  readonly peakMemoryBytes: number;
  readonly spilledBytes: number;
  readonly plan: PlanProfile;
  readonly pipelines: readonly PipelineStatistics[];
}

export function profilePlan(node: PhysicalPlan, rows: RunStatistics['rows']): PlanProfile {
  return {
    operator: node.operator,
    detail: node.detail,
    estimatedRows: Math.round(node.estimatedRows),
    rows: rows.get(node.id) ?? 0,
    children: node.children.map((child) => profilePlan(child, rows)),
  };
}
