// Unpacks Debian packages into .deps/. apt works on private lists and a private cache, so this needs no root and
// changes nothing outside that folder.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { depsDirectory, run, toStandardError } from './shell.mjs';

export const multiarch = `${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-linux-gnu`;

/** Libraries to link are kept apart from programs, whose dependencies must not shadow the system's headers. */
export const librariesRoot = join(depsDirectory, 'libraries');

export function isDebian() {
  return existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
}

/** A scratch folder with fresh package lists, which lasts as long as this process. */
let workspace;

function apt(args) {
  const options = { cwd: join(workspace, 'archives'), stdio: toStandardError };
  run('apt-get', ['-qq', '-c', join(workspace, 'apt.conf'), ...args], options);
}

function openWorkspace() {
  mkdirSync(depsDirectory, { recursive: true });
  workspace = mkdtempSync(join(depsDirectory, 'apt-'));
  process.on('exit', () => rmSync(workspace, { recursive: true, force: true }));
  // Run by root, apt downloads as a user of its own.
  chmodSync(workspace, 0o755);
  for (const directory of ['lists', 'archives']) mkdirSync(join(workspace, directory, 'partial'), { recursive: true });
  const settings = [
    `Dir::State::Lists "${workspace}/lists";`,
    `Dir::Cache "${workspace}";`,
    'Debug::NoLocking "true";',
    'APT::Install-Recommends "false";',
    // The system's hooks refresh and clean the system's own caches.
    ...['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'].map((hook) => `#clear APT::Update::${hook};`),
  ];
  writeFileSync(join(workspace, 'apt.conf'), `${settings.join('\n')}\n`);
  apt(['update']);
}

/** Runs an apt command that fetches packages, and unpacks whatever it fetched. */
function unpack(fetchArguments, destination, skipped = []) {
  if (!workspace) openWorkspace();
  apt(fetchArguments);
  // Files are linked into place only when all are there, so an interrupted run leaves nothing that looks complete.
  const staging = mkdtempSync(join(workspace, 'staging-'));
  const archives = join(workspace, 'archives');
  for (const file of readdirSync(archives).filter((name) => name.endsWith('.deb'))) {
    if (!skipped.includes(file.split('_')[0])) run('dpkg', ['-x', join(archives, file), staging]);
    rmSync(join(archives, file));
  }
  run('cp', ['--archive', '--link', '--force', '--no-target-directory', staging, destination]);
}

/** Writes .deps/bin/NAME, which runs an unpacked program with the shared libraries that were unpacked with it. */
function writeLauncher(name) {
  const script = [
    '#!/bin/sh',
    'tree=$(dirname "$(readlink -f "$0")")/../tools',
    `export LD_LIBRARY_PATH="$tree/usr/lib/${multiarch}:$tree/lib/${multiarch}\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`,
    `exec "$tree/usr/bin/${name}" "$@"`,
  ];
  mkdirSync(join(depsDirectory, 'bin'), { recursive: true });
  writeFileSync(join(depsDirectory, 'bin', name), `${script.join('\n')}\n`, { mode: 0o755 });
}

export function unpackLibraries(packages) {
  unpack(['download', ...packages], librariesRoot);
}

/** Unpacks programs with whichever of their dependencies the system lacks. */
export function unpackTools(packages, programs) {
  // A newer C library would not match the system's loader.
  unpack(['install', '--download-only', '--reinstall', ...packages], join(depsDirectory, 'tools'), ['libc6']);
  for (const program of programs) writeLauncher(program);
}
