import { existsSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { column, counting, range, tree, write } from './folder.ts';

const one = (n) => `n\n${n}\n`;
const numbered = (files) => Object.fromEntries(files.map((text, at) => [`${String(at).padStart(4, '0')}.csv`, text]));

describe('naming files', () => {
  const files = {
    'a1.csv': one(1),
    'a2.csv': one(2),
    'b (1).csv': one(3),
    'c[1].csv': one(4),
    'sub/deep/d.csv': one(5),
  };
  const clutter = { '.hidden.csv': 'x', _SUCCESS: '', '_temporary/e.csv': one(6), 'README.md': 'Notes' };

  it.each([
    ['*.csv', [1, 2, 3, 4]],
    ['a?.csv', [1, 2]],
    ['a[2-9].csv', [2]],
    ['a[!2].csv', [1]],
    ['{a2,sub/deep/d}.csv', [2, 5]],
    ['b (1)*', [3]],
    ['c[1].csv', [4]],
    ['s*/**/*.csv', [5]],
    ['sub/../sub/**', [5]],
    ['', [1, 2, 3, 4, 5]],
    ['sub', [5]],
  ])('finds %j', async (glob, expected) => {
    expect(await column(testDatabase().query(`FROM '${tree({ ...files, ...clutter })}/${glob}'`))).toEqual(expected);
  });

  it('follows links, except back up, and takes a backslash in a folder as it is', async () => {
    const root = tree({ 'a\\b/1.csv': one(1), 'other/2.csv': one(2) });
    for (const [name, target] of Object.entries({ door: '../other', back: '.', '3.csv': '1.csv', 'gone.csv': 'none' }))
      symlinkSync(target, `${root}/a\\b/${name}`);
    expect(await column(testDatabase().query(`FROM '${root}/a\\b/**/*.csv'`))).toEqual([1, 1, 2]);
  });

  it('keeps the order and the repeats of a list', async () => {
    const root = tree(files);
    const paths = ['a2.csv', 'a*.csv', 'sub'].map((name) => `${root}/${name}`);
    expect(await column(testDatabase().query('FROM read_csv($1)', [paths]))).toEqual([2, 1, 2, 5]);
  });

  it.each([
    ['*.tsv', {}, 'IO', /no file matches/],
    ['', { 'x.json': '{}' }, 'INPUT', /several formats: csv, json/],
    ['', { '_delta_log/0.json': '{}' }, 'UNSUPPORTED', /Delta/],
  ])('refuses %j with %j', async (glob, more, code, message) => {
    const error = await failureOf(testDatabase().query(`FROM '${tree({ ...files, ...more })}/${glob}'`));
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  });

  it('stays within fileAccess', async () => {
    const root = tree({ 'in/a.csv': one(1), 'in/linked/b.csv': one(2), 'out/private.csv': one(3) });
    symlinkSync(`${root}/out`, `${root}/in/linked/door`);
    const db = testDatabase({ fileAccess: [`${root}/in`] });
    expect(await column(db.query(`FROM '${root}/in/*.csv'`))).toEqual([1]);
    for (const glob of [
      '*/a.csv',
      'in/../out/*',
      'in/../none/*',
      'in/**/*.csv',
      'in',
      'in/linked/door/*',
      'in/linked/d*/none*',
      '{in,out}/*.csv',
    ]) {
      const error = await failureOf(db.query('FROM read_csv($1)', [`${root}/${glob}`]));
      expect([error.code, JSON.stringify([error.message, error.detail]).includes('private')]).toEqual([
        'PERMISSION',
        false,
      ]);
    }
    expect((await failureOf(db.query(`FROM '${root}/in/*/../../out/*'`))).message).toMatch(/after a wildcard/);
    expect((await failureOf(db.query(`FROM '${root}/in/..\\out/*'`))).message).toMatch(/no file matches/);
  });
});

describe.each(['interpreted', 'baseline', 'adaptive'] as const)('a scan of many files, %s', (tier) => {
  it('keeps their order, whatever their size and compression', async () => {
    let total = 0;
    const texts = [3, 0, 60_000, 1, 40_000, 90_000, ...range(60).map((n) => n % 7), 30_000].map((count, at) => {
      total += count;
      const text = counting(count, total - count);
      return at % 4 === 0 ? gzipSync(text) : text;
    });
    const root = tree(numbered(['', ...texts, '']));
    const db = testDatabase({ tier, threads: 4 });
    const found = await column(db.query(`SELECT n FROM '${root}/*.csv'`));
    expect([found.length, found.every((n, at) => n === at)]).toEqual([total, true]);
    expect(await column(db.query(`SELECT n FROM '${root}/*.csv' LIMIT 2 OFFSET 100000`))).toEqual([100_000, 100_001]);
    await db.query(`CREATE TABLE t AS FROM '${root}/*.csv'`);
    expect(await scalar(db, 'SELECT count(*) FROM (SELECT n, row_number() OVER () AS r FROM t) WHERE r = n + 1')).toBe(
      total,
    );
  });

  it('names the file and line of a fault', async () => {
    const root = tree(numbered([...range(50).map(one), 'n\n1\n"2', one(1)]));
    const error = await failureOf(testDatabase({ tier, threads: 3 }).query(`SELECT sum(n) FROM '${root}/*.csv'`));
    expect(error.detail).toMatchObject({ file: `${root}/0050.csv`, line: '3' });
  });
});

it.runIf(existsSync('/proc/self/fd'))('holds few files open', async () => {
  const root = tree(numbered(range(600).map((n) => counting(100, n))));
  const before = readdirSync('/proc/self/fd').length;
  let most = 0;
  for await (const _ of testDatabase({ threads: 2 }).query(`FROM '${root}/*.csv'`).batches()) {
    most = Math.max(most, readdirSync('/proc/self/fd').length);
  }
  expect(most - before).toBeLessThan(20);
});

describe('columns that differ between files', () => {
  const read = (texts, options = '') => testDatabase().query(`FROM read_csv('${tree(numbered(texts))}/*'${options})`);

  it('are matched by name, in any order and dialect', async () => {
    expect(await read(['a,b\n1,x\n', 'B;A\ny;2\n']).values()).toEqual([
      [1, 'x'],
      [2, 'y'],
    ]);
  });

  it.each([
    [
      ['1', '2.5'],
      [1, 2.5],
    ],
    [
      ['1.50', '007'],
      ['1.50', '007'],
    ],
    [
      ['9007199254740993', '0.5'],
      ['9007199254740993', '0.5'],
    ],
    [
      ['', '4'],
      [null, 4],
    ],
    [
      ['4', ''],
      [4, null],
    ],
    [
      ['13/02/2024', '2/14/2024'],
      ['2024-02-13', '2024-02-14'],
    ],
    [
      ['13/02/2024', '2024-02-14 10:00:00'],
      [new Date('2024-02-13Z'), new Date('2024-02-14 10:00Z')],
    ],
  ])('widen without loss: %j', async (values, expected) => {
    expect(await column(read(values.map((value) => `v,k\n${value},1\n`)))).toEqual(expected);
  });

  it('widen for a value in a late file', async () => {
    const values = [...range(100).map(String), '1.50', ...range(20).map(String), '007'];
    expect(await column(read(values.map(one)))).toEqual(values);
  });

  it.each([
    [
      ['a,b\n1,2\n', 'a\n3\n'],
      [
        [1, 2],
        [3, null],
      ],
    ],
    [
      ['a\n3\n', 'b,a\n2,1\n'],
      [
        [3, null],
        [1, 2],
      ],
    ],
  ])('need union_by_name where one is missing', async (texts, expected) => {
    expect(await failureOf(read(texts))).toMatchObject({
      code: 'INPUT',
      message: expect.stringContaining('union_by_name'),
      detail: { file: expect.stringContaining('0001.csv'), column: 'b' },
    });
    expect(await read(texts, ', union_by_name => true').values()).toEqual(expected);
  });
});

it('sees files that are added, rewritten and removed', async () => {
  const root = tree({ 'b.csv': one(1) });
  const db = testDatabase();
  await db.register('t', `${root}/*.csv`);
  const after = (files) => {
    for (const name of Object.keys(files)) utimesSync(`${write(root, files)}/${name}`, 1, 1);
    return db.query('FROM t');
  };
  expect(await after({ 'c.csv': one(2) })).toEqual([{ n: 1 }, { n: 2 }]);
  expect(await after({ 'c.csv': one(3) })).toEqual([{ n: 1 }, { n: 3 }]);
  expect(await after({ 'c.csv': one('x') })).toEqual([{ n: '1' }, { n: 'x' }]);
  rmSync(`${root}/c.csv`);
  expect(await after({})).toEqual([{ n: 1 }]);
  expect(await after({ 'b.csv': 'm\n1\n' })).toEqual([{ m: 1 }]);
  expect(await scalar(db, 'SELECT m FROM t')).toBe(1);
  await after({ 'b.csv': 'k\n1\n' });
  expect((await failureOf(db.query('SELECT m FROM t'))).code).toBe('BIND');
});
