import { suggestion } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { typeByName } from '../../types/names.ts';
import { isNested, type SqlType, typeName } from '../../types/sql-type.ts';

/** Options by name, in any letter case, as plain values: booleans, numbers, bigints, strings, arrays and objects. */
export type CsvOptions = Readonly<Record<string, unknown>>;

/** Rows are addressed by 32-bit offsets, and no value may be longer than this. */
const MOST_ROW_BYTES = 2 ** 30;

function refuse(option: string, expected: string): never {
  throw new MorselError('BIND', `The CSV option ${option} must be ${expected}`);
}

function flag(value: unknown, option: string): boolean {
  const spelling = String(value).toLowerCase();
  if (!['true', 'false', '1', '0'].includes(spelling)) refuse(option, 'true or false');
  return spelling === 'true' || spelling === '1';
}

function text(value: unknown, option: string): string {
  return typeof value === 'string' ? value : refuse(option, 'a string');
}

function texts(value: unknown, option: string): string[] {
  if (typeof value === 'string') return [value];
  const isList = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
  return isList ? value : refuse(option, 'a string or a list of strings');
}

const integer =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (value: unknown, option: string): number => {
    const number = /^-?\d+$/.test(String(value)) ? Number(value) : Number.NaN;
    if (number >= least && number <= most) return number;
    return refuse(option, `a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}`);
  };

const oneOf =
  <const Choice extends string>(...choices: Choice[]) =>
  (value: unknown, option: string): Choice =>
    choices.find((choice) => choice === text(value, option).toLowerCase()) ??
    refuse(option, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`);

/** One ASCII character, or the empty string for none. */
function character(value: unknown, option: string): string {
  const spelled = value === '\\t' ? '\t' : text(value, option);
  if (Buffer.byteLength(spelled) > 1) {
    throw new MorselError('UNSUPPORTED', `The CSV option ${option} takes one ASCII character, not '${spelled}'`);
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

function typesByName(value: unknown, option: string): Map<string, SqlType> {
  const isRecord = typeof value === 'object' && value !== null && !Array.isArray(value);
  const entries = value instanceof Map ? [...value] : isRecord ? Object.entries(value) : [];
  if (entries.length === 0) refuse(option, "names with their types, such as {'id': 'BIGINT'}");
  return new Map(entries.map(([name, spelling]) => [String(name), type(spelling, option)]));
}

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
  dateFormat: [text, 'dateformat', 'date_format'],
  timestampFormat: [text, 'timestampformat', 'timestamp_format'],
  encoding: [text, 'encoding'],
  compression: [oneOf('auto', 'none', 'gzip', 'zstd'), 'compression'],
  padsShortRows: [flag, 'null_padding'],
  skipsBrokenRows: [flag, 'ignore_errors'],
  keepsEmptyRows: [flag, 'keep_empty_rows'],
  longestRow: [integer(1, MOST_ROW_BYTES), 'max_line_size', 'maximum_line_size'],
} as const;

type Setting = keyof typeof OPTIONS;

/** What the options say. Whatever they leave out is detected, or has a default. */
export type Settings = { readonly [Key in Setting]?: ReturnType<(typeof OPTIONS)[Key][0]> };

const SETTING_BY_NAME = new Map<string, Setting>(
  Object.entries(OPTIONS).flatMap(([setting, [, ...names]]) =>
    names.map((name) => [name, setting as Setting] as const),
  ),
);

/** DuckDB's options that have no counterpart here. */
const UNSUPPORTED = [
  ...['auto_type_candidates', 'buffer_size', 'comment', 'filename', 'force_not_null', 'hive_partitioning'],
  ...['new_line', 'normalize_names', 'parallel', 'store_rejects', 'strict_mode', 'union_by_name'],
];

export function settingsOf(options: CsvOptions): Settings {
  const values: Partial<Record<Setting, unknown>> = {};
  for (const [spelling, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const name = spelling.toLowerCase();
    const setting = SETTING_BY_NAME.get(name);
    if (UNSUPPORTED.includes(name)) throw new MorselError('UNSUPPORTED', `The CSV option ${name} is not supported`);
    if (!setting) {
      const hint = suggestion(name, [...SETTING_BY_NAME.keys()]);
      throw new MorselError('BIND', `There is no CSV option named "${spelling}".${hint}`);
    }
    if (setting in values) refuse(name, 'given once, under one of its names');
    values[setting] = OPTIONS[setting][0](value, name);
  }
  const settings = values as Settings;
  const { delimiter, quote, columns, point = '.', grouping } = settings;
  if (delimiter && (delimiter === quote || delimiter === settings.escape)) {
    refuse('delim', 'different from quote and escape');
  }
  if (grouping === point) refuse('thousands', 'different from decimal_separator');
  if (!columns) return settings;
  if (settings.names || settings.types) refuse('columns', 'given without names and types, which it replaces');
  return { ...settings, names: [...columns.keys()], types: [...columns.values()] };
}
