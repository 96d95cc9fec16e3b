import { describe, expect, it } from 'vitest';
import { asMorselError } from '../../src/api/failure.ts';
import { open } from '../../src/index.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';

describe('errors', () => {
  it('put a caret under their cause', async () => {
    const { code, message } = await failureOf(testDatabase().query('SELECT 1,\n  nope FROM range(1)'));
    expect(code).toBe('BIND');
    expect(message).toMatch(/\n\nLINE 2: {3}nope FROM range\(1\)\n {10}\^{4}$/);
  });

  it('from a cached program point into the text at hand', async () => {
    const db = testDatabase();
    const text = (label: string, step: number) =>
      `SELECT '${label}' AS label, range::INTEGER + ${step} AS n FROM range(3)`;
    await db.query(text('a', 1));
    await db.query(text('b', 2));
    const failing = text('a much longer label', 2147483647);
    const { code, span } = await failureOf(db.query(failing));
    expect([code, failing.slice(span.start, span.end)]).toEqual(['OVERFLOW', 'range::INTEGER + 2147483647']);
  });

  it.each([
    ['', 'SYNTAX'],
    [undefined, 'INPUT'],
    ["SELECT 'open", 'SYNTAX'],
    [`SELECT ${'('.repeat(100000)}1${')'.repeat(100000)}`, 'LIMIT'],
    [`SELECT range${' + range'.repeat(100000)} FROM range(1)`, 'LIMIT'],
  ])('leave the database usable (%#)', async (text, code) => {
    const db = testDatabase();
    expect((await failureOf(db.query(text))).code).toBe(code);
    expect(await scalar(db, 'SELECT 1')).toBe(1);
  });

  it('report the memory limit, which SET can lower and raise again', async () => {
    const db = testDatabase({ memoryLimit: '1GB' });
    await db.query("SET memory_limit = '8MB'");
    const text = 'SELECT len(list(range * range)) FROM range(1000000)';
    expect((await failureOf(db.query(text))).code).toBe('OUT_OF_MEMORY');
    await db.query("SET memory_limit = '1GB'");
    expect(await scalar(db, text)).toBe(1000000);
  });

  it('wrap whatever else is thrown', () => {
    const cause = new TypeError('oops');
    expect(asMorselError(cause)).toMatchObject({ code: 'INTERNAL', cause });
  });
});

describe('options', () => {
  it.each([
    [{ thread: 2 }, 'Did you mean "threads"?'],
    [{ threads: 0 }, 'a whole number from 1'],
    [{ threads: '2' }, 'a whole number from 1'],
    [{ memoryLimit: 'plenty' }, "such as '4GB'"],
    [{ memoryLimit: -1 }, "such as '4GB'"],
    [{ tempDirectory: '' }, 'a folder'],
    [{ tier: 'fast' }, "'baseline'"],
    [{ cacheSize: 1.5 }, 'a whole number from 0'],
    [{ fileAccess: '/data' }, 'an array of folders'],
    [{ bigints: true }, "'always'"],
    [{ decimals: 'float' }, "'number'"],
    [{ timestamps: 'number' }, "'string'"],
    ['data.db', 'must be an object'],
  ])('of open are checked: %j', async (options, fragment) => {
    const error = await failureOf(() => open(options));
    expect(error).toMatchObject({ code: 'INPUT', message: expect.stringContaining(fragment) });
  });

  it.each([{ timeOut: 5 }, { timeout: -1 }, { timeout: Number.NaN }, { signal: {} }])(
    'of query too: %j',
    async (options) => {
      expect((await failureOf(testDatabase().query('SELECT 1', [], options))).code).toBe('INPUT');
    },
  );
});
