// Opcodes in combination: LLVM rewrites them together, effects share branches, and primitives share calls.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { OPCODES } from '../../src/bytecode/opcodes.ts';
import { printLoop } from '../../src/bytecode/print.ts';
import { freeTypes, resultType, typeIn } from '../../src/bytecode/signature.ts';
import { sample } from '../support/sample.ts';
import { memory, memoryAddress, prepare, read, runLoop, TestLoop, TIERS, write } from './machine.ts';
import { MANUAL } from './manual.ts';
import { anyValue, edgeValues } from './values.ts';

const COUNT = 77;
const GROUPS = 4;
const FIELD_BYTES = 17;
const STEPS = 24;
const ROW_BYTES = STEPS * FIELD_BYTES;
const NARROW = ['bool', 'i32', 'i64', 'f32', 'f64'];
// Reinterpreting would bring out the payloads of NaNs, and sums of floats may be regrouped.
const PURE = Object.keys(MANUAL).filter((opcode) => opcode !== 'reinterpret');
const EFFECTS = ['store', 'update_add', 'update_min', 'update_max', 'update_and', 'update_or', 'update_xor'];
const SCALAR_ONLY = /divide|remainder|multiply_overflows|text_length|store/;

/** Builds the loop that a list of random numbers describes. A `simd` one has only what can be vectorised. */
function randomLoop(numbers, simd) {
  const choose = (options) => options[numbers.pop() % options.length];
  const types = simd ? NARROW : [...NARROW, 'i128', 'str'];
  const loop = new TestLoop();
  const inputs = types.flatMap((type) => [loop.emit('read', type), loop.emit('read', type)]);
  const values = [...inputs];
  const someValue = (type) => {
    const known = values.filter((position) => resultType(loop.instructions[position]) === type).slice(-4);
    return type !== 'str' && numbers.pop() % 5 === 0 ? loop.constant(type, choose(edgeValues(type))) : choose(known);
  };
  const state = loop.emit('argument', 'ptr', [], [0]);
  const code = loop.emit('and', 'i32', [loop.emit('column', 'i32', [], [0, 'i8']), loop.constant('i32', 3n)]);
  const addresses = simd ? [state] : [state, loop.emit('address', 'ptr', [state, code], [ROW_BYTES])];
  const fields = [];

  for (let step = 0; step < STEPS; step++) {
    const opcode = choose(choose([PURE, PURE, EFFECTS, ['fail']]).filter((name) => !simd || !SCALAR_ONLY.test(name)));
    const allowed = (type) => types.includes(type) && !(opcode === 'update_add' && type[0] === 'f');
    const type = choose(OPCODES[opcode].types.filter(allowed));
    const free = choose(freeTypes(opcode, type).filter((from) => !from || allowed(from)));
    if (opcode === 'fail') loop.emit('fail', 'bool', [someValue('bool')], [choose([1, 2, 3, 4])]);
    else if (OPCODES[opcode].effect) {
      const offset = fields.push(type) * FIELD_BYTES - FIELD_BYTES;
      const used = !simd && opcode !== 'store' && choose([true, false]);
      const guard = choose([inputs[0], inputs[0], someValue('bool'), loop.constant('bool', 1n)]);
      const immediates = opcode === 'store' ? [offset, type] : [offset];
      const operands = [choose(addresses), someValue(type), guard];
      const position = loop.emit(opcode, type, operands, immediates, { kept: used, unused: !used });
      if (used) values.push(position);
    } else {
      const declared = Object.values(OPCODES[opcode].operands);
      const operands = declared.map((each) => someValue(typeIn({ type, free }, each)));
      values.push(loop.emit(opcode, type, operands, [], { kept: choose([true, false]) }));
    }
  }
  return { loop, inputs, fields };
}

test.each([
  ['scalar', false],
  ['vectorised', true],
])('random %s loops do the same in every tier', async (_, simd) => {
  const descriptions = sample(fc.noBias(fc.array(fc.nat(), { minLength: 400, maxLength: 400 })), {
    seed: 3,
    numRuns: 40,
  });
  const cases = descriptions.map((numbers) => randomLoop(numbers, simd));
  const prepared = await prepare(cases.map(({ loop }) => loop));
  const args = Buffer.from(sample(fc.noBias(fc.nat(255)), { seed: 4, numRuns: COUNT }));
  args.writeBigUInt64LE(memoryAddress);

  for (const [index, { loop, inputs, fields }] of cases.entries()) {
    const drawn = (type, seed, numRuns) => sample(anyValue(type), { seed: index * 100 + seed, numRuns });
    for (const input of inputs) loop.fill(input, drawn(loop.instructions[input].type, input, COUNT));
    const cells = fields.flatMap((type, field) =>
      drawn(type, field, GROUPS).map((value, group) => ({ type, value, at: group * ROW_BYTES + field * FIELD_BYTES })),
    );
    const [interpreted, ...compiled] = TIERS.map((tier) => {
      for (const { type, value, at } of cells) write(memory, at, type, value);
      return {
        failed: runLoop(prepared, index, tier, COUNT, args),
        state: cells.map(({ type, at }) => read(memory, at, type)),
        kept: loop.instructions.map(({ kept }, position) => kept && loop.result(position, COUNT)),
      };
    });
    expect(compiled, printLoop(loop).join('\n')).toEqual([interpreted, interpreted]);
  }
});
