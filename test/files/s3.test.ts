import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startWorkers } from '../cluster/workers.ts';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { failureWithoutPeers } from '../support/programs.ts';
import { column, counting, range } from './folder.ts';
import { startS3, weed } from './s3-server.ts';

const isSkipped = !weed && !process.env.CI;
if (isSkipped) console.warn('The tests of S3 are skipped: SeaweedFS (weed) is not installed. See .ci/run.');

describe.skipIf(isSkipped)('S3', () => {
  let s3: Awaited<ReturnType<typeof startS3>>;
  beforeAll(async () => {
    expect(weed, 'SeaweedFS must be installed in CI').toBeDefined();
    s3 = await startS3();
  });
  afterAll(() => s3?.stop());
  const database = (options = {}) => testDatabase({ s3: s3.options, ...options });

  it('reads an object in ranges, under any key', async () => {
    const text = counting(200_000);
    await s3.put('one/50% + ü#.csv', text);
    const query = database().query("SELECT sum(n) FROM 's3://lake/one/50% + ü#.csv'");
    expect(await column(query)).toEqual([19_999_900_000]);
    expect((await query.profile()).bytesRead / text.length).toBeCloseTo(1, 1);
  });

  it('is shared by the workers of a cluster', async () => {
    await using running = await startWorkers(3);
    await database().query("COPY (FROM range(100000)) TO 's3://lake/wide/a.parquet' (ROW_GROUP_SIZE 10000)");
    const db = database({ cluster: running.cluster });
    await db.query(
      "COPY (SELECT range + 100000 AS range FROM 's3://lake/wide/a.parquet') TO 's3://lake/wide/b.parquet'",
    );
    const query = db.query("FROM 's3://lake/wide/*.parquet' WHERE range % 25000 = 0");
    expect(await column(query)).toEqual(range(8).map((n) => n * 25000));
    expect((await query.profile()).stages).toMatchObject([{ tasks: 3, rows: 8 }]);
  });

  it('lists more than a page of objects, and prunes them', async () => {
    for (const batch of range(21)) {
      await Promise.all(range(50, batch * 50).map((n) => s3.put(`many/batch=${batch}/${n}.csv`, `n\n${n}\n`)));
    }
    await s3.put('many/_SUCCESS', '');
    const db = database();
    expect(await db.query("SELECT count(*), sum(n) FROM 's3://lake/many'").values()).toEqual([[1050, 550_725]]);
    expect(await column(db.query("SELECT n FROM 's3://lake/many/*/{7,10?7}.csv' WHERE batch > 0 LIMIT 2"))).toEqual([
      1007, 1017,
    ]);
    expect((await database().query("FROM 's3://lake/many/' WHERE batch = 20").profile()).bytesRead).toBeLessThan(400);
    expect((await failureOf(db.query("FROM 's3://lake/many/*.csv'"))).message).toMatch(/no file matches/);
  });

  it('sees objects that are rewritten or added', async () => {
    const db = database();
    await db.register('t', 's3://lake/live/*.csv');
    for (const [key, text, expected] of [
      ['a', 'n\n1\n', [1]],
      ['a', 'n\n2\n', [2]],
      ['b', 'n\nx\n', ['2', 'x']],
    ]) {
      await s3.put(`live/${key}.csv`, text);
      expect(await column(db.query('FROM t'))).toEqual(expected);
    }
  });

  it('fails where an object changes during the scan', async () => {
    const text = `n,text\n${`1,${'x'.repeat(97)}\n`.repeat(200_000)}`;
    await s3.put('changing.csv', text);
    const read = async () => {
      let isFirst = true;
      for await (const _ of database({ memoryLimit: '16MB' }).query("FROM 's3://lake/changing.csv'").batches()) {
        if (isFirst) await s3.put('changing.csv', text.replaceAll('1', '2'));
        isFirst = false;
      }
    };
    expect((await failureOf(read)).message).toMatch(/changed while/);
  });

  it('reads a public bucket unsigned, and an empty object', async () => {
    await s3.put('a', 'n\n1\n', 'public');
    await s3.put('empty.csv', '');
    expect(await scalar(database({ s3: { ...s3.options, credentials: 'anonymous' } }), "FROM 's3://public/a'")).toBe(1);
    expect(await database().query("FROM 's3://lake/empty.csv'")).toEqual([]);
  });

  it('names what was refused, and no key', async () => {
    const credentials = { ...s3.options.credentials, secretAccessKey: 'test-wrong' };
    const denied = await failureOf(database({ s3: { ...s3.options, credentials } }).query("FROM 's3://lake/*'"));
    expect(denied.message).toMatch(/403 SignatureDoesNotMatch/);
    expect(inspect(denied, { depth: 10 })).not.toMatch(/test-key-id|test-wrong/);
    expect((await failureOf(database().query("FROM 's3://lake/absent.csv'"))).message).toMatch(/404 NoSuchKey/);
  });

  it('takes a COPY, small or in parts, and keeps the old object if that fails', async () => {
    const db = database();
    await db.query(
      "COPY (SELECT md5(range::TEXT) AS n, 'k' || range % 3 AS k FROM range(90000)) TO 's3://lake/out/a.parquet'",
    );
    for (const k of ['k0', 'k1', 'k2']) {
      expect(await scalar(db, `SELECT count(DISTINCT n) FROM 's3://lake/out/a.parquet' WHERE k = '${k}'`)).toBe(30_000);
    }
    const copy = (value) =>
      db.query(`COPY (SELECT ${value} AS n, repeat('x', 90) AS t FROM range(200000)) TO 's3://lake/out/b.csv'`);
    await copy('range');
    expect((await failureOf(copy("CAST(if(range < 199999, '1', 'x') AS INT)"))).code).toBe('CONVERSION');
    expect(await scalar(db, "SELECT sum(n) FROM 's3://lake/out/b.csv'")).toBe(19_999_900_000);
  });

  it('stays within fileAccess', async () => {
    await s3.put('open/a.csv', 'n\n1\n');
    const db = database({ fileAccess: ['s3://lake/open'] });
    expect(await scalar(db, "FROM 's3://lake/open/*'")).toBe(1);
    for (const path of ['lake/open*/a.csv', 'lake/open2/a.csv', 'lake/open/../ready', 'public/open/a.csv']) {
      expect((await failureOf(db.query(`FROM 's3://${path}'`))).code).toBe('PERMISSION');
    }
  });
});

it('says how to install the AWS SDK where it is missing', () => {
  const s3 = {
    endpoint: 'http://127.0.0.1:1',
    region: 'us-east-1',
    credentials: { accessKeyId: 'a', secretAccessKey: 'b' },
  };
  expect(failureWithoutPeers({ s3 }, "FROM 's3://lake/a.csv'")).toContain('npm install @aws-sdk/client-s3');
});
