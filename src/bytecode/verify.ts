import { internal } from '../errors.ts';
import {
  FULL_RANGE,
  hasRange,
  isFloat,
  isInteger,
  type Machine,
  STORAGE_TYPES,
  VECTOR_SIZE,
  WIDTH,
} from './machine.ts';
import { OPCODES, type OpcodeDefinition } from './opcodes.ts';
import type { Action, CallSite, Instruction, Loop, Pipeline, Program } from './program.ts';
import { freeTypes, resultType, signatureOf, typeIn } from './signature.ts';

/** What the numbers in a loop must stay below. */
export interface LoopLimits {
  /** The part of the frame that stages share. */
  readonly frameBytes: number;
  readonly interpreterFrameBytes: number;
  readonly slotCount: number;
  readonly argumentCount: number;
  readonly checkCount: number;
}

/** What is wrong, if anything. */
type Fault = string | undefined;

const MOST = 2 ** 31 - 1;
const NO_LIMITS: LoopLimits = {
  frameBytes: MOST,
  interpreterFrameBytes: MOST,
  slotCount: MOST,
  argumentCount: MOST,
  checkCount: MOST,
};

const DECLARED_OPERANDS = Object.fromEntries(
  Object.entries<OpcodeDefinition>(OPCODES).map(([opcode, { operands }]) => [opcode, Object.entries(operands)]),
);

const isIndex = (value: number, count: number) => Number.isInteger(value) && value >= 0 && value < count;
const vectorEnd = (offset: number, type: Machine) => offset + WIDTH[type] * VECTOR_SIZE;
const isVector = (offset: number, type: Machine, frameBytes: number) =>
  offset >= 0 && offset % 64 === 0 && vectorEnd(offset, type) <= frameBytes;

function immediateFits(name: string, value: number, type: Machine, limits: LoopLimits): boolean {
  switch (name) {
    case 'slot':
      return isIndex(value, limits.slotCount);
    case 'index':
      return isIndex(value, limits.argumentCount);
    case 'check':
      return isIndex(value - 1, limits.checkCount);
    case 'source':
      return isVector(value, type, limits.frameBytes);
    case 'storage': {
      if (!isIndex(value, STORAGE_TYPES.length)) return false;
      const storage = STORAGE_TYPES[value];
      return storage === type || (isInteger(storage) && isInteger(type) && WIDTH[storage] < WIDTH[type]);
    }
    default:
      return (value | 0) === value;
  }
}

function immediateFault({ opcode, type, immediates, constant }: Instruction, limits: LoopLimits): Fault {
  const names = OPCODES[opcode].immediates;
  if (immediates.length !== names.length) return `has ${immediates.length} immediates instead of ${names.length}`;
  const bad = names.findIndex((name, index) => !immediateFits(name, immediates[index], type, limits));
  if (bad >= 0) return `cannot have ${names[bad]} ${immediates[bad]}`;
  if (opcode !== 'constant') return constant === undefined ? undefined : 'cannot have a constant';
  const { min, max } = FULL_RANGE[type];
  const fits = typeof constant === 'bigint' ? hasRange(type) && min <= constant && constant <= max : isFloat(type);
  return fits && constant !== undefined ? undefined : `cannot hold ${constant}`;
}

function operandFault(instruction: Instruction, position: number, loop: readonly Instruction[]): Fault {
  const { opcode, type, operands } = instruction;
  const declared = DECLARED_OPERANDS[opcode];
  if (operands.length !== declared.length) return `has ${operands.length} operands instead of ${declared.length}`;
  if (!operands.every((operand) => isIndex(operand, position))) return 'has an operand that does not come before it';
  const signature = signatureOf(instruction, loop);
  if (!freeTypes(opcode, type).includes(signature.free)) return `cannot take ${signature.free}`;
  for (let index = 0; index < declared.length; index++) {
    const name = declared[index][0];
    const operand = loop[operands[index]];
    const actual = resultType(operand);
    const expected = typeIn(signature, declared[index][1]);
    if (operand.offset < 0) return `takes its ${name} from an instruction that gives no result`;
    if (actual !== expected) return `has a ${name} of type ${actual} instead of ${expected}`;
    const overlaps =
      operand.offset < vectorEnd(instruction.offset, resultType(instruction)) &&
      instruction.offset < vectorEnd(operand.offset, actual);
    if (instruction.offset >= 0 && overlaps) return `overwrites its ${name}`;
  }
  return undefined;
}

