import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { stagePrebuild } from '../scripts/prebuild.mjs';
import { testFolder } from './support/database.ts';
import { root } from './support/programs.ts';

const PLATFORM = `${process.platform}-${process.arch}`;
const COMPILED =
  "open({ tier: 'optimized' }).query('SELECT sum(range) AS n FROM range(10)').then(([{ n }]) => console.log(n))";
const { dependencies, name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

function attempt(cwd: string, program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  return { status, text: `${stdout}${stderr}`.trim() };
}

function run(cwd: string, program: string, ...args: string[]): string {
  const { status, text } = attempt(cwd, program, ...args);
  expect(status, text).toBe(0);
  return text;
}

const tool = (program: string) => join(root, 'node_modules/.bin', program);
const evaluate = (cwd: string, program: string) => attempt(cwd, process.execPath, '--eval', program).text;

function link(project: string, packages: string[]): void {
  for (const linked of packages) {
    mkdirSync(dirname(join(project, 'node_modules', linked)), { recursive: true });
    symlinkSync(join(root, 'node_modules', linked), join(project, 'node_modules', linked));
  }
}

beforeAll(stagePrebuild);

describe('the tarball, unpacked outside the checkout', () => {
  const project = mkdtempSync(join(tmpdir(), 'morselvm-package-'));
  const installed = join(project, 'node_modules/morselvm');
  const tarball = join(project, `${name}-${version}.tgz`);
  beforeAll(() => {
    run(root, 'npm', 'pack', '--ignore-scripts', '--pack-destination', project);
    mkdirSync(installed, { recursive: true });
    run(installed, 'tar', '-xzf', tarball, '--strip-components=1');
    link(project, [...Object.keys(dependencies), 'kysely', '@types/node']);
  });
  afterAll(() => rmSync(project, { recursive: true }));

  it('runs compiled queries from the command, ESM, CommonJS and Kysely', () => {
    const kysely = `new Kysely({ dialect: new MorselDialect({ database: open() }) })
      .selectNoFrom((eb) => eb.val(45).as('n')).execute().then(([{ n }]) => console.log(n))`;
    const names = { open: 'morselvm', Kysely: 'kysely', MorselDialect: 'morselvm/kysely' };
    const each = (line: (name: string, from: string) => string) =>
      Object.entries(names)
        .map(([name, from]) => line(name, from))
        .join('');
    const imports = each((name, from) => `import { ${name} } from '${from}';`);
    const requires = each((name, from) => `const { ${name} } = require('${from}');`);
    for (const head of [imports, requires]) expect(evaluate(project, `${head} ${COMPILED}; ${kysely}`)).toBe('45\n45');
    expect(run(project, join(installed, 'dist/cli.cjs'), 'SELECT 45 AS n', '--tier', 'optimized')).toBe('n\n45');
  });

  it('holds the licence of each shared library', () => {
    const folder = join(installed, 'prebuilds', PLATFORM);
    const stems = readdirSync(folder).flatMap((file) => /^(lib\w+)\.so/.exec(file)?.[1] ?? []);
    expect(readdirSync(join(folder, 'licences'))).toEqual(expect.arrayContaining([...stems, 'node-addon-api']));
  });

  it('passes publint and are-the-types-wrong', () => {
    run(project, tool('publint'), 'run', tarball, '--strict');
    run(project, tool('attw'), tarball);
  });

  it('has types that take right calls and refuse wrong ones', () => {
    for (const file of ['api.mts', 'api.cts']) cpSync(join(root, 'test/types/api.mts'), join(project, file));
    const options = '--noEmit --strict --module nodenext --target esnext --types node';
    run(project, tool('tsc'), ...options.split(' '), 'api.mts', 'api.cts');
  });

  it.each(['esm', 'cjs'] as const)('runs from an esbuild bundle (%s) that leaves it external', (format) => {
    const outfile = join(project, format === 'esm' ? 'bundle.mjs' : 'bundle.cjs');
    const stdin = { contents: `import { open } from 'morselvm'; ${COMPILED}`, resolveDir: project };
    buildSync({ stdin, outfile, format, bundle: true, platform: 'node', external: ['morselvm'] });
    expect(run(project, process.execPath, outfile)).toBe('45');
  });

  it('names the way out where it cannot run', () => {
    const pretending = (fact: string, value: string, module: string) =>
      evaluate(project, `Object.defineProperty(${fact}, { value: '${value}' }); require('${module}')`);
    expect(pretending("process.versions, 'node'", '22.1.0', `${installed}/dist/cli.cjs`)).toBe(
      'morselvm needs Node.js 26 or newer, and this is 22.1.0.',
    );
    expect(pretending("process, 'arch'", 'riscv64', 'morselvm')).toMatch(/no prebuilt addon for \w+-riscv64.*build it/);
    expect(evaluate(project, "require('morselvm').open().query({ type: 'select' })")).toContain(
      'npm install node-sql-parser',
    );
  });
});

it('is released as a main package that finds the addon in that of its platform', () => {
  const project = testFolder();
  const modules = join(project, 'node_modules');
  run(root, process.execPath, 'scripts/release.mjs', modules);
  const program = `const { open } = require('morselvm'); ${COMPILED}`;
  expect(evaluate(project, program)).toBe('45');
  writeFileSync(join(modules, `morselvm-${PLATFORM}/morselvm.node`), 'no library');
  expect(evaluate(project, program)).toContain('cannot load its addon');
  rmSync(join(modules, `morselvm-${PLATFORM}`), { recursive: true });
  expect(evaluate(project, program)).toContain('npm install --include=optional');
});
