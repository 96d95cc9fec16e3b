// A second build, under AddressSanitizer and UBSan, which serves the test suite and the fuzzers.
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ensureBuildDependencies, ensureClang, findCompiler } from './dependencies.mjs';
import { buildNative } from './native.mjs';
import { root } from './shell.mjs';

const DIRECTORY = 'build/sanitized';

export const sanitizedPath = (...parts) => join(root, DIRECTORY, ...parts);

const outputOf = (program, argument) => execFileSync(program, [argument], { encoding: 'utf8' }).trim();

export function buildSanitized(targets) {
  ensureBuildDependencies();
  // The package looks for the ordinary addon, and is then given this one.
  if (targets.includes('morselvm')) buildNative();
  // Clang takes the C++ library of the usual compiler, because the system's may be too old.
  const gcc = dirname(outputOf(findCompiler(), '-print-libgcc-file-name'));
  buildNative(targets, DIRECTORY, {
    SANITIZE: 'ON',
    CMAKE_CXX_COMPILER: ensureClang().compiler,
    GCC_DIRECTORY: gcc,
  });
}

/** Makes the first finding end the process, unless the caller's own options say otherwise. */
export function sanitizerEnvironment(...addressOptions) {
  const { ASAN_OPTIONS = '', UBSAN_OPTIONS = '' } = process.env;
  return {
    ...process.env,
    ASAN_SYMBOLIZER_PATH: ensureClang().symbolizer,
    ASAN_OPTIONS: ['allocator_may_return_null=1', ...addressOptions, ASAN_OPTIONS].join(':'),
    UBSAN_OPTIONS: `halt_on_error=1:print_stacktrace=1:${UBSAN_OPTIONS}`,
  };
}

/** For a Node.js that loads the sanitized addon in place of the usual one, as do the processes that it starts. */
export function sanitizedNodeEnvironment() {
  const machine = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
  return {
    // Node.js does not free its memory at exit. LLVM's headers poison memory that its archives, built without the
    // sanitizer, never unpoison. Node.js would take SIGSEGV for WebAssembly, and then die with no report.
    ...sanitizerEnvironment('detect_leaks=0', 'allow_user_poisoning=0', 'handle_segv=2'),
    LD_PRELOAD: outputOf(ensureClang().compiler, `-print-file-name=libclang_rt.asan-${machine}.so`),
    NODE_OPTIONS: `--disable-wasm-trap-handler --import=${pathToFileURL(join(root, 'test/support/sanitized-addon.mjs'))}`,
  };
}
