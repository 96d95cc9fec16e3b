import { setTimeout as sleep } from 'node:timers/promises';
import { MorselError } from '../errors.ts';
import { Spilling } from '../generator/spill/policy.ts';
import { native } from '../native.ts';
import type { Run } from '../vm/run.ts';
import type { Activity } from './activity.ts';
import type { Binding } from './binding.ts';
import type { Engine } from './engine.ts';

/** After a failure, operators spill from this share of the free memory. After another, all do. */
const CAUTIOUS_SHARE = 1 / 32;
/** A statement over a pipe has one attempt, and only a sample to go by. */
const LARGEST_PLAIN_OVER_PIPE = 2 ** 22;
/** Other queries may hold most of the memory just now, but a plan is kept for longer. */
const LEAST_FREE_SHARE = 1 / 4;
/** Queries that have held this share of the limit between them are worth waiting for. */
const RIVAL_SHARE = 1 / 16;
const AMPLE_BYTES_FOR_THREAD = 256e6;
const MOST_WAITS = 16;
const POLL_MS = 5;

/** Activities for which another has waited, and which may therefore have failed for its sake. */
const awaited = new WeakSet<Activity>();
const lastResumed = new WeakMap<Engine, Activity>();

/** Those that are running and hold memory, if together they have held at least so much. */
function rivalsAmong(activities: Iterable<Activity>, leastBytes: number): Activity[] {
  const rivals = [...activities].filter((other) => !other.isParked && other.run);
  return rivals.reduce((bytes, other) => bytes + other.peakMemoryBytes, 0) >= leastBytes ? rivals : [];
}

/** How one statement answers a lack of memory: with a plan in which more operators spill, then by waiting for other queries or by using fewer threads. */
export class MemoryPressure {
  /** Whether other queries may have caused the failure, so that the plan should not be kept. */
  wasCrowded = false;
  private readonly activity: Activity;
  private threshold: number | undefined;
  private waits = 0;
  private attempt:
    | { readonly run: Run; readonly largestPlain: number | undefined; readonly stopping: readonly Run[] }
    | undefined;

  constructor(activity: Activity) {
    this.activity = activity;
  }

  /** Whether the statement needs another plan than the one in the cache. */
  get replans(): boolean {
    return this.threshold !== undefined;
  }

  policyFor({ plan, files }: Pick<Binding, 'plan' | 'files'>): Spilling {
    const { freeBytes } = this;
    const overPipe = Math.min(freeBytes * CAUTIOUS_SHARE, LARGEST_PLAIN_OVER_PIPE);
    const threshold = this.threshold ?? (files.every((source) => source.isRepeatable) ? freeBytes : overPipe);
    const directory = this.activity.engine.tempDirectory;
    return new Spilling({ directory, context: plan, forced: plan.settings.forceSpilling, freeBytes, threshold });
  }

  /** Names the run that does the statement's work. Only while that is going has the statement had no effect. */
  watch(run: Run, largestPlain: number | undefined): void {
    this.attempt = { run, largestPlain, stopping: [...this.activity.engine.stopping] };
  }

  /** Whether another attempt may do better. It resolves when that should start. */
  async relieve(error: unknown): Promise<boolean> {
    const { activity, attempt } = this;
    if (!(error instanceof MorselError) || error.code !== 'OUT_OF_MEMORY' || attempt?.run.failure !== error)
      return false;
    activity.releaseRun();
    const least = activity.engine.settings.values.memoryLimit * RIVAL_SHARE;
    const rivals = rivalsAmong(activity.engine.activities, least);
    const stopping = new Set([...attempt.stopping, ...activity.engine.stopping]);
    const isCrowded = awaited.delete(activity) || rivals.length > 0 || stopping.size > 0;
    this.wasCrowded ||= isCrowded;

    if (attempt.largestPlain !== undefined) {
      this.threshold = this.replans ? 0 : Math.min(this.freeBytes * CAUTIOUS_SHARE, attempt.largestPlain);
      return true;
    }
    if (!isCrowded) return this.useFewerThreads(attempt.run);
    if (this.waits++ === MOST_WAITS) return false;
    // A query that waits holds no run, so no two wait for each other.
    for (const rival of rivals) awaited.add(rival);
    const isHeld = () => rivalsAmong(rivals, least).length > 0 || !stopping.isDisjointFrom(activity.engine.stopping);
    while (isHeld() || !this.takeTurn()) await activity.until(sleep(POLL_MS));
    return true;
  }

  /** Those that have waited start again one at a time, or they would crowd each other out once more. */
  private takeTurn(): boolean {
    const { activity } = this;
    const last = lastResumed.get(activity.engine);
    if (last && last !== activity && !last.isParked && activity.engine.activities.has(last)) return false;
    lastResumed.set(activity.engine, activity);
    return true;
  }

  /** Whether the workers' own memory may be what did not fit, as in a scan of many columns. */
  private useFewerThreads({ threads }: Run): boolean {
    this.activity.bytesForThread = AMPLE_BYTES_FOR_THREAD;
    return threads > 1 && threads * AMPLE_BYTES_FOR_THREAD > this.activity.engine.settings.values.memoryLimit;
  }

  private get freeBytes(): number {
    const { budget, settings } = this.activity.engine;
    const { memoryLimit } = settings.values;
    return Math.max(memoryLimit - native().budgetUsage(budget).used, memoryLimit * LEAST_FREE_SHARE);
  }
}
