import { MorselError } from '../../errors.ts';
import { unreadable } from './failures.ts';
import { type FormatName, formatByExtension } from './formats.ts';

/** The files below a folder that a glob, or the folder itself, stands for. */
export interface Pattern {
  /** As it was written, for messages. */
  readonly path: string;
  /** Empty, or ending in a slash. It holds no wildcard. */
  readonly base: string;
  /** From `base` on. */
  readonly glob: string;
  readonly isFolder: boolean;
}

const WILDCARD = /[*?]|\[.+\]|\{[^,]*,[^}]*\}/;

export const hasWildcard = (path: string): boolean => WILDCARD.test(path);

export function globPattern(path: string): Pattern {
  const base = path.slice(0, path.lastIndexOf('/', path.search(WILDCARD)) + 1);
  const rest = path.slice(base.length);
  if (/(^|[/{,])\.\.($|[/},])/.test(rest)) throw unreadable(path, "a glob cannot have '..' after a wildcard");
  return { path, base, glob: rest, isFolder: false };
}

export const folderPattern = (path: string): Pattern => ({
  path,
  base: path.replace(/\/?$/, '/'),
  glob: '**',
  isFolder: true,
});

/** Spark and Hive keep their markers and unfinished files under names such as `_SUCCESS` and `_temporary`. */
const isBookkeeping = (name: string): boolean => /(^|\/)_[^/=]*(\/|$)|_\$folder\$$/.test(name);

function dataInFolder({ path }: Pattern, names: readonly string[], named: FormatName | undefined): readonly string[] {
  if (names.some((name) => /^_delta_log\/|^metadata\/.*\.metadata\.json$/.test(name))) {
    const message = `'${path}' is a Delta or Iceberg table, whose files also hold rows that were deleted. Name the files with a glob to read them all the same`;
    throw new MorselError('UNSUPPORTED', message, { detail: { file: path } });
  }
  const data = names.filter((name) => !isBookkeeping(name));
  const known = data.filter((name) => (named ? formatByExtension(name) === named : formatByExtension(name)));
  // Hive and Trino give their files no extension.
  const isData = new Set([...known, ...data.filter((name) => /(^|\/)[^./]*\d[^./]*$/.test(name))]);
  return known.length > 0 ? data.filter((name) => isData.has(name)) : data;
}

/** Of the names that match, those that hold data, in order. There is at least one. */
export function dataFiles(pattern: Pattern, names: readonly string[], named: FormatName | undefined): string[] {
  const { path, glob, isFolder } = pattern;
  const takesAnyName = /(^|\/)\*+$/.test(glob) && !/(^|\/)_/.test(glob);
  const data = isFolder
    ? dataInFolder(pattern, names, named)
    : names.filter((name) => !takesAnyName || !isBookkeeping(name));
  if (data.length === 0) throw unreadable(path, isFolder ? 'the folder holds no data files' : 'no file matches');
  const formats = new Set(named ? [] : data.map(formatByExtension).filter(Boolean));
  if (formats.size > 1) {
    const message = `'${path}' has files of several formats: ${[...formats].join(', ')}. Choose some with a glob such as *.${[...formats][0]}`;
    throw new MorselError('INPUT', message, { detail: { file: path } });
  }
  return data.toSorted();
}
