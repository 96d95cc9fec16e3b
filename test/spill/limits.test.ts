import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { scalar, testDatabase, testFolder } from '../support/database.ts';

it('takes three quarters of the memory that the container allows', async () => {
  const constrained = vi.spyOn(process, 'constrainedMemory').mockReturnValue(16e6);
  onTestFinished(() => constrained.mockRestore());
  const { peakMemoryBytes, spilledBytes } = await testDatabase().query('FROM range(2000000) ORDER BY -range').profile();
  expect(peakMemoryBytes).toBeLessThanOrEqual(12e6);
  expect(spilledBytes).toBeGreaterThan(0);
});

it.runIf(process.platform === 'linux')('takes as many threads as the process is allowed CPUs', () => {
  const [, cpu] = /^Cpus_allowed_list:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'));
  const script = `import { open } from ${JSON.stringify(new URL('../../src/index.ts', import.meta.url).href)};
    console.log(String(await open().query("SELECT current_setting('threads')").values()))`;
  const command = ['--cpu-list', cpu, process.execPath, '--input-type=module', '-e', script];
  expect(execFileSync('taskset', command, { encoding: 'utf8' })).toBe('1\n');
});

it('reads a file in smaller morsels where memory is short', async () => {
  const path = `${testFolder({ 'a.csv': `n,text\n${`1,${'x'.repeat(97)}\n`.repeat(300_000)}` })}/a.csv`;
  const db = testDatabase({ memoryLimit: '2MB', tier: 'optimized' });
  const sql = `SELECT sum(n) FROM '${path}'`;
  expect(await scalar(db, sql)).toBe(300_000);
  const [scan] = (await db.query(sql).profile()).pipelines;
  expect(scan.morselSizes.max).toBeLessThanOrEqual(500_000);
});
