import type { Vector } from 'apache-arrow';
import type { Builder } from '../../bytecode/builder.ts';
import type { Handle } from '../../native.ts';
import { batchData } from '../../sources/arrow/array-data.ts';
import { Describer } from '../../sources/arrow/describe.ts';
import { ArrowSource } from '../../sources/arrow/import.ts';
import { columnType, foreignType } from '../../sources/arrow/schema.ts';
import { Draft } from '../../sources/objects/draft.ts';
import { encode, encodedColumn } from '../../sources/objects/encode.ts';
import { LosslessCast } from '../../types/cast-lossless.ts';
import { Shape } from '../../types/js-value-shape.ts';
import { type Field, type SqlType, typeName } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { FunctionSettings } from '../binding.ts';

const RESULT = 'result';

const newDraft = () => new Draft('', new Shape(''), { bytes: 0, drafts: 0 });

function importDraft(root: Draft, fields: readonly Field[], length: number, budget: Handle): ArrowSource {
  const chunks = root.sealChildren(length);
  const arrays = fields.map((field) => encode(chunks, field, length));
  return new ArrowSource(fields.map(encodedColumn), [batchData(length, arrays)], { budget });
}

/** A column of values that conform to the carrier type. */
export function importValues(values: readonly unknown[], carrier: SqlType, budget: Handle): ArrowSource {
  const root = newDraft();
  const column = root.child(RESULT);
  for (let row = 0; row < values.length; row++) column.set(row, values[row]);
  return importDraft(root, [{ name: RESULT, type: carrier }], values.length, budget);
}

/** Some of the fields of rows that conform. */
export function importRecords(rows: readonly Record<string, unknown>[], fields: readonly Field[], budget: Handle) {
  const root = newDraft();
  for (const { name } of fields) {
    const column = root.child(name);
    for (let row = 0; row < rows.length; row++) column.set(row, rows[row][name]);
  }
  return importDraft(root, fields, rows.length, budget);
}

/** Whether it is a Vector, of any copy of apache-arrow. */
export const isVector = (value: unknown): value is Vector =>
  typeof (value as Vector | undefined)?.getChildAt === 'function' && Array.isArray((value as Vector).data);

export const typeOfVector = (vector: Vector): SqlType => columnType(RESULT, foreignType(vector.type)).sqlType;

export function importVector(vector: Vector, budget: Handle): ArrowSource {
  const column = columnType(RESULT, foreignType(vector.type));
  const describer = new Describer(column);
  const batches = vector.data.map((data) => batchData(data.length, [describer.describe(data, 0, data.length, false)]));
  return new ArrowSource([column], batches, { budget });
}

/** Casts a value from its carrier type to the one that the function declares, and fails where that would change it. */
export function fromCarrier(b: Builder, value: Value, name: string, declared: Field, settings: FunctionSettings) {
  const part = declared.name ? ` for "${declared.name}"` : '';
  const subject = `The function "${name}" returns ${typeName(declared.type)}${part}`;
  return new LosslessCast(declared, settings, true, { code: 'FUNCTION', subject }).lower(b, value);
}
