import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureBuildDependencies, findCompiler, findLlvm, prefixes } from './dependencies.mjs';
import { findProgram, root, run, toStandardError } from './shell.mjs';

export function generateSources() {
  run('node', ['scripts/generate.ts']);
}

/** Only the first build configures: after that, Ninja reruns CMake when it has to. */
function configure() {
  if (existsSync(join(root, 'build/build.ninja'))) return;
  const definitions = {
    CMAKE_PREFIX_PATH: prefixes.join(';'),
    CMAKE_CXX_COMPILER: findCompiler(),
    CMAKE_MAKE_PROGRAM: findProgram('ninja'),
    LLVM_ROOT: findLlvm(),
  };
  const options = Object.entries(definitions).map(([name, value]) => `--CD${name}=${value}`);
  run('cmake-js', ['configure', '--generator=Ninja', '--log-level=error', ...options], { stdio: toStandardError });
}

/** Builds CMake targets; with none, the addon. */
export function buildNative(targets = []) {
  ensureBuildDependencies();
  generateSources();
  configure();
  run('cmake', ['--build', 'build', '--', ...targets], { stdio: toStandardError });
}
