import { unescape as decodePercents } from 'node:querystring';
import type { Datum } from '../../bytecode/program.ts';
import { bindError, foldName, suggestion } from '../../catalog/names.ts';
import { MorselError } from '../../errors.ts';
import { BIGINT, DATE, type Field, rangeOf, type SqlType, TIMESTAMP, typeName, VARCHAR } from '../../types/sql-type.ts';
import { flagOf, type SetOptions } from './options.ts';

/** A column whose value follows from a file's path. */
export interface PathColumn extends Field {
  /** One for each path, in machine form. */
  readonly values: readonly Datum[];
}

const NULL_SPELLINGS: ReadonlySet<string> = new Set(['__HIVE_DEFAULT_PARTITION__', 'NULL']);
const MS_PER_DAY = 86_400_000;

/** Milliseconds since 1970, unless the calendar has no such moment. */
function instantOf(date: string, time = '00:00:00'): number | undefined {
  const ms = Date.parse(`${date}T${time}Z`);
  return Number.isNaN(ms) || !new Date(ms).toISOString().startsWith(`${date}T${time}`) ? undefined : ms;
}

/** Undefined where the text is no value of the type. A guess takes only what it would print again, so not 007. */
function parseValue(text: string, type: SqlType, isGuess: boolean): Datum | undefined {
  if (type.id === 'VARCHAR') return text;
  if (type.id === 'BOOLEAN') return flagOf(text);
  if (type.id === 'DOUBLE') return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : undefined;
  if (type.id === 'DATE' || type.id === 'TIMESTAMP') {
    const [, date, time, fraction = ''] =
      /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d)(?:\.(\d{1,6}))?)?$/.exec(text) ?? [];
    const ms = date === undefined ? undefined : instantOf(date, time);
    if (ms === undefined) return undefined;
    if (type.id === 'DATE') return time ? undefined : BigInt(ms / MS_PER_DAY);
    return BigInt(ms) * 1000n + BigInt(fraction.padEnd(6, '0'));
  }
  if (!(isGuess ? /^(0|-?[1-9]\d*)$/ : /^[-+]?\d+$/).test(text)) return undefined;
  const [value, { min, max }] = [BigInt(text), rangeOf(type)];
  return value >= min && value <= max ? value : undefined;
}

/** The folders of a path that are named `key=value`, by folded key. The innermost wins. */
function pairsIn(folders: string): Map<string, { name: string; text: string | null }> {
  const pairs = new Map<string, { name: string; text: string | null }>();
  for (const folder of folders.split('/')) {
    const [key, value, ...more] = folder.split('=');
    if (!key || value === undefined || more.length > 0) continue;
    const name = decodePercents(key);
    pairs.set(foldName(name), { name, text: NULL_SPELLINGS.has(value) ? null : decodePercents(value) });
  }
  return pairs;
}

function guessType(texts: readonly (string | null)[]): SqlType {
  const distinct = [...new Set(texts)].filter((text) => text !== null);
  const fits = (type: SqlType) => distinct.every((text) => parseValue(text, type, true) !== undefined);
  return (distinct.length > 0 && [BIGINT, DATE, TIMESTAMP].find(fits)) || VARCHAR;
}

function partitionColumns(paths: readonly string[], options: SetOptions): PathColumn[] {
  const { hivePartitioning, hiveTypes, guessesHiveTypes, unionByName } = options;
  if (hivePartitioning === false || (!hivePartitioning && !paths[0].includes('='))) return [];
  const folders = paths.map((path) => path.slice(0, path.lastIndexOf('/') + 1));
  const byFolder = new Map([...new Set(folders)].map((folder) => [folder, pairsIn(folder)]));
  const pairs = folders.map((folder) => byFolder.get(folder) as ReturnType<typeof pairsIn>);
  const names = new Map(
    [...byFolder.values()].reverse().flatMap((own) => [...own].map(([key, { name }]) => [key, name] as const)),
  );
  for (const key of hiveTypes.keys()) {
    if (!names.has(key)) throw bindError(`No folder is a partition by "${key}".${suggestion(key, names.values())}`);
  }
  return [...names.keys()].sort().flatMap((key): PathColumn[] => {
    const name = names.get(key) as string;
    const lacking = pairs.findIndex((own) => !own.has(key));
    if (lacking >= 0 && !hivePartitioning) return [];
    if (lacking >= 0 && !unionByName) {
      const message = `'${paths[lacking]}' lies in no partition by "${name}", but other files do. With union_by_name => true it is NULL there`;
      throw new MorselError('INPUT', message, { detail: { file: paths[lacking], column: name } });
    }
    const texts = pairs.map((own) => own.get(key)?.text ?? null);
    const isText = !guessesHiveTypes || options.textColumns?.has(key);
    const type = hiveTypes.get(key) ?? (isText ? VARCHAR : guessType(texts));
    const values = texts.map((text, at) => {
      const value = text === null ? null : parseValue(text, type, false);
      if (value !== undefined) return value;
      const message = `'${paths[at]}': the partition ${name}=${text} cannot be read as ${typeName(type)}. Change hive_types`;
      throw new MorselError('CONVERSION', message, { detail: { file: paths[at], column: name, value: String(text) } });
    });
    return [{ name, type, values }];
  });
}

/** The file's name if it is asked for, and then the Hive partitions in the order of their names. */
export function pathColumns(paths: readonly string[], options: SetOptions): PathColumn[] {
  const named = options.filename === undefined ? [] : [{ name: options.filename, type: VARCHAR, values: paths }];
  return [...named, ...partitionColumns(paths, options)];
}
