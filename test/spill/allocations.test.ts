// Refuses the Nth reservation of memory, for every N.
import { readdirSync } from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { native } from '../../src/native.ts';
import { testDatabase, testFolder } from '../support/database.ts';
import { bytesUsed } from '../support/pipelines.ts';
import { digest, rowsView } from './support.ts';

const FILES = ['t.csv', 't.json', 't.parquet'];
const WINDOW = 'SELECT i, median(k) OVER w, lag(s) OVER w FROM stored WINDOW w AS (PARTITION BY hot ORDER BY s, i)';

/** A statement, what shows its effect, and what comes before it. */
const TRIALS = {
  'a grouping': { sql: 'SELECT s, count(DISTINCT hot), list(i ORDER BY k) FROM stored GROUP BY s' },
  'a join': { sql: 'SELECT a.i, upper(b.s) FROM stored a FULL JOIN stored b ON a.s = b.s AND a.i <= b.i' },
  'a window': { sql: WINDOW },
  'a query that spills': {
    sql: 'SELECT hot, max(s) FROM stored GROUP BY hot ORDER BY 2',
    setup: 'SET force_spilling = true',
  },
  'a scan of files': { sql: FILES.map((name) => `FROM '#/${name}'`).join(' UNION ALL ') },
  'an INSERT': { sql: 'INSERT INTO target FROM t ORDER BY k', effect: 'FROM target' },
  'an UPDATE': { sql: `UPDATE target SET s = s || i, k = k + 1 WHERE hot = 7`, effect: 'FROM target' },
  'a COPY': { sql: `COPY stored TO '#/t.parquet' (COMPRESSION zstd)`, effect: `FROM '#/t.parquet'` },
};
const cases = Object.entries(TRIALS).flatMap(([name, trial]) =>
  ['interpreted', 'baseline'].map((tier) => ({ name, tier, ...trial })),
);

it.each(cases)('$name is right or has no effect, whichever allocation fails: $tier', async (trial) => {
  const folder = testFolder();
  const created = vi.spyOn(native(), 'createBudget');
  onTestFinished(() => created.mockRestore());
  const db = testDatabase({ tier: trial.tier, threads: 2 });
  const budget = created.mock.results[0].value;
  const [sql, effect = 'SELECT count(*) FROM stored'] = [trial.sql, trial.effect].map((text) =>
    text?.replaceAll('#', folder),
  );
  await db.query(`${rowsView('t', 200)}; CREATE TABLE stored AS FROM t`);
  for (const name of FILES) await db.query(`COPY t TO '${folder}/${name}'`);
  if (trial.setup) await db.query(trial.setup);
  const reset = async () => {
    if (trial.effect)
      await db.query(`CREATE OR REPLACE TABLE target AS FROM t; COPY (FROM t LIMIT 9) TO '${folder}/t.parquet'`);
  };
  await reset();
  const before = await digest(db, effect);
  const expected = [await digest(db, sql), await digest(db, effect)];

  let allocations = 0;
  for (let hasTripped = true; hasTripped; allocations++) {
    await reset();
    native().failAllocation(budget, allocations);
    const outcome = await digest(db, sql).catch((error) => error.code ?? error);
    hasTripped = !native().failAllocation(budget, -1);
    const failed = hasTripped && outcome === 'OUT_OF_MEMORY';
    expect([outcome, await digest(db, effect)], `allocation ${allocations}`).toEqual(
      failed ? [outcome, before] : expected,
    );
  }
  expect(allocations).toBeGreaterThan(5);
  expect(readdirSync(folder).sort()).toEqual(FILES);
  await db.close();
  await vi.waitFor(() => expect(bytesUsed(budget)).toBe(0), 10_000);
});
