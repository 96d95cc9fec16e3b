import type { Spec } from '../../bytecode/program.ts';
import { native } from '../../native.ts';
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  isIntegral,
  rangeOf,
  type SqlType,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
  VARCHAR,
} from '../../types/sql-type.ts';
import type { Settings } from './options.ts';
import { encodeBytes } from './sample.ts';

/** A type, and how a column spells its values. */
export interface Reading {
  readonly type: SqlType;
  /** A guessed type takes only values that lose nothing by it: not 007, and no integer that a double would round. */
  readonly isGuessed: boolean;
  readonly point?: string | undefined;
  /** What stands between groups of three digits. */
  readonly grouping?: string | undefined;
  /** For strptime. Without one, dates and times are ISO 8601. */
  readonly format?: string | undefined;
  /** For the values of a timestamp column that have no time of day. */
  readonly dayFormat?: string | undefined;
  /** The side that this takes where two readings of one spelling differ: on 1,234 or on 01/02/2024. */
  readonly convention?: Convention | undefined;
}

type Convention = keyof typeof RIVALS;
const RIVALS = { point: 'comma', comma: 'point', dayFirst: 'monthFirst', monthFirst: 'dayFirst' } as const;

export const TEXT: Reading = { type: VARCHAR, isGuessed: true };
/** For a column that has shown no value yet. */
export const BLANK: Reading = { ...TEXT };

const addon = native<{
  /** For each column, the positions of the readings that take all its values. The scan uses the same parsers. */
  fittingCsvReadings(readings: readonly Spec[], columns: readonly Uint8Array[]): number[][];
}>();

/** What native/formats/csv/value_parser.cpp needs of a reading. */
export function readingSpec({ type, isGuessed, point = '.', grouping = '', format = '', dayFormat = '' }: Reading): {
  readonly [key: string]: Spec;
} {
  const syntax = isIntegral(type) ? 'integer' : type.id.toLowerCase();
  const scale = type.id === 'DECIMAL' ? type.scale : 0;
  return { syntax, typeName: typeName(type), isGuessed, point, grouping, format, dayFormat, scale, ...rangeOf(type) };
}

const guessed = (type: SqlType, spelling: Partial<Reading> = {}): Reading => ({ type, isGuessed: true, ...spelling });

/** Marks that stand between groups of digits and nowhere else in a number: an apostrophe, and no-break spaces. */
const NEUTRAL_GROUPINGS = ["'", '\u00a0', '\u202f'];

const NUMBER_READINGS: readonly Reading[] = [
  guessed(BIGINT),
  guessed(DOUBLE, { convention: 'point' }),
  ...[BIGINT, DOUBLE].map((type) => guessed(type, { grouping: ',', convention: 'point' })),
  guessed(DOUBLE, { point: ',', convention: 'comma' }),
  ...[BIGINT, DOUBLE].map((type) => guessed(type, { point: ',', grouping: '.', convention: 'comma' })),
  guessed(DOUBLE, { point: ',', grouping: ' ', convention: 'comma' }),
  ...NEUTRAL_GROUPINGS.flatMap((grouping) => [
    guessed(BIGINT, { grouping }),
    guessed(DOUBLE, { grouping, convention: 'point' }),
    guessed(DOUBLE, { point: ',', grouping, convention: 'comma' }),
  ]),
];

function numberReadings({ point, grouping }: Settings): readonly Reading[] {
  if (point === undefined && grouping === undefined) return NUMBER_READINGS;
  return [BIGINT, DOUBLE].map((type) => guessed(type, { point, grouping }));
}

const DATE_SPELLINGS: readonly Partial<Reading>[] = [
  ...['/', '.', '-'].flatMap((mark): Partial<Reading>[] => [
    { format: `%d${mark}%m${mark}%Y`, convention: 'dayFirst' },
    { format: `%m${mark}%d${mark}%Y`, convention: 'monthFirst' },
  ]),
  ...['%Y/%m/%d', '%Y.%m.%d', '%d %b %Y', '%d-%b-%Y', '%b %d, %Y', '%b %d %Y', '%d %B %Y', '%B %d, %Y', '%B %d %Y'].map(
    (format) => ({ format }),
  ),
];
const CLOCK_SPELLINGS = [' %H:%M:%S', ' %H:%M', ' %I:%M:%S %p', ' %I:%M %p'];

function timeReadings({ dateFormat, timestampFormat }: Settings, columns: readonly (readonly string[])[]): Reading[] {
  const hasOtherSpellings = columns.some(([value]) =>
    /^\w+[-/. ]\w+,?[-/. ]\d{4}\b|^\d{4}[/.]\d+[/.]/.test(value ?? ''),
  );
  const spellings = hasOtherSpellings ? DATE_SPELLINGS : [];
  const dates = dateFormat === undefined ? [{}, ...spellings] : [{ format: dateFormat }, {}];
  const withClock = spellings.flatMap((date) =>
    CLOCK_SPELLINGS.map((clock) => ({ ...date, format: date.format + clock, dayFormat: date.format })),
  );
  const timestamps: Partial<Reading>[] =
    timestampFormat === undefined ? [{}, ...withClock] : [{ format: timestampFormat }, {}];
  return [
    ...dates.map((spelling) => guessed(DATE, spelling)),
    ...timestamps.map((spelling) => guessed(/%z/i.test(spelling.format ?? '') ? TIMESTAMPTZ : TIMESTAMP, spelling)),
    guessed(TIMESTAMPTZ),
    guessed(TIME),
  ];
}

