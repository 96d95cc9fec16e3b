import { setMaxListeners } from 'node:events';
import type { ModelMeter } from '../ai/meter.ts';
import type { Datum, Program } from '../bytecode/program.ts';
import { metered } from '../effort.ts';
import { MorselError } from '../errors.ts';
import { ENDED, Run } from '../vm/run.ts';
import { runtime, unloadProgram } from '../vm/runtime.ts';
import type { Engine } from './engine.ts';
import type { FileAccess } from './file-access.ts';
import { checkQueryOptions, type QueryOptions } from './options.ts';
import { reportProgress } from './progress.ts';
import type { Reply } from './replies.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One piece of work on a database, from `begin` to `end`, which a signal, a timeout or `close` may cancel. */
export class Activity {
  readonly engine: Engine;
  /** The database's, unless the SQL is that of a served client. */
  readonly access: FileAccess;
  /** Set while a stream waits for its reader, who may never come back. */
  isParked = false;
  /** Set once rows have gone to a pipe, after which the statement must not start again. */
  hasDelivered = false;
  /** Each worker has vectors, buffers and tables of its own, so a run gets only one for this much of the limit. */
  bytesForThread = 8e6;
  /** Set where this work is part of a statement that began elsewhere. */
  clock: number | undefined;
  /** The run that is going, or the last one. */
  run: Run | undefined;
  /** Counts the calls of models since the statement began, restarts and views included. Set where there are models. */
  modelMeter: ModelMeter | undefined;
  private maxModelCalls: number | undefined;
  private cancellation: MorselError | undefined;
  private ending: AbortController | undefined;
  private interrupt: ((reason: MorselError) => void) | undefined;
  private checkDeadline: (() => void) | undefined;
  private onWarning: QueryOptions['onWarning'];
  private stopWatching: (() => void) | undefined;

  constructor(engine: Engine, access = engine.access) {
    this.engine = engine;
    this.access = access;
  }

  /** Aborted once this work is cancelled or over. */
  get signal(): AbortSignal {
    if (!this.ending) {
      this.ending = new AbortController();
      // Each file of a query listens.
      setMaxListeners(0, this.ending.signal);
    }
    return this.ending.signal;
  }

  begin(options?: QueryOptions): void {
    this.engine.admit(this);
    if (options !== undefined) this.watch(options);
    this.renewModelBudget();
  }

  /** For each statement of a text, and each commit of a stream. */
  renewModelBudget(): void {
    this.modelMeter = this.engine.models?.newMeter(this.maxModelCalls);
  }

  end(): void {
    this.releaseRun();
    this.stopWatching?.();
    this.ending?.abort(ENDED);
    this.engine.dismiss(this);
  }

  cancel(reason: MorselError): void {
    this.cancellation ??= reason;
    this.run?.cancel(this.cancellation);
    this.interrupt?.(this.cancellation);
    this.ending?.abort(this.cancellation);
    if (this.isParked) this.end();
  }

  throwIfCancelled(): void {
    this.checkDeadline?.();
    if (this.cancellation) throw this.cancellation;
  }

  /** Does synchronous planning, for no longer than the timeout and the limit on steps allow. */
  plan<T>(work: () => T): T {
    return metered(() => this.throwIfCancelled(), work);
  }

  /** Stops heeding the signal and the timeout, once the work has had an effect that failing could not undo. */
  passPointOfNoReturn(): void {
    this.stopWatching?.();
    this.checkDeadline = undefined;
    this.cancellation = undefined;
  }

  /** Starts a run in the place of the one before. The program's facts must have been checked in this same tick. */
  startRun(program: Program, parameters: readonly Datum[], budget = this.engine.budget): Run {
    this.releaseRun();
    this.throwIfCancelled();
    const { tier, settings } = this.engine;
    const affordable = Math.max(Math.floor(settings.values.memoryLimit / this.bytesForThread), 1);
    const threads = Math.min(settings.values.threads, settings.defaults.threads, affordable);
    this.run = new Run(program, { budget, parameters, threads, tier, clock: this.clock });
    this.run.onWarning = this.onWarning ?? this.engine.onWarning;
    this.run.modelMeter = this.modelMeter;
    return this.run;
  }

  /** `startRun` outside the memory limit, for a reply: the statement has had its effect, so this must not fail. */
  startReply({ prepared, parameters, mostBytes }: Reply): Run {
    const budget = runtime.createBudget(mostBytes);
    try {
      return this.startRun(prepared.program, parameters, budget);
    } finally {
      runtime.release(budget);
    }
  }

  /** `startRun` for a program that will not run again. */
  startOnlyRun(program: Program, parameters: readonly Datum[]): Run {
    try {
      return this.startRun(program, parameters);
    } finally {
      unloadProgram(program);
    }
  }

  /** For a run that can no longer start again, and so must not be squeezed out by others. */
  claimMemory(): void {
    if (this.run) runtime.claimMemory(this.run.execution);
  }

  /** The most that the present run has held. */
  get peakMemoryBytes(): number {
    return this.run ? runtime.executionUsage(this.run.execution).peakMemoryBytes : 0;
  }

  releaseRun(): void {
    const { run } = this;
    this.run = undefined;
    run?.release();
    if (!run?.isExecuting) return;
    this.engine.stopping.add(run);
    run.onEnd(() => this.engine.stopping.delete(run));
  }

  /** Lets `work` start runs of its own, while the present one is kept. */
  async aside(work: () => Promise<void>): Promise<void> {
    const kept = this.run;
    this.run = undefined;
    try {
      await work();
    } finally {
      this.releaseRun();
      this.run = kept;
    }
  }

  /** Waits for something outside the engine, but no longer than until this is cancelled. */
  until<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject;
      if (this.cancellation) reject(this.cancellation);
      promise.then(resolve, reject);
    });
  }

  /** Does the work while nothing else changes the database. */
  async exclusively<T>(work: () => Promise<T> | T): Promise<T> {
    const { writes } = this.engine;
    const turn = writes.enter();
    if (turn) {
      await this.until(turn).catch((reason) => {
        turn.then(() => writes.leave());
        throw reason;
      });
    }
    const { version } = this.engine;
    try {
      this.throwIfCancelled();
      return await work();
    } finally {
      if (this.engine.version !== version) this.engine.announce([]);
      writes.leave();
    }
  }

  private watch(options: QueryOptions): void {
    checkQueryOptions(options);
    this.onWarning = options.onWarning;
    this.maxModelCalls = options.maxModelCalls;
    const { signal, onProgress, timeout = Number.POSITIVE_INFINITY } = options;
    const abort = () =>
      this.cancel(new MorselError('CANCELLED', 'The query was cancelled.', { cause: signal?.reason }));
    const expire = () => this.cancel(new MorselError('TIMEOUT', `The query ran past its timeout of ${timeout} ms.`));
    let timer: NodeJS.Timeout | undefined;
    if (timeout <= LONGEST_TIMER_MS) {
      timer = setTimeout(expire, timeout).unref();
      // Planning and short statements never give the timer a turn.
      const deadline = performance.now() + timeout;
      this.checkDeadline = () => performance.now() >= deadline && expire();
    }
    const reports = onProgress && reportProgress(this, onProgress);
    signal?.addEventListener('abort', abort);
    this.stopWatching = () => {
      clearTimeout(timer);
      clearInterval(reports);
      signal?.removeEventListener('abort', abort);
    };
    if (signal?.aborted) abort();
    this.throwIfCancelled();
  }
}
