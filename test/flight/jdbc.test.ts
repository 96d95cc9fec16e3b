import { execFile } from 'node:child_process';
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { served } from './support.ts';

const [driver] = globSync(process.env.MORSELVM_JDBC ?? join(import.meta.dirname, '../../.deps/jdbc/*.jar'));
const OPTIONS = [
  '--add-opens=java.base/java.nio=ALL-UNNAMED',
  '--sun-misc-unsafe-memory-access=allow',
  '-Duser.timezone=UTC',
  '-XX:TieredStopAtLevel=1',
];

it.skipIf(!driver)('answers the JDBC driver', async () => {
  const { server } = await served();
  const URL = `jdbc:arrow-flight-sql://127.0.0.1:${server.port}?useEncryption=false`;
  const args = [...OPTIONS, '--class-path', driver, join(import.meta.dirname, 'Jdbc.java')];
  const { stdout } = await promisify(execFile)('java', args, { env: { ...process.env, URL, TOKEN: server.token } });
  expect(stdout.trim().split('\n')).toEqual([
    'query: [7.25, 30.00]',
    'parameters: [2]',
    "text: [it's]",
    'constant: [292]',
    'times: [2024-02-29 01:02:03 2024-02-29 01:02:03.456 1.5]',
    'batch: [2]',
    'update: 2',
    'script: [1]',
    'tables: [trips]',
    'columns: [id, city, fare]',
    'digits: [2]',
    'scale: 2',
    'unanswered: []',
  ]);
});
