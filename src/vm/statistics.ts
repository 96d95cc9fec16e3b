import type { Pipeline } from '../bytecode/program.ts';
import { TIERS, type Tier } from './tiering.ts';

export interface ThreadWork {
  morsels: number;
  /** In the source's units: rows, or bytes of a file. */
  units: number;
  timeMs: number;
}

export interface PipelineStatistics {
  readonly description: string;
  timeMs: number;
  compileMs: number;
  /** From files, while it ran. */
  bytesRead: number;
  readonly morsels: Record<Tier, number>;
  readonly morselSizes: { min: number; max: number; mean: number };
  readonly threads: ThreadWork[];
}

export interface RunStatistics {
  readonly pipelines: readonly PipelineStatistics[];
  /** The rows that left each plan node, by its id. */
  readonly rows: ReadonlyMap<number, number>;
  readonly peakMemoryBytes: number;
  readonly bytesRead: number;
  readonly spilledBytes: number;
}

/** One time that a pipeline ran, as the runtime reported it. */
export interface PipelineRecord {
  readonly pipeline: number;
  readonly timeMs: number;
  readonly compileMs: number;
  /** Counted only in a run that is traced. */
  bytesRead?: number;
  readonly figures: readonly number[];
  /** Set for a pipeline without loops, which is the same in every tier. */
  readonly countAs: Tier | undefined;
}

const LANE_FIGURES = 7;
const MOST_PENDING = 1024;

export function* lanesOf(pipeline: Pipeline, figures: readonly number[]) {
  for (let at = pipeline.calls.length + pipeline.counterCount; at < figures.length; at += LANE_FIGURES) {
    const [units, nanoseconds, smallest, largest] = figures.slice(at + TIERS.length, at + LANE_FIGURES);
    yield { morsels: figures.slice(at, at + TIERS.length), units, timeMs: nanoseconds / 1e6, smallest, largest };
  }
}

const emptyStatistics = ({ description }: Pipeline): PipelineStatistics => ({
  description,
  timeMs: 0,
  compileMs: 0,
  bytesRead: 0,
  morsels: { interpreted: 0, baseline: 0, optimized: 0 },
  morselSizes: { min: 0, max: 0, mean: 0 },
  threads: [],
});

function addRecord(total: PipelineStatistics, pipeline: Pipeline, record: PipelineRecord): void {
  total.timeMs += record.timeMs;
  total.compileMs += record.compileMs;
  total.bytesRead += record.bytesRead ?? 0;
  const sizes = total.morselSizes;
  for (const [index, lane] of [...lanesOf(pipeline, record.figures)].filter(({ units }) => units > 0).entries()) {
    total.threads[index] ??= { morsels: 0, units: 0, timeMs: 0 };
    const thread = total.threads[index];
    for (const [tier, count] of lane.morsels.entries()) {
      total.morsels[record.countAs ?? TIERS[tier]] += count;
      thread.morsels += count;
    }
    thread.units += lane.units;
    thread.timeMs += lane.timeMs;
    sizes.min = Math.min(sizes.min || lane.smallest, lane.smallest);
    sizes.max = Math.max(sizes.max, lane.largest);
  }
  const sum = (figure: keyof ThreadWork) => total.threads.reduce((all, thread) => all + thread[figure], 0);
  sizes.mean = Math.round(sum('units') / Math.max(sum('morsels'), 1));
}

/** Adds up the records of a run. Most runs are never asked, so that waits until a recursion has piled many up. */
export class RunLog {
  private readonly pipelines: readonly Pipeline[];
  private pending: PipelineRecord[] = [];
  private totals: { pipelines: PipelineStatistics[]; rows: Map<number, number> } | undefined;

  constructor(pipelines: readonly Pipeline[]) {
    this.pipelines = pipelines;
  }

  add(record: PipelineRecord): void {
    if (this.pending.push(record) > MOST_PENDING) this.summarize();
  }

  summarize(): Pick<RunStatistics, 'pipelines' | 'rows'> {
    this.totals ??= { pipelines: this.pipelines.map(emptyStatistics), rows: new Map() };
    const { pipelines, rows } = this.totals;
    for (const record of this.pending) {
      const pipeline = this.pipelines[record.pipeline];
      addRecord(pipelines[record.pipeline], pipeline, record);
      for (const { node, index } of pipeline.tallies) rows.set(node, (rows.get(node) ?? 0) + record.figures[index]);
    }
    this.pending = [];
    return this.totals;
  }
}
