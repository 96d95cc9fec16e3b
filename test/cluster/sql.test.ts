import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { playFile } from '../support/sqllogictest.ts';
import { startWorkers, type TestWorkers } from './workers.ts';

const folder = fileURLToPath(new URL('../sql/', import.meta.url));
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.test'));

/** Each statement is many tasks, so by default only the files on operators and on values are played. */
const everything = process.env.MORSELVM_FULL_CORPUS === '1';
const cases = files
  .filter((file) => everything || /^operators\/|^nested\/(values|lambdas)/.test(file))
  .flatMap((file) => (everything ? ['shuffle', 'by_cost'] : ['shuffle']).map((mode) => [file, mode]));

let running: TestWorkers;
beforeAll(async () => {
  running = await startWorkers(3, { tier: 'interpreted' });
});
afterAll(() => running[Symbol.asyncDispose]());

it.each(cases.sort())('%s, %s', async (file, mode) => {
  const setup = [`SET force_distribution = '${mode}'`];
  const { played, failures } = await playFile(folder + file, { cluster: running.cluster, tier: 'interpreted', setup });
  expect(failures.slice(0, 5)).toEqual([]);
  expect(played).toBeGreaterThan(0);
});
