/** How a file is cut into fields. The empty string stands for a character that it does not have. */
export type Dialect = {
  readonly delimiter: string;
  readonly quote: string;
  /** Empty where quotes are only ever doubled. */
  readonly escape: string;
  /** Whether spaces at the start of a field are padding. */
  readonly skipsSpaces: boolean;
};

/** A row of a sample. */
export interface Row {
  readonly start: number;
  readonly end: number;
  readonly cells: readonly string[];
  readonly quotedCount: number;
  readonly isQuoted: readonly boolean[];
  /** Whether a space follows some delimiter, and whether some unquoted value follows one with no space. */
  readonly isSpaced: boolean;
  readonly isTight: boolean;
  readonly followsEmptyRow: boolean;
  /** Text after a closing quote, or a quote that is never closed. The row then ends with its first line. */
  readonly fault: 'stray' | 'unclosed' | undefined;
}

const literal = (character: string): string =>
  character && `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
const NEVER = '(?!)';

/** The grammar of `Dialect::next` in native/formats/csv/dialect.h, as patterns. */
function patternsOf(dialect: Dialect): { field: RegExp; closed: RegExp; escaped: RegExp } {
  const [delimiter, quote, escaper] = [dialect.delimiter, dialect.quote, dialect.escape].map(literal);
  const spaces = dialect.delimiter === ' ' ? '' : ' *';
  const padding = dialect.skipsSpaces ? spaces : '';
  const plain = `[^${quote}${escaper}]*`;
  const pair = `${quote}${quote}${escaper && `|${escaper}[^]`}`;
  const quoted = quote ? `${quote}(${plain}(?:(?:${pair})${plain})*)${quote}(?!${quote})` : `${NEVER}()`;
  const unquoted = `(?!${padding}${quote || NEVER})([^${delimiter}\\r\\n]*)`;
  return {
    field: new RegExp(`(${padding})(?:${quoted}${spaces}|${unquoted})(?:(${delimiter || NEVER})|\\r\\n?|\\n|$)`, 'y'),
    closed: new RegExp(padding + quoted, 'y'),
    escaped: new RegExp(`${quote}(${quote})${escaper && `|${escaper}([${quote}${escaper}])`}`, 'g'),
  };
}

const REST_OF_LINE = /[^\r\n]*(?:\r\n?|\n)?/y;

export function lineEnd(text: string, from: number): number {
  REST_OF_LINE.lastIndex = from;
  REST_OF_LINE.test(text);
  return REST_OF_LINE.lastIndex;
}

export const filledCount = (row: Row): number => row.cells.reduce((count, cell) => count + (cell.trim() ? 1 : 0), 0);

export interface Excerpt {
  readonly text: string;
  readonly from: number;
  /** If not, the last row may be cut short, and is left out. */
  readonly isWhole: boolean;
}

/** The rows that are not empty. */
export function splitRows({ text, from, isWhole }: Excerpt, dialect: Dialect, mostRows = Infinity): Row[] {
  const { field, closed, escaped } = patternsOf(dialect);
  const rows: Row[] = [];
  let followsEmptyRow = false;
  for (let start = from, end = from; start < text.length && rows.length < mostRows; start = end) {
    const cells: string[] = [];
    const isQuoted: boolean[] = [];
    let quotedCount = 0;
    let isSpaced = false;
    let isTight = false;
    let isEmpty = true;
    let fault: Row['fault'];
    for (let goesOn = true; goesOn; ) {
      field.lastIndex = end;
      const match = field.exec(text);
      if (!match) {
        closed.lastIndex = end;
        fault = closed.test(text) ? 'stray' : 'unclosed';
        end = fault === 'unclosed' && !isWhole ? text.length : lineEnd(text, end);
        break;
      }
      const cell: string = match[3] ?? match[2].replace(escaped, dialect.escape ? '$1$2' : '$1');
      if (match[3] === undefined) quotedCount++;
      if (cells.length > 0 && text[end] === ' ') isSpaced = true;
      else if (cells.length > 0 && match[3]) isTight = true;
      isEmpty &&= quotedCount === 0 && cell.trim() === '';
      cells.push(cell);
      isQuoted.push(match[3] === undefined);
      end = field.lastIndex;
      goesOn = match[4] !== undefined;
    }
    if (end === text.length && !isWhole) break;
    isEmpty ||= cells.length > 1 && cells.every((cell) => cell === '');
    if (!isEmpty || fault)
      rows.push({ start, end, cells, quotedCount, isQuoted, isSpaced, isTight, followsEmptyRow, fault });
    followsEmptyRow = isEmpty;
  }
  return rows;
}
