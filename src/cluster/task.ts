import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Activity } from '../api/activity.ts';
import { MemoryPressure } from '../api/memory-pressure.ts';
import { Planning } from '../api/plan-context.ts';
import type { Datum } from '../bytecode/program.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { SettingValues } from '../catalog/settings.ts';
import { generateProgram, type Sink } from '../generator/generate.ts';
import type { Column } from '../plan/expression.ts';
import type { Plan } from '../plan/logical.ts';
import { openTarget, writeAtomically } from '../sinks/destinations/open.ts';
import { targetOf, type WriteRequest } from '../sinks/target.ts';
import { Writer } from '../sinks/writer.ts';
import type { Field } from '../types/sql-type.ts';
import { fold } from '../vm/interpreter.ts';
import type { Run } from '../vm/run.ts';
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
  /** Where to write partitions of a COPY in the place of that output, unless this machine lacks the folder above. */
  readonly copy?: (WriteRequest & { readonly fields: readonly Field[] }) | undefined;
  /** Names its files. */
  readonly attempt: number;
}

export interface TaskResult {
  readonly rows: number;
  /** Of each partition that has a file. */
  readonly bytes: readonly (number | undefined)[];
  readonly bytesRead: number;
  /** The folder of the COPY's partitions, if it has written them. */
  readonly folder?: string | undefined;
}

/** Where a task's program ends. */
interface Ending {
  readonly writer: Writer;
  readonly sources: readonly Column[];
  readonly sink: Sink;
  write(run: Run): Promise<Omit<TaskResult, 'bytesRead'>>;
}

function toStore(program: ProgramBuilder, { output, settings, attempt }: Task, store: Store): Ending {
  const { writer, sources, sink } = new ExchangeSink(program, output, settings);
  const write = async (run: Run) => {
    await using files = store.create(attempt);
    return { rows: await writer.write(run, files), bytes: files.bytes };
  };
  return { writer, sources, sink, write };
}

function toFolder(program: ProgramBuilder, { copy, output, settings }: Task, activity: Activity): Ending | undefined {
  if (!copy || !existsSync(dirname(copy.path))) return undefined;
  const { path: folder, fields } = copy;
  const writer = new Writer(program, targetOf(copy, fields), settings);
  const write = async (run: Run) => {
    const opening = openTarget(folder, writer.target, (promise) => activity.until(promise));
    return { rows: await writeAtomically(folder, opening, (files) => writer.write(run, files)), bytes: [], folder };
  };
  return { writer, sources: output.columns, sink: writer.sink, write };
}

/**
 * Runs a plan to its end. The first run takes its snapshots before this returns. Where `mayRestart`, a lack of memory
 * has it start again with more spilling.
 */
export async function runTask(
  activity: Activity,
  plan: Plan,
  task: Task,
  store: Store,
  mayRestart: boolean,
): Promise<TaskResult> {
  const { settings, parameters, clock, lastId } = task;
  const pressure = new MemoryPressure(activity);
  activity.clock = clock;
  for (;;) {
    const builder = new ProgramBuilder(fold);
    const planning = new Planning(settings, activity.engine.budget, lastId);
    const spilling = pressure.policyFor({ plan: planning, files: [] });
    const { writer, sources, sink, write } = toFolder(builder, task, activity) ?? toStore(builder, task, store);
    generateProgram(builder, { plan, sources }, sink, { ...settings, spilling });
    writer.finish();
    const run = activity.startOnlyRun(builder.finish(), parameters);
    pressure.watch(run, spilling.largestPlain);
    try {
      return { ...(await write(run)), bytesRead: run.statistics.bytesRead };
    } catch (error) {
      if (!mayRestart || !(await pressure.relieve(error))) throw error;
    }
  }
}
