import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { open } from '../../src/index.ts';
import { filesKeptIn } from '../spill/support.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { column, counting, range } from './folder.ts';
import { redirectTo, serve } from './http-server.ts';

const ROWS = 300_000;
const big = Buffer.from(counting(ROWS));
const SUM = (ROWS * (ROWS - 1)) / 2;
const sumOf = (db, url) => scalar(db, 'SELECT sum(n) FROM read_csv($1)', [url]);

describe.each(['interpreted', 'baseline'] as const)('over HTTP, %s', (tier) => {
  it.each([
    ['big.csv', true],
    ['big.csv.gz', true],
    ['big.csv', false],
  ])('reads %s once and in order; ranges: %s', async (name, ranges) => {
    const bytes = name.endsWith('gz') ? gzipSync(big, { level: 1 }) : big;
    const site = await serve({ [name]: bytes }, { ranges });
    const tempDirectory = testFolder();
    const query = testDatabase({ tier, threads: 3, tempDirectory }).query(`SELECT n FROM '${site.url}/${name}'`);
    const found = await column(query);
    expect([found.length, found.every((n, at) => n === at)]).toEqual([ROWS, true]);
    expect(site.requests.length).toBeLessThan(30);
    expect(site.sentBytes).toBeLessThan(bytes.length * 1.02);
    site.sentBytes = 0;
    expect((await query.profile()).bytesRead).toBe(site.sentBytes);
    await expect.poll(() => filesKeptIn(tempDirectory)).toEqual([]);
  });

  it('is cancelled while the server is silent', async () => {
    let hangUps = 0;
    const intercept = (_request, response, count) => count > 7 && response.on('close', () => hangUps++);
    const site = await serve({ 'a.csv': big }, { intercept });
    const query = testDatabase({ tier }).query(`SELECT sum(n) FROM '${site.url}/a.csv'`, [], { timeout: 1500 });
    expect((await failureOf(query)).code).toBe('TIMEOUT');
    await vi.waitFor(() => expect(hangUps).toBe(site.requests.length - 7));
  });
});

it('reads small, empty and listed files, and sees them change', async () => {
  const site = await serve({ a: 'n\n1\n', b: '', c: `n\n${range(6000).join('\n')}` }, { validator: '' });
  const db = testDatabase();
  const urls = ['a', 'b', 'c'].map((name) => `${site.url}/${name}`);
  expect(await sumOf(db, urls)).toBe(17_997_001);
  site.files.a = 'n\n2\n';
  expect(await sumOf(db, urls)).toBe(17_997_002);
});

it('holds a bounded part of a file, and stops early for a LIMIT', async () => {
  const site = await serve({ 'a.csv': Buffer.from(`n,text\n${`1,${'x'.repeat(97)}\n`.repeat(600_000)}`) });
  const db = testDatabase({ memoryLimit: '16MB', threads: 2 });
  expect(await sumOf(db, `${site.url}/a.csv`)).toBe(600_000);
  expect(site.sentBytes).toBeLessThan(61e6);
  expect((await db.query(`FROM '${site.url}/a.csv' LIMIT 3`).profile()).bytesRead).toBeLessThan(6e6);
});

