import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

describe('a registered file', () => {
  it('is read anew at each query, with its options', async () => {
    const path = `${testFolder({ 'a.csv': '1|2\n' })}/a.csv`;
    const db = testDatabase();
    await db.register('t', pathToFileURL(path), { delim: '|', header: false, names: ['x', 'y'] });
    expect(await db.query('FROM t')).toEqual([{ x: 1, y: 2 }]);
    writeFileSync(path, '3|z\n');
    expect(await db.query('FROM t')).toEqual([{ x: 3, y: 'z' }]);
    rmSync(path);
    expect(await failureOf(db.query('FROM t'))).toMatchObject({ code: 'IO', message: expect.stringMatching(/a\.csv/) });
  });
});

describe('a value that does not fit the guessed type', () => {
  const lines = 1_000_000;
  const misfit = () =>
    `${testFolder({ 'kg.csv': `kg\n${'4\n'.repeat(lines)}4.5\n${'4\n'.repeat(lines / 10 + 7)}` })}/kg.csv`;
  const total = 4 * (lines * 1.1 + 7) + 4.5;

  it('starts a query again, but not the statements before it', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE log (n INTEGER)');
    expect(await scalar(db, `INSERT INTO log VALUES (1); SELECT sum(kg) FROM '${misfit()}'`)).toBeCloseTo(total);
    expect(await scalar(db, 'SELECT count(*) FROM log')).toBe(1);
  });

  it('starts a write again', async () => {
    const db = testDatabase();
    await db.query(`CREATE TABLE t AS FROM '${misfit()}'`);
    await db.append('t', misfit());
    expect(await scalar(db, 'SELECT sum(kg) FROM t')).toBeCloseTo(2 * total);
  });

  it('starts each of several queries again', async () => {
    const db = testDatabase();
    await db.register('t', misfit());
    expect(await Promise.all([1, 2, 3].map(() => scalar(db, 'SELECT max(kg) FROM t')))).toEqual([4.5, 4.5, 4.5]);
  });

  it('fails a stream that has delivered rows', async () => {
    const read = async () => {
      for await (const _ of testDatabase().query(`FROM '${misfit()}'`).batches());
    };
    expect(await failureOf(read)).toMatchObject({ code: 'CONVERSION', message: expect.stringMatching(/types/) });
  });
});

describe('fileAccess', () => {
  function fenced() {
    const root = testFolder({ 'outside.csv': 'n\n1\n', 'inside-not.csv': 'n\n1\n' });
    const inside = `${root}/inside`;
    mkdirSync(inside);
    writeFileSync(`${inside}/a.csv`, 'n\n2\n');
    return { root, inside, db: testDatabase({ fileAccess: [inside] }) };
  }

  it('goes by real paths, and does not tell which files exist outside', async () => {
    const { root, inside, db } = fenced();
    symlinkSync(`${root}/outside.csv`, `${inside}/link.csv`);
    expect(await scalar(db, `FROM '${inside}/../inside/a.csv'`)).toBe(2);
    expect((await failureOf(db.query(`FROM '${inside}/missing.csv'`))).code).toBe('IO');
    for (const path of ['/../outside.csv', '/link.csv', '-not.csv', '/../missing.csv', '/missing/../link.csv']) {
      expect((await failureOf(db.query('FROM read_csv($1)', [inside + path]))).code).toBe('PERMISSION');
    }
  });

  it('is checked for a cached program too', async () => {
    const { root, inside, db } = fenced();
    await db.query(`FROM '${inside}/a.csv'`);
    rmSync(`${inside}/a.csv`);
    symlinkSync(`${root}/outside.csv`, `${inside}/a.csv`);
    expect((await failureOf(db.query(`FROM '${inside}/a.csv'`))).code).toBe('PERMISSION');
  });

  it('covers the output of profiles', async () => {
    const { root, inside, db } = fenced();
    symlinkSync(`${root}/new.json`, `${inside}/dangling.json`);
    for (const path of [`${root}/new.json`, `${inside}/dangling.json`]) {
      const text = `PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '${path}'; SELECT 1`;
      expect((await failureOf(db.query(text))).code).toBe('PERMISSION');
    }
    expect(existsSync(`${root}/new.json`)).toBe(false);
  });

  it('does not apply to a file that the program registers', async () => {
    const path = `${fenced().root}/outside.csv`;
    const db = testDatabase({ fileAccess: false });
    await db.register('t', path);
    expect(await scalar(db, 'FROM t')).toBe(1);
    expect((await failureOf(db.query(`FROM '${path}'`))).code).toBe('PERMISSION');
  });
});
