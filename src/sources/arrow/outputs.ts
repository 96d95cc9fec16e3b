import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Machine } from '../../bytecode/machine.ts';
import { type Field, machineType, rangeOf } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';

/** The outputs of a source that converts Arrow arrays: the values and then the validity of each column. */
export const outputsOf = (columns: readonly Field[]): Machine[] =>
  columns.flatMap(({ type }) => [machineType(type), 'bool']);

/** The native readers have checked that each value lies in the range of its type. */
export const valuesOf = (b: Builder, columns: readonly Field[], outputs: readonly Register[]): Value[] =>
  columns.map(({ type }, index) => ({
    type,
    data: b.assume(outputs[2 * index], rangeOf(type)),
    valid: outputs[2 * index + 1],
  }));
