import { expect, it } from 'vitest';
import type { Loop } from '../../src/bytecode/program.ts';
import { codeFor } from '../../src/vm/code-cache.ts';

const loopsOf = (n: number): Loop[] => [
  { instructions: [{ opcode: 'read', type: 'i32', operands: [], immediates: [], kept: false, offset: 64 * n }] },
];

it('keeps code that came again through a flood of code that does not', () => {
  const [again, once] = [0, 1].map((n) => Object.assign(codeFor(loopsOf(n)), { hasRun: true }));
  expect(codeFor(loopsOf(0))).toBe(again);
  for (let n = 2; n < 5000; n++) codeFor(loopsOf(n)).hasRun = true;
  expect([again.evicted, once.evicted]).toEqual([false, true]);
});
