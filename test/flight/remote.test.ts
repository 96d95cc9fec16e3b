// Another Flight server as a source and as the target of COPY.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { encodeSchema } from '../../src/flight/batches.ts';
import { fromIpc } from '../../src/flight/ipc.ts';
import { type Handlers, listen } from '../../src/flight/listener.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { certificate, lacksClients, python, served } from './support.ts';

const token = 'sesame-7';
const withToken = (url: string, given = token) => url.replace('://', `://:${given}@`);
const MIXED = `SELECT range AS n, if(n % 7 = 0, NULL, 'text ' || n) AS text, n / 100::DECIMAL(18,2) AS share, n % 2 = 0 AS even,
  (n / 8)::DECIMAL(20,3) AS exact, DATE '2020-01-01' + (n % 999)::INTEGER AS day, TIMESTAMPTZ '2020-01-01' + to_microseconds(n) AS instant,
  to_days(n % 40) AS span, [n, NULL] AS list, {'a': n} AS struct, MAP {'k': n} AS map, NULL AS nothing FROM range(100000)`;
const DIFFERENCES = (a: string, b: string) =>
  `SELECT count(*) FROM ((${a} EXCEPT ALL ${b}) UNION ALL (${b} EXCEPT ALL ${a}))`;

async function pair(options: Parameters<typeof served>[0] = {}) {
  const far = await served({ token, ...options });
  const { url } = far.server;
  return { far, url, db: testDatabase({ flight: { [url]: { token, ca: options.tls?.cert } } }) };
}

async function mock(handlers: Handlers, own = token): Promise<string> {
  const listener = await listen(handlers, { host: '127.0.0.1', port: 0, token: own });
  onTestFinished(() => listener.close());
  return listener.url;
}

describe('a source', () => {
  it('is a path, a query or a command, and is asked at each scan', async () => {
    const { far, db, url } = await pair({ tls: certificate() });
    await db.register('theirs', `${url}/main/trips`);
    const joined = 'SELECT count(*) FROM theirs a JOIN theirs b USING (city)';
    expect(await scalar(db, joined)).toBe(5);
    await far.db.query("ALTER TABLE trips ADD COLUMN tip INTEGER; INSERT INTO trips VALUES (4, 'Lima', 1, 9)");
    expect([await scalar(db, joined), await scalar(db, `SELECT max(tip) FROM '${url}/trips'`)]).toEqual([8, 9]);
    for (const option of ['query', 'command']) {
      expect(await scalar(db, `FROM read_flight($1, ${option} => $2)`, [url, 'SELECT 6 * 7'])).toBe(42);
    }
    await db.query(`CREATE TABLE mine AS FROM theirs LIMIT 0; COPY mine FROM '${url}/trips'`);
    expect(await scalar(db, 'SELECT count(*) FROM mine')).toBe(4);
  });

  it('keeps every value and the order of rows', async () => {
    const { db, url } = await pair();
    await db.query('CREATE TABLE got AS FROM read_flight($1, query => $2)', [url, MIXED]);
    expect(await scalar(db, DIFFERENCES('FROM got', `FROM (${MIXED})`))).toBe(0);
    expect(
      await scalar(db, 'SELECT bool_and(n + 1 = place) FROM (SELECT n, row_number() OVER () AS place FROM got)'),
    ).toBe(true);
  });

  it('stops the server at a LIMIT, and passes on a failure that comes late', async () => {
    const { far, db, url } = await pair();
    expect(await scalar(db, "FROM read_flight($1, query => 'FROM range(1000000000000000)') LIMIT 1", [url])).toBe(0);
    await vi.waitFor(() => expect(far.engine.activities.size).toBe(1), 10_000);
    const late = 'SELECT 9223372036853775807 + range FROM range(2000000)';
    const error = await failureOf(db.query('SELECT count(*) FROM read_flight($1, query => $2)', [url, late]));
    expect(error.code).toBe('OVERFLOW');
  });

  it('follows endpoints to other servers, if they are allowed, with their own tokens', async () => {
    const table = tableFromArrays({ n: Int32Array.of(1, 2) });
    const DoGet = () => fromIpc([tableToIPC(table, 'stream')]);
    const second = await mock({ DoGet }, 'second');
    const endpoints = [{ ticket: {} }, { ticket: {}, locations: [{ uri: second }] }];
    const first = await mock({ DoGet, GetFlightInfo: () => [{ schema: encodeSchema(table.schema), endpoints }] });
    const sql = `SELECT sum(n) FROM '${withToken(first)}/t'`;
    const flight = { [second]: { token: 'second' } };
    expect(await scalar(testDatabase({ flight }), sql)).toBe(6);
    expect((await failureOf(testDatabase().query(sql))).message).toContain('token is wrong');
    expect((await failureOf(testDatabase({ flight, fileAccess: [first] }).query(sql))).message).toContain('fileAccess');
  });

  it('says what it cannot do', async () => {
    const { db, url } = await pair();
    const message = async (sql: string) => (await failureOf(db.query(sql))).message;
    expect(await message(`FROM '${url}'`)).toContain('one of three');
    expect(await message(`FROM read_flight('${url}', sql => 'x')`)).toContain('no option "sql"');
    expect(await message(`FROM '${url}/trip'`)).toContain('Did you mean "trips"');
    expect(await message("FROM 'grpc://127.0.0.1/trips'")).toContain('grpc://host:port');
    expect(await message(`CREATE MATERIALIZED VIEW v AS FROM '${url}/trips'`)).toContain('a Flight server. Copy it');
  });
});

