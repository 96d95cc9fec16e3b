import { foldName } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import { FileCollection } from './collection.ts';
import { formatFor } from './formats.ts';
import { listFiles } from './listing.ts';
import { setOptionsOf } from './options.ts';
import type { Surroundings } from './storage.ts';

export { FileSource } from './source.ts';

export function collectionOf(
  { format, paths, options, textColumns }: FileRequest,
  surroundings: Surroundings,
): FileCollection {
  return new FileCollection(
    { ...setOptionsOf(options), textColumns: new Set(textColumns?.map(foldName)) },
    (signal, traffic) => listFiles(paths, { ...surroundings, format, signal, traffic }),
    (path, open) => formatFor(format, path, open),
  );
}
