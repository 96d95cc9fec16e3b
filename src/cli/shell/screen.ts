import { createRequire } from 'node:module';
import { harmless, oneLine } from '../../control-codes.ts';
import { align } from '../table.ts';
import { paint } from '../terminal.ts';
import { highlight } from './highlight.ts';

// The bundler would take these ES modules for CommonJS, and miss their default exports.
const load = createRequire(import.meta.url);
const { default: stringWidth }: typeof import('string-width') = load('string-width');
const { default: wrapAnsi }: typeof import('wrap-ansi') = load('wrap-ansi');

const PROMPT = 'morsel> ';
const CONTINUATION = '   ...> ';
const MOST_CHOICES = 120;

const output = process.stderr;
const columns = () => output.columns || 80;

/** The rows of the terminal that a text takes. The last column stays free, where terminals wrap in different ways. */
function rowsOf(text: string): string[] {
  return text.split('\n').flatMap((line, index) => {
    const prompted = paint(index === 0 ? 'bold' : 'dim', index === 0 ? PROMPT : CONTINUATION, output) + line;
    return wrapAnsi(prompted, columns() - 1, { hard: true, wordWrap: false, trim: false }).split('\n');
  });
}

/** Draws the entry that is being edited. */
export class Screen {
  /** How far the cursor is below the first row that was drawn. */
  private cursorRow = 0;

  draw(text: string, cursor: number): void {
    const before = rowsOf(harmless(text.slice(0, cursor)));
    const height = output.rows || 24;
    // The cursor cannot go back up to rows that have scrolled away.
    const first = Math.max(before.length - height, 0);
    const rows = rowsOf(highlight(text)).slice(first, first + height);
    const row = before.length - 1 - first;
    this.replace(`${rows.join('\n')}${up(rows.length - 1 - row)}\x1b[${stringWidth(before[before.length - 1]) + 1}G`);
    this.cursorRow = row;
  }

  /** Draws the whole entry for good, and moves below it. */
  leave(text: string, mark = ''): void {
    this.replace(`${rowsOf(highlight(text)).join('\n')}${mark}\n`);
  }

  clear(): void {
    this.replace('\x1b[H\x1b[J');
  }

  list(choices: readonly string[]): void {
    const shown = choices.slice(0, MOST_CHOICES).map(oneLine);
    if (choices.length > shown.length) shown.push(`(${choices.length - shown.length} more)`);
    const width = Math.max(...shown.map((choice) => stringWidth(choice))) + 2;
    const across = Math.max(Math.floor(columns() / width), 1);
    const cells = shown.map((choice, index) =>
      (index + 1) % across === 0 || index === shown.length - 1
        ? `${choice}\n`
        : align(choice, width - stringWidth(choice), false),
    );
    this.replace(cells.join(''));
  }

  private replace(text: string): void {
    output.write(`${up(this.cursorRow)}\r\x1b[J${text}`);
    this.cursorRow = 0;
  }
}

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : '');
