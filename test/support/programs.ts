import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { describe, it } from 'vitest';
import { testFolder } from './database.ts';

export const root = join(import.meta.dirname, '../..');

/** `npm test` builds it. */
export const command = join(root, 'dist/cli.cjs');

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** The message with which a query fails where none of the optional packages is installed. */
export function failureWithoutPeers(options: object, sql: string): string {
  const cwd = testFolder();
  cpSync(`${root}/dist`, `${cwd}/dist`, { recursive: true });
  mkdirSync(`${cwd}/node_modules`);
  const { dependencies } = JSON.parse(readFileSync(`${root}/package.json`, 'utf8'));
  for (const name of ['build', ...Object.keys(dependencies).map((own) => `node_modules/${own}`)]) {
    symlinkSync(`${root}/${name}`, `${cwd}/${name}`);
  }
  const script = `require('./dist/index.cjs').open(${JSON.stringify(options)}).query(${JSON.stringify(sql)})
    .catch((error) => console.log(error.message))`;
  return spawnSync(process.execPath, ['-e', script], { cwd, env: {}, encoding: 'utf8' }).stdout;
}

/** A suite that needs a program. Where that is absent, it is skipped with a message, and under CI it fails. */
export function describeWith(program: string, name: string, suite: (path: string) => void): void {
  const path = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  if (path) {
    describe(name, () => suite(path));
    return;
  }
  it(name, (context) => {
    if (process.env.CI === 'true') throw new Error(`${program} is not installed`);
    context.skip(`${program} is not installed`);
  });
}
