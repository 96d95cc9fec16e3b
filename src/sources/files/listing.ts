import { resolve } from 'node:path';
import { MorselError } from '../../errors.ts';
import type { FormatName } from './formats.ts';
import { localEntry } from './local.ts';
import type { Entry, Surroundings } from './storage.ts';

export async function listFiles(
  paths: readonly string[],
  _format: FormatName | undefined,
  { access }: Surroundings,
  _signal: AbortSignal,
): Promise<Entry[]> {
  return paths.map((path) => {
    if (path.includes('://') || path.includes('*'))
      throw new MorselError('UNSUPPORTED', 'Reading a URL or a glob is not supported.');
    return localEntry(path, resolve(access?.permit(path) ?? path));
  });
}
