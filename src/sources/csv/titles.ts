// Skipping a row loses it without a word, so a row is a title only with evidence from below.
import { filledCount, type Row } from './rows.ts';

const MOST_TITLE_ROWS = 20;

/** Numbers, dates, times and codes made of digits: what a column's name seldom is. */
export const looksLikeFigure = (cell: string): boolean => /^[-+ .]*\d[-+\d.,:/ TZeE]*$/.test(cell);

function commonestWidth(rows: readonly Row[]): number {
  const counts = new Map<number, number>();
  let commonest = 1;
  for (const { cells } of rows) {
    counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
    if ((counts.get(cells.length) ?? 0) >= (counts.get(commonest) ?? 0)) commonest = cells.length;
  }
  return commonest;
}

/** Whether every cell could name a column. */
const isFullOfNames = ({ cells }: Row): boolean =>
  new Set(cells).size === cells.length && cells.every((cell) => cell.trim() !== '' && !looksLikeFigure(cell));

function hasColumnOfFigures(rows: readonly Row[], width: number): boolean {
  return Array.from({ length: width }).some((_, column) => {
    const values = rows.flatMap(({ cells }) => cells[column]?.trim() || []);
    return values.length > 0 && values.every(looksLikeFigure);
  });
}

/** Whether the cells hold two years or more, at even steps. */
export function namesYears(cells: readonly string[]): boolean {
  const years = cells.filter(looksLikeFigure).map(Number);
  const step = years[1] - years[0];
  const fits = (year: number, index: number) => year >= 1700 && year <= 2200 && year === years[0] + index * step;
  return [1, 2, 5, 10].includes(Math.abs(step)) && years.every(fits);
}

/** Titles that are narrower than the table, or mostly empty. */
function countSparseTitles(rows: readonly Row[], width: number, delimiter: string): number {
  const isRemark = (row: Row): boolean => row.cells[0]?.startsWith('#') && row.cells.length !== width;
  const isSparse = (row: Row): boolean => row.cells.length < width || filledCount(row) <= Math.max(1, width / 2);
  const count = rows.findIndex((row) => !isRemark(row) && !isSparse(row));
  if (width === 1 || count <= 0 || count > MOST_TITLE_ROWS) return 0;
  const titles = rows.slice(0, count);
  const [first, ...rest] = rows.slice(count);
  if (first.cells.length !== width || titles.some((row) => row.fault === 'unclosed')) return 0;
  if (titles.every(isRemark)) return count;

  const looksLikeHeader = !first.cells.some(looksLikeFigure);
  if (looksLikeHeader && rest[0]?.cells.some(looksLikeFigure)) return count;
  if (rest.length === 0 || !titles.every((row) => filledCount(row) === 1)) return 0;
  const isRegular = rest.every((row) => row.cells.length === width);
  if (isRegular && (looksLikeHeader || namesYears(first.cells)) && hasColumnOfFigures(rest, width)) return count;
  const isProse = /\S \S/.test(titles[0].cells[0] ?? '');
  const isSetOff = first.followsEmptyRow && !rest[0].followsEmptyRow;
  if (titles.some((row) => row.cells.length === width)) {
    if (!looksLikeHeader) return isSetOff && isProse ? count : 0;
    const namesAll = isFullOfNames(first) && titles.every((row) => row.cells[0] !== '');
    const isFull = rest.every((row) => filledCount(row) === width);
    return isSetOff || (isProse && width > 2) || (namesAll && isFull && (width > 2 || isProse)) ? count : 0;
  }
  // One column of "Doe, Jane" or of "1,5" is not a table under a title.
  if (first.isSpaced || looksLikeFigure(first.cells[0])) return 0;
  // A writer of one column would have quoted its commas and tabs, but not its other marks.
  const mustDivide = delimiter === ',' || delimiter === '\t' || (delimiter === ';' && width > 2);
  return isSetOff || isProse || (mustDivide && isRegular && rest.length > 1 && isFullOfNames(first)) ? count : 0;
}

/** Titles as wide as the table. A blank line or their spacing sets them off from a header that stands above figures. */
function countWideTitles(rows: readonly Row[], width: number): number {
  const count = rows.findIndex((row, index) => index > 0 && (row.followsEmptyRow || (rows[0].isSpaced && row.isTight)));
  if (count < 1 || count > 3) return 0;
  const [first, ...rest] = rows.slice(count);
  const isTable = rest.length > 1 && rest.every((row) => row.cells.length === width && !row.followsEmptyRow);
  if (!isTable || first.cells.length !== width || !isFullOfNames(first) || !hasColumnOfFigures(rest, width)) return 0;
  // A label or a phrase. Under a header, `first` would be data with words in the place of figures.
  const isTitle = rows[0].cells[0]?.endsWith(':') || /\S \S+ \S/.test(rows[0].cells.join(''));
  return isTitle && !rows.slice(0, count).some((row) => row.fault) ? count : 0;
}

/** How many of the first rows are a title or remarks. */
export function countTitleRows(rows: readonly Row[], delimiter: string): number {
  const width = commonestWidth(rows.slice(rows.length >> 1));
  return countSparseTitles(rows, width, delimiter) || countWideTitles(rows, width);
}

const TOTAL = /^((grand )?totals?|sum|summe|gesamt|totale?|totaal)[:.]?$/i;

/** The label of a last row that looks like the total of those above it. */
export function totalLabelOf(last: Row | undefined, above: readonly Row[]): string | undefined {
  const column = last?.cells.findIndex((cell) => cell.trim() !== '') ?? -1;
  const isLabel = (row: Row) => TOTAL.test(row.cells[column]?.trim() ?? '');
  if (!last || !isLabel(last) || !last.cells.some(looksLikeFigure)) return undefined;
  return above.length > 1 && above.filter(isLabel).length === 0 ? last.cells[column].trim() : undefined;
}
