import { setTimeout } from 'node:timers/promises';
import { difference, withoutLimit } from './answers.ts';
import { Process, type Timing } from './process.ts';
import type { BenchOptions, Sql, Workload } from './suite.ts';

/** Lets work that an engine does after its answer, such as compiling or freeing, end before the next one's turn. */
const PAUSE_MS = 15;

export interface Measurement {
  readonly contender: string;
  readonly firstMs: number;
  readonly hotMs: number;
  readonly peakBytes: number;
}

export interface QueryResult {
  readonly name: string;
  readonly measurements: readonly Measurement[];
  /** Set where a query failed, or where the answers differ. */
  readonly fault?: string | undefined;
}

export interface WorkloadResult {
  readonly name: string;
  readonly contenders: readonly string[];
  readonly setup: readonly (Timing & { contender: string })[];
  readonly queries: readonly QueryResult[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

async function checkAnswers([ours, ...others]: readonly Process[], sql: Sql): Promise<string | undefined> {
  const actual = await ours.answer(sql);
  for (const other of others) {
    const strictly = difference(actual, await other.answer(sql), 'in order');
    const fault =
      strictly && difference(await ours.answer(sql, withoutLimit), await other.answer(sql, withoutLimit), 'any order');
    if (fault) return `differs from ${other.contender.label}: ${fault}`;
  }
  return undefined;
}

async function measureQuery(processes: readonly Process[], name: string, sql: Sql, runs: number): Promise<QueryResult> {
  const timings = processes.map((): Timing[] => []);
  try {
    for (let run = 0; run <= runs; run++) {
      for (const [index, each] of processes.entries()) {
        timings[index].push(await each.time(sql));
        await setTimeout(PAUSE_MS);
      }
    }
    const measurements = timings.map(([first, ...hot], index) => ({
      contender: processes[index].contender.label,
      firstMs: first.ms,
      hotMs: median((hot.length > 0 ? hot : [first]).map(({ ms }) => ms)),
      peakBytes: Math.max(first.peakBytes, ...hot.map(({ peakBytes }) => peakBytes)),
    }));
    return { name, measurements, fault: await checkAnswers(processes, sql) };
  } catch (error) {
    return { name, measurements: [], fault: (error as Error).message };
  }
}

/** Runs each query on each contender in turn, again and again, and then compares their answers. */
export async function measure(workload: Workload, options: BenchOptions): Promise<WorkloadResult> {
  const processes = workload.contenders.map((contender) => new Process(contender));
  try {
    const setup: WorkloadResult['setup'][number][] = [];
    for (const each of processes) {
      const steps: Timing[] = [];
      for (const sql of workload.setup) steps.push(await each.time(sql));
      const ms = steps.reduce((sum, step) => sum + step.ms, 0);
      if (steps.length > 0)
        setup.push({
          contender: each.contender.label,
          ms,
          peakBytes: Math.max(...steps.map((step) => step.peakBytes)),
        });
    }
    const queries: QueryResult[] = [];
    for (const { name, sql } of workload.queries)
      queries.push(await measureQuery(processes, name, sql, workload.runs ?? options.runs));
    return { name: workload.name, contenders: workload.contenders.map(({ label }) => label), setup, queries };
  } finally {
    await Promise.all(processes.map((each) => each.close()));
  }
}
