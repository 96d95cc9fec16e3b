import { isUtf8 } from 'node:buffer';
import { suggestion } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { isNumeric, type SqlType } from '../../types/sql-type.ts';
import type { InputFormat } from '../files/text.ts';
import { detectDialect } from './dialect.ts';
import type { Settings } from './options.ts';
import { BLANK, chooseReadings, declaredReading, fittingReadings, type Reading, TEXT } from './readings.ts';
import { type Dialect, lineEnd, type Row, splitRows } from './rows.ts';
import { decodeBytes, encodeBytes, type Sample } from './sample.ts';
import { looksLikeFigure, namesYears, totalLabelOf } from './titles.ts';

/** All that a scan must know of a file. */
export interface Layout {
  readonly format: InputFormat;
  readonly dialect: Dialect;
  readonly allowsQuotedNulls: boolean;
  readonly hasHeader: boolean;
  /** The lines above the table that are not empty. */
  readonly skippedLines: readonly string[];
  /** The first few lines of the sample that are passed over for holding no value. */
  readonly emptyLines: readonly number[];
  /** The first cell of the last row, where that row looks like a total. */
  readonly totalLabel: string | undefined;
  /** The offset in the text, and the number of the line, at which the data begins. */
  readonly firstByte: number;
  readonly firstLine: number;
  readonly names: readonly string[];
  readonly readings: readonly Reading[];
}

export interface Detection {
  readonly layout: Layout;
  readonly bytesPerRow: number;
  /** Each column's values in the sampled rows, without the NULLs. */
  readonly values: readonly (readonly string[])[];
  readonly sampledRows: number;
  /** False if a longer head would be worth reading. */
  readonly isSettled: boolean;
}

