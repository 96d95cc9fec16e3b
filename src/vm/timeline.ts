import type { Pipeline } from '../bytecode/program.ts';
import { type Handle, native } from '../native.ts';
import { type CompiledTier, codeFor } from './code-cache.ts';
import { TIERS, type Tier } from './tiering.ts';

/** In milliseconds from the start of the statement. */
export interface Interval {
  readonly startMs: number;
  readonly endMs: number;
}

/** A stretch of one thread's work. */
export interface WorkSpan extends Interval {
  /** 0 is the JavaScript thread, and the workers follow. */
  readonly thread: number;
  readonly pipeline: number;
  /** `runtime` stands for a pipeline that has nothing to compile, such as a step of a sort. */
  readonly tier: Tier | 'runtime';
  /** The morsels that ended in it: usually one, but spans too short to be told apart are joined. */
  readonly morsels: number;
}

export interface Compilation extends Interval {
  readonly pipeline: number;
  readonly tier: CompiledTier;
}

export interface Spill {
  readonly atMs: number;
  readonly pipeline: number;
  readonly bytes: number;
}

export interface Timeline {
  readonly spans: readonly WorkSpan[];
  /** From the request for the code to its arrival. */
  readonly compilations: readonly Compilation[];
  readonly spills: readonly Spill[];
}

interface TraceExports {
  createTrace(): Handle;
  /** Has the open pipeline record its work under a number. */
  tracePipeline(execution: Handle, trace: Handle, pipeline: number): void;
  /** Times count from `createTrace`. `spilledBytes` is the run's total by the span's end. */
  traceSpans(trace: Handle): (Interval & Record<'worker' | 'pipeline' | 'tier' | 'morsels' | 'spilledBytes', number>)[];
}

const addon = native<TraceExports>();

const toMicroseconds = (ms: number) => Math.round(ms * 1000) / 1000;

/** Records when a run does what. Only runs that are profiled have one. */
export class Tracer {
  private readonly pipelines: readonly Pipeline[];
  private readonly trace = addon.createTrace();
  private readonly origin = performance.now();
  private bytesRead = 0;

  constructor(pipelines: readonly Pipeline[]) {
    this.pipelines = pipelines;
  }

  follow(execution: Handle, pipeline: number): void {
    addon.tracePipeline(execution, this.trace, pipeline);
  }

  /** How far the run's count of bytes has grown since the last call. */
  newlyRead(bytesRead: number): number {
    const growth = bytesRead - this.bytesRead;
    this.bytesRead = bytesRead;
    return growth;
  }

  /** For the statement that lasted from `start` to `end` on the clock of `performance.now`. */
  finish(start: number, end: number): Timeline {
    const recorded = addon.traceSpans(this.trace).sort((a, b) => a.endMs - b.endMs);
    addon.release(this.trace);
    const interval = ({ startMs, endMs }: Interval, origin: number) => ({
      startMs: toMicroseconds(origin + startMs - start),
      endMs: toMicroseconds(Math.min(origin + endMs, end) - start),
    });
    const workers = [...new Set([-1, ...recorded.map(({ worker }) => worker)])].sort((a, b) => a - b);
    const spans = recorded.map(({ worker, pipeline, tier, morsels, ...times }): WorkSpan => {
      const named = this.pipelines[pipeline].loops.length > 0 ? TIERS[tier] : 'runtime';
      return { ...interval(times, this.origin), thread: workers.indexOf(worker), pipeline, tier: named, morsels };
    });

    const spills: Spill[] = [];
    let spilled = 0;
    for (const [index, { spilledBytes, pipeline }] of recorded.entries()) {
      if (spilledBytes > spilled) spills.push({ atMs: spans[index].endMs, pipeline, bytes: spilledBytes - spilled });
      spilled = Math.max(spilled, spilledBytes);
    }

    const compilations = this.pipelines.flatMap(({ loops }, pipeline) =>
      (loops.length > 0 ? codeFor(loops).history : [])
        .filter(({ startMs }) => startMs >= this.origin)
        .map(({ tier, ...times }) => ({ ...interval(times, 0), pipeline, tier })),
    );
    return { spans, compilations, spills };
  }
}
