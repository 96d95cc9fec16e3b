// Makes loops of whichever instructions the verifier lets through, and checks that the tiers can be trusted with them.
import assert from 'node:assert/strict';
import { STORAGE_TYPES } from '../../src/bytecode/machine.ts';
import { OPCODE_NAMES, OPCODES } from '../../src/bytecode/opcodes.ts';
import { printLoop } from '../../src/bytecode/print.ts';
import { freeTypes, resultType, typeIn } from '../../src/bytecode/signature.ts';
import { verifyLoop } from '../../src/bytecode/verify.ts';
import { prepare, runLoop, TestLoop, TIERS } from '../vm/machine.ts';
import { edgeValues } from '../vm/values.ts';

const ROWS = 77;
const MOST_INSTRUCTIONS = 64;
const FRAME_BYTES = 4 << 20;
const LIMITS = {
  ...{ frameBytes: FRAME_BYTES, interpreterFrameBytes: FRAME_BYTES },
  ...{ slotCount: 1, argumentCount: 4, checkCount: 3 },
};
const MACHINES = OPCODES.read.types;
const NUMBERS = [
  -1,
  0,
  1,
  2,
  3,
  4,
  7,
  9,
  10,
  63,
  64,
  0.5,
  Number.NaN,
  FRAME_BYTES - 64,
  -(2 ** 31),
  2 ** 31 - 1,
  2 ** 31,
];
const VALUES = Object.fromEntries(MACHINES.map((type) => [type, type === 'ptr' ? [0n] : edgeValues(type)]));
const CONSTANTS = [undefined, ...OPCODES.constant.types.flatMap((type) => VALUES[type].slice(-8))];

/** Adds an instruction that is likely to be sound. */
function propose(loop, choose) {
  const opcode = choose(OPCODE_NAMES);
  const type = choose(OPCODES[opcode].types);
  const signature = { type, free: choose(freeTypes(opcode, type)) };
  const operands = Object.values(OPCODES[opcode].operands).map((declared) => {
    const wanted = typeIn(signature, declared);
    const known = [...loop.instructions.keys()].filter((index) => resultType(loop.instructions[index]) === wanted);
    return choose([...known.reverse(), undefined]) ?? loop.emit('read', wanted);
  });
  const usual = { storage: type, check: 1 };
  const immediates = OPCODES[opcode].immediates.map((name) => usual[name] ?? 0);
  const constant = opcode === 'constant' ? choose(VALUES[type]) : undefined;
  const kept = OPCODES[opcode].result !== undefined && opcode !== 'read' && choose([true, false]);
  return loop.instructions[loop.emit(opcode, type, operands, immediates, { kept, constant })];
}

function damageTo({ operands, immediates, kept }, { instructions }, choose) {
  const changed = (list, value) => list.toSpliced(choose([0, 1, 2]), choose([1, 1, 0]), ...choose([[value], []]));
  return choose([
    () => ({ opcode: choose([...OPCODE_NAMES, 'toString']) }),
    () => ({ type: choose(STORAGE_TYPES) }),
    () => ({ operands: changed(operands, choose([-1, 0.5, ...instructions.keys()])) }),
    () => ({ immediates: changed(immediates, choose(NUMBERS)) }),
    () => ({ offset: choose([0, choose(instructions).offset]) + choose(NUMBERS) }),
    () => ({ constant: choose(CONSTANTS) }),
    () => ({ kept: !kept }),
  ])();
}

function faultOf(loop) {
  try {
    return verifyLoop(loop, LIMITS);
  } catch (error) {
    if (!error.message.startsWith('Invalid bytecode')) throw error;
    return error.message.replace(/.* of a loop, |[-\d.]+/g, '');
  }
}

/** The verifier knows neither where addresses point, nor which rows exist. */
const isSafeToRun = ({ instructions }) =>
  instructions.every(({ opcode, type }) => type !== 'ptr' && opcode !== 'pick' && !OPCODES[opcode].operands.address) &&
  instructions.every(({ opcode, type }) => type !== 'str' || !['argument', 'column'].includes(opcode));

/** Nor does it know whether a vector is still needed. Reinterpreting brings out the payloads of NaNs. */
const hasOneMeaning = ({ instructions }, moved) =>
  !moved && instructions.every(({ opcode }) => opcode !== 'reinterpret');

function compareTiers(prepared, loop) {
  // Zeros and ones are sound in every type.
  const args = Buffer.from(Array.from({ length: ROWS * 16 }, (_, index) => Number(index % 7 < 3)));
  for (const [position, { opcode, type }] of loop.instructions.entries()) {
    const valueAt = (_, row) => VALUES[type][(row * (position + 1)) % VALUES[type].length];
    if (opcode === 'read') loop.fill(position, Array.from({ length: ROWS }, valueAt));
  }
  const [interpreted, ...compiled] = TIERS.map((tier) => {
    return {
      failed: runLoop(prepared, 0, tier, ROWS, args),
      kept: loop.instructions.map(({ kept }, position) => kept && loop.result(position, ROWS)),
    };
  });
  assert.deepEqual(compiled, [interpreted, interpreted], printLoop(loop).join('\n'));
}

/** Gives a phrase for each thing that happened. */
export async function fuzzBytecode(bytes: Uint8Array): Promise<string[]> {
  let taken = 0;
  const choose = (options) => options[(bytes[taken++] ?? 0) % options.length];
  const loop = new TestLoop();
  const events = [];
  const mostLength = choose([4, 8, 16, MOST_INSTRUCTIONS]);
  const onlyRunnable = choose([true, false]);
  let moved = false;
  while (taken < bytes.length && loop.instructions.length < mostLength) {
    const [length, end] = [loop.instructions.length, loop.end];
    const instruction = propose(loop, choose);
    const reserved = resultType(instruction);
    const damage = choose([false, true]) ? damageTo(instruction, loop, choose) : {};
    Object.assign(instruction, damage);
    const fault = faultOf(loop);
    events.push(`${instruction.opcode} ${fault ?? `${instruction.type} passes ${Object.keys(damage)}`}`);
    if (fault || (onlyRunnable && !isSafeToRun(loop))) [loop.instructions.length, loop.end] = [length, end];
    else
      moved ||=
        'offset' in damage ||
        resultType(instruction) !== reserved ||
        (instruction.opcode === 'read' && instruction.kept);
  }
  const prepared = await prepare([loop]);
  if (!isSafeToRun(loop) || !hasOneMeaning(loop, moved)) return events;
  compareTiers(prepared, loop);
  return [...events, 'ran'];
}
