import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { ensureClangTool } from './dependencies.mjs';
import { buildNative } from './native.mjs';
import { abort, nativeSources, root, run } from './shell.mjs';

/** The C++ files at or under the given paths; with no paths, all of them. */
function nativeSourcesIn(paths) {
  return nativeSources().filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(path)));
}

function clangFormat(flags, paths) {
  const files = nativeSourcesIn(paths);
  if (files.length > 0) run(ensureClangTool('clang-format'), [...flags, ...files]);
}

export function format(paths) {
  clangFormat(['-i'], paths);
  run('biome', ['check', '--write', '--linter-enabled=false', '--no-errors-on-unmatched', ...paths]);
}

export function checkFormat(paths) {
  run('biome', ['ci', '--error-on-warnings', '--no-errors-on-unmatched', ...paths]);
  clangFormat(['--dry-run', '--Werror'], paths);
}

export async function tidy(paths) {
  // Brings the generated headers and the compilation database up to date, and compiles nothing.
  buildNative(['build.ninja']);
  const flags = ['-p', 'build', '--quiet'];
  const clangTidy = ensureClangTool('clang-tidy');
  const pending = nativeSourcesIn(paths).filter((file) => file.startsWith('native') && file.endsWith('.cpp'));
  const failed = [];
  const work = async () => {
    for (let file = pending.pop(); file; file = pending.pop()) {
      try {
        await promisify(execFile)(clangTidy, [...flags, file], { cwd: root, maxBuffer: 1 << 26 });
      } catch (error) {
        console.error(error.stdout || error.message);
        failed.push(file);
      }
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) abort(`clang-tidy found faults in ${failed.join(', ')}`);
}
