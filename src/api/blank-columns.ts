import { Builder } from '../bytecode/builder.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import { MorselError } from '../errors.ts';
import { Result } from '../results/result.ts';
import type { BlankSearch } from '../sources/files/source.ts';
import { fold } from '../vm/interpreter.ts';
import type { Activity } from './activity.ts';

const ENOUGH_VALUES = 32;
const MOST_VALUES = 256;
/** After so many rows, a pass gives way to one that leaves out the columns that have shown their values. */
const MOST_ROWS = 4096;

/** Adds to `found` from the rows that have a value in one of these columns. Gives whether it read them all. */
async function gather(activity: Activity, search: BlankSearch, columns: number[], found: Map<number, string[]>) {
  const program = new ProgramBuilder(fold);
  const result = new Result(
    program,
    columns.map((column) => search.source.columns[column]),
  );
  const b = new Builder(program);
  const { values } = search.scan(b, columns);
  b.filter(values.map(({ valid }) => valid).reduce((one, other) => b.or(one, other)));
  b.compact();
  result.sink(b, [...values]);
  b.finish('search');

  const run = activity.startOnlyRun(program.finish(), []);
  // The statement's own run reports the rows that it skips.
  run.onWarning = undefined;
  const lists = columns.map((column) => found.getOrInsert(column, []));
  let rowCount = 0;
  for await (const rows of result.streamArrays(run)) {
    for (const row of rows) {
      for (const [at, list] of lists.entries()) {
        if (row[at] !== null && list.length < MOST_VALUES) list.push(row[at] as string);
      }
    }
    rowCount += rows.length;
    if (rowCount >= MOST_ROWS || lists.every((list) => list.length >= ENOUGH_VALUES)) return false;
  }
  return true;
}

/** Reads on for the first values of columns that had none in the sample. Gives whether the files need a new plan. */
export async function searchBlankColumns(activity: Activity, search: BlankSearch): Promise<boolean> {
  const found = new Map<number, string[]>();
  try {
    let left = [...search.columns];
    while (left.length > 0 && !(await gather(activity, search, left, found))) {
      left = left.filter((column) => found.get(column)?.length === 0);
    }
  } catch (error) {
    activity.throwIfCancelled();
    if (search.source.mendsItself(error)) return true;
    // The statement reports a broken row itself, if it reads that far.
    if (!(error instanceof MorselError) || (error.code !== 'INPUT' && error.code !== 'LIMIT')) throw error;
  }
  return search.conclude(found);
}
