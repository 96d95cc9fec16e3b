// What the entry scripts share. They run before `npm install`, so they import nothing but Node.js itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Where distribution packages are unpacked when the system lacks them. */
export const depsDirectory = join(root, '.deps');

process.env.PATH = [join(root, 'node_modules/.bin'), process.env.PATH, join(depsDirectory, 'bin')].join(delimiter);

/** Keeps the chatter of set-up apart from a task's own output. */
export const toStandardError = ['ignore', 2, 2];

export function abort(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a command in the project's root. If it fails, so does this process. */
export function run(command, args, options = {}) {
  const { error, status } = spawnSync(command, args, {
    cwd: root,
    stdio: 'inherit',
    ...options,
  });
  if (error) abort(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

export function findProgram(name) {
  return process.env.PATH.split(delimiter)
    .map((directory) => join(directory, name))
    .find(existsSync);
}

/** The C++ files that people write, relative to the root. */
export function nativeSources() {
  return ['native', 'test/native', 'test/fuzz', 'bench']
    .filter((directory) => existsSync(join(root, directory)))
    .flatMap((directory) =>
      readdirSync(join(root, directory), { recursive: true }).map((file) => join(directory, file)),
    )
    .filter((file) => /\.(cpp|h)$/.test(file) && !file.includes('.generated.'));
}
