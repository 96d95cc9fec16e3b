import { execFile } from 'node:child_process';
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, vi } from 'vitest';
import { Connections } from '../../src/cluster/connections.ts';
import { Member } from '../../src/cluster/member.ts';
import { encode } from '../../src/cluster/protocol.ts';
import { FlightClient } from '../../src/flight/client.ts';
import { type OpenOptions, open } from '../../src/index.ts';
import { version } from '../../src/version.ts';
import { certificate } from '../flight/support.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { command } from '../support/programs.ts';
import { startWorkers, type TestWorker } from './workers.ts';

const ROWS = 60_000;
const ENDLESS = 'SELECT count(*) FROM t a, t b, t c WHERE a.id + b.id <> c.id * 3';
const PATIENTLY = { timeout: 30_000, interval: 2 };

async function withTable(options: OpenOptions) {
  const folder = testFolder();
  const path = join(folder, 't.parquet');
  await testDatabase().query(`COPY (SELECT range AS id FROM range(${ROWS})) TO '${path}' (ROW_GROUP_SIZE 5000)`);
  const db = testDatabase({ ...options, tempDirectory: folder });
  await db.register('t', path);
  return { db, folder };
}

const storesIn = (folder: string, pattern = '') => globSync(join(folder, `.morselvm-*${pattern}`));
const partitionsOf = ({ engine }: TestWorker) => storesIn(engine.tempDirectory, '/*');

describe('a lost worker', () => {
  // Each attempt sends a row another way, so a mix of two attempts would lose some rows and double others.
  const SCATTERED = `SELECT count(*), sum(id) FROM (
    SELECT id, max(place) OVER (PARTITION BY floor(random() * 100)) AS most FROM (
      SELECT id, row_number() OVER (PARTITION BY floor(random() * 100)) AS place FROM t)) WHERE most > 0`;

  // A worker writes three partitions in a stage, and fetches two for the next. At nine, two stages are complete.
  it.each([1, 4, 9])('costs no row, once it has %i partitions', async (count) => {
    await using running = await startWorkers(3);
    const { db } = await withTable({ cluster: running.cluster });
    const query = db.query(`CREATE TABLE answer AS ${SCATTERED}`).profile();
    await vi.waitUntil(() => partitionsOf(running.workers[1]).length >= count, PATIENTLY);
    await running.workers[1].stop();
    expect((await query).stages?.some(({ reruns }) => reruns > 0)).toBe(true);
    expect(await db.query('FROM answer').values()).toEqual([[ROWS, (ROWS * (ROWS - 1)) / 2]]);
  });

  it('doubles no row of a write', async () => {
    await using running = await startWorkers(3);
    const { db, folder } = await withTable({ cluster: running.cluster });
    const copy = scalar(
      db,
      `COPY (SELECT id, floor(random() * 600) AS part FROM t) TO '${folder}/out' (PARTITION_BY part)`,
    );
    await vi.waitUntil(() => globSync(join(folder, '.morselvm-*/.morselvm-*/new/*')).length > 0, PATIENTLY);
    await running.workers[1].stop();
    expect(await copy).toBe(ROWS);
    expect(await testDatabase().query(`SELECT count(*), count(DISTINCT id) FROM '${folder}/out'`).values()).toEqual([
      [ROWS, ROWS],
    ]);
  });

  it('leaves its share to the others, and the last one an error', async () => {
    await using running = await startWorkers(2);
    const { db } = await withTable({ cluster: running.cluster });
    await running.workers[0].stop();
    expect(await scalar(db, 'SELECT count(DISTINCT id) FROM t')).toBe(ROWS);
    const failure = failureOf(db.query(ENDLESS));
    await vi.waitUntil(() => running.workers[1].engine.activities.size > 0, PATIENTLY);
    await running.workers[1].stop();
    expect(await failure).toMatchObject({ code: 'IO', message: expect.stringContaining('No worker of the cluster') });
  });
});

