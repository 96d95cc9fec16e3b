// Run by ray.test.ts, as the first process of a namespace with no way out. Its folder holds sales.parquet.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { globSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { RayCluster } from '../../bench/cluster/ray.ts';
import { open } from '../../src/index.ts';
import { command } from '../support/programs.ts';

const SQL = `SELECT count(*) AS n, sum(total) AS total FROM
  (SELECT a.id, b.id, sum(a.amount) AS total FROM 'sales.parquet' a JOIN 'sales.parquet' b USING (item) GROUP BY ALL)`;
const ENDLESS = `SELECT count(*) FROM 'sales.parquet' a, 'sales.parquet' b, 'sales.parquet' c WHERE a.id + b.id <> c.id * 3`;

async function until(test: () => boolean): Promise<void> {
  for (const deadline = performance.now() + 60_000; !test(); await sleep(50))
    assert.ok(performance.now() < deadline, String(test));
}

using ray = await RayCluster.start(3);
const { url, token, tempDirectory } = ray;
const expected = await open().query(SQL);
const db = open({ cluster: { ray: url, token, tempDirectory } });

assert.deepEqual(await db.query(SQL), expected);
assert.deepEqual(
  [0, 1, 2].map((node) => ray.workers(node).length),
  [1, 1, 1],
);
console.log('answers');

const [before] = ray.workers(1);
const rows = db.query(SQL).then((rows) => rows);
assert.ok(await ray.untilShuffling(1, rows));
ray.killWorker(1);
assert.deepEqual(await rows, expected);
await until(() => ray.workers(1).some((id) => id !== before) && ray.partitions().length === 0);
console.log('outlives a worker, which starts again');

await assert.rejects(open({ cluster: url }).query(SQL), { code: 'PERMISSION', message: /RAY_AUTH_TOKEN/ });
const missing = open({ cluster: { ray: url, token, workers: 1, command: ['no-such-morselvm'] } });
await assert.rejects(missing.query(SQL), { code: 'IO', message: /did not start.*no-such-morselvm/ });
console.log('says why workers do not start');

const env = { ...process.env, RAY_AUTH_TOKEN: token };
const { stdout } = await promisify(execFile)(process.execPath, [command, '--cluster', url, '--format', 'json', SQL], {
  env,
});
assert.deepEqual(JSON.parse(stdout), expected);
await until(() => ray.workers().length === 3);
await until(() => globSync(`${tempDirectory}/morselvm-*`).length === 3);
console.log('serves the command, whose workers end with it');

const endless = db.query(ENDLESS).then((rows) => rows);
await ray.untilShuffling(1, endless);
ray.killNode(0);
const lost = { code: 'IO', message: /The Ray head at 'http:\/\/127.0.0.2:8265.*' cannot be reached/ };
await assert.rejects(endless, lost);
await assert.rejects(db.query(SQL), lost);
assert.deepEqual(await db.query('SELECT 1 AS one'), [{ one: 1 }]);
await db.close();
console.log('names a lost head');
