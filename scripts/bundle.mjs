import { execFileSync } from 'node:child_process';
import { chmodSync, globSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root, run } from './shell.mjs';

const dist = join(root, 'dist');

const BUNDLES = { engine: 'src/index.ts', command: 'src/cli/main.ts' };

/** Bundles as plain scripts, the one form for which V8's compiled code can ship with the package. */
export async function bundle() {
  const { build } = await import('esbuild');
  const common = {
    absWorkingDir: root,
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'cjs',
    target: 'node26',
    logLevel: 'warning',
  };
  mkdirSync(dist, { recursive: true });
  // V8 would take an old cache for any source of the same length.
  for (const name of readdirSync(dist)) if (name.endsWith('.cache')) rmSync(join(dist, name));
  // The loader must get as far as telling an old Node.js that it is too old.
  await build({ ...common, entryPoints: ['src/load.ts'], target: 'node16' });
  await build({ ...common, entryPoints: ['src/kysely.ts'] });
  await build({ ...common, entryPoints: ['src/kysely.ts'], format: 'esm', outExtension: { '.js': '.mjs' } });
  const { outputFiles } = await build({
    ...common,
    entryPoints: BUNDLES,
    write: false,
    define: { 'import.meta.url': 'importMetaUrl' },
    // Scanning the text is most of the time that loading takes without a cache. Names stay, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
  });
  for (const { path, text } of outputFiles) writeFileSync(path, asFunction(text));
  writeEntryPoints();
  for (const name of Object.keys(BUNDLES))
    run('node', ['scripts/warm-up.cjs', name], { stdio: ['ignore', 'ignore', 'inherit'] });
}

/** The form that src/load.ts runs. It is all ASCII, which is the quickest to read. */
function asFunction(code) {
  const body = code
    .replaceAll(/\bimport\((?=\s*")/g, 'importModule(')
    .replaceAll(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const url = "const importMetaUrl = require('node:url').pathToFileURL(filename).href;";
  return `(function (module, require, filename, importModule) {'use strict'; ${url}\n${body}})\n`;
}

/** Each hands the engine the build of apache-arrow that its own kind of importer gets, so that `instanceof` holds. */
function writeEntryPoints() {
  const write = (name, lines) => writeFileSync(join(dist, name), `${lines.join('\n')}\n`);
  const names = Object.keys(createRequire(import.meta.url)(join(dist, 'load.cjs')).load('engine')).filter(
    (name) => name !== 'open',
  );
  write('index.cjs', [
    "const engine = require('./load.cjs').load('engine');",
    ...names.map((name) => `exports.${name} = engine.${name};`),
    "exports.open = (options, arrow = async () => require('apache-arrow')) => engine.open(options, arrow);",
  ]);
  write('index.mjs', [
    "import { createRequire } from 'node:module';",
    `export const { ${[...names, 'open'].join(', ')} } = createRequire(import.meta.url)('./load.cjs').load('engine');`,
  ]);
  write('cli.cjs', [
    '#!/usr/bin/env node',
    "const { load, obstacle } = require('./load.cjs');",
    'if (obstacle) {',
    '  console.error(obstacle);',
    '  process.exitCode = 1;',
    "} else load('command');",
  ]);
  chmodSync(join(dist, 'cli.cjs'), 0o755);
}

/** The declarations are marked as CommonJS, like the bundle, so that both kinds of importer share one set. */
export function emitDeclarations() {
  const types = join(dist, 'types');
  rmSync(types, { recursive: true, force: true });
  run('tsc', [
    '--noEmit',
    'false',
    '--declaration',
    '--emitDeclarationOnly',
    '--stripInternal',
    '--rootDir',
    'src',
    '--outDir',
    types,
  ]);
  writeFileSync(join(types, 'package.json'), '{ "type": "commonjs" }\n');
  const entries = ['index', 'kysely'];
  for (const name of entries) writeFileSync(join(dist, `${name}.d.mts`), `export * from './types/${name}.js';\n`);

  const list = ['--ignoreConfig', '--listFilesOnly', '--module', 'nodenext', ...entries.map((name) => `${name}.d.mts`)];
  const reached = new Set(execFileSync('tsc', list, { cwd: dist, encoding: 'utf8' }).split('\n'));
  for (const file of globSync(join(types, '**/*.d.ts'))) if (!reached.has(file)) rmSync(file);
}
