import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureBuildDependencies, findCompiler, findLlvm, prefixes } from './dependencies.mjs';
import { findProgram, root, run, toStandardError } from './shell.mjs';

export function generateSources() {
  run('node', ['scripts/generate.ts']);
}

/** Only the first build configures: after that, Ninja reruns CMake when it has to. */
function configure(directory, overrides) {
  if (existsSync(join(root, directory, 'build.ninja'))) return;
  const definitions = {
    CMAKE_PREFIX_PATH: prefixes.join(';'),
    CMAKE_CXX_COMPILER: findCompiler(),
    CMAKE_MAKE_PROGRAM: findProgram('ninja'),
    LLVM_ROOT: findLlvm(),
    ...overrides,
  };
  const options = Object.entries(definitions).map(([name, value]) => `--CD${name}=${value}`);
  run('cmake-js', ['configure', `--out=${directory}`, '--generator=Ninja', '--log-level=error', ...options], {
    stdio: toStandardError,
  });
}

/** Builds CMake targets; with none, the addon. */
export function buildNative(targets = [], directory = 'build', overrides = {}) {
  ensureBuildDependencies();
  generateSources();
  configure(directory, overrides);
  run('cmake', ['--build', directory, '--', ...targets], { stdio: toStandardError });
}
