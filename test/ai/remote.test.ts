import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { failureOf, scalar } from '../support/database.ts';
import { KEY, obliging, respond, type Script, scripted, scriptedServer } from './scripted-server.ts';

const ONE = "SELECT ai_complete('a')";
const many = (count: number) => `SELECT ai_complete('t' || range) FROM range(${count})`;
const busy: Script = (_, response) =>
  respond(response, 429, { error: { message: 'Slow down' } }, { 'retry-after-ms': 30 });
const silent: Script = () => undefined;
const atFirst =
  (times: number, script: Script): Script =>
  (request, response, count) =>
    (count <= times ? script : obliging)(request, response, count);

afterEach(() => vi.unstubAllEnvs());

describe('a busy server', () => {
  it('is asked again when it says, which counts as one call', async () => {
    const { db, requests } = await scripted(atFirst(2, busy));
    expect((await db.query(ONE).profile()).models.calls).toBe(1);
    expect(requests).toHaveLength(3);
    expect(requests[2].at - requests[0].at).toBeGreaterThan(50);
  });

  it('fails the query after the last retry', async () => {
    const { db, requests } = await scripted(busy, { retries: 1 });
    const error = await failureOf(db.query(ONE));
    expect([error.code, error.detail.status, requests.length]).toEqual(['IO', '429', 2]);
    expect(error.message).toContain('Slow down');
  });

  it('gets no more requests at once than allowed, over all functions and queries', async () => {
    let [pending, most] = [0, 0];
    const slow: Script = async (...args) => {
      most = Math.max(most, ++pending);
      await sleep(20);
      pending--;
      return obliging(...args);
    };
    const { db } = await scripted(slow, { concurrency: 3 });
    await Promise.all([db.query(many(9)), db.query("SELECT ai_filter('t' || range, 'c') FROM range(9)")]);
    expect(most).toBe(3);
  });

  it('gets no more requests a minute than allowed', async () => {
    const { db } = await scripted(obliging, { requestsPerMinute: 1200 });
    await db.query(ONE);
    const started = performance.now();
    await db.query(many(5));
    expect(performance.now() - started).toBeGreaterThanOrEqual(4 * 50);
  });
});

describe('a silent server', () => {
  const stalling: Script = (_, response) =>
    void response.writeHead(200, { 'content-type': 'application/json' }).write('{');

  it.each([silent, stalling])('times out (%#)', async (script) => {
    const { db } = await scripted(script, { timeout: 100, retries: 0 });
    const error = await failureOf(db.query(ONE));
    expect([error.code, error.message]).toEqual(['IO', expect.stringContaining('no answer within 100 ms')]);
  });

  it('is asked again', async () => {
    const { db } = await scripted(atFirst(1, silent), { timeout: 1000 });
    expect(await scalar(db, ONE)).toBe('A');
  });

  it.each(['signal', 'close', 'ask'])('sees its requests dropped on cancellation (%s)', async (way) => {
    const { db, requests } = await scripted(silent, { concurrency: 2 });
    const controller = new AbortController();
    const { signal } = controller;
    await db.query('CREATE TABLE t (a INTEGER)');
    const failure = failureOf(way === 'ask' ? db.ask('Why?', { signal }) : db.query(many(50), [], { signal }));
    const sent = way === 'ask' ? 1 : 2;
    await vi.waitFor(() => expect(requests).toHaveLength(sent), 20_000);
    if (way === 'close') await db.close();
    else controller.abort();
    expect((await failure).code).toBe('CANCELLED');
    await vi.waitFor(
      () => expect(requests.map(({ isAbandoned }) => isAbandoned)).toEqual(Array(sent).fill(true)),
      20_000,
    );
  });

  it('holds no turn for a query that was cancelled while it waited to retry', async () => {
    const long: Script = (_, response) => respond(response, 429, {}, { 'retry-after': 59 });
    const { db, requests } = await scripted(atFirst(1, long), { concurrency: 1 });
    const controller = new AbortController();
    const failure = failureOf(db.query(ONE, [], { signal: controller.signal }));
    await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
    controller.abort();
    await failure;
    expect(await db.query(ONE, [], { timeout: 30_000 }).values()).toEqual([['A']]);
  });
});

