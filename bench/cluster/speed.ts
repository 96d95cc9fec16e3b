import { strictEqual } from 'node:assert';
import type { Profile } from '../../src/index.ts';
import { difference } from '../answers.ts';
import { type Figure, percentile } from '../serving/figure.ts';
import type { BenchOptions } from '../suite.ts';
import { tpcFiles, tpcQueries } from '../suites/tpc.ts';
import { onRay, openOver } from './databases.ts';
import { RayCluster } from './ray.ts';
import { sum, traffic } from './traffic.ts';

const WORKERS = 2;
const MOST_SLOWDOWN = 2;

/** Two nodes with a one-thread worker each, against one process with two threads. They take turns at each run. */
export async function speed(options: BenchOptions): Promise<Figure[]> {
  const folder = tpcFiles('tpch', options.scale, 'parquet');
  using ray = await RayCluster.start(WORKERS);
  await using local = await openOver(folder, { threads: WORKERS });
  await using wide = await openOver(folder, onRay(ray));
  const results: { name: string; localMs: number; wideMs: number; profile: Profile }[] = [];
  for (const { name, sql } of tpcQueries(options, 'tpch')) {
    const [alone, together] = [local, wide].map((db) => db.query(String(sql)));
    strictEqual(difference(await together.texts(), await alone.texts(), 'in order'), undefined, name);
    const runs: Profile[][] = [];
    while (runs.length < options.runs) runs.push([await alone.profile(), await together.profile()]);
    const [localMs, wideMs] = [0, 1].map((side) =>
      percentile(
        runs.map((run) => run[side].totalMs),
        0.5,
      ),
    );
    results.push({ name, localMs, wideMs, profile: runs[0][1] });
  }
  const [localMs, wideMs] = [sum(results.map(({ localMs }) => localMs)), sum(results.map(({ wideMs }) => wideMs))];
  return [
    ...results.map(({ name, localMs, wideMs }) => ({
      name: `${name}, ${localMs.toFixed()} ms locally`,
      value: wideMs / localMs,
      unit: 'x',
    })),
    { name: 'One process', value: localMs, unit: 'ms' },
    { name: 'Two workers', value: wideMs, unit: 'ms' },
    { name: 'Slowdown', value: wideMs / localMs, unit: 'x', most: MOST_SLOWDOWN },
    ...traffic(results.map(({ profile }) => profile)),
  ];
}
