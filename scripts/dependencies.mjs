// Finds what the build needs, and fetches what is missing.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDebian, librariesRoot, multiarch, unpackLibraries, unpackTools } from './debian.mjs';
import { abort, findProgram, root, run } from './shell.mjs';

const isLinux = process.platform === 'linux';
const llvmVersions = [19, 20, 21, 22];

/** Installation prefixes to search, best first. */
export const prefixes = [join(librariesRoot, 'usr'), '/usr/local', '/usr', '/opt/homebrew'];

const llvmPrefixes = [
  ...(process.env.LLVM_ROOT ? [process.env.LLVM_ROOT] : []),
  ...prefixes.flatMap((prefix) =>
    [
      ...llvmVersions.flatMap((version) => [`lib/llvm-${version}`, `lib64/llvm${version}`, `opt/llvm@${version}`]),
      'opt/llvm',
    ].map((directory) => join(prefix, directory)),
  ),
];

export function findLlvm() {
  return llvmPrefixes.find((prefix) =>
    ['bin/llvm-config', 'lib/libLLVMOrcJIT.a'].every((file) => existsSync(join(prefix, file))),
  );
}

function library(header, debian, homebrew) {
  const directories = prefixes.flatMap((prefix) => [join(prefix, 'include'), join(prefix, 'include', multiarch)]);
  return { isPresent: () => directories.some((directory) => existsSync(join(directory, header))), debian, homebrew };
}

function tool(program, debian, homebrew) {
  return { isPresent: () => findProgram(program) !== undefined, program, debian, homebrew };
}

const buildRequirements = [
  { isPresent: () => findLlvm() !== undefined, debian: ['llvm-19-dev', 'llvm-19'], homebrew: 'llvm@19' },
  library('re2/re2.h', ['libre2-dev', 'libre2-9'], 're2'),
  library('utf8proc.h', ['libutf8proc-dev'], 'utf8proc'),
  library('zstd.h', ['libzstd-dev'], 'zstd'),
  library('fast_float/fast_float.h', ['libfast-float-dev'], 'fast_float'),
  library('hwy/highway.h', ['libhwy-dev', 'libhwy1'], 'highway'),
  library('xxhash.h', ['libxxhash-dev'], 'xxhash'),
  tool('cmake', ['cmake'], 'cmake'),
  tool('ninja', ['ninja-build'], 'ninja'),
  ...(isLinux
    ? [library('numa.h', ['libnuma-dev', 'libnuma1']), library('zlib.h', ['zlib1g-dev']), tool('ld.mold', ['mold'])]
    : []),
];

function installCommand(missing) {
  return isLinux
    ? `sudo apt-get install ${missing.map(({ debian }) => debian[0]).join(' ')}`
    : `brew install ${[...new Set(missing.map(({ homebrew }) => homebrew))].join(' ')}`;
}

function ensure(requirements) {
  const missing = requirements.filter((requirement) => !requirement.isPresent());
  if (missing.length === 0) return;
  if (!isDebian()) abort(`Some native dependencies are missing. Install them with:\n\n  ${installCommand(missing)}\n`);

  const packagesOf = (list) => list.flatMap(({ debian }) => debian);
  console.error(`Unpacking into .deps/: ${packagesOf(missing).join(' ')}`);
  const libraries = missing.filter(({ program }) => !program);
  const tools = missing.filter(({ program }) => program);
  if (libraries.length > 0) unpackLibraries(packagesOf(libraries));
  if (tools.length > 0)
    unpackTools(
      packagesOf(tools),
      tools.map(({ program }) => program),
    );
}

export function ensureNodeModules() {
  if (existsSync(join(root, 'node_modules/.package-lock.json'))) return;
  run('npm', ['install', '--include=dev', '--no-audit', '--no-fund']);
}

export function ensureBuildDependencies() {
  ensureNodeModules();
  ensure(buildRequirements);
}

/** The path of clang-format or clang-tidy. The version is fixed, because their verdicts differ between versions. */
export function ensureClangTool(name) {
  const besideLlvm = join(findLlvm() ?? '', 'bin', name);
  if (!isLinux && existsSync(besideLlvm)) return besideLlvm;
  ensure([tool(`${name}-19`, [`${name}-19`], 'llvm@19')]);
  return findProgram(`${name}-19`);
}