describe('a target', () => {
  it('gets every value, in messages that any server takes', async () => {
    const { far, db, url } = await pair({ maxMessageSize: '4MiB' });
    expect(await scalar(db, `COPY (${MIXED}) TO '${url}/my%20rows'`)).toBe(100_000);
    expect(await scalar(far.db, DIFFERENCES('FROM "my rows"', `FROM (${MIXED})`))).toBe(0);
  });

  it('has the modes of Flight SQL', async () => {
    const { far, db, url } = await pair();
    const copy = async (mode: string, rows: number) => {
      await db.query(`COPY (FROM range(${rows})) TO '${url}/main/t' (MODE ${mode})`);
      return scalar(far.db, 'SELECT count(*) FROM t');
    };
    expect((await failureOf(copy('append', 1))).detail.status).toBe('NOT_FOUND');
    expect([await copy("'create'", 1), await copy('append', 2), await copy('create_append', 4)]).toEqual([1, 3, 7]);
    expect((await failureOf(copy("'create'", 10_000_000))).detail.status).toBe('ALREADY_EXISTS');
    expect(await copy('replace', 0)).toBe(0);
  });

  it('is left as it was by a COPY that fails', async () => {
    const { far, db, url } = await pair();
    const sql = `COPY (SELECT 9223372036853775807 + range FROM range(2000000)) TO '${url}/trips' (MODE replace)`;
    expect((await failureOf(db.query(sql))).code).toBe('OVERFLOW');
    await vi.waitFor(() => expect(far.engine.activities.size).toBe(1), 10_000);
    expect(await scalar(far.db, 'SELECT count(*) FROM trips')).toBe(3);
  });

  it('that stops listening fails the COPY', async () => {
    const url = withToken(await mock({ DoPut: () => [] }));
    const error = await failureOf(testDatabase().query(`COPY (FROM range(10000000)) TO '${url}/t'`));
    expect(error.message).toMatch(/^Cannot write 'grpc:\/\/127.* before it had all the rows/);
  });
});

describe('both', () => {
  it('obey fileAccess', async () => {
    const { url } = await pair();
    const db = testDatabase({ flight: { [url]: { token } }, fileAccess: [`${url}/trips`] });
    expect(await scalar(db, `SELECT count(*) FROM '${url}/trips'`)).toBe(3);
    for (const sql of [
      `FROM '${url}/trips2'`,
      `FROM '${url}/trips/../other'`,
      `FROM '${url.replace('grpc', 'grpc+tls')}/trips'`,
      `FROM read_flight('${url}', query => 'SELECT 1')`,
      `COPY (SELECT 1) TO '${url}/other'`,
    ]) {
      expect((await failureOf(db.query(sql))).message, sql).toContain('fileAccess');
    }
    expect((await failureOf(db.query(`FROM read_flight('${url}/trips', query => 'SELECT 1')`))).code).toBe('BIND');
  });

  it('never show a token', async () => {
    const { url } = await pair();
    const db = testDatabase();
    const [right, wrong] = [withToken(url), withToken(url, `${token}-old`)];
    const shown: unknown[] = [
      await db.query(`EXPLAIN ANALYZE FROM '${right}/trips'`),
      await db.query(`EXPLAIN ANALYZE COPY (SELECT 1 AS n) TO '${right}/t'`),
      await db.query(`FROM '${right}/trips'`).profile(),
      await db.query(`CREATE VIEW v AS FROM '${right}/trips'; FROM information_schema.views`),
    ];
    for (const sql of [
      `FROM '${wrong}/trips'`,
      `SELECT nope FROM '${right}/trips'`,
      `COPY v TO '${wrong}/t'`,
      `COPY v TO '${right}'`,
    ]) {
      const { message, detail } = await failureOf(db.query(sql));
      shown.push(message, detail);
    }
    expect(JSON.stringify(shown)).not.toContain(token);
  });

  it.skipIf(lacksClients())("work with pyarrow's server", async () => {
    const child = spawn(python, [join(import.meta.dirname, 'store.py')], { stdio: ['pipe', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill());
    const url = `grpc://127.0.0.1:${Number((await once(child.stdout, 'data'))[0])}`;
    const db = testDatabase();
    await db.query(`COPY (${MIXED}) TO '${url}/a/b'`);
    expect(await scalar(db, DIFFERENCES(`FROM '${url}/a/b'`, `FROM (${MIXED})`))).toBe(0);
  });
});
