import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { ensureBuildDependencies, ensureClangTool } from './dependencies.mjs';
import { configure, generateSources } from './native.mjs';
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
  ensureBuildDependencies();
  generateSources();
  configure();
  run('ninja', ['-C', 'build', 'build.ninja']);
  const clangTidy = ensureClangTool('clang-tidy');
  const pending = nativeSourcesIn(paths).filter((file) => file.startsWith('native') && file.endsWith('.cpp'));
  const failed = [];
  const work = async () => {
    for (let file = pending.pop(); file; file = pending.pop()) {
      try {
        await promisify(execFile)(clangTidy, ['-p', 'build', '--quiet', file], { cwd: root, maxBuffer: 1 << 26 });
      } catch (error) {
        console.error(error.stdout || error.message);
        failed.push(file);
      }
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) abort(`clang-tidy found faults in ${failed.join(', ')}`);
}
