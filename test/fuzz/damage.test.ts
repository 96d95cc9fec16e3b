// Short runs of the fuzzers that need Node.js. `npm run fuzz` runs them for longer, and under the sanitizers.
import { expect, it } from 'vitest';
import { fuzzBytecode } from './bytecode.ts';
import { Random } from './random.ts';
import { fuzzSql } from './sql.ts';

it('lets through only bytecode that every tier can take', async () => {
  const random = new Random(1);
  const events = [];
  for (let run = 0; run < 200; run++)
    events.push(...(await fuzzBytecode(Uint8Array.from({ length: 400 }, () => random.below(256)))));
  expect(events.filter((event) => event === 'ran').length).toBeGreaterThan(40);
  expect(events.filter((event) => event.includes('cannot')).length).toBeGreaterThan(100);
});

it('answers damaged SQL with rows or with a proper error', async () => {
  const tally = { texts: 0, parsed: 0, answered: 0, findings: [] };
  for (let seed = 1; seed <= 30; seed++) await fuzzSql(seed, tally);
  expect(tally.findings).toEqual([]);
  expect(tally.answered).toBeGreaterThan(tally.texts / 10);
  expect(tally.parsed).toBeLessThan(tally.texts * 0.8);
});