const BYTE_ORDER_MARK = encodeBytes('\ufeff');
const ENOUGH_ROWS = 32;
const MOST_EMPTY_LINES = 20;
const MOST_COLUMNS = 100_000;
/** What people and spreadsheets put where a figure is missing. */
const NO_VALUE = /^(n\/?a|null|none|-+|#n\/a|#[a-z/0]+[!?])$/i;
const YEAR = /^ *(1[7-9]|2[01])\d\d *$/;
const MONTH_OR_DAY = /^ *(\d{4}-\d\d(-\d\d)?|\d\d?\/\d\d?\/\d{2,4}) *$/;
const LINE_BREAK = /\r\n?|\n/;

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split(LINE_BREAK).length;

function fault(code: 'INPUT' | 'LIMIT', { format, head }: Sample, row: Row, problem: string): MorselError {
  const line = String(lineAt(head, row.start));
  return new MorselError(code, `'${format.path}', line ${line}: ${problem}`, { detail: { file: format.path, line } });
}

/** Files that are mistaken for CSV, by their first bytes. An error about their encoding would mislead. */
const OTHER_FORMATS = [
  ['PK\x03\x04', 'a ZIP archive, such as an Excel workbook. Unpack it, or save the sheet as CSV'],
  ['\xd0\xcf\x11\xe0', 'an Office document, such as an Excel workbook. Save the sheet as CSV'],
  ['PAR1\x15', 'Parquet. Use read_parquet'],
  ['ARROW1\0\0', 'Arrow. Use read_arrow'],
];

function refuseOtherFormats({ head, format: { path } }: Sample): void {
  const [, what] = OTHER_FORMATS.find(([start]) => head.startsWith(start)) ?? [];
  if (what) throw new MorselError('INPUT', `'${path}' is not CSV, but ${what}`, { detail: { file: path, line: '1' } });
}

/** Passes the byte-order mark, the lines to skip, and the `sep=` line by which spreadsheets name the delimiter. */
function readPrologue(head: string, settings: Settings): { from: number; settings: Settings } {
  let from = head.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
  for (let line = 0; line < (settings.skip ?? 0) && from < head.length; line++) from = lineEnd(head, from);
  const hint = /^"?sep=([\t -~])"?\1*[\r\n]/i.exec(head.slice(from, from + 256));
  return hint ? { from: lineEnd(head, from), settings: { delimiter: hint[1], ...settings } } : { from, settings };
}

function emptyLinesOf(head: string, from: number, rows: readonly Row[], isWhole: boolean): number[] {
  const lines: number[] = [];
  let position = from;
  for (const { start, end } of [...rows, ...(isWhole ? [{ start: head.length, end: head.length }] : [])]) {
    for (; position < start && lines.length < MOST_EMPTY_LINES; position = lineEnd(head, position)) {
      lines.push(lineAt(head, position));
    }
    position = end;
  }
  return lines;
}

/** Rows from further on. A probe may begin within quotes, so it counts only if all its rows are sound. */
function probeRows(sample: Sample, dialect: Dialect, width: number): Row[] {
  const hasLooseQuote = ({ cells, quotedCount }: Row): boolean =>
    dialect.quote !== '' && quotedCount === 0 && cells.some((cell) => cell.includes(dialect.quote));
  return sample.probes.flatMap((text) => {
    const rows = splitRows({ text, from: lineEnd(text, 0), isWhole: false }, dialect);
    return rows.every((row) => !row.fault && row.cells.length === width && !hasLooseQuote(row)) ? rows : [];
  });
}

/** The last probe ends with the file. */
function lastProbedRow({ probes }: Sample, dialect: Dialect): Row | undefined {
  const text = probes.at(-1) ?? '';
  return splitRows({ text, from: lineEnd(text, 0), isWhole: true }, dialect).at(-1);
}

function columnValues(rows: readonly Row[], width: number, { nullTexts = [] }: Settings): string[][] {
  const nulls = ['', ...nullTexts.map(encodeBytes)];
  const columns = Array.from({ length: width }, (): string[] => []);
  for (const { cells } of rows) {
    for (let column = 0; column < cells.length; column++) {
      if (!nulls.includes(cells[column])) columns[column].push(cells[column]);
    }
  }
  return columns;
}

/**
 * The first row is a header if it has a word above a column of figures, or years or dates above other figures. Failing
 * that, it is data if it has a figure or a gap where one would be, and otherwise a header, as in a file that is all text.
 */
function isHeader(first: readonly (readonly string[])[], rest: readonly string[][], isTyped: boolean[]): boolean {
  const width = first.length;
  const isFigure = (column: number): boolean => isTyped[width + column] || first[column].some(looksLikeFigure);
  const isOfFigures = (column: number): boolean =>
    isTyped[column] || (rest[column].length > 0 && rest[column].every(looksLikeFigure));
  const columns = [...first.keys()];
  const isBlank = (column: number): boolean => first[column].every((cell) => NO_VALUE.test(cell));
  if (columns.some((column) => !isBlank(column) && !isFigure(column) && isOfFigures(column))) return true;
  const figures = columns.filter(isFigure);
  const standsApart = (form: RegExp): boolean =>
    figures.length > 1 &&
    figures.every(
      (column) =>
        form.test(first[column][0]) && isOfFigures(column) && !rest[column].every((value) => form.test(value)),
    );
  if (standsApart(MONTH_OR_DAY) || (standsApart(YEAR) && !isFigure(0) && namesYears(first.flat()))) return true;
  // Only the first column, as an index, often goes without a name.
  return !columns.some((column) => isFigure(column) || (column > 0 && isBlank(column) && isOfFigures(column)));
}

/** Names match in any letter case, so a repeat in any case gets a number. */
function distinctNames(wanted: readonly string[]): string[] {
  const reserved = new Set(wanted.map((name) => name.toLowerCase()));
  const repeats = new Map<string, number>();
  return wanted.map((name) => {
    const key = name.toLowerCase();
    let repeat = repeats.get(key) ?? 0;
    while (repeat > 0 && reserved.has(`${key}_${repeat}`)) repeat++;
    repeats.set(key, repeat + 1);
    if (repeat === 0) return name;
    reserved.add(`${key}_${repeat}`);
    return `${name}_${repeat}`;
  });
}

function namesOf(sample: Sample, header: Row | undefined, width: number, { names = [] }: Settings): string[] {
  if (header && !isUtf8(Buffer.from(sample.head.slice(header.start, header.end), 'latin1'))) {
    const advice = "Name the file's encoding, as in encoding => 'windows-1252'";
    throw fault('INPUT', sample, header, `the header is not valid UTF-8. ${advice}`);
  }
  if (header?.cells.some((cell) => cell.includes('\0'))) {
    const advice = "If this is text, name its encoding, as in encoding => 'utf-16le'";
    throw fault('INPUT', sample, header, `the header holds zero bytes. ${advice}`);
  }
  const found = (column: number): string => decodeBytes(header?.cells[column] ?? '').trim();
  return distinctNames(
    Array.from({ length: width }, (_, column) => names[column] || found(column) || `column_${column}`),
  );
}

function declaredTypes(path: string, names: readonly string[], settings: Settings): readonly (SqlType | undefined)[] {
  const { types = [] } = settings;
  for (const [option, given] of Object.entries({ names: settings.names, types })) {
    if (!Array.isArray(given) || given.length <= names.length) continue;
    throw new MorselError(
      'BIND',
      `The CSV option ${option} lists ${given.length} columns, but '${path}' has ${names.length}`,
    );
  }
  if (Array.isArray(types)) return types;
  const declared: SqlType[] = [];
  for (const [name, type] of types) {
    const column = names.findIndex((other) => other.toLowerCase() === name.toLowerCase());
    if (column < 0) throw new MorselError('BIND', `'${path}' has no column named "${name}".${suggestion(name, names)}`);
    declared[column] = type;
  }
  return declared;
}

/** Whether the file's writer quotes only for a reason, and has quoted each of a column's values for no other. */
function isQuotedAsText(header: Row, body: readonly Row[], column: number, delimiter: string): boolean {
  const isMarked = ({ cells, isQuoted }: Row) =>
    !cells[column] || (isQuoted[column] && !cells[column].includes(delimiter));
  const hasBareValue = ({ cells, isQuoted }: Row) => cells.some((cell, at) => cell !== '' && !isQuoted[at]);
  return body.every(isMarked) && hasBareValue(header) && body.some(hasBareValue);
}

/** Works out a file's layout from a sample. Gives nothing if the sample ends before the first row does. */
export function detect(sample: Sample, options: Settings): Detection | undefined {
  const { head, isWhole, format } = sample;
  refuseOtherFormats(sample);
  const { from, settings } = readPrologue(head, options);
  const excerpt = { text: head, from, isWhole };
  const { dialect, titleRows } = detectDialect(excerpt, settings);
  const all = splitRows(excerpt, dialect);
  const [first, ...others]: readonly Row[] = all.slice(titleRows);
  if (!first && !isWhole) return undefined;

  const widest = settings.padsShortRows ? others.reduce((most, row) => Math.max(most, row.cells.length), 1) : 1;
  const width = settings.columns?.size ?? Math.max(first?.cells.length ?? settings.names?.length ?? 1, widest);
  if (first && width > MOST_COLUMNS) throw fault('LIMIT', sample, first, `there are over ${MOST_COLUMNS} columns`);
  const isSound = (row: Row): boolean =>
    !row.fault && (row.cells.length === width || (row.cells.length < width && settings.padsShortRows === true));
  const body = [...others.filter(isSound), ...probeRows(sample, dialect, width)];
  // A first row that is broken counts as data, so that the scan reports it.
  const top = first && isSound(first) ? [first] : [];

  const topValues = columnValues(top, width, settings);
  const values = columnValues(body, width, settings);
  let fitting = fittingReadings([...values, ...topValues], settings, dialect.delimiter);
  const isTyped = fitting.map((readings) => readings.length > 0);
  const hasHeader =
    top.length > 0 && (settings.header ?? (settings.detects !== false && isHeader(topValues, values, isTyped)));
  if (!hasHeader) {
    for (const [column, value] of topValues.entries()) values[column].unshift(...value);
    fitting = fittingReadings(values, settings, dialect.delimiter);
  }

  const names = namesOf(sample, hasHeader ? first : undefined, width, settings);
  const types = declaredTypes(format.path, names, settings);
  const readings = chooseReadings(fitting.slice(0, width), dialect.delimiter).map((guess, column) => {
    if (types[column]) return declaredReading(types[column], guess, settings);
    const mayBeText = hasHeader && (isNumeric(guess.type) || guess.type.id === 'BOOLEAN');
    if (mayBeText && isQuotedAsText(first, body, column, dialect.delimiter)) return TEXT;
    if (settings.allText || settings.detects === false) return TEXT;
    return values[column].length > 0 ? guess : BLANK;
  });

  const tableStart = first && (hasHeader || titleRows > 0) ? first.start : from;
  const firstByte = first && hasHeader ? first.end : tableStart;
  // A writer that quotes even its numbers has no other way to spell NULL than "".
  const quotesEverything = all.every((row) => row.quotedCount === row.cells.length) && isTyped.includes(true);
  const layout: Layout = {
    ...{ format, dialect, hasHeader, firstByte, names, readings },
    allowsQuotedNulls: settings.allowsQuotedNulls ?? quotesEverything,
    skippedLines: decodeBytes(head.slice(0, tableStart)).trim().split(LINE_BREAK).filter(Boolean),
    emptyLines: settings.keepsEmptyRows ? [] : emptyLinesOf(head, from, all, isWhole),
    firstLine: lineAt(head, firstByte),
    totalLabel: isWhole
      ? totalLabelOf(others.at(-1), others.slice(0, -1))
      : totalLabelOf(lastProbedRow(sample, dialect), others),
  };
  const headRows = others.length + (hasHeader ? 0 : 1);
  const { sampleRows = ENOUGH_ROWS } = settings;
  return {
    layout,
    bytesPerRow: Math.max(((all.at(-1)?.end ?? 0) - firstByte) / (headRows || 1), 1),
    values,
    sampledRows: body.length + (hasHeader ? 0 : top.length),
    isSettled: isWhole || (sampleRows >= 0 && headRows >= sampleRows),
  };
}
