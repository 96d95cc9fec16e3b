import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { MorselError } from '../errors.ts';
import { isUnderPrefix, isUrl, shownPath } from '../sources/files/urls.ts';

/** Where a path leads once links are followed. The file need not exist. Undefined where that cannot be told. */
function realPath(path: string): string | undefined {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  } catch {
    return undefined;
  }
  const name = basename(path);
  const parent = name === '..' || dirname(path) === path ? undefined : realPath(dirname(path));
  return parent && join(parent, name);
}

const isWithin = (path: string, folder: string) =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

let accessCount = 0;

/** The files that SQL may touch. */
export class FileAccess {
  /** Keeps what was opened or planned under one access from serving another. */
  readonly id = accessCount++;
  /** Undefined where all may be touched. */
  private readonly folders: readonly string[] | undefined;
  private readonly prefixes: readonly string[] = [];
  private readonly outer: FileAccess | undefined;

  /** A path must also be allowed by `outer`. */
  constructor(allowed: boolean | readonly string[], outer?: FileAccess) {
    this.outer = outer;
    if (allowed === true) return;
    this.prefixes = (allowed || []).filter(isUrl);
    this.folders = (allowed || []).filter((entry) => !isUrl(entry)).map((folder) => resolve(folder));
  }

  get isOpen(): boolean {
    return !this.folders && (this.outer?.isOpen ?? true);
  }

  /** The path to open in the place of this one. Fails with PERMISSION, whether or not the file exists. */
  permit(path: string, shown = shownPath(path)): string {
    const own = this.permitOwn(path, shown);
    return this.outer?.permit(own, shown) ?? own;
  }

  private permitOwn(path: string, shown: string): string {
    if (!this.folders || (isUrl(path) && this.prefixes.some((prefix) => isUnderPrefix(path, prefix)))) return path;
    const real = isUrl(path) ? undefined : realPath(path);
    if (real && this.folders.some((folder) => isWithin(real, realPath(folder) ?? folder))) return real;
    const message = `SQL may not touch '${shown}'. Add its ${isUrl(path) ? 'prefix' : 'folder'} to the option fileAccess.`;
    throw new MorselError('PERMISSION', message, { detail: { file: shown } });
  }
}
