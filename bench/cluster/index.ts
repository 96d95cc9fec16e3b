import { spawnSync } from 'node:child_process';
import { printed } from '../serving/index.ts';
import type { BenchOptions } from '../suite.ts';
import { tpcFiles } from '../suites/tpc.ts';
import { answers } from './answers.ts';
import { isIsolated, isolated } from './ray.ts';
import { scaling } from './scaling.ts';
import { speed } from './speed.ts';

const TRIALS = { ...answers, speed, scaling };

/** Trials on a real Ray cluster. The program starts itself again, in a namespace with no way out. */
export async function cluster(options: BenchOptions): Promise<void> {
  if (!isIsolated()) {
    tpcFiles('tpch', options.scale, 'parquet');
    const { status } = spawnSync(...isolated(process.execPath, ...process.argv.slice(1)), { stdio: 'inherit' });
    process.exitCode = status ?? 1;
    return;
  }
  // The first process of a namespace gets no signal that it does not ask for.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  for (const [name, trial] of Object.entries(TRIALS)) {
    if (options.only.test(name)) console.log([name, ...(await trial(options)).map(printed)].join('\n'));
  }
}
