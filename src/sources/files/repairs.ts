import type { RunContext } from '../../bytecode/program.ts';
import { type Handle, native } from '../../native.ts';
import type { Warning } from '../../warnings.ts';

type RowLog = Pick<Warning, 'count' | 'rows'>;

const addon = native<{
  repairsOf(file: Handle): Handle;
  takeRepairs(repairs: Handle): { skipped: RowLog; padded: RowLog };
}>();

const LINES_SHOWN = 5;

function describe({ count, rows }: RowLog): string {
  const lines = rows.slice(0, LINES_SHOWN).map(({ line }) => line);
  const more = count > lines.length ? ` and ${count - lines.length} more` : '';
  return count === 1 ? `1 row, at line ${lines[0]}` : `${count} rows, at lines ${lines.join(', ')}${more}`;
}

/** Warns, as the run ends, of the rows of a file that `ignore_errors` skipped or `null_padding` padded. */
export function reportRepairs(run: RunContext, state: Handle, file: string): void {
  const repairs = addon.repairsOf(state);
  run.onEnd(() => {
    const { skipped, padded } = addon.takeRepairs(repairs);
    addon.release(repairs);
    if (skipped.count > 0) {
      const message = `'${file}': ignore_errors skipped ${describe(skipped)}. In line ${skipped.rows[0].line}, ${skipped.rows[0].problem}.`;
      run.warn({ code: 'ROWS_SKIPPED', message, file, ...skipped });
    }
    if (padded.count > 0) {
      run.warn({
        code: 'ROWS_PADDED',
        message: `'${file}': null_padding padded ${describe(padded)}.`,
        file,
        ...padded,
      });
    }
  });
}
