import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { canIsolate, isolated, RAY } from '../../bench/cluster/ray.ts';
import { testDatabase, testFolder } from '../support/database.ts';

const TIMEOUT_MS = 300_000;
const canRun = process.env.CI === 'true' || (existsSync(RAY) && canIsolate());

it.runIf(canRun)('runs queries on three nodes of Ray', { timeout: TIMEOUT_MS }, async () => {
  const cwd = testFolder();
  await testDatabase().query(`COPY (SELECT i AS id, i % 20000 AS item, i % 97 AS amount FROM range(200000) r(i))
    TO '${join(cwd, 'sales.parquet')}' (ROW_GROUP_SIZE 10000)`);
  const scenario = isolated(process.execPath, join(import.meta.dirname, 'ray-scenario.ts'));
  const { stdout } = await promisify(execFile)(...scenario, { cwd, timeout: TIMEOUT_MS - 1000, killSignal: 'SIGKILL' });
  expect(stdout.trim().split('\n')).toEqual([
    'answers',
    'outlives a worker, which starts again',
    'says why workers do not start',
    'serves the command, whose workers end with it',
    'names a lost head',
  ]);
});
