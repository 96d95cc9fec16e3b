import type { Builder } from '../../bytecode/builder.ts';
import { orderedBits } from '../../bytecode/float-order.ts';
import type { Register } from '../../bytecode/graph.ts';
import { hasRange, isFloat, type Storage } from '../../bytecode/machine.ts';
import type { Shape } from '../../functions/aggregate-binding.ts';
import { type Column, columnsIn, type Expression } from '../../plan/expression.ts';
import { comparable } from '../../types/compare.ts';
import { machineType } from '../../types/sql-type.ts';
import { codedValue, type Value } from '../../types/value.ts';
import { registerIn, shapeOf, storageOf } from '../rows.ts';
import type { Stream } from '../stream.ts';

/** The data, with one value for all NULLs. */
const settled = (b: Builder, data: Register, valid: Register) => b.select(valid, data, b.zero(data.type));

/** 32 bits that depend on the values alone, and not on how a table codes them. Equal keys have equal hashes. */
export function hashOf(b: Builder, key: readonly Value[]): Register {
  const inputs = key.flatMap((value) => {
    const compared = comparable(b, value);
    const data = settled(b, isFloat(compared.type) ? orderedBits(b, compared) : compared, value.valid);
    if (data.type === 'str') return [data];
    return (data.type === 'i128' ? [data, b.shiftRight(data, 64)] : [data]).map((word) => b.convert(word, 'i64'));
  });
  return b.call('partitions.hash', inputs, 'i32');
}

interface Field {
  readonly column: Column;
  readonly shape: Shape;
  readonly data: number;
  readonly valid: number | undefined;
}

/** The arrays of a chunk: the parts of a key, and then columns, which stay as narrow and as coded as they come. */
export class ChunkLayout {
  readonly types: Storage[] = [];
  /** For each stream, the register of each array. */
  readonly registers: readonly Register[][];
  private readonly fields: readonly Field[];

  /** `keys` has the parts that each stream brings. */
  constructor(streams: readonly Stream[], keys: readonly (readonly Register[])[], columns: readonly Column[]) {
    this.registers = keys.map((parts) => [...parts]);
    this.types.push(...keys[0].map(({ type }) => type));
    this.fields = columns.map((column) => {
      const values = streams.map((stream) => stream.get(column));
      const shape = shapeOf(values);
      const registers = streams.map(({ b }, index) => {
        const register = registerIn(b, shape, values[index]);
        return register.type === 'str' ? settled(b, register, values[index].valid) : register;
      });
      const validities = values.map(({ valid }) => valid);
      const data = this.add(storageOf(shape), registers, keys[0].length);
      return { column, shape, data, valid: shape.nullable ? this.add('bool', validities, 0) : undefined };
    });
  }

  /** Gives a stream the columns, from the arrays in its source's slots. */
  read(stream: Stream, firstSlot: number): void {
    const { b } = stream;
    for (const { column, shape, data, valid: validAt } of this.fields) {
      const { type, coding } = shape;
      const storage = this.types[data];
      const range = hasRange(storage) ? shape.range : undefined;
      const stored = b.column(firstSlot + data, storage, { range, transient: true });
      const valid = validAt === undefined ? b.true : b.column(firstSlot + validAt, 'bool');
      stream.set(
        column,
        coding
          ? codedValue(b, type, coding, stored, valid)
          : { type, data: b.convert(stored, machineType(type)), valid },
      );
    }
  }

  /** A text that is also a part of the key is stored once. */
  private add(type: Storage, registers: readonly Register[], keyParts: number): number {
    for (let part = 0; part < keyParts && type === 'str'; part++)
      if (registers.every((register, stream) => register === this.registers[stream][part])) return part;
    for (const [stream, register] of registers.entries()) this.registers[stream].push(register);
    return this.types.push(type) - 1;
  }
}

/** The columns to store: those of `passed`, the keys, and whichever of `available` the expressions use. */
export function columnsFor(
  available: readonly Column[],
  keys: readonly Expression[],
  expressions: readonly Expression[],
  passed: readonly Column[] = [],
): Column[] {
  const used = new Set([...passed.map(({ id }) => id), ...expressions.flatMap((each) => [...columnsIn(each)])]);
  const columns = [
    ...keys.flatMap((key) => (key.kind === 'column' ? [key.column] : [])),
    ...available.filter(({ id }) => used.has(id)),
  ];
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}
