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
    entryPoints: { index: 'src/index.ts', cli: 'src/cli/main.ts' },
    outdir: dist,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMetaUrl' },
    banner: { js: `'use strict';\nconst importMetaUrl = require('node:url').pathToFileURL(__filename).href;` },
    // Scanning the text is most of the time that loading takes. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 160,
    logLevel: 'warning',
  });
  const names = Object.keys(createRequire(import.meta.url)(join(dist, 'index.cjs'))).filter((name) => name !== 'open');
  // An `import` of the bundle would make Node.js scan all of it for export names at every start.
  const wrapper = [
    "import { createRequire } from 'node:module';",
    "const bundle = createRequire(import.meta.url)('./index.cjs');",
    `export const { ${names.join(', ')} } = bundle;`,
    "export const open = (options, arrow = () => import('apache-arrow')) => bundle.open(options, arrow);",
  ];
  writeFileSync(join(dist, 'index.mjs'), `${wrapper.join('\n')}\n`);
}

/** The declarations are marked as CommonJS, like the bundle, so that both kinds of importer share one set. */
export function emitDeclarations() {
  const types = join(dist, 'types');
  rmSync(types, { recursive: true, force: true });
  run('tsc', ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', 'src', '--outDir', types]);
  writeFileSync(join(types, 'package.json'), '{ "type": "commonjs" }\n');
  writeFileSync(join(dist, 'index.d.mts'), "export * from './types/index.js';\n");
}
