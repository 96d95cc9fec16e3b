import { encodeLoop, readScalar, writeScalar } from '../bytecode/encode.ts';
import type { Instruction, Loop } from '../bytecode/program.ts';
import type { Folder } from '../bytecode/program-builder.ts';
import { resultType, signatureName, signatureOf } from '../bytecode/signature.ts';
import { type Handle, native } from '../native.ts';
import { allocateFrame, type Frame } from './frame.ts';
import { KERNELS } from './kernels.generated.ts';

interface PrimitiveExports {
  /** Runs the instructions from `start` up to `end` of an encoded loop. Only those that use slots need an execution. */
  runPrimitives(
    execution: Handle | undefined,
    frame: Uint8Array,
    loop: Int32Array,
    start: number,
    end: number,
    count: number,
  ): void;
}

const { runPrimitives } = native<PrimitiveExports>();

/** One opcode in one type, over `count` rows. It gets the frame offsets of its operands, and then its immediates. */
export type Kernel = (
  frame: Frame,
  count: number,
  result: number,
  first: number,
  second: number,
  third: number,
) => void;

/** Every kind has the same fields, which keeps the loop over steps monomorphic. */
interface Step {
  readonly kind: 'kernel' | 'primitives' | 'fail';
  readonly kernel: Kernel | undefined;
  readonly result: number;
  /** For primitives, the first instruction; for `fail`, the offset of the condition. */
  readonly first: number;
  /** For primitives, the instruction after the last; for `fail`, the check. */
  second: number;
  readonly third: number;
}

interface PreparedLoop {
  readonly steps: readonly Step[];
  readonly encoded: Int32Array | undefined;
}

const preparedLoops = new WeakMap<Loop, PreparedLoop>();

function prepare(loop: Loop): PreparedLoop {
  const { instructions } = loop;
  const steps: Step[] = [];
  for (let position = 0; position < instructions.length; position++) {
    const instruction = instructions[position];
    const { opcode, operands, immediates, offset: result } = instruction;
    if (opcode === 'read') continue;
    const kernel = KERNELS[signatureName(signatureOf(instruction, instructions))];
    const last = steps.at(-1);
    if (kernel || opcode === 'fail') {
      const [first = 0, second = 0, third = 0] = operands.map((index) => instructions[index].offset).concat(immediates);
      steps.push({ kind: kernel ? 'kernel' : 'fail', kernel, result, first, second, third });
    } else if (last?.kind === 'primitives') last.second = position + 1;
    else steps.push({ kind: 'primitives', kernel, result, first: position, second: position + 1, third: 0 });
  }
  return { steps, encoded: steps.some(({ kind }) => kind === 'primitives') ? encodeLoop(loop) : undefined };
}

function anyTrue({ bytes, i32 }: Frame, offset: number, count: number): boolean {
  const end = offset + count;
  let found = 0;
  for (let word = offset >> 2; word < end >> 2; word++) found |= i32[word];
  for (let byte = end & ~3; byte < end; byte++) found |= bytes[byte];
  return found !== 0;
}

function run({ steps, encoded }: PreparedLoop, frame: Frame, execution: Handle | undefined, count: number): number {
  let failed = 0;
  for (let index = 0; index < steps.length; index++) {
    const { kind, kernel, result, first, second, third } = steps[index];
    if (kernel) kernel(frame, count, result, first, second, third);
    else if (kind === 'primitives' && encoded) runPrimitives(execution, frame.bytes, encoded, first, second, count);
    else if ((failed === 0 || second < failed) && anyTrue(frame, first, count)) failed = second;
  }
  return failed;
}

/** Runs a loop over `count` rows of the execution's inline task. Gives 0, or the lowest check that failed. */
export function interpret(loop: Loop, frame: Frame, execution: Handle, count: number): number {
  let prepared = preparedLoops.get(loop);
  if (!prepared) {
    prepared = prepare(loop);
    preparedLoops.set(loop, prepared);
  }
  return run(prepared, frame, execution, count);
}

const FOLD_SPACING = 64;
const foldFrame = allocateFrame(4 * FOLD_SPACING);
const foldView = new DataView(foldFrame.bytes.buffer, foldFrame.bytes.byteOffset);
const foldLoops = new Map<string, PreparedLoop>();

/** The loop that reads one value of each type and applies the opcode to them. */
function foldingLoop({ opcode, type }: Pick<Instruction, 'opcode' | 'type'>, inputs: Instruction['type'][]): Loop {
  const common = { immediates: [], kept: false };
  const reads = inputs.map(
    (input, index): Instruction => ({
      ...common,
      opcode: 'read',
      type: input,
      operands: [],
      offset: (index + 1) * FOLD_SPACING,
    }),
  );
  return { instructions: [...reads, { ...common, opcode, type, operands: [...inputs.keys()], offset: 0 }] };
}

export const fold: Folder = (opcode, type, operands) => {
  const inputs = operands.map((operand) => operand.type);
  const key = `${opcode} ${type} ${inputs}`;
  const prepared = foldLoops.get(key) ?? prepare(foldingLoop({ opcode, type }, inputs));
  foldLoops.set(key, prepared);
  for (const [index, operand] of operands.entries()) {
    writeScalar(foldView, (index + 1) * FOLD_SPACING, operand.type, operand.value);
  }
  run(prepared, foldFrame, undefined, 1);
  return readScalar(foldView, 0, resultType({ opcode, type }));
};
