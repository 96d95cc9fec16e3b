import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { listedCollection, partsOf } from '../../src/cluster/shared-files.ts';
import type { OpenOptions, Warning } from '../../src/index.ts';
import { serve } from '../files/http-server.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { startWorkers, type TestWorkers } from './workers.ts';

let running: TestWorkers;
beforeAll(async () => {
  running = await startWorkers(3);
});
afterAll(() => running[Symbol.asyncDispose]());

const clustered = (options: OpenOptions = {}) => testDatabase({ cluster: running.cluster, ...options });
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join('');

it('gives every part of every file to one task, in order', () =>
  fc.assert(
    fc.property(fc.array(fc.nat(2 ** 40), { minLength: 1 }), fc.integer({ min: 1, max: 20 }), (sizes, tasks) => {
      const shares = Array.from({ length: tasks }, (_, task) => partsOf(sizes, task, tasks));
      for (const file of sizes.keys()) {
        const parts = shares.map((share) => share[file]);
        expect([0, ...parts.map(({ to }) => to)]).toEqual([...parts.map(({ from }) => from), 1]);
      }
    }),
    { seed: 1 },
  ));

it('divides text files among the tasks, and sees new ones', async () => {
  const folder = testFolder({ 'a.csv': 'n\n1\n2\n', 'b.csv': 'n\n3\n4\n', 'c.csv': 'n\n5\n6\n' });
  const db = clustered();
  const sql = `SELECT list(n) FROM '${folder}/*.csv'`;
  expect((await db.query(sql).profile()).stages).toMatchObject([{ tasks: 3, rows: 6 }]);
  writeFileSync(join(folder, 'd.csv'), 'n\n7\n');
  appendFileSync(join(folder, 'a.csv'), '0\n');
  expect(await scalar(db, sql)).toEqual([1, 2, 0, 3, 4, 5, 6, 7]);
});

it('opens only the partitions that a filter leaves', async () => {
  const folder = testFolder();
  await testDatabase().query(
    `COPY (SELECT i, i % 4 AS day FROM range(100) r(i)) TO '${folder}/t' (FORMAT parquet, PARTITION_BY day)`,
  );
  writeFileSync(join(folder, 't/day=3/data_0.parquet'), 'broken');
  const sql = `SELECT sum(i), max(filename) FROM read_parquet('${folder}/t', filename => true) WHERE day IN (1, 2)`;
  expect(await clustered().query(sql).values()).toEqual([[2475, join(folder, 't/day=2/data_0.parquet')]]);
  expect((await failureOf(clustered().query(`SELECT sum(i) FROM '${folder}/t'`))).message).toContain('day=3');
});

it('converts the columns of an external table on the workers', async () => {
  const folder = testFolder({ 'a.json': '{"price": 1.5}\n', 'b.json': '{"price": 2.25}\n' });
  const db = clustered();
  await db.query(`CREATE EXTERNAL TABLE t (price DECIMAL(4, 1)) STORED AS json LOCATION '${folder}/*.json'`);
  expect(await failureOf(db.query('SELECT sum(price) FROM t'))).toMatchObject({
    code: 'CONVERSION',
    detail: { worker: expect.any(String) },
  });
});

it.each([
  ['late in a file', { 'a.csv': `n\n${lines(400_000, (at) => (at === 123_456 ? '0.5' : '1'))}` }, 399_999.5],
  ['in another file', { 'a.csv': 'n\n1\n', 'b.csv': 'n\n2\n', 'c.csv': 'n\n0.5\n' }, 3.5],
])('reads files alone where a wider type turns up %s', async (_, files, total) => {
  const warnings: Warning[] = [];
  const db = clustered({ onWarning: (warning) => warnings.push(warning) });
  const folder = testFolder(files);
  expect(await scalar(db, `SELECT sum(n) FROM '${folder}/*.csv'`)).toBe(total);
  expect(warnings).toMatchObject([{ code: 'NOT_DISTRIBUTED' }]);
  const typed = db.query(`SELECT sum(n) FROM read_csv('${folder}/*.csv', types => ['DOUBLE'])`);
  expect((await typed.profile()).stages).toHaveLength(1);
});

it('passes on the warnings of workers', async () => {
  const warnings: Warning[] = [];
  const folder = testFolder({ 'a.csv': `a,b\n${lines(50, (at) => `${at},1`)}1,2,3\n` });
  const sql = `SELECT count(b) FROM read_csv('${folder}/a.csv', ignore_errors => true)`;
  expect(await scalar(clustered({ onWarning: (warning) => warnings.push(warning) }), sql)).toBe(50);
  expect(warnings).toMatchObject([{ code: 'ROWS_SKIPPED', count: 1 }]);
});

it('reads a URL on the coordinator, beside shared files', async () => {
  const site = await serve({ 'b.csv': Buffer.from('n\n2\n3\n') });
  const folder = testFolder({ 'a.csv': 'n\n1\n2\n' });
  expect(await scalar(clustered(), `SELECT sum(n) FROM '${folder}/a.csv' JOIN '${site.url}/b.csv' USING (n)`)).toBe(2);
});

it('keeps to fileAccess', async () => {
  const folder = testFolder({ 'a.csv': 'n\n1\n' });
  expect((await failureOf(clustered({ fileAccess: false }).query(`FROM '${folder}/a.csv'`))).code).toBe('PERMISSION');
});

it("refuses a file that is not the coordinator's", async () => {
  const path = join(testFolder({ 'a.csv': 'n\n1\n' }), 'a.csv');
  const request = { format: undefined, paths: [path], options: {} };
  const listing = {
    request,
    files: [{ path, location: path, size: 4, stamp: '4 0' }],
    columns: [],
    wantsEveryColumn: false,
  };
  const failure = await failureOf(listedCollection(listing, {}).survey(new AbortController().signal));
  expect(failure).toMatchObject({
    code: 'IO',
    message: expect.stringContaining('is not the file that the coordinator has'),
  });
});
