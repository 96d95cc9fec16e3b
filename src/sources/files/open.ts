import { foldName } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import { FileCollection } from './collection.ts';
import type { FileFormat, FormatOptions } from './format.ts';
import { formatFor } from './formats.ts';
import { listFiles } from './listing.ts';
import { setOptionsOf } from './options.ts';
import type { Surroundings } from './storage.ts';

export { FileSource } from './source.ts';

function withDefaults(format: FileFormat, csvDefaults: FormatOptions | undefined): FileFormat {
  if (!csvDefaults || format.name !== 'CSV') return format;
  return { ...format, open: (file, options, sibling) => format.open(file, { ...csvDefaults, ...options }, sibling) };
}

export function collectionOf(
  { format, paths, options, textColumns, csvDefaults }: FileRequest,
  surroundings: Surroundings,
): FileCollection {
  return new FileCollection(
    { ...setOptionsOf(options), textColumns: new Set(textColumns?.map(foldName)) },
    (look) => listFiles(paths, { ...surroundings, ...look, format }),
    async (path, open) => withDefaults(await formatFor(format, path, open), csvDefaults),
  );
}
