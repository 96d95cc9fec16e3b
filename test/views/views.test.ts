import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Database, OpenOptions } from '../../src/index.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

async function databaseWith(sql: string, options?: OpenOptions): Promise<Database> {
  const db = testDatabase(options);
  await db.query(sql);
  return db;
}

const TABLES = 'CREATE TABLE t (k INTEGER, x INTEGER, d DOUBLE); CREATE TABLE u (k INTEGER, name VARCHAR)';
const rowsOf = (db: Database, name: string) => db.query(`FROM ${name} ORDER BY ALL`).values();

describe('EXPLAIN', () => {
  const follows = (table: string, removed = 'incremental') =>
    `  ${table}: added rows: incremental; removed rows: ${removed}`;
  const recomputes = (table: string) => `  ${table}: added rows: recomputed; removed rows: recomputed`;

  it.each([
    ['SELECT x + 1 FROM t WHERE k > 0', ['v: incremental', follows('t')]],
    ['SELECT k FROM t UNION ALL SELECT k FROM u', ['v: incremental', follows('t'), follows('u')]],
    ['SELECT name, avg(x) FROM t JOIN u USING (k) GROUP BY 1', ['v: incremental', follows('t'), follows('u')]],
    ['SELECT k, min(x) FROM t GROUP BY k', ['v: incremental', follows('t', 'their groups are recomputed')]],
    ['SELECT random() FROM t', ['v: incremental', follows('t', 'recomputed')]],
    ['FROM t LEFT JOIN u USING (k)', ['v: partly incremental', follows('t'), recomputes('u')]],
    ['FROM t ASOF JOIN u ON t.k >= u.k', ['v: partly incremental', follows('t', 'recomputed'), recomputes('u')]],
    ['SELECT median(x) FROM t', ['v: recomputed', recomputes('t')]],
    ['SELECT now(), x FROM t', ['v: recomputed', recomputes('t')]],
  ])('says how %s is kept', async (query, lines) => {
    const db = await databaseWith(TABLES);
    const create = `CREATE MATERIALIZED VIEW v AS ${query}`;
    const expected = ['materialized_views', lines.join('\n')];
    expect((await db.query(`EXPLAIN (LOGICAL) ${create}`).values())[0]).toEqual(expected);
    await db.query(create);
    for (const statement of ['FROM v', 'REFRESH v']) {
      expect((await db.query(`EXPLAIN (LOGICAL) ${statement}`).values())[0]).toEqual(expected);
    }
  });
});

