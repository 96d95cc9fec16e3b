import type { Pipeline } from '../bytecode/program.ts';
import { MorselError } from '../errors.ts';
import type { Handle } from '../native.ts';
import { type CodeEntry, type CompiledTier, codeFor } from './code-cache.ts';
import { acquireFrame, type Frame, releaseFrame } from './frame.ts';
import { interpret } from './interpreter.ts';
import type { OpenPipeline } from './progress.ts';
import { Progress, pipelineFigures, runtime } from './runtime.ts';
import { lanesOf, type PipelineRecord } from './statistics.ts';
import { type Costs, costsOf, HABITUAL_RUNS, type Tier, type TierSetting, WORTH_WORKERS_MS } from './tiering.ts';
import { charge, note } from './time-slice.ts';
import type { Tracer } from './timeline.ts';

/** Work that yields whatever it must wait for, so that what never waits costs no promise. */
export type Steps<Result = void> = Generator<Promise<unknown>, Result, void>;

/** What a pipeline needs of its run. */
export interface DriverHost {
  readonly execution: Handle;
  readonly threads: number;
  readonly tier: TierSetting;
  /** Never wait and never leave this thread. */
  readonly synchronous: boolean;
  readonly tracer: Tracer | undefined;
  checkFailed(check: number): never;
  /** Tells the consumer that the inline task may have made output. */
  announceOutput(): void;
  nextWake(): Promise<void>;
  /** Starts the workers, and resolves when they have ended the pipeline. */
  launch(lanes: number): Promise<void>;
}

/** The interpreter's first vectors run on cold kernels, so a rate measured over less than this says little. */
const SETTLED_MS = 0.5;
/** What a morsel may spend on large values on the JS thread, in units of about a nanosecond. */
const INLINE_ALLOWANCE = 2 ** 21;
/** What it costs a worker to hand a vector to the JS thread and get it back, and the loss after which it pays. */
const HAND_OVER_MS = 0.03;
const TOLERATED_LOSS_MS = 2;
const PLANNING_ALLOWANCE = 2 ** 25;

/** Takes one pipeline from its first morsel to its last: starts it inline, and moves it up the tiers and to the workers. */
export class PipelineDriver {
  private readonly host: DriverHost;
  private readonly pipeline: Pipeline;
  private readonly index: number;
  private readonly costs: Costs;
  private readonly lanes: number;
  private code: CodeEntry | undefined;
  private tier: Tier = 'interpreted';
  private compileMs = 0;
  private units = 0;
  private open = false;
  private launched = false;

  constructor(host: DriverHost, pipeline: Pipeline, index: number) {
    this.host = host;
    this.index = index;
    this.pipeline = pipeline;
    this.costs = costsOf(pipeline);
    this.lanes = pipeline.serial ? 1 : host.threads;
  }

  get position(): OpenPipeline | undefined {
    const { index, units, host } = this;
    return this.open ? { index, units, remaining: runtime.remainingUnits(host.execution) } : undefined;
  }

  *run(): Steps<PipelineRecord> {
    const { index } = this;
    const { execution } = this.host;
    const started = performance.now();
    const units = runtime.openPipeline(execution, index, this.lanes);
    this.units = units;
    this.open = true;
    this.host.tracer?.follow(execution, index);
    let frame: Frame | undefined;
    try {
      if (units > 0) {
        yield* this.chooseFirstTier(units);
        const isLarge =
          this.tier !== 'interpreted' &&
          (this.pipeline.waitsForDisk ||
            (!this.pipeline.favoursJsThread && this.costs.guessCompiledMs(units) > WORTH_WORKERS_MS));
        if (!isLarge) frame = acquireFrame(this.pipeline.interpreterFrameBytes);
        if (!frame || !(yield* this.runInline(frame, units))) yield* this.runOnWorkers();
      }
      const figures = pipelineFigures(execution);
      runtime.closePipeline(execution);
      const record = {
        pipeline: index,
        timeMs: performance.now() - started,
        compileMs: this.compileMs,
        figures,
        countAs: this.tierWithoutLoops(),
      };
      if (units > 0) this.learnFrom(record);
      return record;
    } finally {
      this.open = false;
      if (frame) releaseFrame(frame);
    }
  }

  private get adapts(): boolean {
    return this.host.tier === 'adaptive' && this.pipeline.loops.length > 0;
  }

  private *chooseFirstTier(units: number): Steps {
    const { tier, synchronous } = this.host;
    if (synchronous) return;
    if (this.pipeline.loops.length === 0) {
      runtime.setCode(this.host.execution, undefined, 2);
      this.tier = 'optimized';
    } else if (tier === 'adaptive') {
      const guessMs = this.costs.guessInterpretedMs(units);
      const { unnoticedMs, slowRuns } = this.costs;
      if (guessMs + unnoticedMs > WORTH_WORKERS_MS || slowRuns >= HABITUAL_RUNS) this.compileFor(guessMs);
      if (this.pipeline.waitsForDisk) yield* this.awaitCode();
    } else if (tier !== 'interpreted') {
      while (!this.adopt(tier)) yield this.request(tier);
    }
  }

  private *awaitCode(): Steps {
    while (!this.adopt('optimized') && !this.adopt('baseline')) yield this.request('baseline');
  }

  /** Undefined where the interpreter is forced, and so there is nowhere else to go. */
  private allowance(): number | undefined {
    if (this.host.synchronous) return PLANNING_ALLOWANCE;
    return this.tier === 'interpreted' && !this.adapts ? undefined : INLINE_ALLOWANCE;
  }

  private entry(): CodeEntry {
    if (!this.code || this.code.evicted) this.code = codeFor(this.pipeline.loops);
    return this.code;
  }

