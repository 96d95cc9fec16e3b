import type { Settings } from './options.ts';
import { type Dialect, type Excerpt, type Row, splitRows } from './rows.ts';
import { countTitleRows, looksLikeFigure } from './titles.ts';

/** Where they read a file equally well, the one that is rarer within values wins. */
const DELIMITERS = ['\t', ';', '|', ','];
const TRIAL_ROWS = 48;

export interface DetectedDialect {
  readonly dialect: Dialect;
  /** How many rows above the table are a title or remarks. */
  readonly titleRows: number;
}

/** How well a dialect reads the first rows. */
interface Trial extends DetectedDialect {
  readonly rows: readonly Row[];
  readonly width: number;
  /** The share of the table's rows that are sound and as wide as its first. */
  readonly regularity: number;
  /** The share of the table's cells that look like numbers, dates or times. */
  readonly figures: number;
}

function attempt(excerpt: Excerpt, dialect: Dialect, settings: Settings): Trial {
  const all = splitRows(excerpt, dialect, TRIAL_ROWS);
  const mayHaveTitle = settings.skip === undefined && settings.header !== false && settings.detects !== false;
  const titleRows = mayHaveTitle ? countTitleRows(all, dialect.delimiter) : 0;
  const rows = all.slice(titleRows);
  const width = settings.columns?.size ?? rows[0]?.cells.length ?? 1;
  const regular = rows.filter((row) => !row.fault && row.cells.length === width);
  const cells = regular.slice(0, 8).flatMap((row) => row.cells);
  const figures = cells.filter(looksLikeFigure).length / (cells.length || 1);
  return { dialect, titleRows, rows, width, regularity: regular.length / (rows.length || 1), figures };
}

const isWrapped = (cell: string): boolean => /^ *".*" *$/.test(cell);

/** RFC 4180, unless it fails on the sample and another way of quoting reads all of it. */
function bestQuoting(excerpt: Excerpt, delimiter: string, settings: Settings): Trial {
  const { quote = delimiter === '"' ? '' : '"', skipsSpaces = false } = settings;
  const escaper = quote === '' || settings.escape === quote ? '' : (settings.escape ?? '');
  let best = attempt(excerpt, { delimiter, quote, escape: escaper, skipsSpaces }, settings);
  if (settings.detects === false) return best;
  const vary = (change: Partial<Dialect>): Trial => attempt(excerpt, { ...best.dialect, ...change }, settings);

  if (settings.skipsSpaces === undefined && delimiter.trim() && excerpt.text.includes(`${delimiter} `)) {
    const spaced = vary({ skipsSpaces: true });
    const isAlwaysSpaced = spaced.rows.some((row) => row.isSpaced) && !spaced.rows.some((row) => row.isTight);
    if (isAlwaysSpaced && spaced.regularity >= best.regularity) best = spaced;
  }
  if (settings.escape === undefined && quote && excerpt.text.includes(`\\${quote}`)) {
    const faultsOf = (dialect: Dialect): number => splitRows(excerpt, dialect).filter((row) => row.fault).length;
    if (faultsOf(best.dialect) > 0 && faultsOf({ ...best.dialect, escape: '\\' }) === 0) best = vary({ escape: '\\' });
  }
  if (best.regularity === 1 || settings.quote !== undefined) return best;

  const hasStrayText = best.rows.some((row) => row.fault === 'stray');
  for (const other of hasStrayText ? ['', "'"] : ["'"]) {
    const trial = vary({ quote: other, escape: other && best.dialect.escape });
    const dropsRealQuotes = trial.rows.some((row) => row.cells.some(isWrapped));
    const isUsed = other === '' || trial.rows.some((row) => row.quotedCount > 0);
    const joinsLines = trial.rows.some((row) => row.cells.some((cell) => /[\r\n]/.test(cell)));
    if (trial.regularity === 1 && isUsed && !dropsRealQuotes && !joinsLines) return trial;
  }
  return best;
}

export function detectDialect(excerpt: Excerpt, settings: Settings): DetectedDialect {
  const given = settings.delimiter ?? (settings.detects === false ? ',' : undefined);
  if (given !== undefined) return bestQuoting(excerpt, given, settings);
  const trials = DELIMITERS.filter((delimiter) => delimiter !== settings.quote && excerpt.text.includes(delimiter))
    .map((delimiter) => bestQuoting(excerpt, delimiter, settings))
    .filter((trial) => trial.width > 1)
    .sort(
      (a, b) => b.regularity - a.regularity || a.titleRows - b.titleRows || b.figures - a.figures || b.width - a.width,
    );
  // Where the first row has one field, no later value may be cut in two.
  return trials[0] ?? bestQuoting(excerpt, (settings.columns?.size ?? 1) > 1 ? ',' : '', settings);
}
