// Unpacks Debian packages into .deps/. apt works on private lists and a private cache, so this needs no root and
// changes nothing outside that folder.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { depsDirectory, run } from './shell.mjs';

export const multiarch = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;

/** Libraries to link are kept apart from programs, whose dependencies must not shadow the system's headers. */
export const librariesRoot = join(depsDirectory, 'libraries');
const toolsRoot = join(depsDirectory, 'tools');

const aptDirectory = join(depsDirectory, 'apt');
const archives = join(aptDirectory, 'archives');
const aptSettings = {
  'Dir::State::Lists': join(aptDirectory, 'lists'),
  'Dir::Cache': aptDirectory,
  'Debug::NoLocking': 'true',
  'APT::Install-Recommends': 'false',
};
const toStandardError = ['ignore', 2, 2];

export function isDebian() {
  return existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
}

function apt(args) {
  // The system's hooks refresh and clean the system's own caches.
  const withoutHooks = join(aptDirectory, 'apt.conf');
  const settings = Object.entries(aptSettings).map(([name, value]) => `${name} "${value}";`);
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'].map((hook) => `#clear APT::Update::${hook};`);
  writeFileSync(withoutHooks, `${[...settings, ...hooks].join('\n')}\n`);
  run('apt-get', ['-qq', '-c', withoutHooks, ...args], { cwd: archives, stdio: toStandardError });
}

/** Runs an apt command that fetches packages, and unpacks whatever it fetched. */
function unpack(fetchArguments, destination) {
  rmSync(aptDirectory, { recursive: true, force: true });
  for (const directory of ['lists/partial', 'archives/partial']) {
    mkdirSync(join(aptDirectory, directory), { recursive: true });
  }
  apt(['update']);
  apt(fetchArguments);
  for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb'))) {
    run('dpkg', ['-x', join(archives, file), destination]);
  }
  rmSync(aptDirectory, { recursive: true });
}

function writeLauncher(name, target, libraryDirectory, flags = '') {
  const script = [
    '#!/bin/sh',
    'deps=$(dirname "$(readlink -f "$0")")/..',
    `export LD_LIBRARY_PATH="$deps/${libraryDirectory}\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`,
    `exec "$deps/${target}" ${flags}"$@"`,
  ];
  mkdirSync(join(depsDirectory, 'bin'), { recursive: true });
  writeFileSync(join(depsDirectory, 'bin', name), `${script.join('\n')}\n`, { mode: 0o755 });
}

export function unpackLibraries(packages) {
  unpack(['download', ...packages], librariesRoot);
}

/** Unpacks programs with whichever of their dependencies the system lacks, and puts launchers in .deps/bin. */
export function unpackTools(packages, programs) {
  unpack(['install', '--download-only', '--reinstall', ...packages], toolsRoot);
  for (const program of programs) writeLauncher(program, `tools/usr/bin/${program}`, `tools/usr/lib/${multiarch}`);
}
