import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { native } from '../../src/native.ts';
import { assembly, codeKey, compile, llvmIr } from '../../src/vm/compiler.ts';
import { prepare, runLoop, TestLoop } from './machine.ts';

const UNUSED = { unused: true };

function addingLoop(constant) {
  const loop = new TestLoop();
  loop.keep('add', 'i32', [loop.emit('position', 'i32'), loop.constant('i32', BigInt(constant))]);
  return loop;
}

/** Counts and sums the rows below a limit, in one field each or by group. */
function aggregatingLoop({ grouped }) {
  const loop = new TestLoop();
  const value = loop.emit('column', 'i32', [], [2, 'i16']);
  const guard = loop.emit('less', 'i32', [value, loop.emit('argument', 'i32', [], [0])]);
  const base = loop.emit('base', 'ptr', [], [3]);
  const row = grouped ? loop.emit('address', 'ptr', [base, loop.emit('column', 'i32', [], [4, 'i8'])], [24]) : base;
  loop.emit('update_add', 'i64', [row, loop.constant('i64', 1n), guard], [0], UNUSED);
  loop.emit('update_add', 'i128', [row, loop.emit('convert', 'i128', [value]), guard], [8], UNUSED);
  loop.emit('fail', 'bool', [loop.emit('multiply_overflows', 'i32', [value, value])], [1]);
  return loop;
}

describe('optimised code', () => {
  test('vectorises a filter with sums, without overlap checks', () => {
    const ir = llvmIr([aggregatingLoop({ grouped: false })], 'optimized');
    expect(ir).toMatch(/load <\d+ x i16>/);
    expect(ir).not.toContain('memcheck');
  });

  test('has one branch for the updates under one guard, and loads slots before the loop', () => {
    const ir = llvmIr([aggregatingLoop({ grouped: true })], 'optimized');
    const rows = ir.slice(ir.indexOf('\nrows:'), ir.indexOf('\ntotals:'));
    expect(rows.match(/br i1/g)).toHaveLength(2);
    expect(rows).not.toContain('load ptr');
  });
});

test('baseline code is not vectorised', () => {
  expect(llvmIr([aggregatingLoop({ grouped: false })], 'baseline')).not.toMatch(/<\d+ x /);
});

test('the assembly has a function for each loop', () => {
  expect(assembly([addingLoop(1), addingLoop(2)], 'optimized').match(/loop\d:/g)).toEqual(['loop0:', 'loop1:']);
});

test('the key tells apart constants, and where one loop ends', () => {
  const [first, second] = [addingLoop(1), addingLoop(2)];
  const joined = { instructions: [...first.instructions, ...second.instructions] };
  expect(codeKey([first])).toBe(codeKey([addingLoop(1)]));
  expect(new Set([[first], [second], [first, second], [joined], []].map(codeKey)).size).toBe(5);
});

test('concurrent compilations each give their own code', async () => {
  const loops = Array.from({ length: 40 }, (_, index) => addingLoop(index));
  for (const [index, prepared] of (await Promise.all(loops.map((loop) => prepare([loop])))).entries()) {
    for (const tier of ['baseline', 'optimized']) {
      runLoop(prepared, 0, tier, 2);
      expect(loops[index].result(2, 2)).toEqual([BigInt(index), BigInt(index + 1)]);
      native().release(prepared[tier]);
    }
  }
});

test('invalid bytecode never reaches LLVM', async () => {
  const loop = new TestLoop();
  loop.keep('add', 'i64', [loop.constant('i32', 1n), loop.constant('i64', 1n)]);
  await expect(compile([loop], 'baseline')).rejects.toThrow('has a left of type i32 instead of i64');
});

test.runIf(process.platform === 'linux')('code is never writable, and is unmapped on release', async () => {
  // V8's own code is writable and executable, and so does not count here.
  const readOnlyCodeBytes = () =>
    [...readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) r-xp \w+ 00:00 0 *$/gm)]
      .map(([, start, end]) => Number(BigInt(`0x${end}`) - BigInt(`0x${start}`)))
      .reduce((sum, bytes) => sum + bytes, 0);
  const count = 200;
  const handles = [];
  for (let index = 0; index < count; index++) handles.push(await compile([addingLoop(index)], 'baseline'));
  const whileHeld = readOnlyCodeBytes();
  for (const handle of handles) native().release(handle);
  expect(whileHeld - readOnlyCodeBytes()).toBeGreaterThanOrEqual(count * 4096 * 0.9);
});

test.each([0, 2, 10])('the process can exit %i ms into its first compilations', (delay) => {
  const script = `
    import { compile } from ${JSON.stringify(new URL('../../src/vm/compiler.ts', import.meta.url).href)};
    const loop = ${JSON.stringify({ instructions: aggregatingLoop({ grouped: false }).instructions }, (_, value) => (typeof value === 'bigint' ? Number(value) : value))};
    for (const each of loop.instructions) each.constant &&= BigInt(each.constant);
    for (let index = 0; index < 20; index++) compile([loop, loop, loop], 'optimized');
    setTimeout(() => process.exit(7), ${delay});`;
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const child = spawnSync(process.execPath, ['--input-type=module', '-e', script], { cwd });
  expect({ status: child.status, stderr: String(child.stderr) }).toEqual({ status: 7, stderr: '' });
});
