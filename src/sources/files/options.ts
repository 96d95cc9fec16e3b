import { bindError, foldName } from '../../catalog/names.ts';
import { typeByName } from '../../types/names.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { FormatOptions } from './format.ts';

/** The options that every format has. Undefined is the default. */
export interface SetOptions {
  readonly unionByName: boolean | undefined;
  /** The name of the column. */
  readonly filename: string | undefined;
  readonly hivePartitioning: boolean | undefined;
  readonly guessesHiveTypes: boolean;
  /** By folded name. */
  readonly hiveTypes: ReadonlyMap<string, SqlType>;
  /** Guessed columns that are to be read as text, by folded name. */
  readonly textColumns?: ReadonlySet<string> | undefined;
  readonly format: FormatOptions;
}

const HIVE_TYPES = ['VARCHAR', 'BIGINT', 'INTEGER', 'SMALLINT', 'TINYINT', 'DOUBLE', 'BOOLEAN', 'DATE', 'TIMESTAMP'];

export function flagOf(value: unknown): boolean | undefined {
  const spelling = String(value).toLowerCase();
  return spelling === 'true' || spelling === '1' ? true : spelling === 'false' || spelling === '0' ? false : undefined;
}

export function flag(value: unknown, option: string): boolean | undefined {
  if (value !== undefined && flagOf(value) === undefined) throw bindError(`The option ${option} must be true or false`);
  return flagOf(value);
}

function filenameOf(value: unknown): string | undefined {
  if (typeof value === 'string' && value !== '' && flagOf(value) === undefined) return value;
  return flag(value, 'filename') ? 'filename' : undefined;
}

function hiveTypesOf(value: unknown = {}): Map<string, SqlType> {
  const refusal = () => bindError(`The option hive_types must give each name one of ${HIVE_TYPES.join(', ')}`);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw refusal();
  return new Map(
    Object.entries(value).map(([name, spelling]) => {
      const type = typeByName(String(spelling));
      if (!type || !HIVE_TYPES.includes(type.id)) throw refusal();
      return [foldName(name), type];
    }),
  );
}

export function setOptionsOf(options: FormatOptions): SetOptions {
  const { union_by_name, filename, hive_partitioning, hive_types, hive_types_autocast, ...format } = options;
  return {
    unionByName: flag(union_by_name, 'union_by_name'),
    filename: filenameOf(filename),
    hivePartitioning: flag(hive_partitioning, 'hive_partitioning') ?? (hive_types === undefined ? undefined : true),
    guessesHiveTypes: flag(hive_types_autocast, 'hive_types_autocast') ?? true,
    hiveTypes: hiveTypesOf(hive_types),
    format,
  };
}
