import type { ModelMeter } from '../ai/meter.ts';
import type { StateRef } from '../bytecode/graph.ts';
import type { Action, Datum, Program, RunContext } from '../bytecode/program.ts';
import { internal, MorselError } from '../errors.ts';
import type { Handle } from '../native.ts';
import type { Warning, WarningListener } from '../warnings.ts';
import { compileAhead, type DriverHost, PipelineDriver, type Steps } from './pipeline-driver.ts';
import { fractionDone } from './progress.ts';
import { loadProgram, runtime } from './runtime.ts';
import { RunLog, type RunStatistics } from './statistics.ts';
import type { TierSetting } from './tiering.ts';
import { pacer } from './time-slice.ts';
import type { Tracer } from './timeline.ts';

export interface RunOptions {
  readonly budget: Handle;
  readonly parameters?: readonly Datum[] | undefined;
  /** For a run that is part of another, and must see the same `now()`. */
  readonly clock?: number | undefined;
  readonly threads?: number | undefined;
  readonly tier?: TierSetting | undefined;
}

/** Why a signal is aborted once its work is over. Nobody waits for that work any more. */
export const ENDED = new MorselError('CANCELLED', 'The query has ended');

function tooManyRounds(limit: number): MorselError {
  const problem = `A recursive CTE has gone on for more than ${limit} rounds`;
  return new MorselError('LIMIT', `${problem}. Give it a condition that ends it, or SET max_recursion.`);
}

/** One run of a program. It takes its snapshot of every resource as it is made, and holds memory until `release`. */
export class Run implements DriverHost, RunContext {
  readonly parameters: readonly Datum[];
  readonly clock: number;
  readonly budget: Handle;
  readonly execution: Handle;
  readonly threads: number;
  tier: TierSetting;
  synchronous = false;
  /** Called on the JS thread when a sink may have output, or the run is cancelled. Set it before `execute`. */
  onOutput: (() => void) | undefined;
  onWarning: WarningListener | undefined;
  modelMeter: ModelMeter | undefined;
  /** Set it before `execute`. */
  tracer: Tracer | undefined;
  /** What `execute` rejected with. */
  failure: unknown;
  private readonly program: Program;
  private readonly log: RunLog;
  private subscription: number | undefined;
  private onPipelineEnded: (() => void) | undefined;
  private onWake: (() => void) | undefined;
  private ending: AbortController | undefined;
  private preparations: Promise<unknown>[] | undefined;
  private listeners: (() => void)[] | undefined;
  private inputs: Set<{ readonly bytes: number }> | undefined;
  private cleanUps: (() => void)[] | undefined;
  private driver: PipelineDriver | undefined;
  /** How many of the program's actions have ended. */
  private step = 0;
  private greatestFraction = 0;
  private woken = false;
  private cancellation: { readonly reason: unknown } | undefined;
  private executing = false;
  private released = false;
  private awaited = true;
  private holdsProcess = false;

  constructor(
    program: Program,
    { budget, parameters = [], clock = Date.now(), threads = 1, tier = 'adaptive' }: RunOptions,
  ) {
    this.program = program;
    this.log = new RunLog(program.pipelines);
    this.threads = threads;
    this.tier = tier;
    this.parameters = parameters;
    this.clock = clock;
    this.budget = budget;
    const resources: Handle[] = [];
    for (const state of program.states) if (state.kind === undefined) resources.push(state.resource(this));
    const args = program.arguments.map(({ value }) => value(parameters, clock));
    this.execution = runtime.createExecution(loadProgram(program), budget, resources, args);
  }

  get signal(): AbortSignal {
    this.ending ??= new AbortController();
    if (this.cancellation || this.released) this.ending.abort(ENDED);
    return this.ending.signal;
  }

  waitFor(preparation: Promise<unknown>): void {
    // The run may be released without ever being executed.
    preparation.catch(() => undefined);
    this.preparations = [...(this.preparations ?? []), preparation];
  }

  onNotice(listener: () => void): void {
    this.listeners = [...(this.listeners ?? []), listener];
    this.subscribe();
  }

  countInput(tally: { readonly bytes: number }): void {
    this.inputs ??= new Set();
    this.inputs.add(tally);
  }

  onEnd(cleanUp: () => void): void {
    this.cleanUps ??= [];
    this.cleanUps.push(cleanUp);
  }

  warn(warning: Warning): void {
    const listener = this.onWarning;
    // What the listener throws must not cut the run's clean-up short.
    if (listener) queueMicrotask(() => listener(warning));
  }

  /** A new reference to one of the states, which outlives the run until it is released. */
  state({ index }: StateRef): Handle {
    return runtime.executionState(this.execution, index);
  }

  async execute(): Promise<void> {
    this.executing = true;
    const steps = this.perform(this.program.actions);
    try {
      for (const pipeline of this.program.pipelines.slice(1)) compileAhead(pipeline, this.tier, this.threads);
      this.throwIfCancelled();
      if (this.preparations) await this.prepared(this.preparations);
      for (let step = steps.next(); !step.done; step = steps.next()) {
        await step.value;
        this.throwIfCancelled();
      }
    } catch (error) {
      steps.return();
      // Rows that were delivered before a cancellation still deserve their warnings.
      if (!this.cancellation) this.onWarning = undefined;
      this.failure = this.explain(error);
      throw this.failure;
    } finally {
      this.executing = false;
      if (this.released) this.free();
    }
  }

