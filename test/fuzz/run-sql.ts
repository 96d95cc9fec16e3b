// node test/fuzz/run-sql.ts FIRST_SEED MOST_TEXTS MOST_SECONDS
import { fuzzSql } from './sql.ts';

const [firstSeed, mostTexts, mostSeconds] = process.argv.slice(2).map(Number);
const tally = { texts: 0, parsed: 0, answered: 0, findings: [] };
for (let seed = firstSeed; tally.texts < mostTexts && process.uptime() < mostSeconds; seed++) {
  await fuzzSql(seed, tally);
  for (const finding of tally.findings.splice(0)) {
    console.log(JSON.stringify(finding));
    process.exitCode = 1;
  }
  console.error(JSON.stringify({ seed, ...tally, findings: undefined }));
}
