import { deepStrictEqual } from 'node:assert';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { OPCODE_NAMES, OPCODES } from '../../src/bytecode/opcodes.ts';
import { freeTypes, signatureName, signatureOf, typeIn } from '../../src/bytecode/signature.ts';
import { fold } from '../../src/vm/interpreter.ts';
import { CASES } from './cases.ts';
import { prepare, runLoop, TIERS } from './machine.ts';
import { MANUAL } from './manual.ts';
import { anyValue } from './values.ts';

const SEED = 1;
const RUNS = 8;

const signaturesOf = (opcode) =>
  OPCODES[opcode].types.flatMap((type) => freeTypes(opcode, type).map((free) => ({ opcode, type, free })));

describe('every tier does what the manual says', () => {
  test.each(OPCODE_NAMES)('%s', async (opcode) => {
    expect(CASES, 'an opcode needs cases').toHaveProperty(opcode);
    const cases = signaturesOf(opcode).flatMap((signature) => CASES[opcode](signature));
    const loops = cases.map(({ loop }) => loop);
    const covered = loops.flatMap(({ instructions }) => instructions.map((each) => signatureOf(each, instructions)));
    expect(covered.map(signatureName)).toEqual(expect.arrayContaining(signaturesOf(opcode).map(signatureName)));

    const prepared = await prepare(loops);
    for (const [index, { inputs, examples = [], expected, actual }] of cases.entries()) {
      const holds = (input) => {
        const wanted = expected(input);
        for (const tier of TIERS) {
          const got = actual(input, (count, args) => runLoop(prepared, index, tier, count, args));
          const place = { tier, case: index };
          deepStrictEqual({ place, result: got }, { place, result: wanted });
        }
      };
      examples.forEach(holds);
      await fc.assert(fc.property(inputs, holds), { seed: SEED + index, numRuns: RUNS });
    }
  });
});

test('folding does what the manual says', async () => {
  for (const signature of Object.keys(MANUAL).flatMap(signaturesOf)) {
    const { opcode, type } = signature;
    const types = Object.values(OPCODES[opcode].operands).map((declared) => typeIn(signature, declared));
    if (types.includes('str') || types.includes('ptr')) continue;
    const holds = (values) => {
      fc.pre(opcode !== 'reinterpret' || !Number.isNaN(values[0]));
      const operands = values.map((value, index) => ({ type: types[index], value }));
      expect(fold(opcode, type, operands), signatureName(signature)).toBe(MANUAL[opcode](type, ...values));
    };
    await fc.assert(fc.property(fc.tuple(...types.map(anyValue)), holds), { seed: SEED, numRuns: 20 });
  }
});
