import type { Database, OpenOptions } from '../../src/index.ts';
import type { BenchOptions } from '../suite.ts';
import { endurance } from './endurance.ts';
import type { Figure } from './figure.ts';
import { LOADS, underLoad } from './load.ts';

/** The bundle, whose types exist only after a build. */
const PACKAGE: string = 'morselvm';

export type Trial = (db: Database) => Promise<Figure[]>;

const TRIALS: Record<string, Trial> = {
  '100,000 distinct queries': endurance,
  ...Object.fromEntries(
    Object.entries(LOADS).map(([name, load]) => [`Beside ${name}`, (db: Database) => underLoad(db, load)]),
  ),
};

export function printed({ name, value, unit, most }: Figure): string {
  const verdict = most === undefined ? '' : `${value <= most ? 'within' : 'MISSES'} ${most.toFixed(1)}`;
  return `  ${name.padEnd(42)} ${value.toFixed(2).padStart(9)} ${unit.padEnd(3)} ${verdict}`.trimEnd();
}

/** Gives each trial a database. Trials have targets of their own, and no other engine takes part. */
export async function runTrials(
  trials: Record<string, Trial>,
  { threads, memoryLimit, only }: BenchOptions,
): Promise<void> {
  const { open }: { open(options: OpenOptions): Database } = await import(PACKAGE);
  for (const [name, trial] of Object.entries(trials)) {
    if (!only.test(name)) continue;
    const db = open({ threads, memoryLimit });
    console.log([name, ...(await trial(db)).map(printed)].join('\n'));
    await db.close();
  }
}

/** Trials of a process that serves other work too. */
export const serving = (options: BenchOptions): Promise<void> => runTrials(TRIALS, options);
