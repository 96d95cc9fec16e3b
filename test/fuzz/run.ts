// Runs the differential fuzzer for as long as asked, and prints each finding as a line of JSON.
// node test/fuzz/run.ts [--seed FIRST] [--schemas N] [--show SEED]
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
    await fuzzSchema(seed, QUERIES_FOR_SCHEMA, tally);
    for (const finding of tally.findings.splice(0)) {
      console.log(JSON.stringify(finding));
      if (finding.verdict === 'fault') process.exitCode = 1;
    }
    console.error(JSON.stringify({ seed, ...tally, findings: undefined }));
  }
}
