import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { expect, it, onTestFinished } from 'vitest';
import { testDatabase } from '../support/database.ts';

const REQUESTS = 200;
const ROWS = 200_000;
const STREAMED = 3000;

it('serves 200 queries, streams and writes at once over HTTP, while some clients leave', async () => {
  const db = testDatabase({ memoryLimit: '256MB' });
  await db.query(`CREATE TABLE t AS SELECT range AS id, 'name ' || range AS name FROM range(${ROWS})`);
  await db.query('CREATE TABLE ledger (amount BIGINT); INSERT INTO ledger VALUES (0)');

  const stream = (response: ServerResponse, rows: AsyncIterable<{ id?: unknown }>) =>
    pipeline(async function* () {
      for await (const { id } of rows) yield `${id},`;
    }, response);
  const reply = async (response: ServerResponse, sql: string) =>
    void response.end(String(await db.query(sql).values()));
  const range = (n: number) => Array.from({ length: STREAMED }, (_, index) => `${n + index},`).join('');
  type Route = [serve: (response: ServerResponse, n: number) => Promise<void>, expected: (n: number) => string];
  const routes: Route[] = [
    [(r, n) => reply(r, `SELECT count(DISTINCT name) AS c${n} FROM t WHERE id >= ${n}`), (n) => `${ROWS - n}`],
    [(r, n) => reply(r, `SELECT count(*) FROM t a JOIN t b ON a.id = b.id + ${n}`), (n) => `${ROWS - n}`],
    [(r, n) => stream(r, db.sql`SELECT id FROM t WHERE id >= ${n} AND id < ${n + STREAMED} ORDER BY id`), range],
    [(r, n) => reply(r, `INSERT INTO ledger VALUES (${n}), (-${n})`), () => '2'],
    [(r) => reply(r, 'SELECT sum(amount), count(*) % 2 FROM ledger'), () => '0,1'],
    [(r, n) => reply(r, `SELECT name::INTEGER + ${n} FROM t`), () => 'CONVERSION'],
    [(r) => stream(r, db.query('SELECT range AS id FROM range(1000000000000)')), () => 'left'],
  ];

  const served: Promise<unknown>[] = [];
  const everyone = Promise.withResolvers<void>();
  const server = createServer(({ url }, response) => {
    const n = Number(url?.slice(1));
    const serve = () => routes[n % routes.length][0](response, n).catch(({ code }) => response.end(code));
    if (served.push(everyone.promise.then(serve)) === REQUESTS) everyone.resolve();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');

  const ask = async (_: unknown, n: number) => {
    const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/${n}`);
    return n % routes.length === routes.length - 1 ? response.body?.cancel().then(() => 'left') : response.text();
  };
  const answers = await Promise.all(Array.from({ length: REQUESTS }, ask));
  expect(answers).toEqual(answers.map((_, n) => routes[n % routes.length][1](n)));
  await Promise.all(served);
  const written = answers.filter((answer) => answer === '2').length;
  expect(await db.query('SELECT count(*) FROM ledger').values()).toEqual([[1 + 2 * written]]);
});
