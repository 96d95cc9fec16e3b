import { describe, expect, it } from 'vitest';
import { failureOf, scalar } from '../support/database.ts';
import { obliging, respond, scripted } from './scripted-server.ts';

const TICKETS =
  "CREATE TABLE tickets (id INTEGER PRIMARY KEY, note VARCHAR, is_open BOOLEAN); INSERT INTO tickets VALUES (1, 'a', true), (2, 'b', true)";

describe('a view over a model that never gives one answer twice', () => {
  it.each([
    'SELECT ai_complete(note) AS answer, count(*) AS n FROM tickets GROUP BY answer',
    'SELECT ai_complete(note) AS answer, 1 AS n FROM tickets',
  ])('asks only about new texts: %s', async (query) => {
    const { db, texts } = await scripted(
      ({ text }, _, count) => `${text}${count}`,
      { concurrency: 1 },
      { models: { cacheLimit: 1 } },
    );
    await db.query(`${TICKETS}; CREATE MATERIALIZED VIEW v AS ${query}`);
    const answers = () => scalar(db, "SELECT string_agg(repeat(answer, n), '' ORDER BY answer) FROM v");
    const [a, b] = String(await answers()).match(/../g);
    await db.append('tickets', [
      { id: 3, note: 'c' },
      { id: 4, note: 'a' },
    ]);
    expect(await answers()).toBe(`${a}${a}${b}c3`);
    await db.query(`UPDATE tickets SET is_open = false; DELETE FROM tickets WHERE id = 1;
      UPDATE tickets SET note = 'd' WHERE id = 3; INSERT OR REPLACE INTO tickets VALUES (2, 'b', true);
      DELETE FROM tickets WHERE id IN (SELECT 9)`);
    expect(await answers()).toBe(`${a}${b}d4`);
    expect(texts()).toEqual(['a', 'b', 'c', 'd']);

    // An answer goes with its last row, and all go at REFRESH.
    await db.query("DELETE FROM tickets WHERE note <> 'a'; INSERT INTO tickets VALUES (5, 'b', true)");
    expect(await answers()).toBe(`${a}b5`);
    await db.query("DELETE FROM tickets WHERE note = 'b'; REFRESH v");
    expect(await answers()).toBe('a6');
  });
});

it('leaves the table as it was when the model fails', async () => {
  const { db } = await scripted((request, response, count) =>
    request.text === 'bad' ? respond(response, 400, {}) : obliging(request, response, count),
  );
  await db.query(`${TICKETS}; CREATE MATERIALIZED VIEW v AS SELECT ai_complete(note) FROM tickets`);
  expect((await failureOf(db.append('tickets', [{ id: 3, note: 'bad' }]))).message).toContain('view "v"');
  await db.append('tickets', [{ id: 3, note: 'c' }]);
  expect((await db.query('FROM v ORDER BY 1').values()).flat()).toEqual(['A', 'B', 'C']);
});

it("counts a view's calls for the write, and for each commit of a stream", async () => {
  const { db } = await scripted(obliging, {}, { models: { maxCalls: 2 } });
  await db.query(`${TICKETS}; CREATE MATERIALIZED VIEW v AS SELECT ai_complete(note) FROM tickets`);
  expect((await db.query("INSERT INTO tickets VALUES (3, 'c', true)").profile()).models.calls).toBe(1);
  expect(
    (await failureOf(db.query("INSERT INTO tickets SELECT range, 't' || range, true FROM range(10, 13)"))).code,
  ).toBe('LIMIT');
  async function* arrivals() {
    for (let id = 4; id < 8; id++) {
      yield { id, note: `n${id}` };
      for await (const [{ n }] of db.query('SELECT count(*) AS n FROM v').watch()) if (n === id) break;
    }
  }
  await db.append('tickets', arrivals(), { commitEvery: 1 });
  expect(await scalar(db, 'SELECT count(*) FROM v')).toBe(7);
});
