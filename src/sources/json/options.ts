import { MorselError } from '../../errors.ts';
import type { TypeName } from '../../sql/ast.ts';
import { parseTypeName } from '../../sql/parse.ts';
import type { FormatOptions } from '../files/format.ts';
import { byName, flag, integer, oneOf, readSettings, refuse, type SettingsOf, text } from '../files/settings.ts';
import { TEXT_OPTIONS } from '../files/text.ts';

/** Past this many keys, objects are read as maps whatever the options say. */
export const MOST_KEYS = 2000;
const DEEPEST = 100;

function type(value: unknown, option: string): TypeName {
  try {
    return parseTypeName(text(value, option));
  } catch (error) {
    if (!(error instanceof MorselError) || error.code !== 'SYNTAX') throw error;
  }
  return refuse(option, `names with their types, and '${value}' is not a type`);
}

const records = (value: unknown, option: string) => (value === 'auto' ? undefined : flag(value, option));

const OPTIONS = {
  format: [oneOf('auto', 'newline_delimited', 'nd', 'array', 'unstructured'), 'format'],
  hasRecords: [records, 'records'],
  columns: [byName(type), 'columns'],
  types: [byName(type), 'types'],
  detects: [flag, 'auto_detect'],
  sampleRecords: [integer(-1), 'sample_size'],
  deepest: [integer(-1, DEEPEST), 'maximum_depth'],
  mapKeys: [integer(-1), 'map_inference_threshold'],
  duplicateKeys: [oneOf('error', 'first', 'last'), 'duplicate_keys'],
  skipsBrokenRecords: [flag, 'ignore_errors'],
  longestRecord: [integer(1, 2 ** 30), 'maximum_object_size'],
  ...TEXT_OPTIONS,
} as const;

/** DuckDB's options that have no counterpart here. */
const UNSUPPORTED = ['field_appearance_threshold', 'maximum_sample_files', 'convert_strings_to_integers'];

/** What the options say. Whatever they leave out is detected, or has a default. */
export type Settings = SettingsOf<typeof OPTIONS>;

export function settingsOf(options: FormatOptions): Settings {
  const settings = readSettings('JSON', OPTIONS, UNSUPPORTED, options);
  const { columns, types, detects, hasRecords, deepest, mapKeys } = settings;
  if (columns && types) refuse('JSON option columns', 'given without types, which it replaces');
  if (detects === false && !columns) refuse('JSON option columns', 'given where auto_detect is false');
  if (hasRecords === false && columns && columns.size > 1) refuse('JSON option columns', 'one where records is false');
  return { ...settings, deepest: deepest === -1 ? DEEPEST : deepest, mapKeys: mapKeys === -1 ? MOST_KEYS : mapKeys };
}