  /** Runs to the end in the interpreter, without yielding. For small programs whose sink never blocks. */
  executeSync(): void {
    this.synchronous = true;
    this.tier = 'interpreted';
    try {
      if (!this.perform(this.program.actions).next().done) internal('A synchronous run had to wait');
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Lets parked tasks try again. */
  wake(): void {
    if (this.onPipelineEnded) runtime.wake(this.execution);
    this.woken = !this.onWake;
    this.onWake?.();
    this.onWake = undefined;
    this.updateHold();
  }

  /** Makes `execute` reject with the reason, once the workers have stopped. */
  cancel(reason: unknown): void {
    if (!this.executing && this.released) return;
    this.cancellation ??= { reason };
    runtime.cancel(this.execution);
    this.ending?.abort(ENDED);
    this.wake();
    this.onOutput?.();
  }

  /** Whether anyone waits for the run just now. A stream that nobody pulls from must not keep the process alive. */
  setAwaited(awaited: boolean): void {
    this.awaited = awaited;
    this.updateHold();
  }

  get isExecuting(): boolean {
    return this.executing;
  }

  get statistics(): RunStatistics {
    return { ...this.log.summarize(), ...this.usage };
  }

  private get usage(): Omit<RunStatistics, 'pipelines' | 'rows'> {
    const usage = runtime.executionUsage(this.execution);
    for (const { bytes } of this.inputs ?? []) usage.bytesRead += bytes;
    return usage;
  }

  /** An estimate that never falls, or undefined where there is none. */
  fractionDone(): number | undefined {
    const fraction = fractionDone(this.program, this.step, this.log.summarize().pipelines, this.driver?.position);
    if (fraction === undefined) return undefined;
    this.greatestFraction = Math.max(this.greatestFraction, fraction);
    return this.greatestFraction;
  }

  /** Frees the run's memory, cancelling it first if it is still going. */
  release(): void {
    if (this.released) return;
    if (this.executing) this.cancel(new MorselError('CANCELLED', 'The query was cancelled'));
    this.released = true;
    if (!this.executing) this.free();
  }

  checkFailed(number: number): never {
    const { code, message, span } = this.program.checks[number - 1];
    throw new MorselError(code, message, { span });
  }

  announceOutput(): void {
    this.woken = false;
    this.onOutput?.();
  }

  nextWake(): Promise<void> {
    if (this.woken) return Promise.resolve();
    if (this.subscription === undefined) {
      // Input may have arrived while nobody listened, so the task tries once more.
      this.subscribe();
      return Promise.resolve();
    }
    return new Promise((resolve) => {
      this.onWake = resolve;
      this.updateHold();
    });
  }

  launch(lanes: number): Promise<void> {
    this.subscribe();
    runtime.launch(this.execution, lanes);
    return new Promise((resolve) => {
      this.onPipelineEnded = resolve;
      this.updateHold();
    });
  }

  private prepared(preparations: readonly Promise<unknown>[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.signal.addEventListener('abort', reject);
      Promise.all(preparations).then(resolve, reject);
    });
  }

  private subscribe(): void {
    this.subscription ??= runtime.subscribe(this.execution, (pipelineEnded) => {
      if (!pipelineEnded) {
        for (const listener of this.listeners ?? []) listener();
        if (this.onWake) this.wake();
        return this.onOutput?.();
      }
      this.onPipelineEnded?.();
      this.onPipelineEnded = undefined;
      this.updateHold();
    });
  }

  private *perform(actions: readonly Action[]): Steps {
    for (const action of actions) {
      switch (action.kind) {
        case 'run': {
          this.driver = new PipelineDriver(this, this.program.pipelines[action.pipeline], action.pipeline);
          const record = yield* this.driver.run();
          if (this.tracer) record.bytesRead = this.tracer.newlyRead(this.usage.bytesRead);
          this.log.add(record);
          break;
        }
        case 'reset':
          runtime.resetState(this.execution, action.state);
          break;
        case 'drop':
          runtime.dropKept(this.execution, action.pipeline);
          break;
        case 'swap':
          runtime.swapStates(this.execution, action.first, action.second);
          break;
        case 'repeat':
          yield* this.repeat(action);
          break;
      }
      if (actions === this.program.actions) this.step++;
    }
  }

  private *repeat({ probe, enough, mostRounds, body }: Action & { kind: 'repeat' }): Steps {
    // Small rounds spend most of their time between pipelines, where no driver counts it.
    const pace = this.synchronous ? undefined : pacer();
    for (let done = 0, rounds = 0; done < enough; rounds++) {
      const units = this.unitsOf(probe);
      if (units === 0) return;
      if (rounds > mostRounds) throw tooManyRounds(mostRounds);
      yield* this.perform(body);
      done += units;
      const pause = pace?.();
      if (pause) yield pause;
    }
  }

  private unitsOf(pipeline: number): number {
    const units = runtime.openPipeline(this.execution, pipeline, 1);
    runtime.closePipeline(this.execution);
    return units;
  }

  throwIfCancelled(): void {
    if (this.cancellation) throw this.cancellation.reason;
  }

  private explain(error: unknown): unknown {
    if (this.cancellation) return this.cancellation.reason;
    if (error instanceof MorselError && error.detail.check) this.checkFailed(Number(error.detail.check));
    return error;
  }

  private updateHold(): void {
    const wanted = (this.onPipelineEnded ?? this.onWake) !== undefined && this.awaited;
    if (wanted !== this.holdsProcess) runtime.keepAlive(wanted);
    this.holdsProcess = wanted;
  }

  private free(): void {
    if (this.subscription !== undefined) runtime.unsubscribe(this.subscription);
    runtime.release(this.execution);
    this.ending?.abort(ENDED);
    for (const cleanUp of this.cleanUps ?? []) cleanUp();
  }
}
