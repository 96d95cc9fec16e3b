import { describe, expect, it } from 'vitest';
import { playText } from '../support/sqllogictest.ts';

const failures = async (text: string, options = {}) => (await playText(text, 'inline', options)).failures.length;

describe('the runner of SQL tests', () => {
  it.each([
    'query I\nSELECT 1\n----\n2',
    'query I\nSELECT 1.0\n----\n1',
    'query R\nSELECT 1.001\n----\n1',
    'query I\nSELECT 1\n----',
    'query I\nSELECT 1, 2\n----\n1\n2',
    'query I\nFROM range(2)\n----\n1\n0',
    `query I\nSELECT 1\n----\n1 values hashing to ${'0'.repeat(32)}`,
    'query I nosort same\nSELECT 1\n\nquery I nosort same\nSELECT 2',
    'statement ok\nSELEC',
    'statement error\nSELECT 1',
    'statement error BIND\nSELEC',
    'statement error BIND\nSELECT 1 AS marker, nope\n----\nAS marker',
    'loop i 0 2\n\nquery I\nSELECT $' + '{i}\n----\n0\n\nendloop',
  ])('reports %j', async (text) => {
    expect(await failures(text)).toBe(1);
  });

  it('sorts, skips, and prints as SQLite does', async () => {
    const text = [
      "query IRT rowsort\nSELECT 7 / 2 - range * 1.5, 0.5, '' FROM range(2)\n" +
        '----\n1\n0.500\n(empty)\n3\n0.500\n(empty)',
      'onlyif mysql\nstatement ok\nSELEC',
      'skipif postgresql\nstatement ok\nSELEC',
    ];
    expect(await playText(text.join('\n\n'), 'inline', { dialect: 'sqlite' })).toEqual({ played: 1, failures: [] });
  });
});
