// Finds what the build needs, and fetches what is missing.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDebian, librariesRoot, multiarch, unpackLibraries, unpackTools } from './debian.mjs';
import { abort, findProgram, root, run, toStandardError } from './shell.mjs';

const isLinux = process.platform === 'linux';
const llvmVersions = [22];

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
  return {
    isPresent: () => directories.some((directory) => existsSync(join(directory, header))),
    unpack: unpackLibraries,
    debian,
    homebrew,
  };
}

function tool(program, debian, homebrew) {
  return { isPresent: () => findProgram(program) !== undefined, unpack: unpackTools, program, debian, homebrew };
}

export function findCompiler() {
  return process.env.CXX ?? findProgram('c++');
}

/** All that goes into the addon or ships beside it. */
export const linkedLibraries = [
  {
    isPresent: () => findLlvm() !== undefined,
    unpack: unpackLibraries,
    debian: ['llvm-22-dev', 'llvm-22', 'libz3-4'],
    homebrew: 'llvm@22',
  },
  library('re2/re2.h', ['libre2-dev', 'libre2-9'], 're2'),
  library('utf8proc.h', ['libutf8proc-dev'], 'utf8proc'),
  library('zstd.h', ['libzstd-dev'], 'zstd'),
  library('lz4frame.h', ['liblz4-dev'], 'lz4'),
  library('libdeflate.h', ['libdeflate-dev'], 'libdeflate'),
  library('brotli/decode.h', ['libbrotli-dev'], 'brotli'),
  library('fast_float/fast_float.h', ['libfast-float-dev'], 'fast_float'),
  library('hwy/highway.h', ['libhwy-dev'], 'highway'),
  library('xxhash.h', ['libxxhash-dev'], 'xxhash'),
  ...(isLinux
    ? [library('numa.h', ['libnuma-dev', 'libnuma1']), library('zlib.h', ['zlib1g-dev'])]
    : [library('absl/base/config.h', [], 'abseil')]),
];

const buildRequirements = [
  ...linkedLibraries,
  tool('ninja', ['ninja-build'], 'ninja'),
  isLinux ? tool('ld.mold', ['mold']) : tool('dylibbundler', [], 'dylibbundler'),
];

function installAdvice(missing) {
  if (!isLinux) return `Install them with:\n\n  brew install ${missing.map(({ homebrew }) => homebrew).join(' ')}\n`;
  const command = `sudo apt-get install ${missing.map(({ debian }) => debian[0]).join(' ')}`;
  return `Install these packages, or your distribution's equivalents (LLVM_ROOT can name an LLVM):\n\n  ${command}\n`;
}

function ensure(requirements) {
  const missing = requirements.filter((requirement) => !requirement.isPresent());
  if (missing.length === 0) return;
  if (!isDebian()) abort(`Some native dependencies are missing. ${installAdvice(missing)}`);

  console.error(`Unpacking into .deps/: ${missing.map(({ debian }) => debian[0]).join(' ')}`);
  for (const unpack of new Set(missing.map((requirement) => requirement.unpack))) {
    const group = missing.filter((requirement) => requirement.unpack === unpack);
    unpack(
      group.flatMap(({ debian }) => debian),
      group.map(({ program }) => program),
    );
  }
}

export function ensureNodeModules() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(join(root, 'node_modules', name)))) return;
  run('npm', ['install', '--include=dev', '--no-audit', '--no-fund'], { stdio: toStandardError });
}

export function ensureBuildDependencies() {
  // Debian's own are too old. CMakeLists.txt checks the versions.
  if (!findCompiler() || !findProgram('cmake')) {
    const command = isLinux
      ? 'conda install --channel conda-forge gxx=16 cmake=4.4 && export CXXFLAGS=--sysroot=/'
      : 'xcode-select --install && brew install cmake';
    abort(`Building needs a C++23 compiler (GCC 16) and CMake 4.4. One way to get them:\n\n  ${command}\n`);
  }
  ensure(buildRequirements);
}

/** The paths of Clang, which has libFuzzer and the sanitizers' libraries with it, and of what names their stack frames. */
export function ensureClang() {
  const tools = [
    tool('clang++-22', ['clang-22', 'libclang-rt-22-dev'], 'llvm@22'),
    tool('llvm-symbolizer-22', ['llvm-22'], 'llvm@22'),
  ];
  ensure(tools);
  const [compiler, symbolizer] = tools.map(({ program }) => findProgram(program));
  return { compiler, symbolizer };
}

/** The path of clang-format or clang-tidy. The version is fixed, because their verdicts differ between versions. */
export function ensureClangTool(name) {
  const besideLlvm = join(findLlvm() ?? '', 'bin', name);
  if (!isLinux && existsSync(besideLlvm)) return besideLlvm;
  ensure([tool(`${name}-22`, [`${name}-22`], 'llvm@22')]);
  return findProgram(`${name}-22`);
}
