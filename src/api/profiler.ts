import { type Phases, type Profile, profilePlan } from '../profile/profile.ts';
import type { Run } from '../vm/run.ts';
import { Tracer } from '../vm/timeline.ts';
import type { Prepared } from './prepare.ts';

/** How a statement came by its program. */
export interface History {
  readonly sql: string;
  readonly startedAt: number;
  readonly restarts: number;
  /** Undefined for a program from the cache. */
  readonly phases: Pick<Phases, 'parse' | 'bind'> | undefined;
}

const NO_PLANNING = { parse: 0, bind: 0, optimize: 0, generate: 0 };

/** Watches one run, from when it is made. */
export class Profiler {
  profile: Profile | undefined;
  private readonly run: Run;
  private readonly prepared: Prepared;
  private readonly history: History;
  private readonly output: ((profile: Profile) => void) | undefined;
  private readonly tracer: Tracer;
  private readonly executedAt = performance.now();

  constructor(run: Run, prepared: Prepared, history: History, output?: (profile: Profile) => void) {
    this.run = run;
    this.prepared = prepared;
    this.history = history;
    this.output = output;
    this.tracer = new Tracer(prepared.program.pipelines);
    run.tracer = this.tracer;
  }

  /** Call it once the run has ended, and before it is released. */
  finish(): Profile {
    if (this.profile) return this.profile;
    const now = performance.now();
    const { sql, startedAt, restarts, phases } = this.history;
    const { statistics, modelMeter } = this.run;
    const { distribution } = this.prepared;
    const { bytesRead, peakMemoryBytes, spilledBytes, pipelines } = statistics;
    this.profile = {
      sql,
      totalMs: now - startedAt,
      phases: { ...(phases ? { ...phases, ...this.prepared.phases } : NO_PLANNING), execute: now - this.executedAt },
      cacheHit: !phases,
      restarts,
      ...{ bytesRead, peakMemoryBytes, spilledBytes },
      ...(modelMeter?.usage.calls ? { models: modelMeter.usage } : {}),
      plan: profilePlan(this.prepared.physical, this.prepared.program, statistics),
      ...(distribution && { stages: distribution.profileOf(this.run) }),
      pipelines,
      timeline: this.tracer.finish(startedAt, now),
    };
    this.output?.(this.profile);
    return this.profile;
  }
}
