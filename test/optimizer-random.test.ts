import { DuckDBInstance } from '@duckdb/node-api';
import { expect, it, onTestFinished } from 'vitest';
import { testDatabase } from './support/database.ts';
import { NestedQueries } from './support/nested-queries.ts';

const QUERIES_PER_SEED = 40;
const LONGEST_QUERY = 1000;

const sorted = (rows: unknown[][]) => rows.map((row) => row.map(String).join()).sort();

// DuckDB itself gets about one of these queries in 1,000 wrong, so a new seed that fails needs a third opinion.
it.each([0, 1, 2, 3])('random nested queries agree with DuckDB, with rules on and off (seed %i)', async (seed) => {
  const random = new NestedQueries(seed);
  const db = testDatabase({ tier: 'interpreted' });
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const oracle = await instance.connect();
  onTestFinished(() => {
    oracle.closeSync();
    instance.closeSync();
  });
  for (const statement of random.tables()) await Promise.all([db.query(statement), oracle.run(statement)]);

  const queries = Array.from({ length: QUERIES_PER_SEED }, () => random.query());
  for (const sql of queries.filter(({ length }) => length <= LONGEST_QUERY)) {
    const expected = sorted((await oracle.runAndReadAll(sql)).getRows());
    for (const disabled of ['', 'all']) {
      await db.query(`SET disabled_optimizers = '${disabled}'`);
      expect(sorted(await db.query(sql).values()), sql).toEqual(expected);
    }
  }
});
