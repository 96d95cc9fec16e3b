// The formats for people to read. They take each value as the text that SQL casts it to.
import type { Answer } from '../api/script.ts';
import { oneLine } from '../control-codes.ts';
import { counted, withCommas } from '../quantities.ts';
import type { Field } from '../types/sql-type.ts';
import type { Printing } from './arguments.ts';
import { Grid, markdownStyle, tableStyle } from './table.ts';
import { paint } from './terminal.ts';

export type Cell = string | null;

export interface Display {
  /** The text for more rows. The first call, which may have none, settles the layout. */
  rows(rows: readonly Cell[][]): Promise<string> | string;
  /** `count` says how many rows the result has. */
  end(count: string): string;
}

/** Layouts come from this many rows. Nothing is written before, so the query may still start again with wider types. */
const MEASURED_ROWS = 10_000;

/** One value a line, for rows that are too wide for a table. */
function lines(fields: readonly Field[]): Display {
  const names = fields.map(({ name }) => oneLine(name));
  const width = names.reduce((most, { length }) => Math.max(most, length), 0);
  const line = (cell: Cell, column: number) => `${names[column].padStart(width)} = ${oneLine(cell ?? 'NULL')}\n`;
  return { rows: (rows) => rows.map((row) => `${row.map(line).join('')}\n`).join(''), end: (count) => `${count}\n` };
}

const DISPLAYS = {
  table: async (fields, isTerminal) =>
    isTerminal
      ? new (await import('./terminal-table.ts')).TerminalTable(fields, process.stdout.columns || 80)
      : new Grid(fields, tableStyle),
  markdown: (fields) => new Grid(fields, markdownStyle),
  lines,
} satisfies Record<string, (fields: readonly Field[], isTerminal: boolean) => Display | Promise<Display>>;

export type DisplayName = keyof typeof DISPLAYS;

export const isDisplay = (format: string): format is DisplayName => Object.hasOwn(DISPLAYS, format);

function describeCount(count: number, shown: number): string {
  const rows = counted(count, 'row');
  return shown === count ? rows : `${rows}${paint('dim', ` (first ${withCommas(shown)} shown; see .rows)`)}`;
}

export async function* display(format: DisplayName, { fields, result, run }: Answer, { output, mostRows }: Printing) {
  const printer: Display = await DISPLAYS[format](fields, output === undefined && process.stdout.isTTY);
  if (mostRows !== undefined && format !== 'markdown') {
    const { rows, count } = await result.firstArrays(run, mostRows);
    yield (await printer.rows(rows as Cell[][])) + printer.end(describeCount(count, rows.length));
    return;
  }
  let waiting: Cell[][] = [];
  let count = 0;
  for await (const rows of result.streamArrays(run)) {
    waiting = waiting.concat(rows as Cell[][]);
    count += rows.length;
    if (count < MEASURED_ROWS) continue;
    yield printer.rows(waiting);
    waiting = [];
  }
  yield (await printer.rows(waiting)) + printer.end(describeCount(count, count));
}
