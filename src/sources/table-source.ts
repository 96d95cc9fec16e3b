import type { Builder } from '../bytecode/builder.ts';
import type { Machine } from '../bytecode/machine.ts';
import type { Datum } from '../bytecode/program.ts';
import type { Column, Expression } from '../plan/expression.ts';
import type { Field } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';

/** Estimates for the planner. Nothing may rely on them for its result. */
export interface ColumnEstimates {
  readonly distinct?: number | undefined;
  readonly nullFraction?: number | undefined;
  /** In machine form, as the nearest double. */
  readonly min?: number | undefined;
  readonly max?: number | undefined;
  /** Whether the rows seem to be in this column's order. */
  readonly ascends?: boolean | undefined;
}

/** Only rows whose column is not NULL and lies within the bound can pass the filters above a scan. */
export interface ScanBound {
  /** An index into the source's columns, of an integer machine type. */
  readonly column: number;
  /** Whether the bound is the least value that may pass, or the greatest. */
  readonly side: 'min' | 'max';
  /** The `i128` argument of the run that holds the bound. */
  readonly argument: number;
}

/** A value that is fixed for a run, in the machine form of the column that it is compared with. */
export interface ScanValue {
  /** The argument of the run that holds it once the scan's pipeline opens. */
  readonly argument: number;
  /** That of the column, or another integer type if the column's is one. */
  readonly type: Machine;
  /** Absent where only the run itself can work the value out. */
  readonly value?: ((parameters: readonly Datum[]) => Datum) | undefined;
}

/**
 * Only rows that pass the test can pass the filters above a scan. NULL passes only `null`. Text compares by its bytes,
 * both zeros are equal, and NaN equals itself and is above every other number.
 */
export interface ScanTest {
  /** An index into the source's columns, of any type that is not nested or INTERVAL. */
  readonly column: number;
  /** `in` passes any of its values, and stands for equality too. `prefix` passes text that begins with its value. */
  readonly operator: '<' | '<=' | '>' | '>=' | '<>' | 'in' | 'prefix' | 'null' | 'not null';
  readonly values: readonly ScanValue[];
}

export interface ScanRequest {
  /** Indexes into the source's columns. There may be none. */
  readonly columns: readonly number[];
  /** A source may use these to skip blocks. The filters still run. */
  readonly bounds: readonly ScanBound[];
  /** Only so many of the first rows that pass the filters are wanted. */
  readonly enough?: number | undefined;
  /** Those filters, and what they call each of `columns`. */
  readonly filter?: { readonly predicates: readonly Expression[]; readonly columns: readonly Column[] } | undefined;
  /** The same, for more types and operators. Only `bounds` has what joins learn of their keys. */
  readonly tests?: readonly ScanTest[] | undefined;
}

export interface Scan {
  /** One for each column that was asked for. */
  readonly values: readonly Value[];
  /** No run brings more rows than this, where that is known. */
  readonly mostRows?: bigint | undefined;
}

/** Anything that a query can read: a memory table, a file, Arrow columns, a series. */
export interface TableSource {
  /** What EXPLAIN calls it. */
  readonly description: string;
  readonly columns: readonly Field[];
  /** Whether the order of the columns is an accident, as that of the keys of JSON is. */
  readonly isKeyed?: boolean | undefined;
  /** Keyed files with no record name no column, and so suit any table. They have one column of NULLs. */
  readonly hasNoRecords?: boolean;
  estimateRows(): number;
  estimateColumn(column: number): ColumnEstimates;
  /** Set where a second scan costs more than storing the rows of the first, though there is a sample. */
  readonly isCostly?: boolean;
  /** A few thousand rows that stand for the source in these columns, for the planner to try filters on. */
  sample?(columns: readonly number[]): TableSource | undefined;
  /**
   * Makes this the source of the pipeline that `b` builds, bringing rows in their stored order. Whatever the code
   * assumes goes to `b.program.relyOn`.
   */
  scan(b: Builder, request: ScanRequest): Scan;
}
