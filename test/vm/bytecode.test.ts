import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { withOpcodeTable } from '../../scripts/generate/reference.ts';
import { Builder } from '../../src/bytecode/builder.ts';
import { printProgram } from '../../src/bytecode/print.ts';
import { ProgramBuilder } from '../../src/bytecode/program-builder.ts';
import { verifyProgram } from '../../src/bytecode/verify.ts';
import { fold } from '../../src/vm/interpreter.ts';

const page = readFileSync(new URL('../../docs/bytecode.md', import.meta.url), 'utf8');

/** Sums the squares of the numbers below an argument. */
function sumOfSquares() {
  const program = new ProgramBuilder(fold);
  const b = new Builder(program);
  const [number] = b.source('range', { options: { count: 100 }, outputs: ['i64'] }).outputs;
  b.filter(
    b.less(
      number,
      b.argument('i64', () => 10n),
    ),
  );
  const square = b.checked('multiply', number, number, 'The square is too large');
  b.update('add', b.bind('block.bind', program.state('block', { bytes: 8 })), 0, square);
  b.finish('sum of squares');
  return program.finish();
}

describe('docs/bytecode.md', () => {
  test('has the current opcodes (to update it: npm run docs)', () => {
    expect(page).toBe(withOpcodeTable(page));
  });

  test('shows a program as the printer does', () => {
    expect(page).toContain(`\`\`\`\n${printProgram(sumOfSquares())}\n\`\`\``);
  });
});

test('nested actions are indented', () => {
  const body = [
    { kind: 'reset', state: 0 },
    { kind: 'swap', first: 0, second: 1 },
  ];
  const program = { ...new ProgramBuilder(fold).finish(), actions: [{ kind: 'repeat', probe: 2, body }] };
  expect(printProgram(program).split('\n')).toEqual([
    'actions',
    '  repeat while pipeline 2 has input',
    '    reset state 0',
    '    swap states 0 and 1',
  ]);
});

describe('the verifier', () => {
  test('accepts what the builder makes', () => {
    expect(() => verifyProgram(sumOfSquares())).not.toThrow();
  });

  test.each([
    ['less', { opcode: 'greater' }, 'does not exist'],
    ['multiply', { type: 'str' }, 'does not exist'],
    ['multiply', { type: 'f64' }, 'has a left of type i64 instead of f64'],
    ['multiply', { operands: [0] }, 'has 1 operands instead of 2'],
    ['multiply', { operands: [0, 99] }, 'has an operand that does not come before it'],
    ['multiply', { opcode: 'reinterpret', operands: [0] }, 'cannot take i64'],
    ['multiply', { offset: 8 }, 'cannot lie at frame offset 8'],
    ['multiply', { offset: 1 << 20 }, 'cannot lie at frame offset'],
    ['multiply', { offset: 0 }, 'overwrites its left'],
    ['multiply', { kept: true }, 'cannot lie at frame offset'],
    ['base', { offset: 0 }, 'overwrites a vector that the loop reads'],
    ['base', { immediates: [9] }, 'cannot have slot 9'],
    ['argument', { immediates: [1] }, 'cannot have index 1'],
    ['argument', { immediates: [] }, 'has 0 immediates instead of 1'],
    ['argument', { opcode: 'column', immediates: [0, 5] }, 'cannot have storage 5'],
    ['argument', { opcode: 'constant', immediates: [], constant: 1n << 63n }, 'cannot hold'],
    ['argument', { opcode: 'constant', immediates: [], constant: 1 }, 'cannot hold 1'],
    ['multiply', { constant: 0.5 }, 'cannot have a constant'],
    ['fail', { immediates: [0] }, 'cannot have check 0'],
    ['fail', { offset: 0 }, 'has no result'],
    ['update_add', { immediates: [2 ** 31] }, 'cannot have offset'],
  ])('rejects %s changed by %o', (opcode, change, message) => {
    const program = sumOfSquares();
    Object.assign(
      program.pipelines[0].loops[0].instructions.find((each) => each.opcode === opcode),
      change,
    );
    expect(() => verifyProgram(program)).toThrow(message);
  });

  test.each([
    ['has stages', ({ pipelines }) => pipelines[0].stages.push(~1)],
    ['cannot use state 0', ({ states }) => states.pop()],
    ['has a guard outside the frame', ({ pipelines }) => Object.assign(pipelines[0].calls[0], { guard: 1 << 20 })],
    [
      'cannot have an operand at -1',
      ({ pipelines }) => Object.assign(pipelines[0].calls[0].outputs[0], { location: -1 }),
    ],
    ['names something that does not exist', ({ actions }) => actions.push({ kind: 'run', pipeline: 1 })],
  ])('says when a program %s', (message, damage) => {
    const program = sumOfSquares();
    damage(program);
    expect(() => verifyProgram(program)).toThrow(message);
  });
});
