import type { Action, Program } from '../bytecode/program.ts';
import type { PipelineStatistics } from './statistics.ts';
import { costsOf } from './tiering.ts';

/** The pipeline that is running. */
export interface OpenPipeline {
  readonly index: number;
  readonly units: number;
  readonly remaining: number;
}

/** A source of unknown length says that it has more units than this. */
const UNBOUNDED = 2 ** 63;

/** The pipelines of the actions, and whether each may run more than once. */
function* pipelinesOf(actions: readonly Action[], repeats = false): Generator<[index: number, repeats: boolean]> {
  for (const action of actions) {
    if (action.kind === 'run') yield [action.pipeline, repeats];
    else if (action.kind === 'repeat') yield* pipelinesOf(action.body, true);
  }
}

/**
 * Estimates the share of a run that is done, weighing each pipeline by its expected cost. `step` counts the program's
 * actions that have ended. It is undefined while an input of unknown length is read.
 */
export function fractionDone(
  { actions, pipelines }: Program,
  step: number,
  ended: readonly PipelineStatistics[],
  open: OpenPipeline | undefined,
): number | undefined {
  if (open && open.remaining >= UNBOUNDED) return undefined;
  const claimed = open && open.units < UNBOUNDED ? open.units - open.remaining : 0;
  let done = 0;
  let total = 0;
  for (const [position, action] of actions.entries()) {
    for (const [index, repeats] of pipelinesOf([action])) {
      const pipeline = pipelines[index];
      const isOpen = open?.index === index;
      const units = ended[index].threads.reduce((sum, thread) => sum + thread.units, isOpen ? claimed : 0);
      const rows = units * pipeline.rowsPerUnit;
      // How often a pipeline repeats is not known, so the planner's guess at its rows has to stand for the end.
      const allRows = isOpen && !repeats ? open.units * pipeline.rowsPerUnit : Math.max(pipeline.expectedRows, rows);
      const weight = costsOf(pipeline).guessRowsMs(Math.max(pipeline.expectedRows, 1));
      total += weight;
      if (position < step) done += weight;
      else if (position === step && rows > 0) done += weight * Math.min(rows / allRows, 1);
    }
  }
  return total > 0 ? done / total : 0;
}
