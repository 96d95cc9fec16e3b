// Plays sqllogictest files from the shell: node test/support/play.ts [--mode MODE] [--failures N] FILE...
import { parseArgs } from 'node:util';
import { MODES } from './modes.ts';
import { playFile } from './sqllogictest.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { mode: { type: 'string', default: 'adaptive' }, failures: { type: 'string', default: '10' } },
});
if (!Object.hasOwn(MODES, values.mode) || positionals.length === 0) {
  console.error(`Usage: play.ts [--mode ${Object.keys(MODES).join('|')}] [--failures N] FILE...`);
  process.exit(2);
}
for (const path of positionals) {
  const dialect = path.includes('corpus/sqllogictest/') ? 'sqlite' : 'duckdb';
  const { played, failures } = await playFile(path, { ...MODES[values.mode], dialect });
  for (const failure of failures.slice(0, Number(values.failures))) console.log(`${failure}\n`);
  console.log(`${path}: ${played - failures.length} of ${played} records pass`);
  if (failures.length > 0) process.exitCode = 1;
}
