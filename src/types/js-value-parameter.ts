import { WIDTH } from '../bytecode/machine.ts';
import type { Datum } from '../bytecode/program.ts';
import { MorselError } from '../errors.ts';
import { Shape, UnfitValue } from './js-value-shape.ts';
import { machineType, type SqlType } from './sql-type.ts';

/** A query's parameter, with the type that a column of such values would have. */
export function parameterOf(value: unknown): { readonly type: SqlType; readonly value: Datum } {
  try {
    const shape = new Shape('parameter');
    const snapshot = observe(shape, value);
    const { type } = shape;
    return { type, value: toDatum(snapshot, type) };
  } catch (error) {
    if (!(error instanceof UnfitValue)) throw error;
    throw new MorselError('INPUT', `A parameter cannot be used: ${error.message}.`);
  }
}

/** Gives a copy, so that each part is read once and may change afterwards. */
function observe(shape: Shape, value: unknown): unknown {
  if (typeof value === 'string') shape.requireText(value);
  switch (shape.observe(value)) {
    case 'array': {
      const item = shape.child('item');
      return Array.from(value as ArrayLike<unknown>, (element) => observe(item, element));
    }
    case 'Uint8Array':
      return new Uint8Array(value as Uint8Array);
    case 'Date':
      return BigInt((value as Date).getTime()) * 1000n;
    case 'object':
    case 'Map':
      return shape.refuse('it is an object. Pass its fields one by one, or pass JSON text');
    default:
      return value ?? null;
  }
}

function toDatum(value: unknown, type: SqlType): Datum {
  if (value === null) return null;
  if (type.id === 'LIST') return packList(value as unknown[], type.element);
  if (type.id === 'DOUBLE') return Number(value);
  return typeof value === 'number' ? BigInt(value) : (value as Datum);
}

/** The packed form of native/runtime/packed.h. */
function packList(list: readonly unknown[], type: SqlType): Uint8Array {
  if (list.length === 0) return new Uint8Array(0);
  const machine = machineType(type);
  const elements = list.map((element) => toDatum(element, type));
  const width = machine === 'str' ? 4 : WIDTH[machine];
  const head = Buffer.alloc(4 + list.length * (1 + width));
  head.writeUInt32LE(list.length);
  const parts: Uint8Array[] = [head];
  let textBytes = 0;
  for (const [index, element] of elements.entries()) {
    const position = 4 + list.length + index * width;
    head[4 + index] = element === null ? 0 : 1;
    if (typeof element === 'string' || element instanceof Uint8Array) {
      const bytes = typeof element === 'string' ? Buffer.from(element) : element;
      parts.push(bytes);
      textBytes += bytes.length;
    }
    if (machine === 'str') head.writeUInt32LE(textBytes, position);
    else if (typeof element === 'boolean') head[position] = Number(element);
    else if (typeof element === 'number') head.writeDoubleLE(element, position);
    else if (typeof element === 'bigint') writeInteger(head, position, width, element);
  }
  return Buffer.concat(parts);
}

function writeInteger(target: Buffer, position: number, width: number, value: bigint): void {
  target.writeBigInt64LE(BigInt.asIntN(64, value), position);
  if (width > 8) target.writeBigInt64LE(value >> 64n, position + 8);
}
