// Loads a bundle with V8's compiled form of it, which saves most of the time that starting takes.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

const OLDEST_NODE = 26;

/** Why nothing can be loaded, if that is so. An older Node.js would fail on the bundle's syntax, with pages of it. */
export const obstacle =
  Number.parseInt(process.versions.node, 10) < OLDEST_NODE &&
  `morselvm needs Node.js ${OLDEST_NODE} or newer, and this is ${process.versions.node}.`;

/** `import` and `require` share one copy. */
const loaded = new Map<string, { script: Script; exports: unknown }>();

const cacheOf = (name: string) => join(__dirname, `${name}.${process.arch}-${process.versions.v8}.cache`);

export function load(name: string): unknown {
  const known = loaded.get(name);
  if (known) return known.exports;
  if (obstacle) throw new Error(obstacle);
  const filename = join(__dirname, `${name}.cjs`);
  if (!existsSync(filename)) throw new Error('morselvm cannot go inside a bundle. Mark it as external.');
  const cachedData = existsSync(cacheOf(name)) ? readFileSync(cacheOf(name)) : undefined;
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  const module = { exports: {} };
  // A script cannot import by itself.
  script.runInThisContext()(module, require, filename, (specifier: string) => import(specifier));
  loaded.set(name, { script, exports: module.exports });
  return module.exports;
}

/** For the build: keeps all that has been compiled so far. */
export function saveCaches(): void {
  for (const [name, { script }] of loaded) writeFileSync(cacheOf(name), script.createCachedData());
}
