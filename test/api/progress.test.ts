import { describe, expect, it } from 'vitest';
import { connector, type Database, type Progress } from '../../src/index.ts';
import { ENDLESS, failureOf, testDatabase } from '../support/database.ts';

/** The first reports of a query, which is then cancelled. */
async function reportsOf(db: Database, sql: string, count: number): Promise<Progress[]> {
  const reports: Progress[] = [];
  const stop = new AbortController();
  const onProgress = (progress: Progress) => reports.push(progress) === count && stop.abort();
  expect((await failureOf(db.query(sql, [], { onProgress, signal: stop.signal }))).code).toBe('CANCELLED');
  return reports;
}

describe('onProgress', () => {
  it.each(['interpreted', 'optimized'] as const)('hears of a fraction that grows (%s)', async (tier) => {
    const reports = await reportsOf(testDatabase({ tier }), ENDLESS, 5);
    const fractions = reports.map(({ fraction }) => fraction ?? 0);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions[4]).toBeGreaterThan(fractions[0]);
    expect(fractions[4]).toBeLessThan(0.01);
    expect(reports[4].elapsedMs).toBeGreaterThan(reports[0].elapsedMs);
  });

  it('follows the reader of a stream', async () => {
    let onReport = (_: Progress) => {};
    const query = testDatabase().query('FROM range(20000000)', [], { onProgress: (report) => onReport(report) });
    let rows = 0;
    for await (const batch of query.batches()) {
      rows += batch.numRows;
      if (rows < 10_000_000) continue;
      const { fraction } = await new Promise<Progress>((resolve) => {
        onReport = resolve;
      });
      expect(fraction).toBeGreaterThanOrEqual(0.5);
      expect(fraction).toBeLessThan(0.75);
      break;
    }
    expect(rows).toBeGreaterThanOrEqual(10_000_000);
  });

  it('has no fraction over an input of unknown length', async () => {
    const db = testDatabase();
    const { schema } = await db.query('SELECT 1 AS n').arrow();
    const silent = connector({ schema, read: () => new Promise(() => {}) });
    await db.register('silent', silent);
    expect((await reportsOf(db, 'SELECT sum(n) FROM silent', 2))[1].fraction).toBeUndefined();
  });

  it('fails only its query when it throws', async () => {
    const cause = new Error('The bar broke');
    const onProgress = () => {
      throw cause;
    };
    expect(await failureOf(testDatabase().query(ENDLESS, [], { onProgress }))).toMatchObject({
      code: 'FUNCTION',
      cause,
    });
  });
});
