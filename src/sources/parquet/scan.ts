import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Machine } from '../../bytecode/machine.ts';
import { isIntegral, machineType, rangeOf, type SqlType } from '../../types/sql-type.ts';
import { codedValue, type Value } from '../../types/value.ts';
import type { FileScan } from '../files/format.ts';
import type { ScanTest } from '../table-source.ts';
import type { Codes } from './codes.ts';

/** The rows that the source has yielded, whose columns are yet to be decoded. */
interface Rows {
  readonly slot: number;
  readonly position: Register;
}

/** In the order of `Test::Operator` in native/formats/parquet/statistics.h. */
const OPERATORS: readonly ScanTest['operator'][] = ['<', '<=', '>', '>=', '<>', 'in', 'prefix', 'null', 'not null'];

export function startScan(
  b: Builder,
  source: FileScan['source'],
  given: readonly ScanTest[],
  unitsPerRow: number,
): Rows {
  const tests = given.map(({ column, operator, values }) => ({
    column,
    operator: OPERATORS.indexOf(operator),
    values: values.map(({ argument, type }) => ({ argument, type })),
  }));
  return {
    slot: source('parquet.scan', { slots: 1, options: { tests }, unitsPerRow }).firstSlot,
    position: b.position(),
  };
}

/** The call is made where the column is first used, so it decodes only for the rows that are left by then. */
export function readColumn(
  b: Builder,
  { slot, position }: Rows,
  column: number,
  type: SqlType,
  { hasNoNulls, codes }: { readonly hasNoNulls?: boolean; readonly codes?: Codes | undefined },
): Value {
  const machine = codes ? 'i32' : machineType(type);
  const outputs: Machine[] = hasNoNulls ? [machine] : [machine, 'bool'];
  const [data, valid = b.true] = b.callMany('parquet.column', {
    state: codes?.state,
    options: { slot, column, isCoded: codes !== undefined },
    inputs: [position],
    outputs,
    leads: true,
  });
  if (codes) return codedValue(b, type, codes, b.assume(data, codes.range), valid);
  return { type, data: isIntegral(type) || type.id === 'DECIMAL' ? b.assume(data, rangeOf(type)) : data, valid };
}
