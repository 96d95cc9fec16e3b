import { types } from 'node:util';
import { foldName } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { arrowField } from '../../types/arrow.ts';
import { describeValue, isFloatArray, isList, isRecord, Shape, UnfitValue } from '../../types/js-value-shape.ts';
import * as sql from '../../types/sql-type.ts';
import { type ArrayData, batchData, bytesOf, NO_BYTES } from '../arrow/array-data.ts';
import type { ImportedColumn } from '../arrow/import.ts';
import { CHUNK_BYTES } from '../arrow/source.ts';
import { type Chunks, Draft, type Weight } from './draft.ts';
import { encode, encodedColumn } from './encode.ts';
import { givenMark } from './project.ts';

const CHUNK_ROWS = 1 << 17;
const CHUNK_CELLS = 1 << 22;

const TYPED_ARRAYS: Readonly<Record<string, sql.SqlType>> = {
  Int8Array: sql.TINYINT,
  Int16Array: sql.SMALLINT,
  Int32Array: sql.INTEGER,
  BigInt64Array: sql.BIGINT,
  Uint8Array: sql.UTINYINT,
  Uint8ClampedArray: sql.UTINYINT,
  Uint16Array: sql.USMALLINT,
  Uint32Array: sql.UINTEGER,
  BigUint64Array: sql.UBIGINT,
  Float32Array: sql.FLOAT,
  Float64Array: sql.DOUBLE,
};

export interface RowChunk {
  readonly length: number;
  readonly columns: Chunks;
}

/** The rows in an object of arrays. */
export function columnLength(columns: readonly [string, unknown][]): number {
  let length = 0;
  for (const [index, [column, values]] of columns.entries()) {
    if (!isList(values)) {
      const message = `Column "${column}" is ${describeValue(values)}, not an array. Put a single row in an array.`;
      throw new MorselError('INPUT', message, { detail: { column } });
    }
    if (index > 0 && values.length !== length) {
      const row = String(Math.min(length, values.length));
      const problem = `Column "${column}" has ${values.length} values, but "${columns[0][0]}" has ${length}`;
      const message = `${problem}, so row ${row} is incomplete. Fill the shorter one with nulls.`;
      throw new MorselError('INPUT', message, { detail: { column, row } });
    }
    length = values.length;
  }
  return length;
}

/** Gathers rows into chunks, and infers the columns' types from all of them. */
export class TableDraft {
  private readonly weight: Weight = { bytes: 0, drafts: 0 };
  private readonly root = new Draft('', new Shape(''), this.weight);
  private readonly typed = new Map<string, { values: NodeJS.TypedArray; type: sql.SqlType }>();
  private rowsSealed = 0;
  private length = 0;
  private readonly marks: ReadonlyMap<string, Draft>;

  /** Each of the `defaulted` columns gets a `givenMark`. */
  constructor(defaulted: readonly string[] = []) {
    this.marks = new Map(defaulted.map((name) => [foldName(name), this.column(givenMark(name))]));
  }

  get isFull(): boolean {
    const { length, weight } = this;
    return length >= CHUNK_ROWS || weight.bytes >= CHUNK_BYTES || length * weight.drafts >= CHUNK_CELLS;
  }

  get isEmpty(): boolean {
    return this.length === 0;
  }

  addRow(row: unknown): void {
    if (!isRecord(row)) {
      const position = String(this.rowsSealed + this.length);
      const hint = types.isUint8Array(row) ? " For a file's bytes, add the option format." : '';
      const message = `Row ${position} is ${describeValue(row)}. Each row must be an object with a property per column.${hint}`;
      throw new MorselError('INPUT', message, { detail: { row: position } });
    }
    try {
      this.root.setFields(this.length, row);
      if (this.marks.size > 0) for (const name in row) this.mark(name, row[name]);
    } catch (error) {
      throw this.locate(error);
    }
    this.length++;
  }

  /** Gives the index of the first row that it had no room for. */
  addRows(rows: readonly unknown[], first: number): number {
    let index = first;
    while (index < rows.length && !this.isFull) this.addRow(rows[index++]);
    return index;
  }

  /**
   * Prepares for the rows of an object of arrays, and gives a function like `addRows` for them. Where they are the
   * whole table, typed arrays keep their types and are not read until they are encoded.
   */
  addColumns(columns: readonly [string, unknown][], isWhole: boolean): (first: number) => number {
    const length = columnLength(columns);
    const drafted: [Draft, ArrayLike<unknown>][] = [];
    for (const [name, values] of columns) {
      const draft = this.column(name);
      const type = isWhole && types.isTypedArray(values) ? TYPED_ARRAYS[values[Symbol.toStringTag]] : undefined;
      if (type) this.typed.set(name, { values: values as NodeJS.TypedArray, type });
      else drafted.push([draft, values as ArrayLike<unknown>]);
    }
    return (first) => {
      let index = first;
      try {
        for (const [draft, values] of drafted) if (isFloatArray(values)) draft.shape.requireDouble();
        for (; index < length && !this.isFull; index++, this.length++) {
          for (let column = 0; column < drafted.length; column++)
            drafted[column][0].set(this.length, drafted[column][1][index]);
          if (this.marks.size > 0) for (const [name, values] of columns) this.mark(name, (values as unknown[])[index]);
        }
      } catch (error) {
        throw this.locate(error);
      }
      return index;
    };
  }

  seal(): RowChunk {
    const chunk = { length: this.length, columns: this.root.sealChildren(this.length) };
    this.rowsSealed += this.length;
    this.length = 0;
    this.weight.bytes = 0;
    return chunk;
  }

  /** A chunk in Arrow layout, under the types that hold every value so far. */
  encode(chunk: RowChunk, firstRow: number): { columns: ImportedColumn[]; batch: ArrayData } {
    const columns: ImportedColumn[] = [];
    const arrays = this.root.shape.fields.map((field): ArrayData => {
      const typed = this.typed.get(field.name);
      if (!typed) {
        columns.push(encodedColumn(field));
        return encode(chunk.columns, field, chunk.length);
      }
      const { values, type } = typed;
      const width = values.BYTES_PER_ELEMENT;
      const bytes = bytesOf(values).subarray(firstRow * width, (firstRow + chunk.length) * width);
      columns.push({ sqlType: type, field: arrowField({ name: field.name, type }) });
      return { length: chunk.length, nullCount: 0, buffers: [NO_BYTES, bytes], children: [] };
    });
    return { columns, batch: batchData(chunk.length, arrays) };
  }

  private mark(column: string, value: unknown): void {
    if (value !== undefined) this.marks.get(foldName(column))?.set(this.length, true);
  }

  private column(name: string): Draft {
    try {
      return this.root.child(name);
    } catch (error) {
      throw this.locate(error);
    }
  }

  private locate(error: unknown): unknown {
    if (!(error instanceof UnfitValue)) return error;
    const detail = { row: String(this.rowsSealed + this.length), column: error.path };
    const place = error.path ? `row ${detail.row}, column "${error.path}"` : `row ${detail.row}`;
    return new MorselError('INPUT', `In ${place}, ${error.message}.`, { detail });
  }
}
