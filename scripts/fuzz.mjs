// Runs the fuzzers under AddressSanitizer and UBSan. docs/testing.md describes them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildSanitized, sanitizedNodeEnvironment, sanitizedPath, sanitizerEnvironment } from './sanitizers.mjs';
import { abort, run } from './shell.mjs';

const DECODERS = ['arrow', 'csv', 'json', 'parquet'];
/** These need the whole addon. */
const IN_NODE = ['bytecode', 'sql'];

/** The folder of what a target has found so far, and then that of its seeds. */
async function corpusOf(target) {
  const { SEEDS } = await import('../test/fuzz/seeds.ts');
  const folders = ['corpus', 'seeds'].map((name) => sanitizedPath(name, target));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (const [index, seed] of SEEDS[target]().entries()) writeFileSync(join(folders[1], String(index)), seed);
  return folders;
}

async function runTarget(target, { seconds, runs, seed }) {
  const inNode = (script, args) =>
    run('node', [`test/fuzz/${script}.ts`, ...args], { env: sanitizedNodeEnvironment() });
  if (target === 'sql') return inNode('run-sql', [seed, runs ?? 'Infinity', seconds]);
  const flags = [
    ...[`-seed=${seed}`, `-runs=${runs ?? -1}`, `-max_total_time=${seconds}`, '-timeout=60', '-print_final_stats=1'],
    ...[
      `-artifact_prefix=${sanitizedPath(`${target}-`)}`,
      '-print_funcs=0',
      '-verbosity=0',
      ...(await corpusOf(target)),
    ],
  ];
  if (target === 'bytecode') return inNode('run-bytecode', flags);
  run(sanitizedPath('Release', `fuzz_${target}`), flags, { env: sanitizerEnvironment() });
}

export async function fuzz(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      seconds: { type: 'string', default: '600' },
      runs: { type: 'string' },
      seed: { type: 'string', default: '1' },
    },
  });
  const all = [...DECODERS, ...IN_NODE];
  const targets = positionals.length > 0 ? positionals : all;
  const unknown = targets.find((target) => !all.includes(target));
  if (unknown) abort(`Unknown target '${unknown}'. The targets are: ${all.join(', ')}.`);
  buildSanitized(targets.map((target) => (IN_NODE.includes(target) ? 'morselvm' : `fuzz_${target}`)));
  for (const target of targets) {
    console.error(`Fuzzing ${target}`);
    await runTarget(target, values);
  }
}
