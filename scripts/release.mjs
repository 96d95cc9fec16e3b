// Lays out the packages of a release: one for each platform in prebuilds/, and a main one that holds no binary.
// node scripts/release.mjs [DESTINATION]
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { prebuilds } from './prebuild.mjs';
import { root } from './shell.mjs';

const destination = resolve(process.argv[2] ?? join(root, 'build/packages'));
const { scripts, devDependencies, binary, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const { version, license, engines, repository } = manifest;

function layOut(fields, copy) {
  const folder = join(destination, fields.name);
  rmSync(folder, { recursive: true, force: true });
  copy(folder);
  cpSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(fields, undefined, 2)}\n`);
}

const optionalDependencies = {};
for (const platform of readdirSync(prebuilds)) {
  const [os, cpu] = platform.split('-');
  const name = `morselvm-${platform}`;
  const description = `The native addon of morselvm for ${platform}`;
  const fits = { os: [os], cpu: [cpu], ...(os === 'linux' && { libc: ['glibc'] }) };
  const licences = `${license} AND LicenseRef-See-The-Folder-licences`;
  layOut({ name, version, description, license: licences, engines, repository, ...fits }, (folder) =>
    cpSync(join(prebuilds, platform), folder, { recursive: true }),
  );
  optionalDependencies[name] = version;
}

const files = manifest.files.filter((name) => name !== 'prebuilds');
layOut({ ...manifest, files, optionalDependencies }, (folder) => {
  for (const name of ['README.md', ...files]) cpSync(join(root, name), join(folder, name), { recursive: true });
});
