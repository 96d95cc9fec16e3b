// Gathers what a machine with no compiler needs to load the addon: itself, its shared libraries and their licences.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { linkedLibraries, prefixes } from './dependencies.mjs';
import { abort, root, run, toStandardError } from './shell.mjs';

export const prebuilds = join(root, 'prebuilds');

/** Debian's notices name the common licences, and do not hold them. */
function debianLicences({ debian: [name] }) {
  const notice = prefixes.map((prefix) => join(prefix, 'share/doc', name, 'copyright')).find(existsSync);
  const common = notice ? readFileSync(notice, 'utf8').match(/\/usr\/share\/common-licenses\/[\w.-]*\w/g) : [];
  return notice ? [notice, ...(common ?? []).filter(existsSync)] : [];
}

function homebrewLicences({ homebrew }) {
  const folder = prefixes.map((prefix) => join(prefix, 'opt', homebrew)).find(existsSync);
  return folder
    ? readdirSync(folder).flatMap((name) => (/^(LICEN|COPYING)/i.test(name) ? join(folder, name) : []))
    : [];
}

function copyLicences(folder) {
  const isMac = process.platform === 'darwin';
  cpSync(join(root, 'node_modules/node-addon-api/LICENSE.md'), join(folder, 'node-addon-api/LICENSE.md'));
  for (const library of linkedLibraries) {
    const name = isMac ? library.homebrew : library.debian[0].replace(/-dev$/, '');
    const files = isMac ? homebrewLicences(library) : debianLicences(library);
    if (files.length === 0) abort(`The licence of ${name} was not found, and the addon may not ship without it.`);
    for (const file of files) cpSync(file, join(folder, name, basename(file)), { dereference: true });
  }
}

/** Fills prebuilds/PLATFORM from the build. */
export function stagePrebuild() {
  const built = join(root, 'build/Release');
  const folder = join(prebuilds, `${process.platform}-${process.arch}`);
  const addon = join(folder, 'morselvm.node');
  rmSync(prebuilds, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  if (process.platform === 'darwin') {
    run('strip', ['-x', '-o', addon, join(built, 'morselvm.node')]);
    // It copies the libraries, points the addon at the copies, and signs what it changed.
    run('dylibbundler', ['-b', '-of', '-x', addon, '-d', folder, '-p', '@loader_path/'], { stdio: toStandardError });
  } else {
    run('strip', ['--strip-unneeded', '-o', addon, join(built, 'morselvm.node')]);
    for (const name of readdirSync(built)) if (/\.so\.\d+$/.test(name)) cpSync(join(built, name), join(folder, name));
  }
  copyLicences(join(folder, 'licences'));
}