/** For each column, every reading that takes all its values, the plainest first. Values are bytes, as in a sample. */
export function fittingReadings(
  columns: readonly (readonly string[])[],
  settings: Settings,
  delimiter: string,
): Reading[][] {
  const times = timeReadings(settings, columns);
  const numbers = numberReadings(settings);
  // A format that is given, such as %Y%m%d, comes before a number.
  const isFormatGiven = settings.dateFormat !== undefined || settings.timestampFormat !== undefined;
  const readings = [guessed(BOOLEAN), ...(isFormatGiven ? [...times, ...numbers] : [...numbers, ...times])];
  const fitting = addon.fittingCsvReadings(
    readings.map(readingSpec),
    columns.map((values) => Buffer.from(values.join('\n'), 'latin1')),
  );
  return fitting.map((positions, column) =>
    positions
      .map((position) => readings[position])
      .filter((reading) => !isDoubtful(reading, columns[column], delimiter)),
  );
}

/** Whether the values are as likely to be something else that has the shape of a number with a decimal comma. */
function isDoubtful({ convention, grouping }: Reading, values: readonly string[], delimiter: string): boolean {
  if (convention !== 'comma') return false;
  const mayBeLists = delimiter === ',' && values.every((value) => /^[1-9]\d*(,[1-9]\d*)?$/.test(value));
  const mayBeAddresses = values.every((value) => /^\d+(\.\d+){3}$/.test(value));
  const mayBeTelephoneNumbers = grouping === ' ' && !values.join('').includes(',');
  return mayBeLists || mayBeAddresses || mayBeTelephoneNumbers;
}

/** Picks each column's reading. One that fits two conventions follows what the other columns prove, or stays text. */
export function chooseReadings(fitting: readonly (readonly Reading[])[], delimiter: string): Reading[] {
  const isContested = (readings: readonly Reading[]): boolean => {
    const own = readings[0]?.convention;
    return own !== undefined && readings.some(({ convention }) => convention === RIVALS[own]);
  };
  const proven = new Set(fitting.filter((readings) => !isContested(readings)).map(([first]) => first?.convention));
  return fitting.map((readings) => {
    if (!isContested(readings)) return readings[0] ?? TEXT;
    const settled = readings.find(
      ({ convention }) => convention && proven.has(convention) && !proven.has(RIVALS[convention]),
    );
    // Semicolons are what spreadsheets write where 1.234 is a thousand and more.
    const isPlainDecimal =
      readings[0].convention === 'point' && readings[0].grouping === undefined && delimiter !== ';';
    return settled ?? (isPlainDecimal ? readings[0] : TEXT);
  });
}

/** The readings of a file once values have turned up for blank columns, which are given by their places. */
export function lateReadings(
  readings: readonly Reading[],
  values: ReadonlyMap<number, readonly string[]>,
  settings: Settings,
  delimiter: string,
): Reading[] {
  const columns = Array.from(values.values(), (column) => column.map(encodeBytes));
  const fitting = fittingReadings(columns, settings, delimiter);
  const places = [...values.keys()];
  return chooseReadings(
    readings.map((reading, column) => fitting[places.indexOf(column)] ?? [reading]),
    delimiter,
  );
}

/** The reading of a column whose type was given. It spells its values as the options say, or as the sample proves. */
export function declaredReading(type: SqlType, guess: Reading, settings: Settings): Reading {
  const format = type.id === 'DATE' ? settings.dateFormat : settings.timestampFormat;
  const hasDate = type.id === 'DATE' || type.id === 'TIMESTAMP' || type.id === 'TIMESTAMPTZ';
  return {
    type,
    isGuessed: false,
    point: settings.point ?? guess.point,
    grouping: settings.grouping ?? guess.grouping,
    format: hasDate ? (format ?? guess.format) : undefined,
    dayFormat: hasDate && format === undefined ? guess.dayFormat : undefined,
  };
}

/** The next reading that takes both what `reading` took and `value`. Every chain ends in text within two steps. */
export function widerReading(reading: Reading, value: string, settings: Settings, delimiter: string): Reading {
  const [fitting] = fittingReadings([[encodeBytes(value)]], settings, delimiter);
  const isPlain = reading.type.id === 'BIGINT' && reading.point === undefined && reading.grouping === undefined;
  const wider = (isPlain ? chooseReadings([fitting], delimiter) : fitting).find(
    ({ type, point, grouping, format, dayFormat }) => {
      if (reading.type.id === 'DATE') return type.id === 'TIMESTAMP' && (dayFormat ?? format) === reading.format;
      const spellsAlike = isPlain || (point === reading.point && grouping === reading.grouping);
      return reading.type.id === 'BIGINT' && type.id === 'DOUBLE' && spellsAlike;
    },
  );
  return wider ?? TEXT;
}