  /** Switches to the tier if its code is there. */
  private adopt(tier: CompiledTier): boolean {
    const code = this.entry().get(tier);
    if (code && this.open && this.tier !== 'optimized') {
      runtime.setCode(this.host.execution, code, tier === 'baseline' ? 1 : 2);
      this.tier = tier;
    }
    return code !== undefined;
  }

  private async request(tier: CompiledTier): Promise<void> {
    const tookMs = await this.entry().request(tier, this.pipeline.loops);
    this.compileMs += tookMs;
  }

  private readonly awaited = new Set<CompiledTier>();

  private compileInBackground(tier: CompiledTier): void {
    if (this.awaited.has(tier) || (tier === 'optimized' && !this.costs.mayOptimize)) return;
    this.awaited.add(tier);
    // If compiling fails, the slower tier still gives the answer.
    this.request(tier).then(
      () => this.adopt(tier),
      () => undefined,
    );
  }

  private compileFor(interpretedMs: number): void {
    if (this.adopt('optimized')) return;
    this.adopt('baseline');
    for (const tier of this.costs.repaid(interpretedMs, this.lanes))
      if (tier !== this.tier) this.compileInBackground(tier);
  }

  /** Gives true if it ended the pipeline, and false if the workers should take over. */
  private *runInline(frame: Frame, units: number): Steps<boolean> {
    const { host, pipeline } = this;
    const allowance = this.allowance();
    let spentMs = 0;
    let lossMs = 0;
    let mark = performance.now();
    for (let turn = 1; ; turn++) {
      const progress = runtime.advance(host.execution, frame.bytes, allowance);
      if (progress >= 0) {
        const check = interpret(pipeline.loops[progress >>> 16], frame, host.execution, progress & 0xffff);
        if (check !== 0) host.checkFailed(check);
        if (turn % 16 !== 0) continue;
      }
      if (progress === Progress.exhausted) return true;
      if (progress === Progress.overspent) {
        if (host.synchronous)
          throw new MorselError('LIMIT', 'A constant here is too large to work out while planning.');
        if (this.tier === 'interpreted') yield* this.awaitCode();
        return false;
      }
      if (host.synchronous) continue;
      if (progress < 0) host.announceOutput();
      const elapsedMs = performance.now() - mark;
      spentMs += elapsedMs;
      if (spentMs > SETTLED_MS && this.adapts && this.tier === 'interpreted') {
        const left = runtime.remainingUnits(host.execution);
        // One morsel can also be long, so the time that has gone counts as a hint of what is to come.
        this.compileFor(Math.max((spentMs * left) / Math.max(units - left, 1) || 0, spentMs / 2));
      }
      if (this.tier !== 'interpreted') lossMs += elapsedMs - (progress === Progress.blocked ? HAND_OVER_MS : 0);
      if (progress === Progress.blocked) note(elapsedMs);
      const pause = progress === Progress.blocked ? host.nextWake() : charge(elapsedMs, spentMs < WORTH_WORKERS_MS);
      if (pause) yield pause;
      const unfinished = progress !== Progress.morselEnded || runtime.remainingUnits(host.execution) > 0;
      const isWorthWorkers = pipeline.favoursJsThread ? lossMs > TOLERATED_LOSS_MS : spentMs > WORTH_WORKERS_MS;
      if (this.tier !== 'interpreted' && isWorthWorkers && unfinished) return false;
      mark = performance.now();
    }
  }

  private *runOnWorkers(): Steps {
    this.launched = true;
    const mayBeLong = this.adapts && this.tier === 'baseline' && !this.awaited.has('optimized');
    const timer = mayBeLong
      ? setTimeout(() => this.compileInBackground('optimized'), 2 * this.costs.compileMs.optimized).unref()
      : undefined;
    try {
      yield this.host.launch(this.lanes);
    } finally {
      clearTimeout(timer);
    }
  }

  private tierWithoutLoops(): Tier | undefined {
    if (this.pipeline.loops.length > 0) return undefined;
    if (this.host.tier !== 'adaptive') return this.host.tier;
    return this.launched ? 'optimized' : 'interpreted';
  }

  private learnFrom({ figures, timeMs }: PipelineRecord): void {
    if (this.code) this.code.hasRun = true;
    if (this.tier !== 'interpreted') {
      let units = 0;
      let workMs = 0;
      for (const lane of lanesOf(this.pipeline, figures)) {
        units += lane.units;
        workMs += lane.timeMs;
      }
      if (units > 0) this.costs.compiledMsPerUnit = workMs / units;
    }
    if (!this.adapts || this.tier === 'optimized') return;
    if (!this.host.synchronous && ++this.costs.slowRuns === HABITUAL_RUNS) this.compileInBackground('optimized');
    if (!this.code) {
      this.costs.unnoticedMs += timeMs;
      return;
    }
    // Only a pipeline that has run before is likely to run again.
    if (this.code.slowMs > 0 && this.costs.isHot(this.code.slowMs + timeMs)) this.compileInBackground('optimized');
    this.code.slowMs += timeMs;
  }
}

/** Starts compiling what a later pipeline will probably need, while earlier ones run. */
export function compileAhead(pipeline: Pipeline, tier: TierSetting, threads: number): void {
  if (tier === 'interpreted' || pipeline.loops.length === 0) return;
  const costs = costsOf(pipeline);
  const wanted = tier === 'adaptive' ? costs.repaid(costs.guessRowsMs(pipeline.expectedRows), threads) : [tier];
  if (wanted.length === 0) return;
  const entry = codeFor(pipeline.loops);
  const best = wanted[wanted.length - 1];
  if (tier !== 'adaptive' || !entry.isRequested('optimized'))
    entry.request(best, pipeline.loops).catch(() => undefined);
}
