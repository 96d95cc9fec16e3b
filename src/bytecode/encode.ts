import { type Machine, type Scalar, STORAGE_TYPES } from './machine.ts';
import { OPCODE_NAMES } from './opcodes.ts';
import type { Loop } from './program.ts';
import { resultType } from './signature.ts';

/** Where the fields of `Instruction` in native/runtime/instruction.h lie, in 32-bit words. */
const FIELD = { opcode: 0, type: 1, result: 2, operands: 3, immediates: 6, offset: 8, kept: 9, constant: 10 };
const INSTRUCTION_WORDS = 14;

const OPCODE_NUMBERS = new Map(OPCODE_NAMES.map((name, number) => [name, number]));
const scratch = new DataView(new ArrayBuffer(16));

/** Writes a boolean or a number as it lies in memory. Integers of any width fill 16 bytes. */
export function writeScalar(view: DataView, offset: number, type: Machine, value: Scalar): void {
  if (type === 'f32') view.setFloat32(offset, Number(value), true);
  else if (type === 'f64') view.setFloat64(offset, Number(value), true);
  else {
    view.setBigInt64(offset, BigInt(value), true);
    view.setBigInt64(offset + 8, BigInt(value) >> 64n, true);
  }
}

export function readScalar(view: DataView, offset: number, type: Machine): Scalar {
  switch (type) {
    case 'bool':
      return BigInt(view.getUint8(offset));
    case 'i32':
      return BigInt(view.getInt32(offset, true));
    case 'i64':
    case 'ptr':
      return view.getBigInt64(offset, true);
    case 'f32':
      return view.getFloat32(offset, true);
    case 'f64':
      return view.getFloat64(offset, true);
    default:
      return (view.getBigInt64(offset + 8, true) << 64n) | view.getBigUint64(offset, true);
  }
}

/** The form of a loop that the native primitives and the compiler read. */
export function encodeLoop({ instructions }: Loop): Int32Array {
  const words = new Int32Array(instructions.length * INSTRUCTION_WORDS);
  let start = 0;
  for (const instruction of instructions) {
    const { opcode, type, operands, immediates, constant } = instruction;
    words[start + FIELD.opcode] = OPCODE_NUMBERS.get(opcode) ?? -1;
    words[start + FIELD.type] = STORAGE_TYPES.indexOf(type);
    words[start + FIELD.result] = STORAGE_TYPES.indexOf(resultType(instruction));
    for (let index = 0; index < 3; index++) words[start + FIELD.operands + index] = operands[index] ?? -1;
    for (let index = 0; index < immediates.length; index++) words[start + FIELD.immediates + index] = immediates[index];
    words[start + FIELD.offset] = instruction.offset;
    words[start + FIELD.kept] = instruction.kept ? 1 : 0;
    if (constant !== undefined) {
      writeScalar(scratch, 0, type, constant);
      const count = type === 'f32' ? 1 : type === 'f64' ? 2 : 4;
      for (let word = 0; word < count; word++) words[start + FIELD.constant + word] = scratch.getInt32(word * 4, true);
    }
    start += INSTRUCTION_WORDS;
  }
  return words;
}
