// The entry point of every npm script: `node scripts/tasks.mjs TASK [ARGUMENTS]`.
import { bundle, emitDeclarations } from './bundle.mjs';
import { ensureNodeModules } from './dependencies.mjs';
import { checkFormat, format, tidy } from './lint.mjs';
import { buildNative, generateSources } from './native.mjs';
import { abort, run } from './shell.mjs';

const tasks = {
  'build:native': buildNative,
  async build() {
    buildNative();
    await bundle();
    emitDeclarations();
  },
  async test(args) {
    buildNative(['all', 'native_tests']);
    await bundle();
    emitDeclarations();
    run('vitest', ['run', ...args]);
  },
  async demo(args) {
    buildNative();
    await bundle();
    run('node', ['dist/cli.cjs', 'demo', ...args]);
  },
  async bench(args) {
    buildNative();
    await bundle();
    run('node', ['bench/main.ts', ...args]);
  },
  docs() {
    buildNative();
    run('node', ['scripts/generate.ts', '--docs']);
  },
  typecheck() {
    generateSources();
    run('tsc', []);
    run('tsc', ['--project', 'bench']);
  },
  format,
  lint: checkFormat,
  tidy,
};

const [name, ...args] = process.argv.slice(2);
if (!Object.hasOwn(tasks, name)) abort(`Unknown task '${name}'. The tasks are: ${Object.keys(tasks).join(', ')}.`);
ensureNodeModules();
await tasks[name](args);
