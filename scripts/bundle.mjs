import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root, run } from './shell.mjs';

const dist = join(root, 'dist');

/** Bundles as CommonJS, the one form that both `import` and `require` load on Node.js 20. */
export async function bundle() {
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: root,
    entryPoints: { engine: 'src/index.ts', cli: 'src/cli/main.ts' },
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: { js: `'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;` },
    // Scanning the text is most of the time that loading takes. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
    logLevel: 'warning',
  });
  writeEntryPoints();
}

/** Each hands the engine the build of apache-arrow that its own kind of importer gets, so that `instanceof` holds. */
function writeEntryPoints() {
  const write = (name, lines) => writeFileSync(join(dist, name), `${lines.join('\n')}\n`);
  const names = Object.keys(createRequire(import.meta.url)(join(dist, 'engine.cjs'))).filter((name) => name !== 'open');
  write('index.cjs', [
    "const engine = require('./engine.cjs');",
    ...names.map((name) => `exports.${name} = engine.${name};`),
    "exports.open = (options, arrow = async () => require('apache-arrow')) => engine.open(options, arrow);",
  ]);
  // An `import` of the bundle would make Node.js scan all of it for export names at every start.
  write('index.mjs', [
    "import { createRequire } from 'node:module';",
    `export const { ${[...names, 'open'].join(', ')} } = createRequire(import.meta.url)('./engine.cjs');`,
  ]);
}

/** The declarations are marked as CommonJS, like the bundle, so that both kinds of importer share one set. */
export function emitDeclarations() {
  const types = join(dist, 'types');
  rmSync(types, { recursive: true, force: true });
  run('tsc', ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', 'src', '--outDir', types]);
  writeFileSync(join(types, 'package.json'), '{ "type": "commonjs" }\n');
  writeFileSync(join(dist, 'index.d.mts'), "export * from './types/index.js';\n");
}
