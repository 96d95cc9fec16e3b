import type { Builder, UpdateKind } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Machine, Range, Scalar } from '../bytecode/machine.ts';
import type { SqlType } from '../types/sql-type.ts';
import type { Coding, Value } from '../types/value.ts';
import type { BindRequest } from './request.ts';

/** What is known of a value in all the pipelines that bring it. */
export interface Shape {
  readonly type: SqlType;
  readonly nullable: boolean;
  readonly coding: Coding | undefined;
  /** Of the code where there is a coding, and otherwise of the data. */
  readonly range: Range;
}

/** One input row of an aggregate. */
export interface AggregateRow {
  readonly args: readonly Value[];
  /** Grows with the row's place in the input, or in the aggregate's ORDER BY. An `i128`; asking makes it cost. */
  ordinal(): Register;
}

/** A field that is combined by one core opcode, so that its update and its merge follow from this description. */
export interface Accumulator {
  /** Accumulators with one name, over the same arguments and filter, are one field: `sum` and `avg` share theirs. */
  readonly name: string;
  readonly combine: UpdateKind;
  readonly type: Machine;
  /** Zero where absent. */
  readonly initial?: Scalar;
  input(b: Builder, row: AggregateRow): Register;
}

export type FieldReader = (b: Builder, state: Register) => Register;

/**
 * The state of one group, which an aggregate adds its fields to. `state` registers are addresses of such states. The
 * guard of `update` and `merge` already leaves out the rows that do not count.
 */
export interface StateDeclaration {
  readonly args: readonly Shape[];
  /** No group has more rows than this. */
  readonly mostRows: bigint;
  accumulate(accumulator: Accumulator): FieldReader;
  /** The number of rows that reached the aggregate, as an `i64`. */
  count(): FieldReader;
  /** Whether any row reached the aggregate. It costs nothing where every group is sure to have one. */
  seen(): FieldReader;
  /** Reserves a field for `onUpdate` and `onMerge` to keep, and gives its offset. */
  field(type: Machine, initial?: Scalar): number;
  /** Runs `declare`, which gives a field, once for all aggregates that use this name with one first argument and filter. */
  shared(name: string, declare: () => number): number;
  onUpdate(update: (b: Builder, state: Register, row: AggregateRow) => void): void;
  /** Adds `source` to `target`. The source may have seen no rows, and must be left as it is. */
  onMerge(merge: (b: Builder, target: Register, source: Register) => void): void;
}

/** Values that are not NULL, of which there is at least one, by their order. */
export interface RankedValues {
  /** An `i64`. */
  readonly count: Register;
  /** The values at `i64` ranks from 0. */
  atRanks(ranks: readonly Register[]): readonly Register[];
}

/** The first argument's values in a window's frame. Each question takes logarithmic time. */
export interface Tally extends RankedValues {
  commonest(): Register;
}

/** An aggregate, resolved for its arguments. Grouping, its parallel merge and windows all use this one declaration. */
export interface AggregateBinding {
  readonly name: string;
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
  /** The arguments in which a NULL keeps a row from the aggregate. */
  readonly skipsNullIn: readonly number[];
  /** Whether the order of rows matters, and so `ordinal` is used. */
  readonly orderSensitive?: boolean;
  /** Whether repeats do not matter, so that DISTINCT can be dropped. */
  readonly ignoresRepeats?: boolean;
  /** For an aggregate whose state grows with its rows: the same result for a moving frame, with no state. */
  readonly fromTally?: ((b: Builder, tally: Tally) => Register) | undefined;
  /** What another process needs to bind it in the same way. */
  readonly request?: BindRequest | undefined;
  /** The same, where the values' order is all that it needs. */
  readonly fromRanks?: ((b: Builder, values: RankedValues) => Register) | undefined;
  /** Declares the state, and gives what finalises it. That must also work on a state that saw no rows. */
  declare(state: StateDeclaration): (b: Builder, state: Register) => Value;
}
