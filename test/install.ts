// Installs the package as a user would, outside the checkout, and runs the 1BRC query in each way that it loads.
// npm run test:install -- tarball|git|debian
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const MOST_MEGABYTES = 80;
const QUERY = `SELECT column_0 AS city, MIN(column_1) AS min_temp, AVG(column_1) AS mean_temp, MAX(column_1) AS max_temp
  FROM weather GROUP BY column_0 ORDER BY column_0`;
const ANSWER = 'Lima,19,19,19\nOslo,-2.5,1,4.5';
const PROGRAM = `
  const db = open({ tier: 'optimized' });
  db.register('weather', 'weather.csv').then(async () => console.log((await db.query(process.argv[2]).values()).join('\\n')));`;

const [way] = process.argv.slice(2);
assert(['tarball', 'git', 'debian'].includes(way), 'Name one of tarball, git and debian.');

const checkout = join(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'morselvm-install-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));
const project = join(scratch, 'project');
mkdirSync(project);

const run = (cwd: string, [program, ...args]: string[]) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();

function install(): void {
  writeFileSync(join(project, 'package.json'), '{}');
  if (way === 'git') {
    run(project, [
      'npm',
      'install',
      '--allow-git=all',
      `git+${pathToFileURL(checkout)}#${run(checkout, ['git', 'rev-parse', 'HEAD'])}`,
    ]);
  } else {
    run(checkout, ['npm', 'pack', '--pack-destination', project]);
    run(project, [
      'npm',
      'install',
      '--ignore-scripts',
      ...readdirSync(project).filter((name) => name.endsWith('.tgz')),
    ]);
  }
}

/** The command for Node.js in a minimal Debian 12 that holds the project and nothing else. It takes root. */
function nodeInDebian(): string[] {
  const mirror = process.env.DEBIAN_MIRROR ? [process.env.DEBIAN_MIRROR] : [];
  // Node.js itself needs libatomic.
  run(scratch, ['debootstrap', '--variant=minbase', '--include=libatomic1', 'bookworm', scratch, ...mirror]);
  cpSync(process.execPath, join(scratch, 'usr/bin/node'));
  assert(!existsSync(join(scratch, 'usr/bin/cc')));
  assert.doesNotMatch(run(scratch, ['chroot', scratch, '/sbin/ldconfig', '-p']), /\blib(numa|llvm|re2)/i);
  return ['chroot', scratch, 'env', '--ignore-environment', '--chdir=/project', '/usr/bin/node'];
}

install();
const node = way === 'debian' ? nodeInDebian() : [process.execPath];
writeFileSync(join(project, 'weather.csv'), 'Oslo;-2.5\nLima;19.0\nOslo;4.5\n'.repeat(1000));
writeFileSync(join(project, 'main.mjs'), `import { open } from 'morselvm';${PROGRAM}`);
writeFileSync(join(project, 'main.cjs'), `const { open } = require('morselvm');${PROGRAM}`);
const call = ['node_modules/.bin/morselvm', '--tier', 'optimized', '-t', 'weather=weather.csv', QUERY];
assert.equal(run(project, [...node, ...call]).replaceAll('.0', ''), `city,min_temp,mean_temp,max_temp\n${ANSWER}`);
for (const file of ['main.mjs', 'main.cjs']) assert.equal(run(project, [...node, file, QUERY]), ANSWER);

const megabytes = (Number.parseInt(run(project, ['du', '-sk', 'node_modules']), 10) * 1024) / 1e6;
console.log(`The command, ESM and CommonJS give the right answer. node_modules takes ${megabytes.toFixed(1)} MB.`);
assert(megabytes < MOST_MEGABYTES);
