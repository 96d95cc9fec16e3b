import { oneLine } from '../control-codes.ts';
import { type Field, isNumeric, typeName } from '../types/sql-type.ts';
import type { Cell, Display } from './display.ts';
import { align, boxLine, rule, type WidthOf, widest, widthFunction } from './table.ts';
import { paint, type Style } from './terminal.ts';

/** Text is cut no shorter than this to make room for other columns. */
const NARROWEST_CUT = 12;
/** The bar before a cell and the spaces around it. */
const PADDING = 3;
/** Stands among the shown columns for those that are left out. */
const GAP = -1;
/** A cut number or time would read as another one. */
const CUT_TYPES = new Set(['VARCHAR', 'BLOB', 'LIST', 'STRUCT', 'MAP']);

const graphemes = new Intl.Segmenter();

function cut(text: string, width: number, widthOf: WidthOf): [string, number] {
  const whole = widthOf(text);
  if (whole <= width) return [text, whole];
  let used = 0;
  for (const { segment, index } of graphemes.segment(text)) {
    if (used + widthOf(segment) >= width) return [`${text.slice(0, index)}…`, used + 1];
    used += widthOf(segment);
  }
  return [text, whole];
}

/** A table that fits the terminal: it cuts long text, and then leaves out columns from the middle. */
export class TerminalTable implements Display {
  private readonly fields: readonly Field[];
  private readonly room: number;
  private shown: number[] = [];
  private widths: number[] = [];

  constructor(fields: readonly Field[], room: number) {
    this.fields = fields;
    this.room = room;
  }

  async rows(rows: readonly Cell[][]): Promise<string> {
    const { fields, room } = this;
    // What lies this far into a value can never be seen, and measuring it would take time.
    const visible = (text: string) => oneLine(text.length > 16 * room ? `${text.slice(0, 16 * room)}…` : text);
    const texts = rows.map((row) => row.map((cell) => visible(cell ?? 'NULL')));
    const head = [fields.map(({ name }) => visible(name)), fields.map(({ type }) => visible(typeName(type)))];
    const widthOf = await widthFunction([...head, ...texts]);
    let top = '';
    if (this.shown.length === 0) {
      this.layOut(head, texts, widthOf);
      const [names, types] = [this.line(head[0], widthOf, () => 'bold'), this.line(head[1], widthOf, () => 'dim')];
      top = this.rule('┌┬┐') + names + types + this.rule('├┼┤');
    }
    const styleIn = (row: readonly Cell[]) => (column: number) => (row[column] === null ? 'dim' : undefined);
    return top + texts.map((row, index) => this.line(row, widthOf, styleIn(rows[index]), true)).join('');
  }

  end(count: string): string {
    const columns = `${this.fields.length} columns (${this.shown.length - 1} shown; the format lines shows all)\n`;
    return `${this.rule('└┴┘')}${count}\n${this.shown.includes(GAP) ? paint('dim', columns) : ''}`;
  }

  private layOut(head: string[][], texts: string[][], widthOf: WidthOf): void {
    const { fields, room } = this;
    const values = fields.map((_, column) => widest(texts, column, widthOf));
    const wanted = fields.map((_, column) => Math.max(widest(head, column, widthOf), values[column]));
    const widthAt = (column: number, cap: number) => {
      if (column === GAP) return 1;
      return Math.max(Math.min(wanted[column], cap), CUT_TYPES.has(fields[column].type.id) ? 0 : values[column]);
    };
    const fits = (columns: number[], cap: number) =>
      columns.reduce((sum, column) => sum + widthAt(column, cap) + PADDING, 1) <= room;
    const all = [...fields.keys()];
    const ends = (count: number) =>
      count === all.length
        ? all
        : [...all.slice(0, Math.ceil(count / 2)), GAP, ...all.slice(all.length - (count >> 1))];
    let count = Math.min(all.length, room);
    while (count > 1 && !fits(ends(count), NARROWEST_CUT)) count--;
    this.shown = ends(count);
    let cap = room;
    while (cap > 1 && !fits(this.shown, cap)) cap--;
    this.widths = this.shown.map((column) => widthAt(column, cap));
  }

  private rule(joints: string): string {
    return `${paint('dim', rule(this.widths, joints))}\n`;
  }

  private line(row: string[], widthOf: WidthOf, styleOf: (column: number) => Style | undefined, isData = false) {
    const cells = this.shown.map((column, place) => {
      if (column === GAP) return paint('dim', '…');
      const { type } = this.fields[column];
      const width = this.widths[place];
      const [text, used] = cut(row[column], isData && !CUT_TYPES.has(type.id) ? Infinity : width, widthOf);
      const style = styleOf(column);
      return align(style ? paint(style, text) : text, width - used, isNumeric(type));
    });
    return boxLine(cells, paint('dim', '│'));
  }
}
