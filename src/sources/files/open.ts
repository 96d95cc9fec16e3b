import { foldName } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import { FileCollection } from './collection.ts';
import type { FileFormat, FormatOptions } from './format.ts';
import { formatFor } from './formats.ts';
import { listFiles } from './listing.ts';
import { setOptionsOf } from './options.ts';
import type { Search, Surroundings } from './storage.ts';

export { FileSource } from './source.ts';

function withDefaults(format: FileFormat, csvDefaults: FormatOptions | undefined): FileFormat {
  if (!csvDefaults || format.name !== 'CSV') return format;
  return { ...format, open: (file, options, sibling) => format.open(file, { ...csvDefaults, ...options }, sibling) };
}

/** `list` takes the place of a search for the request's paths. */
export function collectionOf(
  request: FileRequest,
  surroundings: Surroundings,
  list = (search: Search) => listFiles(request.paths, search),
): FileCollection {
  const { format, options, textColumns, csvDefaults } = request;
  return new FileCollection(
    request,
    { ...setOptionsOf(options), textColumns: new Set(textColumns?.map(foldName)) },
    (look) => list({ ...surroundings, ...look, format }),
    async (path, open) => withDefaults(await formatFor(format, path, open), csvDefaults),
  );
}