describe('a materialized view', () => {
  it('computes only the new rows, also through a join and another view', async () => {
    const db = await databaseWith(`${TABLES}; INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 'a');
      CREATE MATERIALIZED VIEW v AS SELECT x, random() AS drawn FROM t JOIN u USING (k);
      CREATE MATERIALIZED VIEW w AS SELECT x, sum(drawn + random()) FROM v GROUP BY x`);
    const before = [await rowsOf(db, 'v'), await rowsOf(db, 'w')];
    await db.append('t', [{ k: 1, x: 2 }]);
    const after = [await rowsOf(db, 'v'), await rowsOf(db, 'w')];
    expect(after.map((rows) => rows.length)).toEqual([2, 2]);
    expect(after.map((rows) => rows.slice(0, 1))).toEqual(before);
  });

  it.each([
    'SELECT noted(x) FROM t',
    'SELECT x FROM t WHERE noted(x) > 0',
    'SELECT k, sum(noted(x)) FROM t GROUP BY k',
    'SELECT name, noted(x) FROM t JOIN u USING (k)',
    'SELECT list_transform([x], lambda y: noted(y)) FROM t',
  ])('gives a JavaScript function only the new rows in %s', async (query) => {
    const db = await databaseWith(`${TABLES}; INSERT INTO t VALUES (1, 1, 0); INSERT INTO u VALUES (1, 'a')`);
    const seen: unknown[] = [];
    db.function('noted', { args: ['INTEGER'], returns: 'INTEGER' }, (x) => {
      seen.push(x);
      return x;
    });
    await db.query(`CREATE MATERIALIZED VIEW v AS ${query}`);
    await db.append('t', [{ k: 1, x: 2 }]);
    await db.query('INSERT INTO t VALUES (1, 3, 0)');
    const kept = await rowsOf(db, 'v');
    expect(seen).toEqual([1, 2, 3]);
    expect(kept).toEqual(await rowsOf(db, `(${query})`));
  });

  it('keeps its time zone apart from that of a reader', async () => {
    const db = await databaseWith(`CREATE TABLE t (k INTEGER, moment TIMESTAMPTZ);
      CREATE MATERIALIZED VIEW v AS SELECT max(moment) AS m, hour(m) AS h, m::DATE AS d FROM t GROUP BY k;
      SET TimeZone = 'Asia/Tokyo'; INSERT INTO t VALUES (1, '2024-01-01 20:00:00+00')`);
    expect(await db.query('SELECT sum(h), sum(hour(m)), min(d), min(m::DATE) FROM v').values()).toEqual([
      [20, 5, '2024-01-01', '2024-01-02'],
    ]);
  });

  it('holds on to a file that it reads by name', async () => {
    const folder = testFolder({ 'a.csv': 'x\n1\n', 'b.csv': 'x\n2\n' });
    const db = testDatabase();
    await db.register('f', join(folder, 'a.csv'));
    await db.query('CREATE MATERIALIZED VIEW v AS FROM f');
    for (const attempt of [() => db.register('f', join(folder, 'b.csv')), () => db.query('DROP TABLE f')]) {
      expect((await failureOf(attempt)).message).toContain('the materialized view "v" reads it');
    }
    expect(await db.query('DROP TABLE f CASCADE; SHOW TABLES')).toEqual([]);
  });

  it('keeps a sum of floats right once a huge value has left', async () => {
    const db = await databaseWith(`${TABLES}; CREATE MATERIALIZED VIEW v AS SELECT k, sum(d) FROM t GROUP BY k;
      INSERT INTO t VALUES (1, 1, 1e30), (1, 2, 1), (1, 3, 'nan'); DELETE FROM t WHERE x <> 2`);
    expect(await rowsOf(db, 'v')).toEqual([[1, 1]]);
  });

  it('removes the very row that left, among equal ones', async () => {
    const db = await databaseWith(`CREATE TABLE t (k INTEGER, d DOUBLE, i INTERVAL);
      CREATE MATERIALIZED VIEW v AS SELECT d, i FROM t;
      INSERT INTO t VALUES (1, '0.0', '30 days'), (2, '-0.0', '30 days'), (3, '0.0', '1 month'), (4, '0.0', '30 days');
      DELETE FROM t WHERE k IN (2, 3, 4)`);
    expect(await db.query('FROM v').texts()).toEqual([['0.0', '30 days']]);
  });

  it('names a group after the rows that it still has', async () => {
    const db = await databaseWith(`CREATE TABLE t (k INTEGER, i INTERVAL);
      CREATE MATERIALIZED VIEW v AS SELECT i, count(*), NULL, sum(NULL), min(NULL) FROM t GROUP BY i, NULL::INTEGER;
      INSERT INTO t VALUES (1, '30 days'); INSERT INTO t VALUES (2, '1 month'); DELETE FROM t WHERE k = 1`);
    expect(await db.query('FROM v').texts()).toEqual([['1 month', '1', null, null, null]]);
  });

  it('commits with its table or not at all', async () => {
    const db = await databaseWith(`CREATE TABLE t (s VARCHAR);
      CREATE MATERIALIZED VIEW first AS SELECT count(*) FROM t;
      CREATE MATERIALIZED VIEW second AS SELECT s::INTEGER FROM t; INSERT INTO t VALUES ('1')`);
    for (const write of [() => db.append('t', [{ s: '2' }, { s: 'x' }]), () => db.query("UPDATE t SET s = 'y'")]) {
      const error = await failureOf(write);
      expect(error).toMatchObject({
        code: 'CONVERSION',
        message: expect.stringContaining('materialized view "second"'),
      });
      expect(await rowsOf(db, 't, first, second')).toEqual([['1', 1, 1]]);
    }
    await db.append('t', [{ s: '3' }]);
    expect(await rowsOf(db, 'first, second')).toEqual([
      [2, 1],
      [2, 3],
    ]);
  });

  it('leaves the table as it was when a write times out in a view', async () => {
    const db = await databaseWith(`CREATE TABLE t (n BIGINT);
      CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t a, t b, t c WHERE (a.n + b.n + c.n) % 7 = 9`);
    const error = await failureOf(db.query('INSERT INTO t FROM range(50000)', [], { timeout: 200 }));
    expect(error.code).toBe('TIMEOUT');
    expect(await scalar(db, 'SELECT count(*) FROM t')).toBe(0);
  });

  it('never shows a reader a table ahead of its views', async () => {
    const db = await databaseWith(`${TABLES}; CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t`);
    let isWriting = true;
    const writing = Promise.all(
      Array.from({ length: 10 }, () => db.query('INSERT INTO t SELECT range, 1, 1 FROM range(50000)')),
    ).finally(() => {
      isWriting = false;
    });
    while (isWriting) {
      expect(await scalar(db, 'SELECT n - (SELECT count(*) FROM t) FROM v')).toBe(0);
      await new Promise(setImmediate);
    }
    await writing;
    expect(await scalar(db, 'FROM v')).toBe(500_000);
  });

  it('holds on to what it reads', async () => {
    const db = await databaseWith(`${TABLES}; CREATE MATERIALIZED VIEW v AS SELECT k FROM t;
      CREATE MATERIALIZED VIEW w AS SELECT count(*) FROM v`);
    const attempts = [
      'DROP TABLE t',
      'DROP MATERIALIZED VIEW v',
      'ALTER TABLE t ADD COLUMN y INTEGER',
      'CREATE OR REPLACE TABLE t AS SELECT 1',
      'CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT 1',
    ].map((sql) => () => db.query(sql));
    for (const attempt of [...attempts, () => db.register('t', [{ k: 1 }])]) {
      expect((await failureOf(attempt)).message).toMatch(/the materialized view "[vw]" reads it/);
    }
    await db.query('ALTER TABLE t RENAME TO s; CREATE INDEX i ON s (k); INSERT INTO s VALUES (1, 1, 1)');
    expect(await scalar(db, 'FROM w')).toBe(1);
    await db.query('DROP TABLE s CASCADE');
    expect(await db.query('SHOW TABLES').values()).toEqual([['u']]);
  });

  it('holds on to a catalog that it reads from outside', async () => {
    const db = await databaseWith(`ATTACH ':memory:' AS other; CREATE TABLE other.t AS SELECT 1 AS k;
      CREATE MATERIALIZED VIEW other.within AS FROM other.t; CREATE MATERIALIZED VIEW v AS FROM other.within`);
    for (const sql of ['DETACH other', "ATTACH OR REPLACE ':memory:' AS other"]) {
      expect((await failureOf(db.query(sql))).message).toContain('the materialized view "v" reads it');
    }
    expect(await scalar(db, 'INSERT INTO other.t VALUES (2); SELECT sum(k) FROM v')).toBe(3);
    await db.query('DROP MATERIALIZED VIEW v; DETACH other');
    expect((await failureOf(db.query('FROM other.within'))).code).toBe('BIND');
  });

  it('gives its memory back, whether a statement fails or the view is dropped', async () => {
    const db = await databaseWith('CREATE TABLE t AS SELECT range * 7777777777 AS h FROM range(500000)', {
      memoryLimit: '48MB',
    });
    for (let round = 0; round < 15; round++) {
      await db.query('CREATE MATERIALIZED VIEW v AS FROM t');
      await failureOf(db.query('CREATE MATERIALIZED VIEW w AS SELECT h::TINYINT FROM t'));
      await db.query('DROP MATERIALIZED VIEW v');
    }
    expect(await db.query('SHOW TABLES').values()).toEqual([['t']]);
  });

  it.each([
    ['CREATE MATERIALIZED VIEW v AS PIVOT t ON k USING sum(x)', 'UNSUPPORTED'],
    ['CREATE MATERIALIZED VIEW t AS SELECT 1', 'BIND'],
    ['REFRESH MATERIALIZED VIEW t', 'BIND'],
    ['DROP MATERIALIZED VIEW t', 'BIND'],
  ])('refuses %s', async (sql, code) => {
    const db = await databaseWith(`${TABLES}; INSERT INTO t VALUES (1, 1, 1)`);
    expect((await failureOf(db.query(sql))).code).toBe(code);
  });
});

