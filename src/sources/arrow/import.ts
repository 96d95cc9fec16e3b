import { types } from 'node:util';
import type { Builder } from '../../bytecode/builder.ts';
import type { Storage } from '../../bytecode/machine.ts';
import { foldName } from '../../catalog/names.ts';
import { type Handle, native } from '../../native.ts';
import { blockOf } from '../../results/batch.ts';
import { type ArrowField, batchField, distinctNames } from '../../types/arrow.ts';
import { type Field, isNested, machineType, rangeOf, type SqlType, sameFields } from '../../types/sql-type.ts';
import type { ColumnEstimates, Scan, ScanRequest, TableSource } from '../table-source.ts';
import { type ArrayData, hasNulls } from './array-data.ts';

/** What keeps a buffer's memory in place: a native block, or the buffer itself. One that has neither is copied. */
type Owner = Handle | 'itself' | undefined;

const addon = native<{
  /** Checks the batches and makes a table of them. It copies every buffer, unless it is given `ownerOf`. */
  importArrow(
    budget: Handle,
    field: ArrowField,
    batches: readonly ArrayData[],
    rowsBefore: number,
    ownerOf: ((bytes: Uint8Array) => Owner) | undefined,
  ): Handle;
}>();

const ownerOf = ({ buffer }: Uint8Array): Owner => (types.isSharedArrayBuffer(buffer) ? 'itself' : blockOf(buffer));

export interface ImportedColumn {
  readonly sqlType: SqlType;
  readonly field: ArrowField;
}

export interface ImportOptions {
  readonly budget: Handle;
  readonly borrow?: boolean | undefined;
  /** The number that errors give the first row. */
  readonly rowsBefore?: number | undefined;
}

/** Formats in which every bit pattern is a value in machine form, so that programs load them as they are. */
const STORED_FORMATS = new Map<string, Storage>([
  ['c', 'i8'],
  ['s', 'i16'],
  ['i', 'i32'],
  ['l', 'i64'],
  ['f', 'f32'],
  ['g', 'f64'],
  ['tdD', 'i32'],
  ['tsu', 'i64'],
]);

/** Record batches that the engine has imported. Runs that have started keep them alive after `release`. */
export class ArrowSource implements TableSource {
  readonly description: string;
  readonly columns: readonly Field[];
  readonly table: Handle;
  private readonly storage: readonly (Storage | undefined)[];
  private readonly nullable: readonly boolean[];
  private readonly rowCount: number;
  private readonly borrowed: boolean;
  private holders = 1;

  constructor(columns: readonly ImportedColumn[], batches: readonly ArrayData[], options: ImportOptions) {
    const { budget, borrow = false, rowsBefore = 0 } = options;
    const fields = columns.map(({ field }) => field);
    const names = distinctNames(
      fields.map(({ name }) => name),
      '_',
      foldName,
    );
    this.description = borrow ? 'borrowed Arrow columns' : 'Arrow columns';
    this.columns = columns.map(({ sqlType }, index) => ({ name: names[index], type: sqlType }));
    this.storage = fields.map(({ format, dictionary }) =>
      dictionary ? undefined : STORED_FORMATS.get(format.slice(0, 3)),
    );
    this.nullable = fields.map((_, index) => batches.some(({ children }) => hasNulls(children[index])));
    this.rowCount = batches.reduce((sum, { length }) => sum + length, 0);
    this.borrowed = borrow;
    this.table = addon.importArrow(budget, batchField(fields), batches, rowsBefore, borrow ? ownerOf : undefined);
  }

  estimateRows(): number {
    return this.rowCount;
  }

  estimateColumn(column: number): ColumnEstimates {
    return this.nullable[column] ? {} : { nullFraction: 0 };
  }

  scan(b: Builder, request: ScanRequest): Scan {
    b.program.relyOn(() => this.holders > 0);
    return this.scanAlike(b, request, () => this, this.rowCount);
  }

  isLaidOutLike(other: ArrowSource): boolean {
    const isAlike = (_: Field, at: number) =>
      this.storage[at] === other.storage[at] && this.nullable[at] === other.nullable[at];
    return sameFields(this.columns, other.columns) && this.borrowed === other.borrowed && this.columns.every(isAlike);
  }

  /** Scans the source that `current` gives as a run starts, which must be laid out like this one. */
  scanAlike(b: Builder, request: ScanRequest, current: () => ArrowSource, mostRows: number): Scan {
    const state = b.program.once(this, () => b.program.resource(this.description, () => current().table));
    const columns = request.columns.map((index) => ({ index, asStored: this.storage[index] !== undefined }));
    const { firstSlot } = b.source('arrow.scan', { state, options: { columns }, slots: 2 * columns.length });
    const values = request.columns.map((index, position) => {
      const { type } = this.columns[index];
      const slot = firstSlot + 2 * position;
      const facts = { range: rangeOf(type), transient: this.borrowed || isNested(type) };
      const data = b.column(slot, this.storage[index] ?? machineType(type), facts);
      return { type, data, valid: this.nullable[index] ? b.column(slot + 1, 'bool') : b.true };
    });
    return { values, mostRows: BigInt(mostRows) };
  }

  /** Makes it last until one more `release`. */
  retain(): void {
    this.holders++;
  }

  release(): void {
    if (--this.holders === 0) addon.release(this.table);
  }
}
