import { Builder } from '../bytecode/builder.ts';
import { ProgramBuilder } from '../bytecode/program-builder.ts';
import type { FileSource } from '../sources/files/source.ts';
import { fold } from '../vm/interpreter.ts';
import type { Activity } from './activity.ts';
import { searchBlankColumns } from './blank-columns.ts';

/** Reads the files whose samples may have missed a column or a type. Gives whether that changed their columns. */
export async function widensOnReading(activity: Activity, sources: readonly FileSource[]): Promise<boolean> {
  for (const source of sources) {
    if (await source.typesBlanks((search) => searchBlankColumns(activity, search))) return true;
    if (!source.mayHoldMore) continue;
    const program = new ProgramBuilder(fold);
    const b = new Builder(program);
    source.scan(b, { columns: [...source.columns.keys()], bounds: [] });
    b.finish('proofread');
    try {
      await activity.startOnlyRun(program.finish(), []).execute();
    } catch (error) {
      activity.throwIfCancelled();
      if (source.mendsItself(error)) return true;
    }
  }
  return false;
}
