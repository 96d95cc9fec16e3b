// When one of many files may take the first file's layout. The scan checks each value against its type, so only
// what that check cannot see is tested here: quoting, and spellings that can be read in two ways.
import type { Finding } from './detection.ts';
import { detectDialect } from './dialect.ts';
import type { Layout } from './layout.ts';
import type { Settings } from './options.ts';
import type { Reading } from './readings.ts';
import { splitRows } from './rows.ts';

const ROWS_COMPARED = 8;

/** Whether nothing that was concluded from this file's values could misread another's. */
export function isModel(layout: Layout, readings: readonly Reading[]): boolean {
  const { format, hasHeader, dialect, allowsQuotedNulls, totalLabel } = layout;
  if (totalLabel !== undefined) return false;
  const isPlainText = format.compression === 'none' && format.encoding === '';
  const readsOneWay = ({ convention, grouping }: Reading) =>
    convention === undefined || (convention === 'point' && grouping === undefined && dialect.delimiter !== ';');
  return hasHeader && isPlainText && !dialect.skipsSpaces && !allowsQuotedNulls && readings.every(readsOneWay);
}

/** Whether a file begins with the same header, byte for byte, and uses quotes in the same way. */
export function isWrittenAlike({ layout, raw }: Finding, settings: Settings, head: Buffer, isWhole: boolean): boolean {
  const { dialect, firstByte, readings } = layout;
  const header = raw.head.subarray(0, firstByte);
  if (header.at(-1) !== 0x0a || !header.equals(head.subarray(0, firstByte))) return false;
  if (!['"', "'", dialect.quote].some((quote) => quote !== '' && head.includes(quote, firstByte))) return true;

  const excerpt = { text: head.toString('latin1'), from: firstByte, isWhole };
  const own = detectDialect(excerpt, {
    ...settings,
    delimiter: dialect.delimiter,
    skip: 0,
    skipsSpaces: false,
  }).dialect;
  if (own.quote !== dialect.quote || own.escape !== dialect.escape) return false;
  // Quotes around a number can mean that it is text.
  const isQuotedFigure = (isQuoted: boolean, column: number) => isQuoted && readings[column]?.type.id !== 'VARCHAR';
  return !splitRows(excerpt, dialect, ROWS_COMPARED).some(({ isQuoted }) => isQuoted.some(isQuotedFigure));
}
