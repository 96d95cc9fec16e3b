import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { FlightClient } from '../../src/flight/client.ts';
import { failureOf, testFolder } from '../support/database.ts';
import { command, root } from '../support/programs.ts';
import { asker, certificate, lacksClients, python } from './support.ts';

const FILES = { 'a.csv': 'n\n1\n', 'b.csv': 'n\n2\n', 'init.sql': 'CREATE TABLE twice AS SELECT 2 * n FROM a' };

async function start(cwd: string, args: string, MORSELVM_TOKEN = '') {
  const env = { ...process.env, MORSELVM_TOKEN };
  const child = spawn(process.execPath, [command, 'serve', '--port', '0', ...args.split(' ')], { cwd, env });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  await vi.waitFor(() => expect(log).toContain('Serving'), 30_000);
  const [, url, token = MORSELVM_TOKEN] = /at (\S+)\n(?:Token: (\S+))?/.exec(log) ?? [];
  const client = new FlightClient(url, { token, ca: certificate().cert });
  onTestFinished(() => client[Symbol.dispose]());
  return { child, url, client, ask: asker(client), log: () => log, exit: once(child, 'exit') };
}

describe('morselvm serve', () => {
  it('makes a token, and serves the named tables and nothing else', async () => {
    const { ask } = await start(testFolder(FILES), '-t a=a.csv --init init.sql');
    expect(await ask('FROM a, twice')).toEqual([[1, 2]]);
    expect((await failureOf(ask("FROM 'b.csv'"))).code).toBe('PERMISSION');
  });

  it('takes a token, a certificate and folders', async () => {
    const [cwd, other] = [testFolder(certificate()), testFolder(FILES)];
    const args = `--tls-cert cert --tls-key key --read-only --file-access ${other} --file-access elsewhere`;
    const { ask, log } = await start(cwd, args, 'from-the-environment');
    expect(await ask(`FROM '${other}/b.csv'`)).toEqual([[2]]);
    expect((await failureOf(ask('CREATE TABLE t (n INTEGER)'))).message).toContain('read-only');
    expect(log()).toMatch(/^Serving Arrow Flight SQL at grpc\+tls:\/\/127\.0\.0\.1:\d+\n$/);
  });

  it('ends a running stream before it obeys SIGTERM', async () => {
    const { child, client, log, exit } = await start(testFolder(), '--threads 1');
    const stream = client.call('DoGet', [{ ticket: Buffer.from('FROM range(5000000)') }]);
    await stream.next();
    child.kill('SIGTERM');
    await vi.waitFor(() => expect(log()).toContain('Waiting'), 10_000);
    let bytes = 0;
    for await (const { body = [] } of stream) bytes += body[0].length;
    expect([bytes, await exit]).toEqual([40_000_000, [0, null]]);
  });

  it.skipIf(lacksClients())('answers the example client', async () => {
    const { url } = await start(testFolder({ 'a.csv': 'city,fare\nOslo,30\nOslo,5\n' }), '-t trips=a.csv', 'sesame');
    const env = { ...process.env, MORSELVM_TOKEN: 'sesame' };
    const { stdout } = await promisify(execFile)(python, [join(root, 'examples/flight-client.py'), url], { env });
    expect(stdout).toBe("[('Norway', 30.0)]\n");
  });

  it.each([
    ['--host 0.0.0.0', 2, 'TLS'],
    ['--tls-cert cert', 2, 'go together'],
    ['--max-queries none', 2, 'whole number'],
    ['-t a=absent.csv', 1, 'absent.csv'],
  ])('refuses %s', (args, code, text) => {
    const call = [command, 'serve', '--port', '0', ...args.split(' ')];
    const { status, stderr } = spawnSync(process.execPath, call, { encoding: 'utf8', timeout: 30_000 });
    expect([status, stderr]).toEqual([code, expect.stringContaining(text)]);
  });
});
