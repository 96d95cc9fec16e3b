import { createRequire } from 'node:module';
import type * as Arrow from 'apache-arrow';

export type ArrowLibrary = typeof Arrow;

let library: Promise<ArrowLibrary> | undefined;

/**
 * apache-arrow, which takes longer to load than most queries take to run. Its CommonJS and ES builds do not accept each
 * other's types (`tableToIPC` of a foreign table writes rubbish), so this picks the one that the program is likely to use.
 */
export function loadArrow(): Promise<ArrowLibrary> {
  if (library) return library;
  const require = createRequire(import.meta.url);
  const usesCommonJs = require.main !== undefined || require.resolve('apache-arrow') in require.cache;
  library = usesCommonJs ? Promise.resolve(require('apache-arrow')) : import('apache-arrow');
  return library;
}
