import { expect, it } from 'vitest';
import { emptyTally, fuzzSchema } from './differential.ts';

it('agrees with DuckDB, across tiers, and with the optimiser off, on random queries', async () => {
  const tally = emptyTally();
  for (let seed = 1; seed <= 8; seed++) await fuzzSchema(seed, 64, tally);
  expect(tally.findings).toEqual([]);
  expect(tally.compared.DuckDB).toBeGreaterThan(tally.queries * 0.8);
  expect(tally.withRows).toBeGreaterThan(tally.queries * 0.4);
});
