import { oneLine } from '../control-codes.ts';
import { type Field, isNumeric } from '../types/sql-type.ts';
import type { Cell, Display } from './display.ts';

/** A longer cell does not widen its column for all the others. It is written whole, and pushes its line out. */
const WIDEST_COLUMN = 120;

interface Style {
  cell(cell: Cell): string;
  readonly narrowest: number;
  line(cells: readonly string[]): string;
  head(names: readonly string[], widths: readonly number[], fields: readonly Field[]): string;
  foot(widths: readonly number[], count: string): string;
}

type Rows = readonly (readonly string[])[];
export type WidthOf = (text: string) => number;

const isPlain = (text: string) => /^[ -~]*$/.test(text);

/** The library takes a while to load, and most results have no use for it. */
export async function widthFunction(rows: Rows): Promise<WidthOf> {
  if (rows.every((row) => row.every(isPlain))) return (text) => text.length;
  return (await import('string-width')).default;
}

export const widest = (rows: Rows, column: number, widthOf: WidthOf): number =>
  rows.reduce((most, row) => Math.max(most, widthOf(row[column])), 1);

export function align(text: string, spare: number, isRight: boolean): string {
  const space = ' '.repeat(Math.max(spare, 0));
  return isRight ? space + text : text + space;
}

/** Aligned columns that hold every value whole. */
export class Grid implements Display {
  private readonly fields: readonly Field[];
  private readonly style: Style;
  private widths: number[] | undefined;

  constructor(fields: readonly Field[], style: Style) {
    this.fields = fields;
    this.style = style;
  }

  async rows(rows: readonly Cell[][]): Promise<string> {
    const { fields, style } = this;
    const isFirst = !this.widths;
    const texts = (isFirst ? [fields.map(({ name }) => name), ...rows] : rows).map((row) => row.map(style.cell));
    const widthOf = await widthFunction(texts);
    const measure = (column: number) => Math.min(widest(texts, column, widthOf), WIDEST_COLUMN);
    this.widths ??= fields.map((_, column) => Math.max(measure(column), style.narrowest));
    const { widths } = this;
    const isRight = fields.map(({ type }) => isNumeric(type));
    return texts
      .map((row) => row.map((text, column) => align(text, widths[column] - widthOf(text), isRight[column])))
      .map((row, index) => (isFirst && index === 0 ? style.head(row, widths, fields) : style.line(row)))
      .join('');
  }

  end(count: string): string {
    return this.style.foot(this.widths ?? [], count);
  }
}

export const rule = (widths: readonly number[], [left, joint, right]: string): string =>
  `${left}${widths.map((width) => '─'.repeat(width + 2)).join(joint)}${right}`;

export const boxLine = (cells: readonly string[], bar = '│'): string => `${bar} ${cells.join(` ${bar} `)} ${bar}\n`;

export const tableStyle: Style = {
  cell: (cell) => oneLine(cell ?? 'NULL'),
  narrowest: 1,
  line: (cells) => boxLine(cells),
  head: (names, widths) => `${rule(widths, '┌┬┐')}\n${boxLine(names)}${rule(widths, '├┼┤')}\n`,
  foot: (widths, count) => `${rule(widths, '└┴┘')}\n${count}\n`,
};

/** What Markdown would take for markup. An underscore within a word is none. */
const MARKUP = /[\\|<[*`~]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

export const markdownStyle: Style = {
  cell: (cell) => oneLine((cell ?? 'NULL').replace(MARKUP, '\\$&')),
  narrowest: 3,
  line: (cells) => boxLine(cells, '|'),
  head: (names, widths, fields) =>
    markdownStyle.line(names) +
    markdownStyle.line(widths.map((width, at) => (isNumeric(fields[at].type) ? ':' : '').padStart(width, '-'))),
  foot: () => '',
};
