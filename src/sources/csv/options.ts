import { MorselError } from '../../errors.ts';
import { typeByName } from '../../types/names.ts';
import { isNested, type SqlType, typeName } from '../../types/sql-type.ts';
import { byName, flag, integer, oneOf, readSettings, refuse, type SettingsOf, text, texts } from '../files/settings.ts';
import { TEXT_OPTIONS } from '../files/text.ts';

/** Options by name, in any letter case, as plain values: booleans, numbers, bigints, strings, arrays and objects. */
export type CsvOptions = Readonly<Record<string, unknown>>;

/** Rows are addressed by 32-bit offsets, and no value may be longer than this. */
const MOST_ROW_BYTES = 2 ** 30;

/** One ASCII character, or the empty string for none. */
function character(value: unknown, option: string): string {
  const spelled = value === '\\t' ? '\t' : text(value, option);
  if (Buffer.byteLength(spelled) > 1) {
    throw new MorselError('UNSUPPORTED', `The ${option} takes one ASCII character, not '${spelled}'`);
  }
  return /[\r\n]/.test(spelled) ? refuse(option, 'something other than a line break') : spelled;
}

function type(value: unknown, option: string): SqlType {
  const spelling = text(value, option).trim().replace(/\s+/g, ' ');
  const [, name, modifiers] = /^([a-z][\w ]*?) ?(?:\(([\d, ]+)\))?$/i.exec(spelling) ?? [];
  const named = name === undefined ? undefined : typeByName(name, modifiers?.split(',').map(Number));
  if (named && !isNested(named) && named.id !== 'NULL') return named;
  const shown = named ? typeName(named) : `'${spelling}'`;
  throw new MorselError('UNSUPPORTED', `A CSV column cannot be read as ${shown}. Read it as VARCHAR, and cast it`);
}

const typesByName = byName(type);

function types(value: unknown, option: string): SqlType[] | Map<string, SqlType> {
  return Array.isArray(value) ? value.map((spelling) => type(spelling, option)) : typesByName(value, option);
}

/** Each setting: how its value is read, then the names of its option. */
const OPTIONS = {
  delimiter: [character, 'delim', 'sep', 'delimiter', 'separator'],
  quote: [character, 'quote'],
  escape: [character, 'escape'],
  skipsSpaces: [flag, 'skip_initial_space'],
  header: [flag, 'header'],
  skip: [integer(0), 'skip'],
  names: [texts, 'names', 'column_names'],
  types: [types, 'types', 'dtypes', 'column_types'],
  columns: [typesByName, 'columns'],
  allText: [flag, 'all_varchar'],
  detects: [flag, 'auto_detect'],
  sampleRows: [integer(-1), 'sample_size'],
  nullTexts: [texts, 'nullstr', 'null'],
  allowsQuotedNulls: [flag, 'allow_quoted_nulls'],
  point: [oneOf('.', ','), 'decimal_separator'],
  grouping: [oneOf(',', '.', ' ', "'", '_', ''), 'thousands'],
  ...TEXT_OPTIONS,
  padsShortRows: [flag, 'null_padding'],
  skipsBrokenRows: [flag, 'ignore_errors'],
  keepsEmptyRows: [flag, 'keep_empty_rows'],
  longestRow: [integer(1, MOST_ROW_BYTES), 'max_line_size', 'maximum_line_size'],
} as const;

/** What the options say. Whatever they leave out is detected, or has a default. */
export type Settings = SettingsOf<typeof OPTIONS>;

/** DuckDB's options that have no counterpart here. */
const UNSUPPORTED = [
  ...['auto_type_candidates', 'buffer_size', 'comment', 'filename', 'force_not_null', 'hive_partitioning'],
  ...['new_line', 'normalize_names', 'parallel', 'store_rejects', 'strict_mode', 'union_by_name'],
];

export function settingsOf(options: CsvOptions): Settings {
  const settings = readSettings('CSV', OPTIONS, UNSUPPORTED, options);
  const { delimiter, quote, columns, point = '.', grouping } = settings;
  if (delimiter && (delimiter === quote || delimiter === settings.escape)) {
    refuse('CSV option delim', 'different from quote and escape');
  }
  if (grouping === point) refuse('CSV option thousands', 'different from decimal_separator');
  if (!columns) return settings;
  if (settings.names || settings.types)
    refuse('CSV option columns', 'given without names and types, which it replaces');
  return { ...settings, names: [...columns.keys()], types: [...columns.values()] };
}
