import type { Builder } from '../bytecode/builder.ts';
import type { Datum } from '../bytecode/program.ts';
import { MorselError, type Span } from '../errors.ts';
import type { Field, SqlType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import type { BindRequest } from './request.ts';

/** The settings that change what a function or a cast means. */
export interface FunctionSettings {
  readonly timeZone: string;
  readonly integerDivision: boolean;
  readonly defaultOrder?: 'asc' | 'desc';
  readonly defaultNullOrder?: 'first' | 'last' | 'smallest' | 'largest';
}

/** What overload resolution knows of an argument. */
export interface Argument {
  readonly type: SqlType;
  /** A string literal may become any type, and an integer literal any integer type that holds it. */
  readonly literal?: 'string' | 'integer' | undefined;
  /** From `name := value`. */
  readonly name?: string | undefined;
  /** The value, if it is the same in every row. Asking ties the cached program to that value, so ask only at need. */
  constant(): Datum | undefined;
  /** Whether a literal's value passes a test. The cached program is tied only to the answer, and not to the value. */
  satisfies?(test: (value: Datum) => boolean): boolean;
}

export interface CallContext {
  readonly settings: FunctionSettings;
  readonly span?: Span | undefined;
  /** The names of the database's own functions, which an error may suggest. */
  readonly ownNames?: (() => readonly string[]) | undefined;
}

/** A scalar function or operator, resolved for its arguments. Equal names, settings and arguments mean equal results. */
export interface ScalarBinding {
  /** Its main name, in lower case: an operator's is its symbol. */
  readonly name: string;
  /** The binder casts each argument to its parameter. */
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
  /** Whether a NULL in any argument makes the result NULL. */
  readonly strict: boolean;
  /** Whether no row makes it fail, other than by an overflow that its own code checks. */
  readonly total: boolean;
  /** `run`: the same for a whole run, as `now()` is. `row`: never folded, shared or moved, as `random()` is. */
  readonly varies?: 'run' | 'row' | undefined;
  /**
   * Set where it calls out of the engine, and so is slow and shows which rows it gets. One that `waits` for its results
   * does best with many rows at a time.
   */
  readonly external?: 'computes' | 'waits' | undefined;
  /** Set where a call with constant arguments is better made once, ahead of the rows, even if there are none. */
  readonly mayRunAhead?: boolean | undefined;
  /** Those that it was bound under, which in a materialized view may not be the statement's. */
  readonly settings?: FunctionSettings | undefined;
  /** For a function of the registry: what another process needs to bind it in the same way. */
  readonly request?: BindRequest | undefined;
  /** For the cast of a file's value to a declared column: that column. */
  readonly loads?: Field | undefined;
  /** Does all of the work, NULLs included. Rows outside `b.guard` must not fail. */
  lower(b: Builder, args: readonly Value[], lambda?: (values: readonly Value[]) => Value): Value;
}

/** Thrown by an overload whose code depends on the text of one argument, where that is not a constant. */
export class VariesByRow extends MorselError {
  readonly parameter: string;
  readonly place: number;
  /** The type of the result, whatever the text is. */
  readonly returns: SqlType;

  constructor(parameter: string, place: number, returns: SqlType, span: Span | undefined) {
    const message = `A ${parameter} that differs from row to row must come from the columns of one table in FROM.`;
    super('UNSUPPORTED', message, { span });
    this.parameter = parameter;
    this.place = place;
    this.returns = returns;
  }
}

/** Whether NULLs come first in a sort that does not say. */
export const sortsNullsFirst = ({ defaultNullOrder }: FunctionSettings, descending: boolean): boolean =>
  defaultNullOrder === 'first' || defaultNullOrder === (descending ? 'largest' : 'smallest');
