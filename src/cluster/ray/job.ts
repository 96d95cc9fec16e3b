import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { byteSize } from '../../api/options.ts';
import { harmless } from '../../control-codes.ts';
import { MorselError } from '../../errors.ts';
import { newToken } from '../../flight/listener.ts';
import { Connections } from '../connections.ts';
import type { Manager, Roster } from '../crew.ts';
import type { RayOptions } from '../options.ts';
import { Dashboard, HeadLost } from './dashboard.ts';

const START_MS = 120_000;
/** Workers end by themselves, so that no job outlives a client that vanished: this long after the slowest may start. */
const IDLE_SECONDS = 180;
const STARTING_POLL_MS = 200;
const POLL_MS = 1000;
/** A running query outlasts this long a silence of the head. */
const GRACE_MS = 5000;
const LOG_LINES_QUOTED = 10;

/** Ray hands the entry point to a shell and expands `$` in variables, so all that varies travels as hexadecimal. */
const ENTRY_POINT = `python -c 'import os; exec(bytes.fromhex(os.environ["MORSELVM_LAUNCHER"]))'`;
const hex = (text: string): string => Buffer.from(text).toString('hex');

interface Submission {
  readonly id: string;
  readonly connections: Connections;
  /** Empty until all workers have started. */
  urls: readonly string[];
  seenAt: number;
}

/** The value on the last line that ray/launcher.py printed with this label. */
function lastReport<Value>(log: string, label: string): Value | undefined {
  const [, json] = [...log.matchAll(new RegExp(`^morselvm-${label} (.*)\\n`, 'gm'))].at(-1) ?? [];
  return json === undefined ? undefined : JSON.parse(json);
}

/** The workers of one database, as a Ray job. It is submitted at first need, and again if it has ended. */
export class RayJob implements Manager {
  readonly patienceMs: number;
  private readonly options: RayOptions;
  private readonly ca: string | undefined;
  private readonly dashboard: Dashboard;
  private current: Promise<Submission> | undefined;

  constructor(options: RayOptions, ca: string | undefined) {
    this.options = options;
    this.ca = ca;
    this.patienceMs = options.startTimeout ?? START_MS;
    this.dashboard = new Dashboard(options.ray, options.token ?? process.env.RAY_AUTH_TOKEN);
  }

  async roster(signal: AbortSignal): Promise<Roster> {
    const deadline = performance.now() + this.patienceMs;
    for (;;) {
      this.current ??= this.submit();
      const { current } = this;
      const job = await current.catch((error) => {
        if (this.current === current) this.current = undefined;
        throw error;
      });
      const isFresh = job.urls.length > 0 && performance.now() - job.seenAt < POLL_MS;
      const ending = isFresh ? undefined : await this.look(job, signal);
      if (ending !== undefined) {
        if (this.current === current) this.current = undefined;
        job.connections.close();
        if (job.seenAt === 0) throw new MorselError('IO', `The workers did not start on Ray. ${harmless(ending)}`);
      } else if (job.urls.length > 0) {
        return job;
      } else if (performance.now() >= deadline) {
        if (this.current === current) await this.close();
        const problem = `Ray has not started the workers within ${this.patienceMs} ms`;
        throw new MorselError('TIMEOUT', `${problem}. Check that it has the CPUs free, or raise cluster.startTimeout.`);
      } else {
        await sleep(STARTING_POLL_MS, undefined, { signal });
      }
    }
  }

  async watch(signal: AbortSignal): Promise<void> {
    for (let heardAt = performance.now(); ; ) {
      await sleep(POLL_MS, undefined, { signal });
      try {
        const job = await this.current;
        if (job && performance.now() - job.seenAt >= POLL_MS) await this.look(job, signal);
        heardAt = performance.now();
      } catch (error) {
        if (!(error instanceof HeadLost) || performance.now() - heardAt >= GRACE_MS) throw error;
      }
    }
  }

  /** Where the head is gone, so are the workers, or they will be once they have been idle. */
  readonly close = async (): Promise<void> => {
    const { current } = this;
    this.current = undefined;
    process.off('beforeExit', this.close);
    const job = await current?.catch(() => undefined);
    job?.connections.close();
    if (job) await this.dashboard.request('POST', `${job.id}/stop`).catch(() => undefined);
  };

  private async submit(): Promise<Submission> {
    const { workers, threads, memoryLimit, tempDirectory, command, certFile, keyFile } = this.options;
    const root = dirname(createRequire(import.meta.url).resolve('morselvm/package.json'));
    const lease = IDLE_SECONDS + Math.ceil(this.patienceMs / 1000);
    const memory = memoryLimit === undefined ? undefined : `${byteSize(memoryLimit)}B`;
    const flags = { threads, 'memory-limit': memory, 'tls-cert': certFile, 'tls-key': keyFile, lease };
    const config = {
      ...{
        lease,
        workers,
        threads,
        tempDirectory,
        command,
        ownCommand: [process.execPath, join(root, 'dist/cli.cjs')],
      },
      arguments: Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
    };
    const [id, token] = [`morselvm-${crypto.randomUUID()}`, newToken()];
    const launcher = readFileSync(join(root, 'ray/launcher.py'), 'utf8');
    const variables = {
      MORSELVM_LAUNCHER: hex(launcher),
      MORSELVM_JOB: hex(JSON.stringify(config)),
      MORSELVM_TOKEN: token,
    };
    const job = { submission_id: id, entrypoint: ENTRY_POINT, runtime_env: { env_vars: variables } };
    await this.dashboard.request('POST', '', undefined, job);
    process.off('beforeExit', this.close).once('beforeExit', this.close);
    return { id, connections: new Connections(token, this.ca), urls: [], seenAt: 0 };
  }

  /** Learns where the job's workers are. If it has ended, gives why. */
  private async look(job: Submission, signal: AbortSignal): Promise<string | undefined> {
    const details = await this.dashboard.request<{ status: string; message?: string }>('GET', job.id, signal);
    if (!details) return 'The head does not know the job.';
    if (details.status === 'PENDING') return undefined;
    const log = (await this.dashboard.request<{ logs: string }>('GET', `${job.id}/logs`, signal))?.logs ?? '';
    if (details.status !== 'RUNNING') {
      const lastLines = (log || details.message || details.status).trim().split('\n').slice(-LOG_LINES_QUOTED);
      return lastReport<string>(log, 'failure') ?? lastLines.join('\n');
    }
    const urls = lastReport<string[]>(log, 'workers');
    if (urls) Object.assign(job, { urls, seenAt: performance.now() });
    return undefined;
  }
}
