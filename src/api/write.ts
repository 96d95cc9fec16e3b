import type { Run } from '../vm/run.ts';
import type { Activity } from './activity.ts';
import { MARKED_ROWS, type PreparedWrite } from './prepare.ts';

/** Runs a write to its end, and only then changes its table. Gives the statement's count of rows. */
export async function executeWrite(activity: Activity, run: Run, { write, load }: PreparedWrite): Promise<number> {
  await run.execute();
  const rowsBefore = write.table.rowCount;
  const staged = load.stage(run);
  const { loadedRows, rowCount } = staged;
  try {
    activity.throwIfCancelled();
    staged.commit();
  } finally {
    staged.discard();
  }
  write.publish?.();
  if (write.counts === 'marked') return run.statistics.rows.get(MARKED_ROWS) ?? 0;
  return write.counts === 'written' ? loadedRows : rowsBefore - rowCount;
}
