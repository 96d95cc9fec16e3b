// What a client can reach, and how much it can take.
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { describe, expect, it, vi } from 'vitest';
import { decodeBatches } from '../../src/flight/batches.ts';
import { fromIpc } from '../../src/flight/ipc.ts';
import { DescriptorType } from '../../src/flight/protocol.ts';
import { pack, unpack } from '../../src/flight/sql-protocol.ts';
import { startWorkers } from '../cluster/workers.ts';
import { serve as serveFiles } from '../files/http-server.ts';
import { ENDLESS, failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { served } from './support.ts';

const DENIED = { code: 'PERMISSION' };
const MANY = { ticket: Buffer.from('FROM range(1000000000000000)') };
const command = (bytes: Uint8Array) => ({ type: DescriptorType.command, command: bytes });

describe('files', () => {
  it('are out of reach, but for those that the program registered', async () => {
    const folder = testFolder({ 'named.csv': 'n\n1\n', 'secret.csv': 'n\n2\n' });
    const site = await serveFiles({ 'a.csv': Buffer.from('n\n3\n') });
    const { db, ask, server } = await served();
    await db.register('named', join(folder, 'named.csv'));
    expect(await ask('FROM named')).toEqual([[1]]);
    for (const sql of [
      `FROM '${folder}/secret.csv'`,
      `FROM "${folder}/secret.csv"`,
      `FROM '${folder}/*.csv'`,
      `DESCRIBE FROM read_csv('file://${folder}/secret.csv')`,
      `FROM '${site.url}/a.csv'`,
      `FROM '${server.url}/trips'`,
      `COPY trips FROM '${folder}/secret.csv'`,
      `COPY trips TO '${folder}/new.csv'`,
      `COPY trips TO '${server.url}/other'`,
      `CREATE VIEW v AS FROM '${folder}/secret.csv'`,
      `CREATE EXTERNAL TABLE e STORED AS CSV LOCATION '${folder}/secret.csv'`,
    ]) {
      expect(await failureOf(ask(sql)), sql).toMatchObject(DENIED);
    }
    expect(readdirSync(folder)).toEqual(['named.csv', 'secret.csv']);
  });

  it('stay so when the program or another server has run the same text', async () => {
    const folder = testFolder({ 'secret.csv': 'n\n2\n' });
    const { db, ask } = await served();
    const sql = `FROM '${folder}/secret.csv'`;
    const other = await served({ fileAccess: [folder] }, db);
    for (let round = 0; round < 2; round++) expect([await scalar(db, sql), await other.ask(sql)]).toEqual([2, [[2]]]);
    expect(await failureOf(ask(sql))).toMatchObject(DENIED);
  });

  it("can be read and written in a named folder, within the database's own access", async () => {
    const [named, other] = [testFolder(), testFolder({ 'secret.csv': 'n\n2\n' })];
    symlinkSync(join(other, 'secret.csv'), join(named, 'link.csv'));
    const { ask } = await served({ fileAccess: [named] });
    await ask(`COPY trips TO '${named}/trips.parquet'`);
    expect(await ask(`SELECT max(id) FROM '${named}/trips.parquet'`)).toEqual([[3]]);
    expect(await failureOf(ask(`FROM '${named}/link.csv'`))).toMatchObject(DENIED);
    const narrow = await served({ fileAccess: true }, testDatabase({ fileAccess: [named] }));
    expect(await failureOf(narrow.ask(`FROM '${other}/secret.csv'`))).toMatchObject(DENIED);
  });

  it('are no easier to reach through a cluster', async () => {
    await using running = await startWorkers(2);
    const [named, other] = [testFolder({ 'a.csv': 'n\n1\n' }), testFolder({ 'secret.csv': 'n\n2\n' })];
    const db = testDatabase({ cluster: running.cluster });
    const { ask } = await served({ fileAccess: [named] }, db);
    const [all, secret] = [`SELECT sum(n)::INTEGER FROM '${named}/*.csv'`, `FROM '${other}/secret.csv'`];
    expect([await ask(all), await scalar(db, secret)]).toEqual([[[1]], 2]);
    expect(String(await ask(`EXPLAIN (STAGES) ${all}`))).toContain('on workers');
    symlinkSync(join(other, 'secret.csv'), join(named, 'link.csv'));
    const copy = `COPY (SELECT n, n AS part FROM '${named}/a.csv') TO '${other}/parts' (PARTITION_BY part)`;
    for (const sql of [all, secret, copy]) expect(await failureOf(ask(sql)), sql).toMatchObject(DENIED);
    expect(readdirSync(other)).toEqual(['secret.csv']);
  });
});

describe('statements', () => {
  it('are refused where they would hold for other clients, before any of the text runs', async () => {
    const { ask } = await served();
    for (const sql of [
      "SET TimeZone = 'Asia/Tokyo'",
      'RESET threads',
      'PRAGMA enable_profiling',
      'USE temp',
      "ATTACH ':memory:' AS other",
      'DETACH other',
      'CREATE MACRO lower(x) AS 1',
      'DROP MACRO m',
      'CREATE TEMP TABLE trips (n INTEGER)',
      'CREATE TABLE TEMP.main.trips (n INTEGER)',
      'CREATE TEMP VIEW trips AS SELECT 1',
      'EXPLAIN ANALYZE CREATE TEMP TABLE trips AS SELECT 1',
      'CREATE MATERIALIZED VIEW v AS FROM trips',
    ]) {
      expect(await failureOf(ask(`DELETE FROM trips; ${sql}`)), sql).toMatchObject(DENIED);
    }
    expect(await ask('SELECT max(id) FROM trips')).toEqual([[3]]);
  });

  it('change nothing on a read-only server', async () => {
    const folder = testFolder();
    const { ask, client } = await served({ readOnly: true, fileAccess: [folder] });
    for (const sql of ['DROP TABLE trips', 'EXPLAIN ANALYZE DELETE FROM trips', `COPY trips TO '${folder}/a.csv'`]) {
      expect(await failureOf(ask(sql)), sql).toMatchObject(DENIED);
    }
    const descriptor = { type: DescriptorType.path, path: ['trips'] };
    expect(await failureOf(client.ask('DoPut', { descriptor }))).toMatchObject(DENIED);
    expect([await ask('SELECT max(id) FROM trips'), existsSync(`${folder}/a.csv`)]).toEqual([[[3]], false]);
  });

  it('keep the parts of a path as names', async () => {
    const { client } = await served();
    const path = ['trips" WHERE "id'];
    expect((await failureOf(client.ask('GetFlightInfo', { type: DescriptorType.path, path }))).code).toBe('BIND');
  });

  it('that are damaged get an error, and the server goes on', async () => {
    const { client, ask } = await served();
    const stream = tableToIPC(tableFromArrays({ id: Int32Array.of(9), city: ['x'] }), 'stream');
    const messages = await Array.fromAsync(fromIpc([stream]));
    const descriptor = { type: DescriptorType.path, path: ['trips'] };
    const garbage = Buffer.alloc(40, 0xfe);
    for (const upload of [
      [{ descriptor }],
      [{ descriptor, header: garbage }],
      [{ descriptor, ...messages.at(-1) }],
      [{ descriptor }, ...messages.map(({ header }) => ({ header }))],
      [{ descriptor: command(garbage) }],
    ]) {
      expect((await failureOf(Array.fromAsync(client.call('DoPut', upload)))).code).toBe('INPUT');
    }
    expect(await ask('SELECT max(id) FROM trips')).toEqual([[3]]);
  });
});

it('keeps the batches of a result that starts before it is read', async () => {
  const { client } = await served();
  const sql = 'CREATE TABLE t AS SELECT range AS n FROM range(1000000); FROM t';
  const { endpoints } = await client.ask('GetFlightInfo', command(Buffer.from(sql)));
  const batches = await Array.fromAsync(decodeBatches(client.call('DoGet', [endpoints[0].ticket])));
  const values = batches.flatMap((batch) => Array.from(batch.getChildAt(0).toArray(), Number));
  expect([values.length, values.every((value, row) => value === row)]).toEqual([1_000_000, true]);
});

describe('bounds', () => {
  it('make calls wait their turn, and refuse those beyond', async () => {
    const { client, ask } = await served({ maxQueries: 1, maxStatements: 1 });
    const running = client.call('DoGet', [MANY]);
    await running.next();
    const waiting = ask('SELECT 1');
    expect((await failureOf(ask('SELECT 2'))).code).toBe('LIMIT');
    await running.return();
    expect(await waiting).toEqual([[1]]);
  });

  it('drop the statement and the result that were used longest ago', async () => {
    const { client } = await served({ maxStatements: 2 });
    const prepare = async () => {
      const body = pack('ActionCreatePreparedStatementRequest', { query: 'SELECT 1' });
      const result = await client.ask('DoAction', { type: 'CreatePreparedStatement', body });
      return command(pack('CommandPreparedStatementQuery', unpack(result.body) as { handle: Uint8Array }));
    };
    const ticketOf = async (descriptor: object) => (await client.ask('GetFlightInfo', descriptor)).endpoints[0].ticket;
    const [first, second] = [await prepare(), await prepare()];
    const tickets = [await ticketOf(first), await ticketOf(first)];
    tickets.push(await ticketOf(await prepare()));
    await client.ask('GetSchema', first);
    await client.ask('DoGet', tickets[1]);
    const gone = [ticketOf(second), client.ask('DoGet', tickets[0]), client.ask('DoGet', tickets[1])];
    for (const error of await Promise.all(gone.map(failureOf))) expect(error.detail.status).toBe('NOT_FOUND');
  });

  it('keep no more unread queries running than may run, and still answer each', async () => {
    const { db, engine, client } = await served({ maxQueries: 2 });
    await db.register('guessed', join(testFolder({ 'a.csv': 'n\n1\n' }), 'a.csv'));
    const sql = Buffer.from('SELECT range + n FROM range(1000000), guessed');
    const infos = await Promise.all([1, 2, 3, 4].map(() => client.ask('GetFlightInfo', command(sql))));
    // The server is an activity too.
    await vi.waitFor(() => expect(engine.activities.size).toBe(3));
    for (const { endpoints } of infos) {
      const batches = await Array.fromAsync(decodeBatches(client.call('DoGet', [endpoints[0].ticket])));
      const values = batches.flatMap((batch) => Array.from(batch.getChildAt(0).toArray(), Number));
      expect([values.length, values.every((value, row) => value === row + 1)]).toEqual([1_000_000, true]);
    }
    expect(engine.activities.size).toBe(1);
  });

  it('refuse a large message', async () => {
    const { ask } = await served({ maxMessageSize: '1kB' });
    expect((await failureOf(ask(`SELECT '${'x'.repeat(1000)}'`))).detail.status).toBe('RESOURCE_EXHAUSTED');
  });
});

describe('the server', () => {
  it('needs TLS off loopback, and shows no token', async () => {
    const { db, server } = await served();
    expect(server.url).toBe(`grpc://127.0.0.1:${server.port}`);
    expect(inspect(server)).not.toContain(server.token);
    expect((await failureOf(db.serve({ host: '0.0.0.0', port: 0 }))).message).toContain('TLS');
    expect((await failureOf(db.serve({ token: 'top secret', port: 0 }))).message).not.toContain('top secret');
    expect((await failureOf(db.serve({ token: '', port: 0 }))).code).toBe('INPUT');
    expect((await failureOf(db.serve({ tls: { cert: 'a', key: 'b' }, port: 0 }))).message).toContain('certificate');
  });

  it('lets running calls end when it closes, and takes no new ones', async () => {
    const { db, server, ask } = await served();
    const [started, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<number>()];
    db.function('gate', { args: [], returns: 'INTEGER', volatile: true }, async () => {
      started.resolve();
      return gate.promise;
    });
    const running = ask('SELECT gate()');
    await started.promise;
    const closing = server.close();
    expect((await failureOf(ask('SELECT 1'))).code).toBe('IO');
    gate.resolve(7);
    expect(await running).toEqual([[7]]);
    await closing;
  });

  it.each(['its timeout', 'the database'])('cancels running calls when closed by %s', async (cause) => {
    const { db, engine, server, ask } = await served();
    const running = failureOf(ask(ENDLESS));
    await vi.waitFor(() => expect([...engine.activities].some(({ run }) => run)).toBe(true), 10_000);
    await (cause === 'the database' ? db.close() : server.close({ timeout: 10 }));
    await running;
    expect(engine.activities.size).toBe(0);
    expect((await failureOf(ask('SELECT 1'))).detail.status).toBe('UNAVAILABLE');
  });
});