describe('a server that fails', () => {
  it('is asked again', async () => {
    const faults = {
      1: (response) => response.writeHead(503).end(),
      8: (response) => response.destroy(),
      9: (response) => response.writeHead(429, { 'retry-after': '0' }).end(),
      10: () => 'silence',
      11: (response, { range }) => {
        response.writeHead(206, { 'content-range': `${range.replace('=', ' ')}/${big.length}` });
        return response.write('torn', () => response.destroy()) || true;
      },
    };
    const site = await serve(
      { 'a.csv': big },
      { intercept: ({ headers }, response, count) => faults[count]?.(response, headers) },
    );
    expect(await sumOf(testDatabase({ http: { timeout: 1000 } }), `${site.url}/a.csv`)).toBe(SUM);
  });

  it.each([
    [500, 3],
    [404, 1],
  ])('with %d is asked %d times', async (status, count) => {
    const site = await serve({}, { intercept: (_request, response) => response.writeHead(status).end() });
    const error = await failureOf(sumOf(testDatabase({ http: { retries: 2 } }), `${site.url}/a.csv`));
    expect([error.code, error.message.includes(`answered ${status}`), site.requests.length]).toEqual([
      'IO',
      true,
      count,
    ]);
  });

  it('to send the right range is not believed', async () => {
    const intercept = (_request, response, count) =>
      count > 6 && response.writeHead(206, { 'content-range': `bytes 1-4/${big.length}` }).end('1,2\n');
    const site = await serve({ 'a.csv': big }, { intercept });
    expect((await failureOf(sumOf(testDatabase(), `${site.url}/a.csv`))).message).toMatch(/other bytes/);
  });

  it.each(['etag', 'last-modified', ''])(
    'to keep the file as it was is found out by %j or the size',
    async (validator) => {
      const changed = Buffer.from(validator ? big.toString().replace('299999,', '299998,') : `${big}1,x\n`);
      const intercept = (_request, _response, count) => {
        if (count === 8) site.files['a.csv'] = changed;
      };
      const site = await serve({ 'a.csv': big }, { validator, intercept });
      expect((await failureOf(sumOf(testDatabase(), `${site.url}/a.csv`))).message).toMatch(/changed while/);
    },
  );
});

describe('credentials', () => {
  const signed = (site, name) => `${site.url.replace('//', '//ada:s3cret%40@')}/${name}?signature=s3cret`;

  it('reach their own server, and no other', async () => {
    const other = await serve({ 'a.csv': 'n\n1\n' });
    const site = await serve({}, { intercept: redirectTo(() => `${other.url}/a.csv`) });
    const db = testDatabase({ http: { headers: { [site.url]: { 'x-api-key': 's3cret' } } } });
    expect(await sumOf(db, signed(site, 'moved'))).toBe(1);
    expect(site.requests[0]).toMatchObject({
      url: '/moved?signature=s3cret',
      headers: { 'x-api-key': 's3cret', authorization: `Basic ${btoa('ada:s3cret@')}` },
    });
    expect(JSON.stringify(other.requests)).not.toMatch(/s3cret|authorization/);
  });

  it('show in no plan, profile, column or error', async () => {
    const site = await serve({ good: 'n\n1\n', 'bad.csv': 'n,m\n1,2\n3\n' });
    const db = testDatabase();
    const good = signed(site, 'good');
    const shown = await Promise.all([
      db.query(`EXPLAIN ANALYZE FROM '${good}' WHERE n > 0`),
      db.query(`FROM '${good}'`).profile(),
      db.query(`FROM read_csv('${good}', filename => true)`),
      ...[
        `FROM '${signed(site, 'bad.csv')}'`,
        `FROM '${signed(site, 'absent')}'`,
        `FROM '${good}' WHERE unknown`,
        `FROM t '${good}' '${good}'`,
        `FROM read_csv('${good}', types => ['DATE'])`,
        `FROM '${good.replace('%40', '/#').replace('127.0.0.1', '[')}'`,
        "FROM 's3://key:s3cret@bucket/a.csv'",
        "FROM 's3://bucket/a.csv?s3_secret_access_key=s3cret'",
      ].map((sql) => failureOf(db.query(sql))),
      failureOf(testDatabase({ fileAccess: false }).query(`FROM '${good}'`)),
      failureOf(() => open({ http: { headers: { authorization: 's3cret' } } })),
    ]);
    expect(inspect(shown, { depth: 20, maxStringLength: null })).not.toMatch(/s3cret|ada:/);
  });
});

it('keeps URLs and redirects within fileAccess', async () => {
  const files = { 'open/a.csv': 'n\n1\n', 'open2/a.csv': 'n\n2\n' };
  const site = await serve(files, { intercept: redirectTo(() => '/open2/a.csv') });
  const db = testDatabase({ fileAccess: [`${site.url}/open`, `${site.url}/moved/`] });
  expect(await sumOf(db, `${site.url}/open/a.csv`)).toBe(1);
  for (const path of ['open2', 'open/../open2', 'open/%2e%2e/open2', 'open/..%2fopen2', 'open/..;/open2', 'moved']) {
    expect((await failureOf(sumOf(db, `${site.url}/${path}/a.csv`))).code).toBe('PERMISSION');
  }
  expect(site.requests.map(({ url }) => url)).toEqual(['/open/a.csv', '/moved/a.csv']);
});
