import type { ModelUsage } from '../ai/meter.ts';
import type { Program } from '../bytecode/program.ts';
import type { PlanDescription } from '../plan/physical-print.ts';
import type { PipelineStatistics, RunStatistics } from '../vm/statistics.ts';
import type { Timeline } from '../vm/timeline.ts';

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
  /** That of its `pipelines`. Operators are fused, so it includes the work of those that its rows stream through. */
  readonly timeMs: number;
  /** The pipelines that start at this operator, as indexes into the profile's. */
  readonly pipelines: readonly number[];
  /** For a scan: the columns that it reads, the filters that were pushed into it, and its bytes from files. */
  readonly scan?: {
    readonly columns: readonly string[];
    readonly filters: readonly string[];
    readonly bytesRead: number;
  };
  /** What the optimiser proved of its values, in words. */
  readonly proofs: readonly string[];
  readonly children: readonly PlanProfile[];
}

/** A part of a plan that ran ahead of the last one, in a cluster. */
export interface StageProfile {
  /** Its number in EXPLAIN. */
  readonly stage: number;
  readonly place: 'workers' | 'coordinator';
  /** How its rows reach the stages that read them. */
  readonly exchange: string;
  readonly tasks: number;
  /** How many more tasks ran because a worker was lost. */
  readonly reruns: number;
  readonly rows: number;
  /** What it wrote, and how much of that then crossed the network. Each copy of a broadcast counts. */
  readonly bytes: number;
  readonly shuffledBytes: number;
  /** From the start of its first task to the end of its last. */
  readonly timeMs: number;
  /** The sum over its tasks. */
  readonly taskMs: number;
}

export interface Profile {
  /** The statement, without the values of its parameters. */
  readonly sql: string;
  readonly totalMs: number;
  readonly phases: Phases;
  readonly cacheHit: boolean;
  /** How often the statement started again, for wider types or to spill. Only `totalMs` counts those attempts. */
  readonly restarts: number;
  /** From files. */
  readonly bytesRead: number;
  /** The most that the query held at once, not counting its tables. */
  readonly peakMemoryBytes: number;
  readonly spilledBytes: number;
  /** Set where the statement called a model, in any attempt or for any materialised view. */
  readonly models?: ModelUsage;
  readonly plan: PlanProfile;
  /** Where a cluster did part of the work. `plan`, `pipelines` and the memory are then those of the last stage. */
  readonly stages?: readonly StageProfile[];
  readonly pipelines: readonly PipelineStatistics[];
  readonly timeline: Timeline;
}

export function profilePlan(root: PlanDescription, program: Program, statistics: RunStatistics): PlanProfile {
  const charged = Map.groupBy(program.pipelines.keys(), (index) => program.pipelines[index].node ?? root.id);
  const profileOf = (node: PlanDescription): PlanProfile => {
    const pipelines = charged.get(node.id) ?? [];
    const total = (figure: 'timeMs' | 'bytesRead') =>
      pipelines.reduce((sum, index) => sum + statistics.pipelines[index][figure], 0);
    const { scan } = node;
    return {
      operator: node.operator,
      detail: node.detail,
      estimatedRows: node.estimatedRows,
      rows: statistics.rows.get(node.id) ?? 0,
      timeMs: total('timeMs'),
      pipelines,
      ...(scan && { scan: { ...scan, bytesRead: total('bytesRead') } }),
      proofs: node.proofs,
      children: node.children.map(profileOf),
    };
  };
  return profileOf(root);
}

export const profileAsJson = (profile: Profile): string => `${JSON.stringify(profile, undefined, 2)}\n`;
