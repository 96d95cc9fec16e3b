import type { Builder, CallResult, SourceDetails } from '../../bytecode/builder.ts';
import type { Datum, RunContext, Spec } from '../../bytecode/program.ts';
import type { MorselError } from '../../errors.ts';
import type { Handle } from '../../native.ts';
import type { Field, SqlType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { ColumnEstimates, ScanRequest, TableSource } from '../table-source.ts';

/** One version of a file, a pipe or a remote object. */
export interface FileHandle {
  /** For messages and plans. It holds no credentials. */
  readonly path: string;
  /** Stored bytes. Infinite for a pipe whose end has not been seen, which only a format that `streams` meets. */
  readonly size: number;
  /** Differs once the file is seen to have changed. */
  readonly version: string;
  /** Set for a regular local file, which native code can then read outside a run. */
  readonly localOrigin?: Spec;
  /** Gives fewer bytes only where the file ends. The bytes may be shared, so they must not be changed. */
  read(offset: number, length: number): Promise<Buffer>;
  /** Reads a pipe to its end, after which it has a size. */
  drain?(): Promise<void>;
}

/** Options by name, as plain values. Those that every format has, such as `filename`, have been taken out. */
export type FormatOptions = Readonly<Record<string, unknown>>;

export interface FileColumn extends Field {
  /** What the format's code depends on beside the type. Columns share code only where both are equal. */
  readonly shape?: string | undefined;
  /** The type comes from a sample, so `retype` can change it. */
  readonly isGuessed?: boolean | undefined;
  /** The sample held only NULLs, so another file's type is a better guess. */
  readonly isBlank?: boolean | undefined;
  /** Its text is JSON, in which a string has quotes. */
  readonly keepsQuotes?: boolean | undefined;
}

/** From one fraction of a file up to another. Parts that meet leave no row out, and have none in common. */
export interface FilePart {
  readonly from: number;
  readonly to: number;
}

/** What one run asks of one file. */
export interface FileRead {
  /** For `Origin` in native/formats/input_origin.h. */
  readonly origin: Spec;
  /**
   * For each column of the scan, its place in the file's `columns`, where it has the same type and shape. Where it is
   * undefined, the routine fills that column's outputs with zeros.
   */
  readonly positions: readonly (number | undefined)[];
  readonly parameters: readonly Datum[];
  /** Whether a column that the table lacks would be part of the result, even if the scan leaves out some that it has. */
  readonly wantsEveryColumn?: boolean | undefined;
  /** Only for a format that `divides`. */
  readonly part?: FilePart | undefined;
  /** Absent where the planner reads a sample. */
  readonly run?: RunContext | undefined;
}

/** What a format found in one version of one file. It never changes, and holds nothing open. */
export interface FileTable {
  /** Their names differ, in any letter case. A file with no columns has no rows, and is passed over. */
  readonly columns: readonly FileColumn[];
  estimateRows(): number;
  /** A scan is certain to yield so many, or fail. With it, a LIMIT leaves later files unopened. */
  leastRows?(): number;
  estimateColumn(column: number): ColumnEstimates;
  /** As `TableSource.sample`, with the same columns as this table. */
  sample?(columns: readonly number[]): TableSource | undefined;
  /** A new `FileState` (native/formats/input_state.h) for the routine that `FileFormat.scan` names. */
  createState(read: FileRead): Handle;
  /** What `morselvm inspect` shows above the columns, as pairs of a property and its value. */
  describe?(): [string, string][];
  /** How a column is spelled or stored, which `morselvm inspect` shows after its type. */
  describeColumn?(column: number): string[];
  /** The same file with guessed columns, given by their places, read as other types. */
  retype?(types: ReadonlyMap<number, SqlType>): FileTable;
  /** Whether its only column stands in for keys that were never seen. */
  readonly hasNoRecords?: boolean;
  /** Whether the sample was all of the file. */
  readonly isSampledWhole?: boolean;
  /** The same file with types for its blank columns, given by their places, from values that the sample missed. */
  learn?(values: ReadonlyMap<number, readonly string[]>): FileTable;
  /**
   * The same file with a wider column, if this CONVERSION error is about a guess of this table. `detail.file` of the
   * error must be the handle's `path`. The query then starts again.
   */
  widen?(error: MorselError): FileTable | undefined;
}

export interface ScannedFile extends Pick<FileRead, 'positions'> {
  readonly table: FileTable;
}

/** What a program asks of all its files. The indexes in `bounds` and the like point into `columns`. */
export interface FileScan extends Omit<ScanRequest, 'columns'> {
  /** To be yielded in this order. Each is an object from the `columns` of some table of this format. */
  readonly columns: readonly FileColumn[];
  /** Call it once, in the place of `b.source`. It supplies the state, which is that of the file being read. */
  source(routine: string, details: Omit<SourceDetails, 'state'>): CallResult;
  /**
   * Adds a step for each run to take once it knows its files. If one gives false, the statement is planned again, so it
   * must first put in `lessons` what the next plan should do differently.
   */
  beforeRun(step: (files: readonly ScannedFile[], run: RunContext) => boolean | Promise<boolean>): void;
  /** The format's own notes on these files, which outlast a plan. */
  readonly lessons: Map<string, number>;
}

export interface FileFormat {
  /** As in `CSV 'trips.csv'`. */
  readonly name: string;
  /** Whether it can read a pipe as it comes. If not, a pipe is read to its end first. */
  readonly streams: boolean;
  /** Whether types come from a sample, and may be widened by a run. */
  readonly guessesTypes?: boolean | undefined;
  /** Whether a part of a file can be read alone. */
  readonly divides?: boolean | undefined;
  /** Whether a file may simply leave out a column that it has no values for, so that `union_by_name` is the default. */
  readonly omitsColumns?: boolean | undefined;
  /**
   * Reads the file's metadata. `sibling` is another file of the same query, opened with the same options, which may
   * spare work where the two prove alike.
   */
  open(file: FileHandle, options: FormatOptions, sibling?: FileTable): Promise<FileTable>;
  /** Where a format has its own way to find types that serve several files: gives how to read any file with them. */
  unite?(tables: readonly FileTable[]): (table: FileTable) => FileTable;
  /** Gives a value for each column. `example` is one of the files, for estimates only: the code must serve them all. */
  scan(b: Builder, scan: FileScan, example: FileTable): Value[];
}
