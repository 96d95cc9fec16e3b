import { MorselError } from '../../errors.ts';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EACCES: 'permission is denied',
  EISDIR: 'it is a folder',
};

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? '';

export const unreadable = (path: string, reason: string): MorselError =>
  new MorselError('IO', `Cannot read '${path}': ${reason}`, { detail: { file: path } });

/** For a failure of the file system. */
export const cannotRead = (path: string, cause: unknown): MorselError =>
  unreadable(path, CAUSES[codeOf(cause)] ?? (cause as Error).message);
