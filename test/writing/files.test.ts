import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, vi } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

const OLD = 'n\n1\n2\n';
const ENDLESS_ROWS = 'FROM range(1000000000000000)';
const command = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));

const contentsOf = (folder: string) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, 'utf8')]));

describe('the old file stays whole, with no litter', () => {
  it.each(['csv', 'parquet', 'arrow', 'json'])('when a query to %s fails late', async (format) => {
    const folder = testFolder({ old: OLD });
    const query = "SELECT CASE WHEN range < 400000 THEN range ELSE error('late') END FROM range(500000)";
    const error = await failureOf(testDatabase().query(`COPY (${query}) TO '${folder}/old' (FORMAT ${format})`));
    expect([error.message, contentsOf(folder)]).toEqual([expect.stringContaining('late'), { old: OLD }]);
  });

  it('when the write is cancelled', async () => {
    const folder = testFolder({ 'a.csv': OLD });
    const stop = new AbortController();
    const failure = failureOf(
      testDatabase().query(`COPY (${ENDLESS_ROWS}) TO '${folder}/a.csv'`, [], { signal: stop.signal }),
    );
    await vi.waitFor(() => expect(statSync(`${folder}/${readdirSync(folder)[0]}`).size).toBeGreaterThan(1000), 20_000);
    stop.abort();
    expect([(await failure).code, contentsOf(folder)]).toEqual(['CANCELLED', { 'a.csv': OLD }]);
  });

  it('when the system refuses more bytes', () => {
    const cwd = testFolder({ 'a.csv': OLD });
    const limited = ['-c', 'trap "" XFSZ; ulimit -f 100; exec "$@"', 'sh', process.execPath, command];
    const { status, stderr } = spawnSync('sh', [...limited, 'FROM range(1000000)', '-o', 'a.csv'], { cwd });
    expect([status, String(stderr)]).toEqual([1, expect.stringContaining("IO error: Cannot write 'a.csv': EFBIG")]);
    expect(contentsOf(cwd)).toEqual({ 'a.csv': OLD });
  });
});

it('replaces the file that the query reads, also when a column widens on the way', async () => {
  const rows = Array.from({ length: 300_000 }, (_, index) => (index === 170_001 ? 'x' : index));
  const folder = testFolder({ 'a.csv': `n\n${rows.join('\n')}\n` });
  const db = testDatabase();
  expect(await scalar(db, `COPY (SELECT n, n AS again FROM '${folder}/a.csv') TO '${folder}/a.csv'`)).toBe(300_000);
  expect(await scalar(db, `SELECT max(again) FROM '${folder}/a.csv'`)).toBe('x');
  expect(readdirSync(folder)).toEqual(['a.csv']);
});

it('keeps permissions, and writes through links', async () => {
  const folder = testFolder({ 'a.csv': OLD });
  chmodSync(`${folder}/a.csv`, 0o664);
  symlinkSync('a.csv', `${folder}/link.csv`);
  symlinkSync('b.csv', `${folder}/dangling.csv`);
  symlinkSync('loop.csv', `${folder}/loop.csv`);
  const db = testDatabase();
  await db.query('CREATE TABLE t AS SELECT 7 AS a, 8 AS b');
  for (const name of ['link', 'dangling']) {
    await db.query('COPY t (B) TO $1', [`${folder}/${name}.csv`]);
    expect(lstatSync(`${folder}/${name}.csv`).isSymbolicLink()).toBe(true);
  }
  expect(['a', 'b'].map((name) => readFileSync(`${folder}/${name}.csv`, 'utf8'))).toEqual(['b\n8\n', 'b\n8\n']);
  expect(statSync(`${folder}/a.csv`).mode & 0o777).toBe(0o664);
  expect((await failureOf(db.query(`COPY t TO '${folder}/loop.csv'`))).code).toBe('IO');
});

it('writes to a pipe, and can be cancelled while the pipe has no reader', async () => {
  const pipe = `${testFolder()}/pipe`;
  execFileSync('mkfifo', [pipe]);
  const db = testDatabase();
  const sql = `COPY (FROM range(100000)) TO '${pipe}' (HEADER false)`;
  expect((await failureOf(db.query(sql, [], { timeout: 100 }))).code).toBe('TIMEOUT');
  const [, text] = await Promise.all([db.query(sql), readFile(pipe, 'utf8')]);
  expect(text).toBe(Array.from({ length: 100_000 }, (_, row) => `${row}\n`).join(''));
});

it('gives the same bytes on standard output as in a file', () => {
  const cwd = testFolder();
  const run = (...args: string[]) => execFileSync(process.execPath, [command, ...args], { cwd });
  expect(run('FROM range(1000)', '-o', 'a.parquet')).toHaveLength(0);
  expect(run('FROM range(1000)', '--format', 'parquet')).toEqual(readFileSync(`${cwd}/a.parquet`));
  expect(run("COPY (FROM range(1000)) TO '/dev/stdout' (FORMAT parquet)")).toEqual(readFileSync(`${cwd}/a.parquet`));
  expect(String(run('CREATE TABLE t AS FROM range(3)', '--format', 'ndjson'))).toBe('{"Count":3}\n');
  expect(String(run("SELECT '=1' AS f", '--escape-formulas'))).toBe(`f\n"'=1"\n`);
});

it.each([
  ['/missing/a.csv', 'ENOENT'],
  ['', 'is a folder'],
])('names what is wrong with the path %j', async (path, fragment) => {
  const error = await failureOf(testDatabase().query(`COPY (SELECT 1) TO '${testFolder()}${path}'`));
  expect([error.code, error.message]).toEqual(['IO', expect.stringContaining(fragment)]);
});

it('heeds fileAccess', async () => {
  const [inside, outside] = [testFolder(), testFolder({ 'a.csv': OLD })];
  symlinkSync(`${outside}/a.csv`, `${inside}/link.csv`);
  symlinkSync(`${outside}/new.csv`, `${inside}/dangling.csv`);
  const db = testDatabase({ fileAccess: [inside] });
  const paths = [
    `${outside}/b.csv`,
    `${inside}/../b.csv`,
    `${inside}/link.csv`,
    `${inside}/dangling.csv`,
    '/dev/stdout',
  ];
  for (const path of paths) expect((await failureOf(db.query(`COPY (SELECT 1) TO '${path}'`))).code).toBe('PERMISSION');
  expect(contentsOf(outside)).toEqual({ 'a.csv': OLD });
  expect(await scalar(db, `COPY (SELECT 1) TO '${inside}/a.csv'`)).toBe(1);
});

it('writes nothing for EXPLAIN, and holds up no other statement', async () => {
  const folder = testFolder();
  const db = testDatabase();
  await db.query(`EXPLAIN COPY (SELECT 1) TO '${folder}/a.csv'`);
  expect(readdirSync(folder)).toEqual([]);
  const stop = new AbortController();
  const endless = failureOf(db.query(`COPY (${ENDLESS_ROWS}) TO '/dev/null'`, [], { signal: stop.signal }));
  expect(await scalar(db, 'CREATE TABLE t AS FROM range(5)')).toBe(5);
  stop.abort();
  expect((await endless).code).toBe('CANCELLED');
});

it.each(['csv', 'parquet', 'arrow', 'csv, COMPRESSION zstd'])('streams %s within a small budget', async (format) => {
  const db = testDatabase({ memoryLimit: '24MB', threads: 2 });
  const query = "SELECT range, repeat('x', 80) || range FROM range(1000000)";
  expect(await scalar(db, `COPY (${query}) TO '/dev/null' (FORMAT ${format})`)).toBe(1_000_000);
});