describe('a malformed reply', () => {
  it.each(['{"choices": [', 'null', '{}', '{"choices": []}', '{"choices": [{"message": {"content": 1}}]}'])(
    'to a chat fails the query: %s',
    async (body) => {
      const { db } = await scripted((_, response) => respond(response, 200, body), { retries: 0 });
      expect((await failureOf(db.query(ONE))).code).toBe('IO');
    },
  );

  it.each([
    [[{ index: 0, embedding: [1] }]],
    [[0, 0].map((index) => ({ index, embedding: [1] }))],
    [[0, 1].map((index) => ({ index, embedding: [1, null] }))],
    ['none'],
  ])('with vectors fails the query: %j', async (data) => {
    const { db } = await scripted((_, response) => respond(response, 200, { data }));
    const error = await failureOf(db.query("SELECT ai_embed('t' || range) FROM range(2)"));
    expect(error.message).toContain('one vector for each text');
  });

  it('that was cut short is no answer', async () => {
    const choices = [{ message: { content: 'Once upon a' }, finish_reason: 'length' }];
    const { db } = await scripted((_, response) => respond(response, 200, { choices }));
    expect((await failureOf(db.query(ONE))).message).toContain('maxTokens');
  });

  it.each(['It is late, I think.', '{"label": "lost"}', '{}', '[]'])(
    'goes back to the model once: %s',
    async (reply) => {
      const sql = "SELECT ai_classify('late', ['broken', 'late'])";
      const mended = await scripted(atFirst(1, () => reply));
      expect(await scalar(mended.db, sql)).toBe('late');
      expect(mended.requests[1].body.messages.at(-1).content).toContain('does not fit');
      expect((await failureOf((await scripted(() => reply)).db.query(sql))).code).toBe('FUNCTION');
    },
  );
});

describe('credentials', () => {
  const whole = (value: unknown) => inspect(value, { depth: null, showHidden: true, maxStringLength: null });

  it.each([400, 401, 500, 200])('are not in an error that repeats them with status %i', async (status) => {
    const echo: Script = ({ headers, path }, response) => {
      const message = `${headers.authorization} ${headers['api-key']} ${path}`;
      return respond(response, status, status === 200 ? `${KEY} ${message}` : { error: { message } }, { 'x-key': KEY });
    };
    const { url, requests } = await scriptedServer(echo);
    const headers = { 'api-edition': 'd', 'api-key': 'secret-header' };
    const options = { url: `${url}?key=secret/query`, headers, retries: 0 };
    const { db } = await scripted(echo, options);
    expect(whole(await failureOf(db.query(ONE)))).not.toMatch(/secret|sk-very/);
    expect(requests[0]).toMatchObject({
      path: '/v1/chat/completions?key=secret%2Fquery',
      headers: { authorization: `Bearer ${KEY}`, 'api-key': 'secret-header' },
    });
  });

  it('are not in plans, profiles or the database object', async () => {
    const { db } = await scripted();
    const shown = [
      await db.query(`EXPLAIN ANALYZE ${ONE}`),
      await db.query(`EXPLAIN ${ONE}`),
      await db.query(ONE).profile(),
      db,
    ];
    expect(whole(shown)).not.toContain(KEY);
  });

  it('and addresses are never taken from the environment', async () => {
    const other = await scriptedServer();
    vi.stubEnv('OPENAI_BASE_URL', other.url);
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-team: from-the-environment');
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'from-the-environment');
    const { db, requests } = await scripted(obliging, { apiKey: undefined });
    await db.query(ONE);
    expect(requests[0].headers.authorization).toBeUndefined();
    expect(whole(requests)).not.toContain('from-the-environment');
    expect(other.requests).toEqual([]);
  });

  it('and rows follow no redirect', async () => {
    const other = await scriptedServer();
    const { db } = await scripted((_, response) => respond(response, 307, {}, { location: other.url }));
    expect((await failureOf(db.query(ONE))).detail.status).toBe('307');
    expect(other.requests).toEqual([]);
  });
});