describe('REFRESH', () => {
  /** A value is drawn for each row that is read, so a row keeps its value only if it is not read again. */
  async function viewOverFiles() {
    const folder = testFolder({ 'b.csv': 'k,x\n1,10\n' });
    const db = await databaseWith(`CREATE MATERIALIZED VIEW v AS SELECT x, random() AS drawn FROM '${folder}/*.csv';
      CREATE MATERIALIZED VIEW total AS SELECT sum(x) FROM v`);
    const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
    return { db, folder, write, first: (await rowsOf(db, 'v'))[0] };
  }

  it('reads only the new files', async () => {
    const { db, write, first } = await viewOverFiles();
    write('a.csv', 'k,x\n1,20\n');
    expect(await scalar(db, 'FROM total')).toBe(10);
    await db.query('REFRESH MATERIALIZED VIEW v; REFRESH v');
    expect(await rowsOf(db, 'v')).toEqual([first, [20, expect.any(Number)]]);
    expect(await scalar(db, 'FROM total')).toBe(30);
  });

  it.each([false, true])('stays in the folder where the view was made (confined: %s)', async (isConfined) => {
    const [home, elsewhere] = [testFolder({ 'a.csv': 'x\n1\n' }), testFolder({ 'a.csv': 'x\n100\n' })];
    const original = process.cwd();
    onTestFinished(() => process.chdir(original));
    process.chdir(home);
    const query = "SELECT x, filename FROM read_csv(['a.csv', '*.csv'], filename = true)";
    const db = await databaseWith(`CREATE MATERIALIZED VIEW v AS ${query}`, {
      fileAccess: isConfined ? [home, elsewhere] : true,
    });
    process.chdir(elsewhere);
    writeFileSync(join(home, 'b.csv'), 'x\n2\n');
    await db.query('REFRESH v');
    expect(await rowsOf(db, 'v')).toEqual([
      [1, 'a.csv'],
      [1, 'a.csv'],
      [2, 'b.csv'],
    ]);
    expect(await scalar(db, `SELECT min(x) FROM (${query})`)).toBe(100);
  });

  it('recomputes once an old file has changed or gone', async () => {
    const { db, folder, write } = await viewOverFiles();
    write('b.csv', 'k,x\n1,11\n');
    write('c.csv', 'k,x\n1,30\n');
    expect(await scalar(db, 'REFRESH v; FROM total')).toBe(41);
    rmSync(join(folder, 'b.csv'));
    expect(await scalar(db, 'REFRESH v; FROM total')).toBe(30);
  });

  it('changes nothing when a new file does not fit, and reads it once it does', async () => {
    const { db, write, first } = await viewOverFiles();
    write('c.csv', 'k,x\n1,many\n');
    expect((await failureOf(db.query('REFRESH v'))).message).toContain('CREATE OR REPLACE');
    expect(await rowsOf(db, 'v')).toEqual([first]);
    write('c.csv', 'k,x\n1,5\n');
    expect(await scalar(db, 'REFRESH v; FROM total')).toBe(15);
  });

  it('follows partitioned Parquet files that are joined to a table', async () => {
    const folder = testFolder();
    const add = (day: number) => `COPY (SELECT range % 2 AS k, ${day} AS day FROM range(10))
      TO '${folder}/part${day}' (FORMAT parquet, PARTITION_BY (day))`;
    const query = `SELECT name, day, count(*) FROM '${folder}/**/*.parquet' JOIN u USING (k) WHERE day > 1 GROUP BY ALL`;
    const db = await databaseWith(`${TABLES}; INSERT INTO u VALUES (0, 'a'); ${add(1)}; ${add(2)};
      CREATE MATERIALIZED VIEW v AS ${query}`);
    for (const change of [
      `${add(3)}; REFRESH v`,
      `${add(4)}; INSERT INTO u VALUES (1, 'b')`,
      'DELETE FROM u WHERE k = 0',
    ]) {
      await db.query(change);
      expect(await rowsOf(db, 'v')).toEqual(await rowsOf(db, `(${query})`));
    }
    expect(await rowsOf(db, 'v')).toHaveLength(3);
  });

  it('starts again when a value far into a file widens a column of a new view', async () => {
    const folder = testFolder({ 'a.csv': `x\n${'1\n'.repeat(2_000_000)}0.5\n${'1\n'.repeat(1_234_567)}` });
    const db = await databaseWith(`CREATE MATERIALIZED VIEW v AS SELECT min(x) FROM '${folder}/*.csv'`);
    expect(await scalar(db, 'REFRESH v; FROM v')).toBe(0.5);
  });
});
