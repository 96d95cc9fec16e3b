import type { Run } from '../vm/run.ts';
import type { Prepared } from './prepare.ts';
import { type Phases, type Profile, profilePlan } from './profile.ts';

/** How a statement came by its program. */
export interface History {
  readonly startedAt: number;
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
  private readonly executedAt = performance.now();

  constructor(run: Run, prepared: Prepared, history: History, output?: (profile: Profile) => void) {
    this.run = run;
    this.prepared = prepared;
    this.history = history;
    this.output = output;
  }

  /** Call it once the run has ended, and before it is released. */
  finish(): Profile {
    if (this.profile) return this.profile;
    const now = performance.now();
    const { startedAt, phases } = this.history;
    const { bytesRead, peakMemoryBytes, spilledBytes, pipelines, rows } = this.run.statistics;
    this.profile = {
      totalMs: now - startedAt,
      phases: { ...(phases ? { ...phases, ...this.prepared.phases } : NO_PLANNING), execute: now - this.executedAt },
      cacheHit: !phases,
      ...{ bytesRead, peakMemoryBytes, spilledBytes },
      plan: profilePlan(this.prepared.physical, rows),
      pipelines,
    };
    this.output?.(this.profile);
    return this.profile;
  }
}
