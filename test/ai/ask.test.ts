import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { command } from '../support/programs.ts';
import { KEY, respond, scripted, scriptedServer } from './scripted-server.ts';

const TABLE = `CREATE TABLE orders (supplier VARCHAR DEFAULT 'Hidden default', days_late INTEGER);
  INSERT INTO orders VALUES ('Hidden Acme', 3), ('Hidden Bolt', 0), ('Hidden Acme', 1)`;
const RIGHT = 'SELECT max(days_late) AS most FROM orders';

/** The model gives these replies in turn, and then repeats the last. */
async function replying(...replies: string[]) {
  const made = await scripted((_, __, count) => replies[count - 1] ?? replies.at(-1));
  await made.db.query(TABLE);
  return { ...made, sent: () => JSON.stringify(made.requests.map(({ body }) => body)) };
}

it('gives the query and its rows', async () => {
  const { db, requests, sent } = await replying(`Here it is:\n\`\`\`sql\n${RIGHT}\n\`\`\`\nEnjoy.`);
  await db.query(`CREATE SCHEMA crm; CREATE TABLE crm."my people" ("first name" VARCHAR);
    CREATE TABLE gone (a INTEGER); CREATE VIEW broken AS FROM gone; DROP TABLE gone`);
  const usage = { calls: 1, inputTokens: 10, outputTokens: 2 };
  expect(await db.ask('How late at most?')).toEqual({ sql: RIGHT, rows: [{ most: 3 }], usage });
  const [system, user] = requests[0].body.messages;
  expect(system.content).toContain('CREATE TABLE orders (supplier VARCHAR, days_late INTEGER);');
  expect(system.content).toContain('CREATE TABLE crm."my people" ("first name" VARCHAR);');
  expect(user.content).toBe('How late at most?');
  expect(sent()).not.toContain('Hidden');
});

it('has the model mend a wrong query', async () => {
  const { db, requests } = await replying('SELEC 1', 'SELECT max(day_late) FROM orders', RIGHT);
  expect(await db.ask('How late?')).toMatchObject({ sql: RIGHT, usage: { calls: 3 } });
  expect(requests[2].body.messages.at(-1).content).toMatch(/"day_late".*days_late/);
});

it('takes from a reply that was cut only a whole block of code', async () => {
  const replies = ['FROM orders', `\`\`\`sql\n${RIGHT}\n\`\`\`\nThis query finds`];
  const { db } = await scripted((_, response, count) =>
    respond(response, 200, { choices: [{ message: { content: replies[count - 1] }, finish_reason: 'length' }] }),
  );
  await db.query(TABLE);
  expect((await db.ask('How late?')).sql).toBe(RIGHT);
});

it('gives up after its attempts', async () => {
  const { db, requests } = await replying('FROM nowhere');
  const error = await failureOf(db.ask('How late?', { attempts: 2 }));
  expect([error.code, error.detail.sql, requests.length]).toEqual(['BIND', 'FROM nowhere', 2]);
});

it('times out in a query that does not end', async () => {
  const { db } = await replying('SELECT count(*) FROM range(1000000000000000) WHERE range % 1000003 = range % 7 + 1');
  expect((await failureOf(db.ask('How many?', { timeout: 1000 }))).code).toBe('TIMEOUT');
});

it('needs a model, a table and a question', async () => {
  const { db, requests } = await scripted();
  expect((await failureOf(testDatabase().ask('Why?'))).message).toContain('models.chat');
  expect((await failureOf(db.ask('Why?'))).message).toContain('no table');
  expect((await failureOf(db.ask(' '))).code).toBe('INPUT');
  expect((await failureOf(db.ask('Why?', { attempts: 0 }))).code).toBe('INPUT');
  expect(requests).toEqual([]);
});

