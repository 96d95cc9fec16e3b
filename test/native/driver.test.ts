import { execFileSync, spawnSync } from 'node:child_process';
import { machine } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
const driver = `${root}build/test/native/driver`;

// ThreadSanitizer cannot lay out its shadow memory under the wide address randomisation of recent kernels.
const withoutRandomisation = ['setarch', machine(), '--addr-no-randomize'];
const canTurnItOff = spawnSync('setarch', [...withoutRandomisation.slice(1), 'true']).status === 0;
const [command, ...prefix] = canTurnItOff ? [...withoutRandomisation, driver] : [driver];

execFileSync('node', ['scripts/tasks.mjs', 'build:native', 'native_tests'], { cwd: root, stdio: 'pipe' });
const cases = execFileSync(command, prefix, { encoding: 'utf8' }).trim().split('\n');

test.each(cases)('%s', (name) => {
  const { status, stderr } = spawnSync(command, [...prefix, name], {
    encoding: 'utf8',
    env: { ...process.env, TSAN_OPTIONS: 'halt_on_error=1 atexit_sleep_ms=0' },
    timeout: 100_000,
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
