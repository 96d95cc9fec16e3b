import type { Activity } from '../api/activity.ts';
import { MemoryPressure } from '../api/memory-pressure.ts';
import { Planning } from '../api/plan-context.ts';
import type { Datum } from '../bytecode/program.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { SettingValues } from '../catalog/settings.ts';
import { generateProgram } from '../generator/generate.ts';
import type { Plan } from '../plan/logical.ts';
import { fold } from '../vm/interpreter.ts';
import { ExchangeSink, type Output } from './exchange/sink.ts';
import type { Store } from './exchange/store.ts';

/** What all the tasks of one run of a statement share. */
export interface Circumstances {
  readonly settings: SettingValues;
  readonly parameters: readonly Datum[];
  readonly clock: number;
  /** Of the columns in its plans. */
  readonly lastId: number;
}

export interface Task extends Circumstances {
  readonly output: Output;
  /** Names its files. */
  readonly attempt: number;
}

export interface TaskResult {
  readonly rows: number;
  /** Of each partition that has a file. */
  readonly bytes: readonly (number | undefined)[];
  readonly bytesRead: number;
}

/**
 * Runs a plan into the store. The first run takes its snapshots before this returns. Where `mayRestart`, a lack of memory
 * has it start again with more spilling.
 */
export async function runTask(
  activity: Activity,
  plan: Plan,
  task: Task,
  store: Store,
  mayRestart: boolean,
): Promise<TaskResult> {
  const { settings, parameters, clock, lastId, output, attempt } = task;
  const pressure = new MemoryPressure(activity);
  activity.clock = clock;
  for (;;) {
    const builder = new ProgramBuilder(fold);
    const planning = new Planning(settings, activity.engine.budget, lastId);
    const spilling = pressure.policyFor({ plan: planning, files: [] });
    const { writer, sources, sink } = new ExchangeSink(builder, output, settings);
    generateProgram(builder, { plan, sources }, sink, { ...settings, spilling });
    writer.finish();
    const run = activity.startOnlyRun(builder.finish(), parameters);
    pressure.watch(run, spilling.largestPlain);
    try {
      await using files = store.create(attempt);
      const rows = await writer.write(run, files);
      return { rows, bytes: files.bytes, bytesRead: run.statistics.bytesRead };
    } catch (error) {
      if (!mayRestart || !(await pressure.relieve(error))) throw error;
    }
  }
}
