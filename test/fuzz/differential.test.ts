import { expect, it } from 'vitest';
import { emptyTally, fuzzSchema } from './differential.ts';
import { shrink } from './shrink.ts';

it('agrees with DuckDB, across tiers, and with the optimiser off, on random queries', async () => {
  const tally = emptyTally();
  for (let seed = 1; seed <= 8; seed++) await fuzzSchema(seed, 64, tally);
  expect(tally.findings.filter(({ verdict }) => verdict === 'fault')).toEqual([]);
  expect(tally.verdicts.DuckDB.same).toBeGreaterThan(tally.queries * 0.9);
  expect(tally.withRows).toBeGreaterThan(tally.queries * 0.4);
}, 120_000);

it('shrinks a query to what matters, and keeps the order of a window whole', async () => {
  const sql = "SELECT a, lag(b || 'x)') OVER (PARTITION BY c ORDER BY d, id) FROM t WHERE (a > 1)";
  const shrunk = await shrink(sql, async (text) => /^SELECT .*lag \(.*b.*\) OVER \(.*\) FROM t/.test(text));
  expect(shrunk).toBe('SELECT lag (b) OVER (ORDER BY d, id) FROM t');
});
