import type { ModelMeter } from '../ai/meter.ts';
import type { ErrorCode, Span } from '../errors.ts';
import type { Handle } from '../native.ts';
import type { Warning } from '../warnings.ts';
import type { Machine, Scalar } from './machine.ts';
import type { Opcode } from './opcodes.ts';

/** Plain data for the runtime, which reads it as `Spec` in native/runtime/spec.h. */
export type Spec =
  | undefined
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | readonly Spec[]
  | { readonly [key: string]: Spec };

/** A value in its machine form: an integer of any meaning is a bigint, and a `str` is a string or bytes. */
export type Datum = null | boolean | Scalar | string | Uint8Array;

export const ARGUMENT_SLOT = 0;
export const COUNTER_SLOT = 1;
export const ARGUMENT_WIDTH = 16;

/** One core opcode in a loop. */
export interface Instruction {
  readonly opcode: Opcode;
  /** The opcode's `T`. */
  readonly type: Machine;
  /** Positions of earlier instructions in the same loop. */
  readonly operands: readonly number[];
  readonly immediates: readonly number[];
  /** The value of a `constant`. */
  readonly constant?: Scalar | undefined;
  /**
   * Where in the frame the result lies, in bytes: always a multiple of 64, and never where one of its operands lies.
   * It is -1 where there is no result, or where nothing uses an update's.
   */
  readonly offset: number;
  /** Whether later stages read the result, so that compiled code must write it to `offset` too. */
  readonly kept: boolean;
}

/**
 * Core opcodes that run over one vector. The interpreter runs each over all rows, and compiled code runs all on each
 * row; the generator only builds loops for which the two agree. A loop never writes a frame vector that it reads by
 * `read` or `pick`, nor memory that it reads by `argument`, `column` or `load`. Two updates or stores with different
 * offsets from one address never overlap.
 */
export interface Loop {
  readonly instructions: readonly Instruction[];
}

/** A frame offset or, where negative, the complement of the slot that points at the vector. */
export type CallOperand = { readonly type: Machine; readonly location: number };

/** A call of a runtime routine on whole vectors. */
export type CallSite = {
  readonly routine: string;
  /** An index into the program's states, or -1. */
  readonly state: number;
  readonly firstSlot: number;
  /** It has no state and no effect, so the runtime may abandon it and make it again. */
  readonly isPure?: boolean;
  /** The frame offset of the guard, or -1. */
  readonly guard: number;
  readonly inputs: readonly CallOperand[];
  readonly outputs: readonly CallOperand[];
  readonly options: Spec;
};

/** Says where the profile finds the rows that left a plan node: a call's rows, or a counter after the calls. */
export interface Tally {
  readonly node: number;
  readonly index: number;
}

export interface Pipeline {
  readonly description: string;
  /** The source is first. Those that no stage names are bindings, which only fill slots as a task starts. */
  readonly calls: readonly CallSite[];
  readonly loops: readonly Loop[];
  /** An index into `calls`, or the complement of an index into `loops`. */
  readonly stages: readonly number[];
  readonly slotCount: number;
  readonly counterCount: number;
  /** The part of the frame that stages share. */
  readonly frameBytes: number;
  /** The whole frame, with the interpreter's temporaries. */
  readonly interpreterFrameBytes: number;
  /** Whether morsels must be handed out in order. */
  readonly ordered: boolean;
  /** Whether one task must do all the work. */
  readonly serial: boolean;
  /** Whether it may wait for a disk, and so must not start on the JS thread. */
  readonly waitsForDisk: boolean;
  /** Whether it waits for synchronous JavaScript, so that workers pay only if it has much else to do. */
  readonly favoursJsThread?: boolean | undefined;
  readonly minimumMorselRows: number;
  /** Rows in one unit of the source, roughly: what the driver needs to judge the work before it starts. */
  readonly rowsPerUnit: number;
  /** The planner's guess at the source's rows, so that the driver can compile ahead. */
  readonly expectedRows: number;
  readonly tallies: readonly Tally[];
  /** The plan node that the profile charges with its time: its source or, for a step inside an operator, that one. */
  readonly node: number | undefined;
}

/** What the driver does, in order. */
export type Action =
  | { readonly kind: 'run'; readonly pipeline: number }
  | { readonly kind: 'reset'; readonly state: number }
  /** Frees the texts and collected values that a pipeline has copied for its sink. */
  | { readonly kind: 'drop'; readonly pipeline: number }
  | { readonly kind: 'swap'; readonly first: number; readonly second: number }
  /** Repeats the body for as long as the source of pipeline `probe` has work, or until it has had `enough` in all. */
  | {
      readonly kind: 'repeat';
      readonly probe: number;
      readonly enough: number;
      readonly mostRounds: number;
      readonly body: readonly Action[];
    };

/** What a resource may ask of the run that it serves. */
export interface RunContext {
  readonly parameters: readonly Datum[];
  /** What `now()` gives, in milliseconds. */
  readonly clock: number;
  readonly budget: Handle;
  /** Aborted once the run is cancelled or released. */
  readonly signal: AbortSignal;
  /** What the run's statement has asked of models. A run that serves no statement has none, and calls none. */
  readonly modelMeter?: ModelMeter | undefined;
  /** Holds the first pipeline back until the promise settles. If it rejects, so does the run. */
  waitFor(preparation: Promise<unknown>): void;
  /** Calls the listener on the JS thread after `Execution::notify`. */
  onNotice(listener: () => void): void;
  /** Adds bytes that JavaScript fetches to those that the run has read. A tally counts once. */
  countInput(tally: { readonly bytes: number }): void;
  onEnd(cleanUp: () => void): void;
  /** Tells the user, unless the run has failed. */
  warn(warning: Warning): void;
  /** Lets blocked tasks try again. */
  wake(): void;
  cancel(reason: unknown): void;
}

export type StateDeclaration =
  | { readonly kind: string; readonly spec: Spec }
  /** Something that exists outside the query, such as a table version. Each run asks for it, and keeps it alive. */
  | { readonly kind: undefined; readonly label: string; readonly resource: (run: RunContext) => Handle };

export interface ArgumentDeclaration {
  readonly type: Machine;
  /** Asked at each run. Null leaves zeros. */
  readonly value: (parameters: readonly Datum[], clock: number) => Datum;
}

/** What a `fail` instruction means. */
export interface Check {
  readonly code: ErrorCode;
  readonly message: string;
  readonly span?: Span | undefined;
}

export interface Program {
  readonly states: readonly StateDeclaration[];
  readonly arguments: readonly ArgumentDeclaration[];
  /** Check number `n` is `checks[n - 1]`. */
  readonly checks: readonly Check[];
  readonly pipelines: readonly Pipeline[];
  readonly actions: readonly Action[];
  /** What the code relies on, such as value ranges. The program may run only while all of them hold. */
  readonly facts: readonly (() => boolean)[];
}