function placeFault(instruction: Instruction, limits: LoopLimits): Fault {
  const { opcode, offset, kept } = instruction;
  const hasResult = OPCODES[opcode].result !== undefined;
  if (offset === -1 && !kept && (!hasResult || opcode.startsWith('update_'))) return undefined;
  if (!hasResult) return 'has no result to put in the frame';
  const frameBytes = kept || opcode === 'read' ? limits.frameBytes : limits.interpreterFrameBytes;
  return isVector(offset, resultType(instruction), frameBytes) ? undefined : `cannot lie at frame offset ${offset}`;
}

/** Throws INTERNAL unless the loop is one that both the interpreter and the compiler can be trusted with. */
export function verifyLoop({ instructions }: Loop, limits: LoopLimits = NO_LIMITS, place = 'a loop'): void {
  const inputs = new Set<number>();
  for (const { opcode, offset, immediates } of instructions) {
    if (opcode === 'read' || opcode === 'pick') inputs.add(opcode === 'read' ? offset : immediates[0]);
  }
  for (let position = 0; position < instructions.length; position++) {
    const instruction = instructions[position];
    const { opcode, type, offset } = instruction;
    const known = Object.hasOwn(OPCODES, opcode) && OPCODES[opcode].types.includes(type);
    const fault = known
      ? (immediateFault(instruction, limits) ??
        placeFault(instruction, limits) ??
        operandFault(instruction, position, instructions) ??
        (opcode !== 'read' && inputs.has(offset) ? 'overwrites a vector that the loop reads' : undefined))
      : 'does not exist';
    if (fault) internal(`Invalid bytecode: ${opcode}.${type}, instruction ${position} of ${place}, ${fault}`);
  }
}

function callFault(call: CallSite, { frameBytes, slotCount }: Pipeline, program: Program): Fault {
  if (call.state !== -1 && !isIndex(call.state, program.states.length)) return `cannot use state ${call.state}`;
  if (!isIndex(call.firstSlot, slotCount + 1)) return `cannot fill slot ${call.firstSlot}`;
  if (call.guard !== -1 && !isVector(call.guard, 'bool', frameBytes)) return 'has a guard outside the frame';
  const misplaced =
    call.inputs.find(({ type, location }) => !isIndex(~location, slotCount) && !isVector(location, type, frameBytes)) ??
    call.outputs.find(({ type, location }) => !isVector(location, type, frameBytes));
  return misplaced && `cannot have an operand at ${misplaced.location}`;
}

function isValidAction(action: Action, program: Program): boolean {
  const { states, pipelines } = program;
  switch (action.kind) {
    case 'run':
    case 'drop':
      return isIndex(action.pipeline, pipelines.length);
    case 'reset':
      return isIndex(action.state, states.length);
    case 'swap':
      return isIndex(action.first, states.length) && isIndex(action.second, states.length);
    case 'repeat':
      return isIndex(action.probe, pipelines.length) && action.body.every((inner) => isValidAction(inner, program));
  }
}

export function verifyProgram(program: Program): void {
  const argumentCount = program.arguments.length;
  const checkCount = program.checks.length;
  for (const [index, pipeline] of program.pipelines.entries()) {
    const { calls, loops, stages, frameBytes, interpreterFrameBytes, slotCount } = pipeline;
    const limits = { frameBytes, interpreterFrameBytes, slotCount, argumentCount, checkCount };
    const isStage = (stage: number) => isIndex(stage, calls.length) || isIndex(~stage, loops.length);
    if (stages[0] !== 0 || !stages.every(isStage)) internal(`Invalid bytecode: pipeline ${index} has stages ${stages}`);
    for (const [number, loop] of loops.entries()) verifyLoop(loop, limits, `loop ${number} in pipeline ${index}`);
    for (const call of calls) {
      const fault = callFault(call, pipeline, program);
      if (fault) internal(`Invalid bytecode: the call of ${call.routine} in pipeline ${index} ${fault}`);
    }
  }
  const invalid = program.actions.find((action) => !isValidAction(action, program));
  if (invalid) internal(`Invalid bytecode: a ${invalid.kind} action names something that does not exist`);
}