describe('whatever the model says', () => {
  it.each([
    'DROP TABLE orders',
    'DELETE FROM orders',
    "WITH a AS (SELECT 1) INSERT INTO orders SELECT 'x', 1",
    'CREATE TABLE other AS FROM orders',
    'SELECT 1; DROP TABLE orders',
    'DROP TABLE orders; SELECT 1',
    'EXPLAIN ANALYZE DELETE FROM orders',
    "COPY orders TO '@/out.csv'",
    "COPY orders FROM '@/private.csv'",
    'SET threads = 1',
    'PRAGMA enable_profiling',
    'SHOW ALL',
    "ATTACH ':memory:' AS other",
    "SELECT current_setting('threads')",
    'FROM information_schema.views',
    "FROM '@/private.csv'",
    'FROM "@/private.csv"',
    "FROM '@/listed.csv'",
    "FROM '@/absent.csv'",
    "SELECT (SELECT count(*) FROM read_csv('@/' || 'private.csv')) FROM listed",
    "FROM through_view, LATERAL (FROM read_json('@/private.csv'))",
    "FROM (DESCRIBE '@/private.csv')",
    "FROM reader('@/private.csv')",
    'SELECT effect(1)',
    'FROM effects()',
    'SELECT ai_complete(supplier) FROM orders',
  ])('it cannot %s', async (template) => {
    const folder = testFolder({ 'private.csv': 'a,b\nx,1\n', 'listed.csv': 'a\n1\n' });
    const { db, requests } = await replying(template.replaceAll('@', folder));
    const effects: unknown[] = [];
    db.function('effect', { args: ['INTEGER'], returns: 'INTEGER' }, () => effects.push(1));
    db.tableFunction('effects', { args: [], columns: { a: 'INTEGER' } }, () => [{ a: effects.push(1) }]);
    await db.register('listed', `${folder}/listed.csv`);
    await db.query(`CREATE VIEW through_view AS FROM '${folder}/listed.csv';
      CREATE MACRO reader(path) AS TABLE FROM read_csv(path)`);
    // Its program is then in the cache.
    await db.query(`FROM '${folder}/private.csv'`);

    expect((await failureOf(db.ask('Go on', { attempts: 1 }))).code).toBe('PERMISSION');
    expect([await scalar(db, 'SELECT count(*) FROM orders'), effects, requests.length]).toEqual([3, [], 1]);
    expect(readdirSync(folder).sort()).toEqual(['listed.csv', 'private.csv']);
  });

  it("it can read registered files, and views with their owner's files and functions", async () => {
    const folder = testFolder({ 'a.csv': 'a\n1\n', 'b.csv': 'b\n2\n' });
    const { db, sent } = await replying('SELECT a, b FROM listed, doubled');
    db.function('twice', { args: ['BIGINT'], returns: 'BIGINT' }, (x) => 2 * x);
    await db.register('listed', `${folder}/a.csv`);
    await db.query(`CREATE VIEW doubled AS SELECT twice(b) AS b FROM '${folder}/b.csv'`);
    expect((await db.ask('Both?')).rows).toEqual([{ a: 1, b: 4 }]);
    expect(sent()).not.toContain(folder);
  });
});

describe.each([
  'SELECT supplier::INTEGER FROM orders',
  'SELECT error(supplier) FROM orders',
  'SELECT "idden Acme" FROM (PIVOT orders ON supplier USING count(*))',
])('an error that quotes a value: %s', (sql) => {
  it('reaches the model without it', async () => {
    const { db, sent } = await replying(sql, RIGHT);
    expect((await db.ask('How late?')).sql).toBe(RIGHT);
    expect(sent()).toContain('An error of the kind');
    expect(sent()).not.toContain('Hidden');
  });

  it('reaches the model whole, after sample rows, where that is allowed', async () => {
    const { db, requests } = await replying(sql, RIGHT);
    await db.ask('How late?', { sampleRows: 1 });
    const { messages } = requests[1].body;
    expect(messages[0].content.match(/-- row.*/g)).toEqual(['-- row: ["Hidden Acme","3"]']);
    expect(messages.at(-1).content).toContain('Hidden');
  });
});

describe('the command', () => {
  async function run(replies: string[], ...args: string[]) {
    const { url, requests } = await scriptedServer((_, __, count) => replies[count - 1] ?? replies.at(-1));
    const cwd = testFolder({ 'orders.csv': 'supplier,days_late\nAcme,3\nBolt,0\n' });
    const all = [
      command,
      ...args,
      '-t',
      'orders=orders.csv',
      '--model-url',
      url,
      '--chat-model',
      'm',
      '--format',
      'csv',
    ];
    const running = promisify(execFile)(process.execPath, all, { cwd, env: { ...process.env, MORSELVM_API_KEY: KEY } });
    return { ...(await running.catch((error) => error)), requests, cwd };
  }

  it('prints the query to standard error, and the rows to standard output', async () => {
    const { stdout, stderr, requests } = await run(['FROM order', RIGHT], 'ask', 'How late?');
    expect([stdout, stderr]).toEqual(['most\n3\n', `${RIGHT}\n`]);
    expect(requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  it('refuses a write', async () => {
    const { code, stderr, cwd } = await run(["COPY orders TO 'out.csv'"], 'ask', 'Save it');
    expect([code, stderr, readdirSync(cwd)]).toEqual([1, expect.stringContaining('not allowed'), ['orders.csv']]);
  });

  it('has the functions too', async () => {
    expect((await run(['hello'], 'SELECT ai_complete(supplier) AS a FROM orders')).stdout).toBe('a\nhello\nhello\n');
  });
});
