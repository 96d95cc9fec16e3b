import type { Machine, Range, Scalar } from './machine.ts';
import type { Opcode } from './opcodes.ts';
import type { Spec } from './program.ts';

/** A core opcode applied to registers. */
export interface Operation {
  readonly opcode: Opcode;
  /** The opcode's `T`. */
  readonly type: Machine;
  readonly operands: readonly Register[];
  readonly immediates: readonly number[];
}

export type Definition =
  | ({ readonly kind: 'operation' } & Operation)
  | { readonly kind: 'output'; readonly call: CallNode; readonly index: number }
  /** The same values under a tighter range. */
  | { readonly kind: 'alias'; readonly of: Register };

/**
 * A vector of values, assigned once. A register may be used anywhere later in its pipeline: the scheduler computes it
 * where it is first needed, and carries it past calls that drop or multiply rows.
 */
export interface Register {
  readonly id: number;
  readonly type: Machine;
  /** For integers and booleans. It holds in every row that is neither NULL, filtered out nor failing. */
  readonly range: Range;
  readonly constant: Scalar | undefined;
  /** Whether a `str` may point at memory that is reused for the next vector. */
  readonly transient: boolean;
  /** How many calls that drop or multiply rows came before. */
  readonly domain: number;
  readonly definition: Definition;
}

/** The index of a state in its program. */
export interface StateRef {
  readonly index: number;
}

export interface CallNode {
  /**
   * A `function` is free of effects. A `reshape` drops or multiplies rows, and its first output gives the input row of
   * each row. A `binding` only fills slots.
   */
  readonly role: 'source' | 'function' | 'effect' | 'reshape' | 'binding';
  /** Whether it may yield several vectors for one input. */
  readonly repeats: boolean;
  /** Whether it runs before all else in the domain where it is first used. Its inputs must be positions. */
  readonly leads: boolean;
  readonly routine: string;
  readonly state: StateRef | undefined;
  readonly options: Spec;
  readonly inputs: readonly Register[];
  readonly guard: Register | undefined;
  readonly outputs: readonly Register[];
  readonly firstSlot: number;
}

/** What must happen, in order. Everything else is computed only because one of these needs it. */
export type Anchor =
  { readonly kind: 'effect'; readonly register: Register } | { readonly kind: 'call'; readonly call: CallNode };

export function operationOf(register: Register): Operation | undefined {
  return register.definition.kind === 'operation' ? register.definition : undefined;
}
