// A model of larger clusters. Two workers stand in for many: each name that a worker is given gets tasks and files of its
// own, so the bytes and the CPU time are those of so many workers. docs/cluster.md says what the model leaves out.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Profile } from '../../src/index.ts';
import { benchPath } from '../data.ts';
import type { Figure } from '../serving/figure.ts';
import type { BenchOptions } from '../suite.ts';
import { tpcFiles, tpcQueries } from '../suites/tpc.ts';
import { openOver } from './databases.ts';
import { EXCHANGES, megabytes, stagesOf, sum, traffic } from './traffic.ts';

/** The plans are made for so many workers. */
const PLANNED = 10;
const MANY = 40;
const MS_FOR_TICK = 10;
/** Two stages that do next to nothing but send a partition from each task to each. */
const ALL_TO_ALL = 'SELECT count(*) FROM (SELECT DISTINCT o_orderkey FROM orders WHERE o_orderkey % 100 = 0)';
const ONE_COLUMN = 'SELECT l_partkey FROM lineitem';

/** CPU milliseconds. */
interface Cost {
  readonly workers: number;
  readonly coordinator: number;
}
const PLACES = ['workers', 'coordinator'] as const;

async function startWorker(token: string) {
  const command = [benchPath('../dist/cli.cjs'), 'worker', '--threads=1', '--lease=3600'];
  const child = spawn(process.execPath, command, { env: { ...process.env, MORSELVM_TOKEN: token } });
  const [url] = await once(child.stdout, 'data');
  return { url: String(url).trim(), id: child.pid as number, [Symbol.dispose]: () => void child.stdin.end() };
}

const cpuOf = (id: number): number =>
  sum(readFileSync(`/proc/${id}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13).map(Number)) * MS_FOR_TICK;

export async function scaling(options: BenchOptions): Promise<Figure[]> {
  const folder = tpcFiles('tpch', options.scale, 'parquet');
  const token = crypto.randomUUID();
  using first = await startWorker(token);
  using second = await startWorker(token);

  /** The cost of the second run of each query. */
  async function measure(tasks: number, queries: readonly string[]): Promise<Cost & { profiles: Profile[] }> {
    const urls = Array.from({ length: tasks }, (_, task) => (task % 2 ? second : first).url);
    await using db = await openOver(folder, { cluster: { urls, token } });
    const used = () => [cpuOf(first.id) + cpuOf(second.id), cpuOf(process.pid)];
    const cost = { workers: 0, coordinator: 0, profiles: [] as Profile[] };
    for (const sql of queries) {
      await db.query(sql).profile();
      const before = used();
      cost.profiles.push(await db.query(sql).profile());
      for (const [at, ms] of used().entries()) cost[PLACES[at]] += ms - before[at];
    }
    return cost;
  }

  const tpch = await measure(
    PLANNED,
    tpcQueries(options, 'tpch').map(({ sql }) => String(sql)),
  );
  const column = await measure(2, [ONE_COLUMN]);
  const msForMegabyte = (column.workers + column.coordinator) / megabytes(stagesOf(column.profiles), 'bytes');
  const [few, many] = [await measure(PLANNED, [ALL_TO_ALL]), await measure(MANY, [ALL_TO_ALL])];
  const [forWorker, forCoordinator] = PLACES.map((place) => (many[place] - few[place]) / (MANY ** 2 - PLANNED ** 2));

  const exchanges = stagesOf(tpch.profiles).filter(({ place, exchange }) => {
    return place === 'workers' && (EXCHANGES.shuffles.test(exchange) || EXCHANGES.broadcasts.test(exchange));
  }).length;
  const copying = megabytes(stagesOf(tpch.profiles, EXCHANGES.broadcasts), 'bytes') * msForMegabyte;
  const partitions = (workers: number) => exchanges * workers ** 2;
  const divisible = tpch.workers - PLANNED * copying - partitions(PLANNED) * forWorker;
  const serial = Math.max(tpch.coordinator - partitions(PLANNED) * forCoordinator, 0);

  const model = (workers: number, growth: number): Figure[] => {
    const parts = {
      'divided work': (growth * divisible) / workers,
      'receiving broadcasts': growth * copying,
      'fetching partitions': (partitions(workers) * forWorker) / workers,
      'the coordinator, handing out tasks': partitions(workers) * forCoordinator,
      'the coordinator, all else': growth * serial,
    };
    const name = `MODEL: ${workers} workers, scale factor ${options.scale * growth}`;
    return [
      [name, sum(Object.values(parts))] as const,
      ...Object.entries(parts).map(([part, ms]) => [`  ${part}`, ms] as const),
    ].map(([name, ms]) => ({ name, value: ms / 1000, unit: 's' }));
  };
  return [
    ...traffic(tpch.profiles),
    ...PLACES.map((place) => ({ name: `CPU time of the ${place}`, value: tpch[place] / 1000, unit: 's' })),
    { name: 'CPU time to write, send and read 1 MB', value: msForMegabyte, unit: 'ms' },
    { name: 'For each partition, on workers', value: forWorker, unit: 'ms' },
    { name: 'For each partition, on the coordinator', value: forCoordinator, unit: 'ms' },
    { name: 'Exchanges between all pairs of workers', value: exchanges, unit: '' },
    ...[model(10, 1), model(100, 1), model(100, 10)].flat(),
  ];
}
