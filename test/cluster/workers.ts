import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Engine } from '../../src/api/engine.ts';
import type { WorkerAddresses } from '../../src/cluster/options.ts';
import { startWorker } from '../../src/cluster/worker.ts';
import { type Certificate, newToken } from '../../src/flight/listener.ts';
import type { OpenOptions } from '../../src/index.ts';
import { loadArrow } from '../../src/results/arrow-library.ts';

export interface TestWorker {
  readonly url: string;
  readonly engine: Engine;
  /** Breaks its connections, and deletes what it holds. */
  stop(): Promise<void>;
}

export interface TestWorkers extends AsyncDisposable {
  readonly cluster: WorkerAddresses;
  readonly workers: readonly TestWorker[];
}

/** Workers on loopback in this process, each with an engine and a temporary folder of its own. */
export async function startWorkers(count: number, options: OpenOptions = {}, tls?: Certificate): Promise<TestWorkers> {
  const token = newToken();
  const start = async (): Promise<TestWorker> => {
    const tempDirectory = mkdtempSync(join(tmpdir(), 'morselvm-test-'));
    const engine = new Engine({ threads: 2, tempDirectory, ...options }, loadArrow);
    const listener = await startWorker(engine, { host: '127.0.0.1', port: 0, token, tls });
    const stop = async () => {
      await listener.close();
      await engine.close();
      rmSync(tempDirectory, { recursive: true, force: true });
    };
    return { url: listener.url, engine, stop };
  };
  const workers = await Promise.all(Array.from({ length: count }, start));
  return {
    cluster: { urls: workers.map(({ url }) => url), token },
    workers,
    [Symbol.asyncDispose]: async () => void (await Promise.all(workers.map(({ stop }) => stop()))),
  };
}
