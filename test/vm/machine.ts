// Runs hand-made loops in any tier, on memory that the test owns.
import { STORAGE_TYPES, VECTOR_SIZE, WIDTH } from '../../src/bytecode/machine.ts';
import { OPCODES } from '../../src/bytecode/opcodes.ts';
import { resultType } from '../../src/bytecode/signature.ts';
import { compile } from '../../src/vm/compiler.ts';
import { allocateFrame } from '../../src/vm/frame.ts';
import { interpret } from '../../src/vm/interpreter.ts';
import { packCall, runtime } from '../../src/vm/runtime.ts';

export const TIERS = ['interpreted', 'baseline', 'optimized'];

const budget = runtime.createBudget(1 << 30);
const frame = allocateFrame(8 << 20);
const asBuffer = (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
export const frameBytes = asBuffer(frame.bytes);

/** Stands for operator state, and holds the bytes of long text. */
export const memory = Buffer.alloc(1 << 16);
export const memoryAddress = runtime.addressOf(memory);
const textHeap = Buffer.alloc(4 << 20);
const textAddress = runtime.addressOf(textHeap);
let textEnd = 0;

/** Integers, booleans and addresses are bigints, floats are numbers, and text is a Latin-1 string. */
export function write(buffer, offset, type, value) {
  if (type === 'f32') buffer.writeFloatLE(value, offset);
  else if (type === 'f64') buffer.writeDoubleLE(value, offset);
  else if (type === 'str') {
    buffer.fill(0, offset, offset + 16).writeUInt32LE(value.length, offset);
    buffer.write(value, offset + 4, 12, 'latin1');
    if (value.length <= 12) return;
    if (textEnd + value.length > textHeap.length) textEnd = 0;
    buffer.writeBigUInt64LE(textAddress + BigInt(textEnd), offset + 8);
    textEnd += textHeap.write(value, textEnd, 'latin1');
  } else if (WIDTH[type] < 8) buffer.writeUIntLE(Number(BigInt.asUintN(WIDTH[type] * 8, value)), offset, WIDTH[type]);
  else {
    buffer.writeBigInt64LE(BigInt.asIntN(64, value), offset);
    if (type === 'i128') buffer.writeBigInt64LE(value >> 64n, offset + 8);
  }
}

export function read(buffer, offset, type) {
  if (type === 'f32') return buffer.readFloatLE(offset);
  if (type === 'f64') return buffer.readDoubleLE(offset);
  if (type === 'str') {
    const length = buffer.readUInt32LE(offset);
    if (length <= 12) return buffer.toString('latin1', offset + 4, offset + 4 + length);
    const start = Number(buffer.readBigUInt64LE(offset + 8) - textAddress);
    return textHeap.toString('latin1', start, start + length);
  }
  if (type === 'i128') return (buffer.readBigInt64LE(offset + 8) << 64n) + buffer.readBigUInt64LE(offset);
  return WIDTH[type] === 8 ? buffer.readBigInt64LE(offset) : BigInt(buffer.readIntLE(offset, WIDTH[type]));
}

export function writeAll(buffer, offset, type, values) {
  for (const [row, value] of values.entries()) write(buffer, offset + row * WIDTH[type], type, value);
}

export function readAll(buffer, offset, type, count) {
  return Array.from({ length: count }, (_, row) => read(buffer, offset + row * WIDTH[type], type));
}

/** A loop under construction. Each method gives the position of the instruction that it adds. */
export class TestLoop {
  instructions = [];
  end = 0;

  emit(opcode, type, operands = [], immediates = [], { kept = false, unused = false, constant } = {}) {
    const offset = unused || OPCODES[opcode].result === undefined ? -1 : this.reserve(resultType({ opcode, type }));
    const numbers = immediates.map((value) => (typeof value === 'string' ? STORAGE_TYPES.indexOf(value) : value));
    return this.instructions.push({ opcode, type, operands, immediates: numbers, constant, offset, kept }) - 1;
  }

  keep(opcode, type, operands, immediates) {
    return this.emit(opcode, type, operands, immediates, { kept: true });
  }

  constant(type, constant) {
    return this.emit('constant', type, [], [], { constant });
  }

  reserve(type) {
    const offset = this.end;
    this.end += WIDTH[type] * VECTOR_SIZE + 64;
    return offset;
  }

  fill(position, values) {
    const { offset, type } = this.instructions[position];
    writeAll(frameBytes, offset, type, values);
  }

  result(position, count) {
    const instruction = this.instructions[position];
    return readAll(frameBytes, instruction.offset, resultType(instruction), count);
  }
}

/** Compiles the loops as one module for each tier. */
export async function prepare(loops) {
  const [baseline, optimized] = await Promise.all([compile(loops, 'baseline'), compile(loops, 'optimized')]);
  return { loops, baseline, optimized };
}

/** Runs one of the prepared loops over `count` rows, with `args` in slot 0. Gives the failed check, or 0. */
export function runLoop(prepared, index, tier, count, args = Buffer.alloc(0)) {
  const loop = prepared.loops[index];
  for (const { kept, offset } of loop.instructions) if (kept) frameBytes.fill(0xa5, offset, offset + count);
  const words = readAll(Buffer.concat([args, Buffer.alloc(16)]), 0, 'i128', Math.ceil(args.length / 16));
  const outputs = [{ type: 'i64', location: loop.end }];
  const source = { routine: 'range', state: -1, firstSlot: 2, guard: -1, inputs: [], outputs, options: { count } };
  const pipeline = {
    calls: [packCall(source)],
    stages: [0, ~index],
    slotCount: 2,
    counterCount: 0,
    frameBytes: loop.end,
  };
  const program = runtime.createProgram({
    states: [],
    argumentTypes: words.map(() => 'i128'),
    pipelines: [{ ...pipeline, ordered: false, minimumMorselRows: VECTOR_SIZE }],
  });
  const execution = runtime.createExecution(program, budget, [], words);
  try {
    runtime.openPipeline(execution, 0, 1);
    if (tier !== 'interpreted') runtime.setCode(execution, prepared[tier], TIERS.indexOf(tier));
    const progress = runtime.advance(execution, frame.bytes);
    return tier === 'interpreted' ? interpret(loop, frame, execution, progress & 0xffff) : 0;
  } catch (error) {
    if (!error.detail?.check) throw error;
    return Number(error.detail.check);
  } finally {
    runtime.release(execution);
    runtime.release(program);
  }
}
