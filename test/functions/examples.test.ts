import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { functionReference } from '../../scripts/generate/functions.ts';
import { aggregates } from '../../src/functions/aggregates/index.ts';
import { scalarFamilies } from '../../src/functions/registry.ts';
import { open } from '../../src/index.ts';
import { openOracle } from '../support/duckdb.ts';
import { TIERS } from '../support/modes.ts';

const BATCH = 16;
const families = Object.entries({ ...scalarFamilies, Aggregates: aggregates });
const oracle = await openOracle();
afterAll(() => oracle.close());

/** Each example's result or error. A batch that fails is run again one by one, to say where. */
async function evaluate(examples, values) {
  const outcomes = [];
  for (let start = 0; start < examples.length; start += BATCH) {
    const batch = examples.slice(start, start + BATCH);
    const columns = batch.map(([sql]) => `CAST((${/\bFROM (\(|range)/.test(sql) ? 'SELECT ' : ''}${sql}) AS VARCHAR)`);
    try {
      const [row] = await values(`SELECT ${columns.join(', ')}`);
      outcomes.push(...row);
    } catch (error) {
      if (batch.length === 1) outcomes.push(error.message);
      else for (const example of batch) outcomes.push(...(await evaluate([example], values)));
    }
  }
  return outcomes;
}

const broken = (examples, outcomes) =>
  examples.flatMap(([sql, result], at) =>
    outcomes[at] === result ? [] : [`${sql} gave ${outcomes[at]}, not ${result}`],
  );

describe.each(families)('%s', (_heading, entries) => {
  const examples = entries.flatMap((entry) => entry.definition.examples);

  test('every listed entry has an example', () => {
    const bare = entries.filter(({ name, definition }) => !name.startsWith('$') && definition.examples.length === 0);
    expect(bare.map(({ name }) => name)).toEqual([]);
  });

  test.each(TIERS)('the examples hold in the %s tier', async (tier) => {
    const db = open({ tier });
    await db.query("SET TimeZone = 'UTC'");
    // Constant folding would leave every example to the interpreter.
    if (tier !== 'adaptive') await db.query("SET disabled_optimizers = 'all'");
    const outcomes = await evaluate(examples, (sql) => db.query(sql).values());
    await db.close();
    expect(broken(examples, outcomes)).toEqual([]);
  });

  test('DuckDB agrees, except where an example says that it differs', async () => {
    const shared = examples.filter(([, , difference]) => !difference);
    expect(broken(shared, await evaluate(shared, oracle.values))).toEqual([]);
    for (const example of examples.filter(([, , difference]) => difference)) {
      expect(broken([example], await evaluate([example], oracle.values)), example[0]).toHaveLength(1);
    }
  });
});

test('docs/functions.md is what `npm run docs` makes', () => {
  expect(readFileSync(new URL('../../docs/functions.md', import.meta.url), 'utf8') === functionReference()).toBe(true);
});