it.each(['a signal', 'close()', 'an error'])('stops every worker and cleans up after %s', async (cause) => {
  await using running = await startWorkers(2);
  const { db, folder } = await withTable({ cluster: running.cluster });
  const controller = new AbortController();
  const sql = cause === 'an error' ? `${ENDLESS} UNION ALL SELECT sum(1 // (id - 5)) FROM t` : ENDLESS;
  const failure = failureOf(db.query(sql, [], { signal: controller.signal }));
  const engines = running.workers.map(({ engine }) => engine);
  if (cause !== 'an error') await vi.waitUntil(() => engines.every(({ activities }) => activities.size > 0), PATIENTLY);
  if (cause === 'a signal') controller.abort();
  if (cause === 'close()') await db.close();
  expect((await failure).code).toBe(cause === 'an error' ? 'DIVISION_BY_ZERO' : 'CANCELLED');
  await vi.waitFor(() => {
    expect(engines.map(({ activities }) => activities.size)).toEqual([0, 0]);
    expect([folder, ...engines.map(({ tempDirectory }) => tempDirectory)].flatMap((each) => storesIn(each))).toEqual(
      [],
    );
  }, PATIENTLY);
});

describe('a worker', () => {
  it('does nothing for a wrong token', async () => {
    await using running = await startWorkers(1);
    const { db } = await withTable({ cluster: { ...running.cluster, token: 'wrong' } });
    expect((await failureOf(db.query('FROM t'))).code).toBe('PERMISSION');
    expect(storesIn(running.workers[0].engine.tempDirectory)).toEqual([]);
  });

  it('shuffles over TLS, for a coordinator that trusts it', async () => {
    await using running = await startWorkers(2, {}, certificate());
    const sql = 'SELECT count(DISTINCT id) FROM t';
    const trusting = await withTable({ cluster: { ...running.cluster, ca: certificate().cert } });
    expect(await scalar(trusting.db, sql)).toBe(ROWS);
    const { db } = await withTable({ cluster: running.cluster });
    expect((await failureOf(db.query(sql))).message).toMatch(/self.signed certificate/);
  });

  it('serves only its own partitions, to its own version', async () => {
    await using running = await startWorkers(1);
    using client = new FlightClient(running.workers[0].url, running.cluster);
    const hold = (wanted: string) =>
      client.call('DoAction', [{ type: 'hold', body: encode({ hold: 'a', version: wanted }) }]);
    expect((await failureOf(hold('0.0.0').next())).message).toContain('Install one version on both');
    await using held = hold(version());
    await held.next();
    const failure = await failureOf(client.ask('DoGet', { ticket: encode({ hold: 'a', name: '../0-0' }) }));
    expect(failure.code).toBe('INPUT');
  });

  it('takes on a query while its connection is full of other calls', async () => {
    await using running = await startWorkers(1);
    const [{ url }] = running.workers;
    const connections = new Connections(running.cluster.token, undefined);
    const endless = (hold: string) => ({ type: 'hold', body: encode({ hold, version: version() }) });
    const calls = Array.from({ length: 256 }, (_, at) => connections.to(url).call('DoAction', [endless(`${at}`)]));
    await Promise.all(calls.map((call) => call.next()));
    const member = new Member(url, connections);
    await expect(member.open()).resolves.toBeUndefined();
    member.release(undefined);
    await Promise.all(calls.map((call) => call.return()));
    connections.close();
  });

  it('needs a token to start, and ends with its lease', async () => {
    const start = (token: string) =>
      promisify(execFile)(process.execPath, [command, 'worker', '--lease', '1'], {
        env: { ...process.env, MORSELVM_TOKEN: token },
      });
    await expect(start('')).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('MORSELVM_TOKEN') });
    expect((await start('secret')).stdout).toMatch(/^grpc:\/\/127\.0\.0\.1:\d+\n$/);
  });
});

it.each([
  'ray-head:8265',
  {},
  { urls: [], token: 'a' },
  { urls: ['grpc://127.0.0.1:1'] },
  { ray: 'http://127.0.0.1:1', wrokers: 2 },
  { ray: 'http://127.0.0.1:1', certFile: 'cert.pem' },
])('refuses the cluster %j', async (cluster) => {
  expect((await failureOf(() => open({ cluster } as OpenOptions))).code).toBe('INPUT');
});
