import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { type Database, open } from '../../src/index.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { freePorts, root } from '../support/programs.ts';
import { scriptedServer } from './scripted-server.ts';

/** `.ci/run` makes these two. */
const LLAMA_SERVER = join(root, '.deps/llama/bin/llama-server');
const SMOL = join(root, '.deps/models/SmolLM2-135M-Instruct');
const isAbsent = process.env.CI !== 'true' && !(existsSync(LLAMA_SERVER) && existsSync(SMOL));

async function example(...args: string[]): Promise<string> {
  return (await promisify(execFile)(process.execPath, [join(root, 'examples/support-tickets.mjs'), ...args])).stdout;
}

describe('all-MiniLM-L6-v2 in this process', () => {
  it('places texts by meaning', async () => {
    const db = testDatabase({ models: { embed: { local: 'Xenova/all-MiniLM-L6-v2' } } });
    const made = await db
      .query(`CREATE TABLE t AS SELECT s, ai_embed(s) AS v
        FROM (VALUES ('A cat sleeps'), ('Shares fell sharply'), (repeat('Heavy rain all day. ', 400))) texts(s)`)
      .profile();
    expect(made.models).toMatchObject({ calls: 1, outputTokens: 0 });
    expect(made.models.inputTokens).toBeGreaterThan(512);
    for (const [search, found] of [
      ['kitten', 'A cat'],
      ['stock market', 'Share'],
      ['weather', 'Heavy'],
    ]) {
      expect(await scalar(db, 'SELECT s[:5] FROM t ORDER BY v <=> ai_embed(?) LIMIT 1', [search])).toBe(found);
    }
    const [{ size, norm }] = await db.query('SELECT len(v) AS size, list_dot_product(v, v) AS norm FROM t');
    expect([size, norm]).toEqual([384, expect.closeTo(1, 4)]);
  });

  it('searches and sorts the tickets of the example', async () => {
    const output = await example('I was billed twice');
    expect(output).toMatch(/twice":\n {2}#1 \[billing\]/);
    expect(output).toContain('Model calls for a new ticket: 1\n');
    expect(output).toMatch(/account: [3-5]\nbilling: [3-5]\ndamage: [3-5]\ndelivery: [4-6]\n/);
  });

  it("has a chat model pick the example's topics", async () => {
    const { url } = await scriptedServer(({ text }) => ({ label: text.includes('mug') ? 'damage' : 'account' }));
    const output = await example('broken cup', 'scripted', url);
    expect(output).toMatch(/cup":\n {2}#3 \[damage\]/);
    expect(output).toContain('Model calls for a new ticket: 2\naccount: 16\ndamage: 1\n');
  });
});

it('names a local model that cannot be loaded', async () => {
  const db = testDatabase({ models: { embed: { local: testFolder() } } });
  const error = await failureOf(db.query("SELECT ai_embed('a')"));
  expect([error.code, error.message]).toEqual(['IO', expect.stringContaining('cannot be loaded')]);
});

/** A model this small is often wrong, so it gets only what is easy, and otherwise must just keep to the type. */
function itAnswers(database: () => Database): void {
  it('completes a prompt', async () => {
    expect(await scalar(database(), "SELECT ai_complete('What is the capital of France?')")).toContain('Paris');
  });

  it('gives typed answers', async () => {
    const query = database().query(`SELECT ai_classify(t, ['animal', 'person']), ai_filter(t, 'It names a person'),
      ai_extract(t, 'STRUCT(name VARCHAR, age INTEGER)') FROM (VALUES ('Maria is 34 years old.')) v(t)`);
    const { models } = await query.profile();
    expect(models.calls).toBe(3);
    expect(models.inputTokens).toBeGreaterThan(models.outputTokens);
    expect(await query.values()).toEqual([
      [expect.toBeOneOf(['animal', 'person']), expect.any(Boolean), { name: 'Maria', age: 34 }],
    ]);
  });
}

describe.skipIf(isAbsent)('SmolLM2-135M-Instruct in this process', () => {
  let db: Database;
  beforeAll(() => {
    db = open({ models: { chat: { local: SMOL, maxTokens: 24 } } });
    return () => db.close();
  });

  itAnswers(() => db);

  it('gives no answer that was cut, or cancelled', async () => {
    const story = "SELECT ai_complete('Write a long story about a dragon.')";
    expect((await failureOf(db.query(story, [], { timeout: 200 }))).code).toBe('TIMEOUT');
    expect((await failureOf(db.query(story))).code).toBe('LIMIT');
  });
});

describe.skipIf(isAbsent)('SmolLM2-135M-Instruct behind llama.cpp', () => {
  let db: Database;
  let stop: () => Promise<unknown>;

  beforeAll(async () => {
    const [port] = await freePorts(1);
    const flags = `--host 127.0.0.1 --port ${port} --threads 1 --parallel 1 --ctx-size 2048 --api-key key --offline`;
    const server = spawn(LLAMA_SERVER, ['--model', join(SMOL, 'model.gguf'), ...flags.split(' ')], { stdio: 'ignore' });
    const exited = once(server, 'exit');
    stop = async () => server.kill('SIGKILL') && exited;
    const url = `http://127.0.0.1:${port}/v1`;
    db = open({ models: { chat: { url, model: 'smol', apiKey: 'key', maxTokens: 50, concurrency: 1 } } });
    await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), {
      timeout: 90_000,
      interval: 250,
    });
  });
  afterAll(() => Promise.all([db?.close(), stop?.()]));

  itAnswers(() => db);

  it('answers a question', async () => {
    await db.register('pets', [{ name: 'Rex' }, { name: 'Tom' }]);
    expect((await db.ask('Write SQL to select all rows from pets.')).rows).toEqual([{ name: 'Rex' }, { name: 'Tom' }]);
  });
});
