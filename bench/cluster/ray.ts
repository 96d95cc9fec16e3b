// A real Ray cluster on one machine. Ray looks up outside addresses as it starts, so it runs only where there are none.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const RAY = process.env.MORSELVM_RAY ?? fileURLToPath(new URL('../../.deps/ray/bin/ray', import.meta.url));

const START_MS = 100_000;
const OBJECT_STORE_BYTES = 80e6;

/**
 * The command that runs a program with loopback as its only network. It is the first process of its own namespace, so
 * all that it starts ends with it.
 */
export function isolated(...program: string[]): [string, string[]] {
  const namespaces = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'];
  return [
    'unshare',
    [...namespaces, 'sh', '-c', 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', 'sh', ...program],
  ];
}

export const isIsolated = (): boolean => process.pid === 1 && Object.keys(networkInterfaces()).join() === 'lo';

export const canIsolate = (): boolean => spawnSync(...isolated('true')).status === 0;

/** The processes of this namespace whose command lines pass a test. */
function processes(test: (words: string[]) => boolean): number[] {
  return globSync('/proc/[0-9]*/cmdline').flatMap((path) => {
    try {
      return test(readFileSync(path, 'utf8').split('\0')) ? Number(path.split('/')[2]) : [];
    } catch {
      return [];
    }
  });
}

function kill(id: number): void {
  try {
    process.kill(id, 'SIGKILL');
  } catch {
    // It has ended already, with another that was killed.
  }
}

/** Node 0 is the head. Each node has its own address, from 127.0.0.2 on. */
export class RayCluster implements Disposable {
  readonly url = 'http://127.0.0.2:8265';
  /** The dashboard asks for it. */
  readonly token = crypto.randomUUID();
  /** For the workers' files. */
  readonly tempDirectory: string;
  private readonly folder = mkdtempSync(join(tmpdir(), 'ray-'));
  private readonly nodes: ChildProcess[] = [];

  static async start(nodes: number): Promise<RayCluster> {
    if (!isIsolated()) throw new Error('Ray may be started only under isolated().');
    const cluster = new RayCluster();
    try {
      await cluster.addNode(['--head', '--port=6379', '--dashboard-host=127.0.0.2']);
      // Nodes that start at once pick the same names for their sockets.
      for (let node = 1; node < nodes; node++) await cluster.addNode(['--address=127.0.0.2:6379']);
    } catch (error) {
      cluster[Symbol.dispose]();
      throw error;
    }
    return cluster;
  }

  private constructor() {
    this.tempDirectory = join(this.folder, 'workers');
    mkdirSync(this.tempDirectory);
  }

  private static hostOf = (node: number): string => `127.0.0.${node + 2}`;

  private async addNode(role: readonly string[]): Promise<void> {
    const node = this.nodes.length;
    const log = join(this.folder, `node-${node}.log`);
    const ports = 20_000 + node * 1000;
    const options = [
      ...[
        `--node-ip-address=${RayCluster.hostOf(node)}`,
        '--num-cpus=1',
        `--object-store-memory=${OBJECT_STORE_BYTES}`,
      ],
      ...[
        `--min-worker-port=${ports + 1}`,
        `--max-worker-port=${ports + 999}`,
        `--dashboard-agent-listen-port=${ports}`,
      ],
      ...(node === 0 ? [`--temp-dir=${this.folder}`] : []),
    ];
    const env = {
      ...{
        ...process.env,
        PATH: dirname(RAY) + delimiter + process.env.PATH,
        HOME: this.folder,
        PYTHONUNBUFFERED: '1',
      },
      ...{
        TMPDIR: this.tempDirectory,
        RAY_USAGE_STATS_ENABLED: '0',
        RAY_AUTH_MODE: 'token',
        RAY_AUTH_TOKEN: this.token,
      },
    };
    const output = openSync(log, 'w');
    const child = spawn(RAY, ['start', '--block', '--disable-usage-stats', ...role, ...options], {
      ...{ env, detached: true },
      stdio: ['ignore', output, output],
    });
    this.nodes.push(child);
    await once(child, 'spawn');
    child.unref();
    for (const deadline = performance.now() + START_MS; !readFileSync(log, 'utf8').includes('runtime started'); ) {
      if (child.exitCode !== null || performance.now() > deadline)
        throw new Error(`Ray did not start: ${readFileSync(log)}`);
      await sleep(100);
    }
  }

  /** The ids of the morselvm workers, on one node or on all. */
  workers(node?: number): number[] {
    const isThere = (host: string) => node === undefined || host === RayCluster.hostOf(node);
    return processes((words) => words[2] === 'worker' && words[3] === '--host' && isThere(words[4]));
  }

  /** The partitions that workers hold. */
  partitions(): string[] {
    return globSync(join(this.tempDirectory, '*/.morselvm-*/*'));
  }

  /** Resolves once a node's worker has written part of a shuffle, or with false once the query is over. */
  async untilShuffling(node: number, query: Promise<unknown>): Promise<boolean> {
    const [worker] = this.workers(node);
    const [, folder] = /\0TMPDIR=([^\0]*)/.exec(`\0${readFileSync(`/proc/${worker}/environ`, 'utf8')}`) ?? [];
    let isOver = false;
    const end = () => (isOver = true);
    query.then(end, end);
    for (; !isOver; await sleep(2)) {
      if (globSync(join(folder, '.morselvm-*/*')).some((path) => statSync(path, { throwIfNoEntry: false })?.size))
        return true;
    }
    return false;
  }

  killWorker(node: number): void {
    this.workers(node).forEach(kill);
  }

  /** As if its machine had lost power. */
  killNode(node: number): void {
    const address = RayCluster.hostOf(node);
    const own = processes((words) =>
      words.some((word) => word === `--node-ip-address=${address}` || word === `--node_ip_address=${address}`),
    );
    [-(this.nodes[node].pid as number), ...own, ...this.workers(node)].forEach(kill);
  }

  [Symbol.dispose](): void {
    for (const node of this.nodes.keys()) this.killNode(node);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
