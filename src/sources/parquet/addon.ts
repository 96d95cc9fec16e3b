import type { Spec } from '../../bytecode/program.ts';
import { type Handle, native } from '../../native.ts';

export interface StoredSchema {
  /** The elements of the schema: a name each, and the numbers that `elementsOf` in footer.ts names. */
  readonly names: readonly string[];
  readonly numbers: Int32Array;
  readonly createdBy: string;
}

export interface Footer {
  readonly handle: Handle;
  readonly groupRows: readonly number[];
  readonly schema: StoredSchema;
}

/** It has no schema where that is the same as its sibling's. */
type ParsedFooter = Omit<Footer, 'schema'> & Partial<Footer>;

/** What the footer says of a leaf in all row groups. The file may not live up to it. */
export interface LeafSummary {
  readonly nulls?: number;
  /** In machine form, as the nearest double. */
  readonly min?: number;
  readonly max?: number;
  /** Whether its values follow the order of the rows, so that no row group stands for the others. */
  readonly isClustered: boolean;
  readonly isAllDictionary: boolean;
  /** Of the first row group. */
  readonly compression: number;
}

/** native/formats/parquet/exports.cpp */
export const addon = native<{
  /** `offset` is where the bytes lie in the file. A large footer is parsed on a worker. */
  parseParquetFooter(
    bytes: Uint8Array,
    offset: number,
    path: string,
    sibling?: Handle,
  ): ParsedFooter | Promise<ParsedFooter>;
  /** Far quicker than a summary, which counts where there are thousands of files. */
  parquetPromisesNoNulls(footer: Handle, leaf: number): boolean;
  summarizeParquetLeaf(footer: Handle, leaf: Spec): LeafSummary;
  createParquetFile(footer: Handle, spec: Spec): Handle;
  /** Counts in one row group of a local file, and says among how many values. */
  countParquetDistinct(
    footer: Handle,
    spec: { origin: Spec; field: Spec; group: number },
  ): { distinct: number; values: number };
  /** The capacity is a power of two. */
  createParquetCodes(capacity: number, budget: Handle): Handle;
  /** Adds the dictionaries of some row groups of a local file. Gives false if the codes run out. */
  gatherParquetTexts(
    footer: Handle,
    codes: Handle,
    spec: { origin: Spec; field: Spec; firstGroup: number; endGroup: number },
    budget: Handle,
    onWorker: boolean,
  ): boolean | Promise<boolean>;
}>();
