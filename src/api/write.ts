import type { BoundUpkeep } from '../plan/bind/bound.ts';
import type { Run } from '../vm/run.ts';
import type { Activity } from './activity.ts';
import { Commit } from './commit.ts';
import { MARKED_ROWS, type PreparedWrite } from './prepare.ts';

/** Runs a write to its end, and only then changes its table and the views on it. Gives the statement's count of rows. */
export async function executeWrite(activity: Activity, run: Run, prepared: PreparedWrite): Promise<number> {
  const { write, load, captures } = prepared;
  await run.execute();
  const { table } = write;
  const rowsBefore = table.rowCount;
  using commit = new Commit(activity);
  const staged = commit.hold(load.stage(run));
  const { loadedRows, rowCount } = staged;
  if (table.followers > 0) {
    const [removed, added] = captures.map((capture) => commit.hold(capture.stage(run)));
    const rows = write.mode === 'append' ? { added: staged.loaded } : removed && { removed, added };
    commit.add(table, { staged, rows });
    await activity.aside(() => commit.spread());
  } else {
    commit.add(table, { staged });
  }
  commit.publish();
  write.publish?.();
  if (write.counts === 'marked') return run.statistics.rows.get(MARKED_ROWS) ?? 0;
  return write.counts === 'written' ? loadedRows : rowsBefore - rowCount;
}

/** Fills or refreshes a materialized view, along with those that stand on it. */
export async function executeUpkeep(activity: Activity, { action, view }: BoundUpkeep): Promise<void> {
  using commit = new Commit(activity);
  await commit[action](view);
  await commit.spread();
  commit.publish();
}
