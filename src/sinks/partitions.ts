import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { bindError } from '../catalog/names.ts';
import type { FunctionSettings } from '../functions/binding.ts';
import { lowerCast } from '../types/cast.ts';
import { concatenate } from '../types/packed.ts';
import { isIntegral, VARCHAR } from '../types/sql-type.ts';
import { isNullable, type Value } from '../types/value.ts';
import type { CopyOptions } from './options.ts';

/** What becomes of the files in a folder that exists. Without a rule, there must be none. */
export type FolderRule = 'overwrite' | 'overwrite_or_ignore' | 'append' | undefined;

export interface Partitioning {
  /** The positions of the columns, and their names. */
  readonly columns: readonly number[];
  readonly names: readonly string[];
  readonly keepsColumns: boolean;
  readonly rule: FolderRule;
  readonly filePattern: string;
  readonly extension: string | undefined;
}

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';
/** Stands for NULL in a key. No escaped text has it. */
const NULL_MARK = '!';
const RULES = ['overwrite', 'overwrite_or_ignore', 'append'] as const;

export function partitioningOf(options: CopyOptions, names: readonly string[]): Partitioning | undefined {
  const columns = options.columns('partition_by', names);
  const [rule, otherRule] = RULES.filter((name) => options.flag(name));
  if (otherRule) throw bindError('Give only one of OVERWRITE, OVERWRITE_OR_IGNORE and APPEND.');
  const keepsColumns = options.flag('write_partition_columns');
  const pattern = options.text('filename_pattern', 'the name of a file, with no folder', /^[^/\\\0.][^/\\\0]*$/);
  const extension = options.text('file_extension', 'an extension, with no folder', /^[^/\\\0]+$/);
  if (!columns) {
    if (rule !== 'append' && (keepsColumns ?? pattern ?? extension) === undefined) return undefined;
    throw bindError('APPEND, FILENAME_PATTERN, FILE_EXTENSION and WRITE_PARTITION_COLUMNS need PARTITION_BY.');
  }
  if (columns.length === names.length && !keepsColumns) {
    throw bindError('PARTITION_BY leaves no column for the files. Add WRITE_PARTITION_COLUMNS.');
  }
  const filePattern = pattern ?? (rule === 'append' ? 'data_{uuid}' : 'data_{i}');
  if (rule === 'append' && !filePattern.includes('{uuid}')) throw bindError('APPEND needs {uuid} in FILENAME_PATTERN.');
  const partitionNames = columns.map((column) => names[column]);
  return { columns, names: partitionNames, keepsColumns: keepsColumns ?? false, rule, filePattern, extension };
}

/**
 * A text that is the same for the rows of one partition: each value, percent-encoded, with `/` between them. One small
 * integer is left for the writer to spell.
 */
export function lowerKey(b: Builder, values: readonly Value[], settings: FunctionSettings): Register {
  const [first] = values;
  if (values.length === 1 && isIntegral(first.type) && first.data.type === 'i32' && !isNullable(first))
    return first.data;
  const parts = values.map((value) => {
    const { data, valid } = lowerCast(b, value, VARCHAR, { orNull: false, settings });
    const escaped = b.under(valid, () => b.call('bytes.url_encode', [data], 'str'));
    return b.select(valid, escaped, b.text(NULL_MARK));
  });
  return parts.length === 1 ? parts[0] : concatenate(b, parts.flatMap((part) => ['/', part]).slice(1));
}

const percentEncode = (character: string): string =>
  Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');

/** What the name of each folder for a column begins with. Readers skip names that begin with a dot. */
export const folderPrefix = (name: string): string => `${name.replace(/^\.|[^\w~.-]/gu, percentEncode)}=`;

function folderValue(part: string): string {
  if (part === NULL_MARK) return NULL_FOLDER;
  return part === NULL_FOLDER || /^null$/i.test(part) ? percentEncode(part[0]) + part.slice(1) : part;
}

/** The folders of a key. Each holds `=` and no `/`, so none can be `..` or lead anywhere else. */
export const foldersOf = ({ names }: Partitioning, key: string): string[] =>
  key.split('/').map((part, index) => folderPrefix(names[index]) + folderValue(part));

/** Each partition has one file. */
export function fileNameOf({ filePattern, extension }: Partitioning, usualExtension: string): string {
  const pattern = /\{(i|uuid)\}/.test(filePattern) ? filePattern : `${filePattern}{i}`;
  return `${pattern.replaceAll('{i}', '0').replaceAll('{uuid}', crypto.randomUUID())}.${extension ?? usualExtension}`;
}
