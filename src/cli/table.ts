import { type Field, isNumeric } from '../types/sql-type.ts';
import type { Cell, TextWriter } from './formats.ts';
import { oneLine } from './terminal.ts';

/** Widths come from this many rows. A later cell that is wider is written whole, and pushes its line out. */
const MEASURED_ROWS = 10_000;
/** A longer cell does not widen its column for all the others. */
const WIDEST_COLUMN = 120;

interface Style {
  cell(cell: Cell): string;
  readonly narrowest: number;
  line(cells: readonly string[]): string;
  head(names: readonly string[], widths: readonly number[], fields: readonly Field[]): string;
  foot(widths: readonly number[], rowCount: number): string;
}

const isPlain = (text: string) => /^[ -~]*$/.test(text);

/** The library takes a while to load, and most results have no use for it. */
async function widthFunction(rows: readonly (readonly string[])[]): Promise<(text: string) => number> {
  if (rows.every((row) => row.every(isPlain))) return (text) => text.length;
  return (await import('string-width')).default;
}

async function measure(fields: readonly Field[], rows: string[][], narrowest: number): Promise<number[]> {
  const widthOf = await widthFunction(rows);
  const widest = (column: number) => rows.reduce((most, row) => Math.max(most, widthOf(row[column])), narrowest);
  return fields.map((_, column) => Math.min(widest(column), WIDEST_COLUMN));
}

async function pad(fields: readonly Field[], rows: string[][], widths: readonly number[]): Promise<string[][]> {
  const widthOf = await widthFunction(rows);
  const isRight = fields.map(({ type }) => isNumeric(type));
  return rows.map((row) =>
    row.map((cell, column) => {
      const space = ' '.repeat(Math.max(widths[column] - widthOf(cell), 0));
      return isRight[column] ? space + cell : cell + space;
    }),
  );
}

function writer(style: Style): TextWriter {
  return async function* (fields, batches) {
    const names = fields.map(({ name }) => style.cell(name));
    let waiting: string[][] = [];
    let widths: number[] | undefined;
    let rowCount = 0;
    const flush = async () => {
      let text = '';
      if (!widths) {
        widths = await measure(fields, [names, ...waiting], style.narrowest);
        text = style.head((await pad(fields, [names], widths))[0], widths, fields);
      }
      text += (await pad(fields, waiting, widths)).map(style.line).join('');
      waiting = [];
      return text;
    };
    for await (const rows of batches) {
      for (const row of rows) waiting.push(row.map(style.cell));
      rowCount += rows.length;
      if (rowCount >= MEASURED_ROWS) yield flush();
    }
    const rest = await flush();
    yield rest + style.foot(widths ?? [], rowCount);
  };
}

const rule = (widths: readonly number[], [left, joint, right]: string) =>
  `${left}${widths.map((width) => '─'.repeat(width + 2)).join(joint)}${right}\n`;

const boxLine = (cells: readonly string[]) => `│ ${cells.join(' │ ')} │\n`;

export const table = writer({
  cell: (cell) => (cell === null ? 'NULL' : oneLine(cell)),
  narrowest: 1,
  line: boxLine,
  head: (names, widths) => rule(widths, '┌┬┐') + boxLine(names) + rule(widths, '├┼┤'),
  foot: (widths, rowCount) => `${rule(widths, '└┴┘')}${rowCount} ${rowCount === 1 ? 'row' : 'rows'}\n`,
});

const markdownLine = (cells: readonly string[]) => `| ${cells.join(' | ')} |\n`;

export const markdown = writer({
  cell: (cell) => (cell === null ? 'NULL' : oneLine(cell.replace(/[\\|<]/g, '\\$&'))),
  narrowest: 3,
  line: markdownLine,
  head: (names, widths, fields) =>
    markdownLine(names) +
    markdownLine(widths.map((width, column) => (isNumeric(fields[column].type) ? ':' : '').padStart(width, '-'))),
  foot: () => '',
});
