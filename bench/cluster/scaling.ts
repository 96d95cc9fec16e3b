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
const REPEATS = 3;
/** One stage whose tasks do next to nothing, and two that also send a partition from each task to each. */
const ONE_STAGE = 'SELECT count(*) FROM orders WHERE o_orderkey % 100 = 0';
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
  const child = spawn(process.execPath, command, {
    env: { ...process.env, MORSELVM_TOKEN: token },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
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
  const growthOf = async (sql: string) => {
    const queries = Array<string>(REPEATS).fill(sql);
    const [few, many] = [await measure(PLANNED, queries), await measure(MANY, queries)];
    return PLACES.map((place) => (many[place] - few[place]) / REPEATS);
  };
  const forTask = (await growthOf(ONE_STAGE)).map((ms) => ms / (MANY - PLANNED));
  const forPartition = (await growthOf(ALL_TO_ALL)).map(
    (ms, at) => Math.max(ms - 2 * (MANY - PLANNED) * forTask[at], 0) / (MANY ** 2 - PLANNED ** 2),
  );

  const stages = stagesOf(tpch.profiles).filter(({ place }) => place === 'workers');
  const exchanges = stages.filter(
    ({ exchange }) => EXCHANGES.shuffles.test(exchange) || EXCHANGES.broadcasts.test(exchange),
  );
  const overheads = (workers: number) =>
    PLACES.map((_, at) => stages.length * workers * forTask[at] + exchanges.length * workers ** 2 * forPartition[at]);
  const copying = megabytes(stagesOf(tpch.profiles, EXCHANGES.broadcasts), 'bytes') * msForMegabyte;
  const divisible = tpch.workers - PLANNED * copying - overheads(PLANNED)[0];
  const serial = Math.max(tpch.coordinator - overheads(PLANNED)[1], 0);

  const model = (workers: number, growth: number): Figure[] => {
    const parts = {
      'divided work': (growth * divisible) / workers,
      'receiving broadcasts': growth * copying,
      'starting tasks and fetching partitions': overheads(workers)[0] / workers,
      'the coordinator, handing out tasks': overheads(workers)[1],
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
    ...PLACES.flatMap((place, at) => [
      { name: `For each task, on the ${place}`, value: forTask[at], unit: 'ms' },
      { name: `For each partition, on the ${place}`, value: forPartition[at], unit: 'ms' },
    ]),
    { name: 'Stages on workers', value: stages.length, unit: '' },
    { name: 'Of those, sent to every worker', value: exchanges.length, unit: '' },
    ...[model(10, 1), model(100, 1), model(100, 10)].flat(),
  ];
}
