// The entry point of every npm script: `node scripts/tasks.mjs TASK [ARGUMENTS]`.
import { resolve } from 'node:path';
import { bundle, emitDeclarations } from './bundle.mjs';
import { ensureNodeModules } from './dependencies.mjs';
import { fuzz } from './fuzz.mjs';
import { checkFormat, format, tidy } from './lint.mjs';
import { buildNative, generateSources } from './native.mjs';
import { stagePrebuild } from './prebuild.mjs';
import { buildSanitized, sanitizedNodeEnvironment } from './sanitizers.mjs';
import { abort, root, run } from './shell.mjs';

const tasks = {
  'build:native': buildNative,
  async build() {
    buildNative();
    await bundle();
    emitDeclarations();
  },
  /** npm runs it for `npm pack` and for an install from a git URL or a folder. */
  async prepare() {
    await tasks.build();
    stagePrebuild();
  },
  async test(args) {
    // The driver's own test builds it too, so a run of other files need not.
    buildNative(args.length > 0 ? [] : ['all', 'native_tests']);
    await bundle();
    emitDeclarations();
    run('vitest', ['run', ...args]);
  },
  async 'test:sanitized'(args) {
    buildSanitized(['morselvm']);
    await bundle();
    emitDeclarations();
    // The driver in test/native has a sanitizer of its own, and a process can have only one.
    const options = ['--exclude=test/native/**', '--testTimeout=1200000', '--hookTimeout=1200000'];
    run('vitest', ['run', ...options, ...args], { env: sanitizedNodeEnvironment() });
  },
  fuzz,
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
// It also runs `prepare` after `npm install` in a checkout, which must not take ten minutes.
const { npm_command: command, npm_config_local_prefix: project = '' } = process.env;
if (name === 'prepare' && ['install', 'ci'].includes(command) && resolve(project) === resolve(root)) process.exit();
ensureNodeModules();
await tasks[name](args);
