import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { difference, publishedAnswer } from '../../bench/answers.ts';
import { type Database, open } from '../../src/index.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { MODES, TIERS } from '../support/modes.ts';

const SUITES = [
  { name: 'tpch', scale: 'sf0.01', count: 22 },
  { name: 'tpcds', scale: 'sf0.02', count: 99 },
];

for (const { name, scale, count } of SUITES) {
  describeCorpus(name, () => {
    const path = (...parts: string[]) => corpusPath('queries', name, ...parts);
    const queries = Array.from({ length: count }, (_, index) => `q${String(index + 1).padStart(2, '0')}`);

    describe.each([...TIERS, 'spilling'])('%s', (mode) => {
      let db: Database;
      beforeAll(async () => {
        const { tier, threads, setup = [] } = MODES[mode];
        db = open({ tier, threads });
        for (const sql of setup) await db.query(sql);
        await db.query(readFileSync(path('schema.sql'), 'utf8'));
        for (const file of readdirSync(path('data', scale))) {
          await db.query(`COPY ${file.split('.')[0]} FROM '${path('data', scale, file)}' (HEADER true, DELIMITER '|')`);
        }
      });
      afterAll(() => db.close());

      it.each(queries)('%s', async (query) => {
        const rows = await db.query(readFileSync(path(`${query}.sql`), 'utf8')).texts();
        expect(difference(rows, publishedAnswer(path('answers', scale, `${query}.csv`)), 'in order')).toBeUndefined();
      });
    });
  });
}
