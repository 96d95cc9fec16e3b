import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Glob } from '../../src/sources/files/glob.ts';

it.each([
  ['*.csv', ['a.csv', 'a.b.csv', 'é\n.csv'], ['.csv', '.a.csv', 'a/b.csv', 'a.csvx']],
  ['.*', ['.a'], ['a']],
  ['?', ['😀'], ['.', 'ab']],
  ['**', ['a', 'a/b/c'], ['.a/b', 'a/.b']],
  ['a/**/**/b', ['a/b', 'a/x/y/b'], ['b', 'a/b/c']],
  ['*_1*_*.csv', ['a_b_1_c.csv', '_1_.csv'], ['a_1.csv']],
  ['[a-c_-][!0-9]', ['bx', '-x', '_-'], ['b1', 'dx']],
  ['[z-a]', [], ['a', 'z', '-']],
  ['c[1]*', ['c1', 'c[1].csv'], ['c2']],
  ['{a,b{1,2}/c,}x', ['ax', 'b2/cx', 'x'], ['bx', 'b1']],
  ['{a}{b,c}}{', ['{a}b}{'], ['ab']],
  ['(a|b)+\\*[{]*', ['(a|b)+*{'], ['a', '(a|b)+x{']],
  [`${'*?'.repeat(60)}x`, [`${'a'.repeat(254)}x`], ['a'.repeat(255)]],
  [`${'**/a/'.repeat(40)}x`, [], [`${'a/'.repeat(200)}y`]],
])('matches %j', (text, wanted, others) => {
  const glob = Glob.of(text);
  expect([...wanted, ...others].filter((path) => glob.matchesPath(path))).toEqual(wanted);
});

it('finds every match that backtracking would', async () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1 });
  const agrees = (glob: string, name: string) =>
    Glob.of(glob).matchesName(name) === RegExp(`^${glob.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(name);
  await fc.assert(fc.property(textOf('a', '1', '*', '?'), textOf('a', '1'), agrees), { seed: 1, numRuns: 2000 });
});

it('refuses choices that multiply without end', () => {
  expect(() => Glob.of('{a,b}'.repeat(40))).toThrow(/too many choices/);
});
