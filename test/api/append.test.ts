import { join } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { failureOf, testDatabase, testFolder } from '../support/database.ts';

describe('append', () => {
  it('takes many small batches of any shape, and heeds a new constraint', async () => {
    const db = testDatabase();
    await db.query("CREATE TABLE t (n BIGINT, d DOUBLE, s VARCHAR DEFAULT 'none')");
    const rows = [
      { n: 1, d: 0.5, s: 'a' },
      { n: 2 ** 40, d: 0.125, s: null },
      { n: null, d: null, s: 'b' },
      { n: -7, d: Math.PI },
      { n: 3, d: 2, s: 'a' },
    ];
    for (const row of rows) await db.append('t', [row]);
    await db.query('CREATE UNIQUE INDEX once ON t (n)');
    expect((await failureOf(db.append('t', [rows[0]]))).code).toBe('CONSTRAINT');
    expect(await db.query('FROM t')).toEqual(rows.map((row) => ({ s: 'none', ...row })));
  });

  it.each([
    ['INTEGER', '1.5'],
    ['INTEGER', '15e-1'],
    ['INTEGER', 1.5],
    ['INTEGER', 'x'],
    ['INTEGER', [1]],
    ['TINYINT', 300],
    ['DECIMAL(9,2)', 1.234],
    ['DECIMAL(38,2)', '1.2300000000000000000000001'],
    ['DOUBLE', 2n ** 53n + 1n],
    ['BOOLEAN', 2],
    ['DATE', new Date('2024-01-02T03:00:00Z')],
    ['DATE', '2024-01-02 03:00:00'],
    ['TIME', new Date(5)],
    ['TIMESTAMP', '2024-01-02T03:00:00+02:00'],
    ['TIMESTAMP', '2024-01-02 03:00:00.1234567'],
    ['TIMESTAMPTZ', '2024-01-02T03:00:00.000000001Z'],
    ['TIME', '10:00:00+02'],
    ['INTERVAL', '1.0000001 seconds'],
    ['INTERVAL', 'PT1.0000001S'],
    ['INTERVAL', 'P'],
    ['INTERVAL', '<1 day>'],
    ['DOUBLE', '1e400'],
    ['INTEGER[]', [1, 1.5]],
    ['STRUCT(a INTEGER)', { a: 1, b: 2 }],
    ['MAP(VARCHAR, DECIMAL(3,1))', new Map([['a', 0.25]])],
  ])('refuses for %s the value %o', async (type, x) => {
    const db = testDatabase();
    await db.query(`CREATE TABLE t (x ${type})`);
    const error = await failureOf(db.append('t', [{ x: null }, { x }]));
    expect(error).toMatchObject({ code: 'CONVERSION', message: expect.stringContaining('Column "x" is') });
    expect(await db.query('FROM t')).toEqual([]);
  });

  it.each([
    ['INTEGER', '1.50e1', '15'],
    ['DECIMAL(38,18)', 1.1, '1.100000000000000000'],
    ['DECIMAL(9,2)', '-1.230', '-1.23'],
    ['FLOAT', 0.1, '0.1'],
    ['BOOLEAN', 1, 'true'],
    ['VARCHAR', 1.5, '1.5'],
    ['DATE', new Date('2024-01-02'), '2024-01-02'],
    ['DATE', '2024-01-02', '2024-01-02'],
    ['TIME', '03:04:05', '03:04:05'],
    ['TIMESTAMP', '2024-01-02T03:00:00.000001Z', '2024-01-02 03:00:00.000001'],
    ['TIME', '03:04:05.123456000+00', '03:04:05.123456'],
    ['DOUBLE', '-Infinity', '-inf'],
    ['DECIMAL(3,1)[]', [0.5, null], '[0.5, NULL]'],
    ['STRUCT(a INTEGER, b DATE)', { a: 1 }, "{'a': 1, 'b': NULL}"],
  ])('takes for %s the value %o', async (type, x, text) => {
    const db = testDatabase();
    await db.query(`CREATE TABLE t (x ${type})`);
    await db.append('t', [{ x: null }, { x }]);
    expect(await db.query('FROM t').texts()).toEqual([[null], [text]]);
  });

  it('takes intervals as results give them', async () => {
    const db = testDatabase();
    await db.query(`CREATE TABLE t (i INTERVAL, list INTERVAL[]);
      CREATE TABLE given AS SELECT text::INTERVAL AS i, [text::INTERVAL] AS list FROM (VALUES ('0 seconds'), (NULL),
        ('14 months 3 days 04:05:06.000007'), ('-14 months 3 days -100:05:06.5'), ('5 minutes'), ('5 months'),
        ('-1 microsecond'), ('2562047788 hours 54.775807 seconds')) AS texts(text)`);
    await db.append('t', await db.query('FROM given'));
    expect(await db.query('FROM t').texts()).toEqual(await db.query('FROM given').texts());
  });

  it('writes a number as text alike, whatever the other rows hold', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (x VARCHAR)');
    await db.append('t', [{ x: 10 }, { x: 0.5 }, { x: null }]);
    expect(await db.query('FROM t').values()).toEqual([['10'], ['0.5'], [null]]);
  });

  it('keeps the text and digits of a file', async () => {
    const db = testDatabase();
    const folder = testFolder({
      'a.csv': 'code,amount,n\n1.50,0.12345678901234567891,1\n',
      'b.csv': 'n,code\n1.5,a\n',
    });
    await db.query('CREATE TABLE t (code VARCHAR, amount DECIMAL(30,20), n INTEGER, tag INTEGER DEFAULT 7)');
    await db.append('t', join(folder, 'a.csv'));
    expect((await failureOf(db.append('t', join(folder, 'b.csv')))).code).toBe('CONVERSION');
    expect(await db.query('FROM t').values()).toEqual([['1.50', '0.12345678901234567891', 1, 7]]);
  });

  it('gives a default to each row that lacks the key, but not to a null', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE t (id INTEGER, Size INTEGER DEFAULT 7)');
    await db.append('t', [{ id: 1 }, { id: 2, size: null }, { id: 3, size: 3 }, { id: 4, size: undefined }]);
    await db.append('t', { id: [5], size: Int32Array.of(5) });
    await db.append('t', tableFromArrays({ id: [6] }));
    await db.append('t', tableFromArrays({ size: [8] }));
    expect((await db.query('SELECT size FROM t').values()).flat()).toEqual([7, null, 3, 7, 5, 7, 8]);
  });

  it('gives a type to what had only NULLs', async () => {
    const db = testDatabase();
    const rows = [
      { id: 1, chip: null, tags: [] },
      { id: 2, chip: 'x', tags: [0.5] },
    ];
    await db.register('t', []);
    await db.append('t', [rows[0]]);
    expect((await failureOf(db.append('t', [{ id: 0.5, chip: true }]))).code).toBe('CONVERSION');
    await db.append('t', [rows[1]]);
    expect(await db.query('FROM t')).toEqual(rows);
  });
});
