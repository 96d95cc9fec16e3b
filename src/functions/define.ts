import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Spec } from '../bytecode/program.ts';
import { machineType, type SqlType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import type { AggregateBinding } from './aggregate-binding.ts';
import type { Argument, CallContext, FunctionSettings, ScalarBinding } from './binding.ts';

/**
 * What follows SELECT, and its result cast to VARCHAR. An aggregate's has a FROM clause. Examples are tests, which
 * DuckDB must pass too unless a third item says why it differs.
 */
export type Example = readonly [sql: string, result: string | null, difference?: string];

/** The types that a call settles on. The binder casts each argument to its parameter. */
export interface Signature {
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
}

/** An overload with fixed types. The keys of `takes` name its parameters in the reference. */
export type FixedOverload<Body> = Body & {
  readonly takes: Readonly<Record<string, SqlType>>;
  /** How many of the last parameters may be left out. */
  readonly optional?: number;
  /** Overloads that give one signature for people are listed as one. */
  readonly signature?: string;
  readonly returns: SqlType;
};

/** An overload whose types, or whose code, depend on its arguments. */
export interface GenericOverload<Body> {
  /** For people, as in `(list T[], index BIGINT) → T`. */
  readonly signature: string;
  /** Undefined where it does not apply. It then competes by the cost of the casts to its parameters. */
  resolve(args: readonly Argument[], context: CallContext): (Signature & Body) | undefined;
}

export type Overload<Body> = FixedOverload<Body> | GenericOverload<Body>;

interface Common<Body> {
  readonly doc: string;
  readonly aliases?: readonly string[];
  readonly examples: readonly Example[];
  /** Whether it takes `name := value` arguments. */
  readonly named?: boolean;
  /** For a shorthand: the SQL that a call stands for, and the names in it of the arguments. */
  readonly expands?: { readonly parameters: readonly string[]; readonly sql: string };
  /** No row makes it fail, so it may see rows that a filter would remove. Overflow does not count. */
  readonly total?: boolean;
  /** Of equal costs the first wins. A function is called on first use, to keep work out of start-up. */
  readonly overloads: readonly Overload<Body>[] | (() => readonly Overload<Body>[]);
}

/** An entry with one overload may hold that overload's fields itself. */
export type Definition<Body> = Common<Body> | (Omit<Common<Body>, 'overloads'> & Overload<Body>);

export interface Entry<Body> {
  /** A name that starts with `$` is for the planner, and is left out of the reference. */
  readonly name: string;
  readonly definition: Definition<Body>;
}

/** What a lowering may want besides its registers. */
export interface Call extends Signature {
  readonly values: readonly Value[];
  readonly settings: FunctionSettings;
}

/** A result's data, with a validity where it can be NULL for a reason of its own. */
export type Lowered = Register | Omit<Value, 'type'>;

export type Lowering = (b: Builder, args: readonly Register[], call: Call) => Lowered;

export type ScalarBody = Pick<ScalarBinding, 'varies'> & {
  /** What to throw if this overload is the one chosen. */
  readonly refusal?: Error;
} & (
    | {
        /** A NULL argument gives NULL, and `b.guard` leaves those rows out. */
        readonly lower: Lowering;
      }
    | {
        /** For a function that deals with NULLs itself. */
        readonly lowerNullable: (b: Builder, args: readonly Value[], call: Call) => Lowered;
      }
  );

/** Without `skipsNullIn`, a NULL in any argument keeps the row from the aggregate. */
export type AggregateBody = Pick<
  AggregateBinding,
  'declare' | 'orderSensitive' | 'ignoresRepeats' | 'fromTally' | 'fromRanks'
> &
  Partial<Pick<AggregateBinding, 'skipsNullIn'>>;

export type ScalarEntry = Entry<ScalarBody>;
export type AggregateEntry = Entry<AggregateBody>;

/** Defines a function or operator. Several entries may share a name, and their overloads then compete. */
export const scalar = (name: string, definition: Definition<ScalarBody>): ScalarEntry => ({ name, definition });

export const aggregate = (name: string, definition: Definition<AggregateBody>): AggregateEntry => ({
  name,
  definition,
});

/** A lowering that passes the arguments to a runtime routine. */
export const routine =
  (name: string, options?: Spec): Lowering =>
  (b, args, { returns }) =>
    b.call(name, args, machineType(returns), options);

export function overloadsOf<Body>({ definition }: Entry<Body>): readonly Overload<Body>[] {
  if (!('overloads' in definition)) return [definition];
  return typeof definition.overloads === 'function' ? definition.overloads() : definition.overloads;
}
