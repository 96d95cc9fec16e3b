// Runs the differential fuzzer for as long as asked: npx tsx test/fuzz/run.ts [--seed FIRST] [--schemas N] [--show SEED]
import { parseArgs } from 'node:util';
import { emptyTally, fuzzSchema } from './differential.ts';
import { Random } from './random.ts';
import { randomSchema } from './schema.ts';

const QUERIES_FOR_SCHEMA = 200;

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    schemas: { type: 'string', default: '10' },
    show: { type: 'string' },
  },
});
if (values.show) {
  console.log(`${randomSchema(new Random(Number(values.show))).statements.join(';\n')};`);
} else {
  const tally = emptyTally();
  for (let seed = Number(values.seed); seed < Number(values.seed) + Number(values.schemas); seed++) {
    const known = tally.findings.length;
    await fuzzSchema(seed, QUERIES_FOR_SCHEMA, tally);
    for (const finding of tally.findings.slice(known)) console.log(JSON.stringify(finding));
    console.error(JSON.stringify({ seed, ...tally, findings: tally.findings.length }));
  }
  if (tally.findings.length > 0) process.exitCode = 1;
}
