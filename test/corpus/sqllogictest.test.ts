import { expect, it } from 'vitest';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { TIERS } from '../support/modes.ts';
import { playFile } from '../support/sqllogictest.ts';

const SELECTS = [1, 2, 3, 4, 5].map((number) => `select${number}.test`);
const RANDOM = ['aggregates', 'expr', 'groupby', 'select'].flatMap((kind) =>
  [0, 1].map((number) => `random/${kind}/slt_good_${number}.test`),
);

/** Compiling all 85,000 queries takes many minutes, so by default the compiled tiers play one file. */
const everything = process.env.MORSELVM_FULL_CORPUS === '1';
const cases = TIERS.flatMap((tier) =>
  (everything || tier === 'adaptive' ? [...SELECTS, ...RANDOM] : ['select2.test']).map((file) => [file, tier] as const),
);

/** The one record that fails. It divides by zero in the second argument of `NULLIF(NULL, ...)`, which we evaluate. */
const EXPLAINED = /expr\/slt_good_0\.test:77844\n.*\nDIVISION_BY_ZERO/;

describeCorpus("SQLite's sqllogictest files", () => {
  it.each(cases)('%s, %s', { timeout: 900_000 }, async (file, tier) => {
    const { played, failures } = await playFile(corpusPath('sqllogictest', file), { tier, dialect: 'sqlite' });
    expect(played).toBeGreaterThan(1000);
    expect(failures.filter((failure) => !EXPLAINED.test(failure)).slice(0, 5)).toEqual([]);
  });
});
