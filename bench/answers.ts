import { readFileSync } from 'node:fs';

export type TextRow = readonly (string | null)[];

const TOLERANCE = 1e-9;
const ROUNDED_TOLERANCE = 1e-6;
const isNumeral = (text: string | null): text is string => text !== null && /^-?\d+(\.\d*)?(e[-+]?\d+)?$/i.test(text);

/** Whether the expected answer may have cut its fractions short. */
export type Digits = 'all' | 'rounded';

/** Sums of floats depend on their order, so numbers with many digits after the point may differ in the last ones. */
function sameCell(left: string | null, right: string | null, digits: Digits): boolean {
  if (left === right || [left, right].every((text) => text === 'nan' || text === '-nan')) return true;
  if (!isNumeral(left) || !isNumeral(right)) return false;
  const [a, b] = [Number(left), Number(right)];
  const places = /\.(\d+)$/.exec(right)?.[1].length;
  if (digits === 'rounded' && places)
    return Math.abs(a - b) <= Math.max(10 ** -places, ROUNDED_TOLERANCE * Math.abs(a));
  if (![left, right].some((text) => /\.\d{5}|e/i.test(text))) return a === b && Math.abs(a) < 2 ** 53;
  return Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b), 1e-3);
}

const sameRow = (left: TextRow, right: TextRow, digits: Digits) =>
  left.length === right.length && left.every((cell, index) => sameCell(cell, right[index], digits));

function inAnyOrder(rows: readonly TextRow[]): TextRow[] {
  const keyOf = (row: TextRow) =>
    JSON.stringify(
      row.map((cell) =>
        isNumeral(cell) && /[.e]/i.test(cell)
          ? Number(Number(cell).toPrecision(7))
          : isNumeral(cell)
            ? Number(cell)
            : cell,
      ),
    );
  const keyed = rows.map((row) => ({ row, key: keyOf(row) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ row }) => row);
}

/** Says how two answers differ, if they do. */
export function difference(
  actual: readonly TextRow[],
  expected: readonly TextRow[],
  order: 'in order' | 'any order',
  digits: Digits = 'all',
): string | undefined {
  if (actual.length !== expected.length) return `${actual.length} rows against ${expected.length}`;
  const [left, right] = order === 'in order' ? [actual, expected] : [inAnyOrder(actual), inAnyOrder(expected)];
  const index = left.findIndex((row, at) => !sameRow(row, right[at], digits));
  return index < 0
    ? undefined
    : `row ${index + 1} is ${JSON.stringify(left[index])} against ${JSON.stringify(right[index])}`;
}

/** Rows that tie under ORDER BY may rightly fall on either side of a LIMIT, so such answers are compared whole. */
export const withoutLimit = (sql: string): string => sql.replace(/\bLIMIT\s+\d+\s*;?\s*$/i, '');

/** The rows in one of the corpus's files of answers. */
export function publishedAnswer(path: string): TextRow[] {
  const [, ...lines] = readFileSync(path, 'utf8').replace(/\n$/, '').split('\n');
  return lines.map((line) =>
    line.split('|').map((cell) => (cell === 'NULL' || line === '' ? null : cell.replace(/^"(.*)"$/, '$1'))),
  );
}
