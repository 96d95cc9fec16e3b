import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { freePorts } from '../support/programs.ts';

process.env.AWS_EC2_METADATA_DISABLED = 'true';

const folders = [join(import.meta.dirname, '../../.deps/seaweedfs/bin'), ...process.env.PATH.split(delimiter)];
export const weed = folders.map((folder) => join(folder, 'weed')).find(existsSync);

/** Starts SeaweedFS on loopback, with the buckets `lake` and `public`. Anyone may read the second. */
export async function startS3() {
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-s3-'));
  const credentials = { accessKeyId: 'test-key-id', secretAccessKey: 'test-secret' };
  const keys = [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }];
  const identities = [
    { name: 'test', credentials: keys, actions: ['Admin', 'Read', 'List', 'Write'] },
    { name: 'anonymous', actions: ['Read:public'] },
  ];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const services = ['s3', 'master', 'volume', 'filer'].flatMap((name) => [`${name}.port`, `${name}.port.grpc`]);
  const ports = await freePorts(services.length);
  const flags = [
    ...['ip=127.0.0.1', 'ip.bind=127.0.0.1', 's3.ip.bind=127.0.0.1', 'master.telemetry=false', 's3.port.iceberg=0'],
    ...services.map((service, at) => `${service}=${ports[at]}`),
    ...[
      's3',
      `s3.config=${folder}/s3.json`,
      `dir=${folder}`,
      'master.peers=none',
      'volume.max=64',
      'master.volumeSizeLimitMB=64',
    ],
    ...[`filer.localSocket=${folder}/filer.sock`, `s3.localSocket=${folder}/s3.sock`],
  ];
  const server = spawn(weed, ['server', ...flags.map((flag) => `-${flag}`)], {
    cwd: folder,
    env: { TMPDIR: folder },
    stdio: 'ignore',
  });
  const exited = once(server, 'exit');
  const options = { endpoint: `http://127.0.0.1:${ports[0]}`, region: 'us-east-1', credentials };
  const client = new S3Client({ ...options, credentials: { ...credentials }, forcePathStyle: true, maxAttempts: 1 });
  const put = (Key, Body, Bucket = 'lake') => client.send(new PutObjectCommand({ Bucket, Key, Body }));
  const stop = async () => {
    client.destroy();
    server.kill('SIGKILL');
    await exited;
    // No option moves these.
    for (const [at, service] of services.entries()) {
      rmSync(`/tmp/seaweedfs-${service.replace('.port.', '-')}-${ports[at]}.sock`, { force: true });
    }
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const patience = { timeout: 90_000, interval: 250 };
    for (const Bucket of ['lake', 'public'])
      await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket })), patience);
    await vi.waitFor(() => put('ready', 'x'), patience);
  } catch (error) {
    await stop();
    throw error;
  }
  return { options, put, stop };
}
