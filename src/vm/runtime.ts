import { STORAGE_TYPES } from '../bytecode/machine.ts';
import type { CallOperand, CallSite, Datum, Program, Spec } from '../bytecode/program.ts';
import { verifyProgram } from '../bytecode/verify.ts';
import { type Handle, native } from '../native.ts';

/** What `advance` gives, where it does not give a loop to interpret. */
export const Progress = { morselEnded: -1, blocked: -2, paused: -3, exhausted: -4, overspent: -5 } as const;

interface ExecutionExports {
  createProgram(spec: Spec): Handle;
  createExecution(program: Handle, budget: Handle, resources: readonly Handle[], args: readonly Datum[]): Handle;
  executionState(execution: Handle, state: number): Handle;
  resetState(execution: Handle, state: number): void;
  dropKept(execution: Handle, pipeline: number): void;
  swapStates(execution: Handle, first: number, second: number): void;
  /** Gives the units of work that its source has. */
  openPipeline(execution: Handle, pipeline: number, lanes: number): number;
  remainingUnits(execution: Handle): number;
  /** Later morsels run this code, or none if the pipeline has no loops. The tier is 1 or 2. */
  setCode(execution: Handle, code: Handle | undefined, tier: number): void;
  /**
   * Runs stages on this thread. Gives a Progress, or a loop to interpret as `loop * 65536 + rows`. A morsel whose calls
   * spend more than the allowance on large values stops as `overspent`.
   */
  advance(execution: Handle, frame: Uint8Array, allowance?: number): number;
  /** Hands the rest of the pipeline, and the task that ran inline, to the workers. */
  launch(execution: Handle, lanes: number): void;
  /** Writes the tallies and then seven figures for each lane, if they fit. Gives how many there are. */
  pipelineStatistics(execution: Handle, figures: Float64Array): number;
  /** Throws whatever stopped the workers. */
  closePipeline(execution: Handle): void;
  executionUsage(execution: Handle): { peakMemoryBytes: number; bytesRead: number; spilledBytes: number };
  /** Keeps what the run holds, and room for its scans and its result to grow, from other runs. */
  claimMemory(execution: Handle): void;
  wake(execution: Handle): void;
  cancel(execution: Handle): void;
  /** The listener hears when the workers end a pipeline, and when a state has output. */
  subscribe(execution: Handle, listener: (pipelineEnded: boolean) => void): number;
  unsubscribe(subscription: number): void;
  /** Counts up or down the reasons to keep the event loop alive. */
  keepAlive(hold: boolean): void;
}

export const runtime = native<ExecutionExports>();

let scratch = new Float64Array(256);

/** The open pipeline's statistics. A new typed array for each would cost a small query a quarter of its time. */
export function pipelineFigures(execution: Handle): number[] {
  const count = runtime.pipelineStatistics(execution, scratch);
  if (count > scratch.length) {
    scratch = new Float64Array(count);
    runtime.pipelineStatistics(execution, scratch);
  }
  const figures = new Array<number>(count);
  for (let index = 0; index < count; index++) figures[index] = scratch[index];
  return figures;
}

function packOperands(operands: readonly CallOperand[]): number[] {
  const numbers: number[] = [];
  for (const { type, location } of operands) numbers.push(STORAGE_TYPES.indexOf(type), location);
  return numbers;
}

/** As lists, because the addon reads a record several times more slowly, and calls are most of a program. */
export function packCall({
  routine,
  state,
  firstSlot,
  guard,
  inputs,
  outputs,
  options,
  isPure = false,
}: CallSite): Spec {
  return [routine, state, firstSlot, guard, packOperands(inputs), packOperands(outputs), options, isPure];
}

const loaded = new WeakMap<Program, Handle>();

/** The native form of a program, made once. */
export function loadProgram(program: Program): Handle {
  let handle = loaded.get(program);
  if (!handle) {
    verifyProgram(program);
    handle = runtime.createProgram({
      states: program.states.map((state) => (state.kind === undefined ? {} : state)),
      argumentTypes: program.arguments.map(({ type }) => type),
      pipelines: program.pipelines.map(
        ({ calls, stages, slotCount, counterCount, frameBytes, ordered, minimumMorselRows }) => ({
          calls: calls.map(packCall),
          ...{ stages, slotCount, counterCount, frameBytes, ordered, minimumMorselRows },
        }),
      ),
    });
    loaded.set(program, handle);
  }
  return handle;
}

/** Frees the native form of a program that will not run again, without waiting for the garbage collector. */
export function unloadProgram(program: Program): void {
  const handle = loaded.get(program);
  if (handle) runtime.release(handle);
  loaded.delete(program);
}
