import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { native } from '../../src/native.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { digest, filesKeptIn, openFilesIn, rowsView } from './support.ts';

const SORTED = 'SELECT * FROM t ORDER BY k';
const hasProc = process.platform === 'linux';

async function smallDatabase(options = {}, rows = 400_000) {
  const tempDirectory = testFolder();
  const db = testDatabase({ memoryLimit: '8MB', threads: 2, tempDirectory, ...options });
  await db.query(rowsView('t', rows));
  const expectNoFiles = () => vi.waitFor(() => expect(filesKeptIn(tempDirectory)).toEqual([]), 10_000);
  return { db, tempDirectory, expectNoFiles };
}

/** Arguments for Node.js that run a script with a small `db`. */
const scriptWith = (tempDirectory, script) => [
  ...['--input-type=module', '-e'],
  `import { open } from ${JSON.stringify(new URL('../../src/index.ts', import.meta.url).href)};
   const db = open({ memoryLimit: '8MB', threads: 2, tempDirectory: ${JSON.stringify(tempDirectory)} });
   await db.query(${JSON.stringify(rowsView('t', 400_000))});
   ${script}`,
];

describe('a disk that fails', () => {
  it.each([
    ['SELECT s, count(*), list(i) FROM t GROUP BY s', 'interpreted'],
    ['SELECT a.i, b.s FROM t a FULL JOIN t b ON a.hot = b.hot AND a.i < b.i', 'interpreted'],
    ['SELECT i, sum(k) OVER (PARTITION BY hot ORDER BY s) FROM t ORDER BY k', 'baseline'],
    ['INSERT INTO kept SELECT DISTINCT k FROM t ORDER BY k', 'baseline'],
  ])('costs only the query, at every write of %s', async (sql, tier) => {
    const { db, expectNoFiles } = await smallDatabase({ tier }, 200);
    await db.query('CREATE TABLE kept AS SELECT 1::BIGINT AS k');
    const expected = await digest(db, sql);
    const keptRows = await scalar(db, 'SELECT count(*) FROM kept');
    await db.query('SET force_spilling = true');
    onTestFinished(() => void native().failSpillWrite(-1));
    for (let writes = 0; ; writes++) {
      native().failSpillWrite(writes);
      const outcome = await digest(db, sql).catch((error) => error);
      await expectNoFiles();
      if (typeof outcome === 'string') {
        expect(outcome).toBe(expected);
        expect(writes).toBeGreaterThan(1);
        break;
      }
      expect(outcome).toMatchObject({ code: 'IO', message: expect.stringContaining('No space left on device') });
      expect(await scalar(db, 'SELECT count(*) FROM kept')).toBe(keptRows);
    }
  });

  it.each(['csv', 'parquet'])('keeps the old file, at every write of a COPY to %s', async (format) => {
    const folder = testFolder({ old: 'old' });
    const { db } = await smallDatabase({}, 100_000);
    await using file = await open(join(folder, 'old'));
    const prototype = Object.getPrototypeOf(file);
    const { write } = prototype;
    let writesLeft = 0;
    const writing = vi.spyOn(prototype, 'write').mockImplementation(function (...args) {
      return writesLeft-- === 0 ? Promise.reject(new Error('ENOSPC')) : write.apply(this, args);
    });
    onTestFinished(() => writing.mockRestore());
    for (let writes = 0; ; writes++) {
      writesLeft = writes;
      const outcome = await scalar(db, `COPY t TO '${folder}/old' (FORMAT ${format})`).catch((error) => error.code);
      if (writesLeft >= 0) {
        expect([outcome, writes > 1]).toEqual([100_000, true]);
        break;
      }
      expect([outcome, readdirSync(folder), readFileSync(join(folder, 'old'), 'utf8')]).toEqual(['IO', ['old'], 'old']);
    }
  });

  it('names a folder that does not exist', async () => {
    const tempDirectory = join(testFolder(), 'missing');
    const { db } = await smallDatabase({ tempDirectory });
    const { code, message } = await failureOf(db.query(SORTED).profile());
    expect([code, message.includes(tempDirectory), message.includes('tempDirectory')]).toEqual(['IO', true, true]);
  });

  it('gives IO where the system refuses to let a file grow', () => {
    const script = `console.log(await db.query('${SORTED}').profile().catch((error) => error.code), await db.query('SELECT 1').values())`;
    const command = ['-c', 'ulimit -f 2000; exec "$@"', 'sh', process.execPath, ...scriptWith(testFolder(), script)];
    expect(spawnSync('sh', command, { encoding: 'utf8', env: { ...process.env, FORCE_COLOR: '0' } }).stdout).toBe(
      'IO [ [ 1 ] ]\n',
    );
  });
});

describe.runIf(hasProc)('temporary files', () => {
  it('have no name, are private, and hold what the profile counts', async () => {
    const { db, tempDirectory, expectNoFiles } = await smallDatabase();
    const sql = 'WITH c AS MATERIALIZED (FROM t) FROM c';
    const rows = db.query(sql)[Symbol.asyncIterator]();
    await rows.next();
    const files = openFilesIn(tempDirectory).map((path) => statSync(path));
    expect(readdirSync(tempDirectory)).toEqual([]);
    expect(new Set(files.map(({ mode, nlink }) => `${(mode & 0o777).toString(8)} ${nlink}`))).toEqual(
      new Set(['600 0']),
    );
    await rows.return();
    await expectNoFiles();
    const onDisk = files.reduce((sum, { size }) => sum + size, 0);
    expect((await db.query(sql).profile()).spilledBytes / onDisk).toBeCloseTo(1, 1);
  });

  it('are closed when the query is cancelled', async () => {
    const { db, tempDirectory, expectNoFiles } = await smallDatabase({}, 1e12);
    const controller = new AbortController();
    const failure = failureOf(db.query(SORTED, [], { signal: controller.signal }));
    await vi.waitFor(() => expect(openFilesIn(tempDirectory)).not.toEqual([]), { timeout: 60_000, interval: 5 });
    controller.abort();
    expect((await failure).code).toBe('CANCELLED');
    await expectNoFiles();
  });

  it.each(
    Object.entries({
      'a sort': `for await (const row of db.query('${SORTED}')) await stall();`,
      'a stream of bytes': `await db.register('u', (async function* () { yield 'a'; await stall(); })(), { format: 'csv' });`,
      'a download': `const { createServer } = await import('node:http');
      const server = createServer((_, reply) => reply.write(Buffer.alloc(3e7, '1\\n'), stall));
      server.listen(0, '127.0.0.1', () => db.query(\`FROM 'http://127.0.0.1:\${server.address().port}/a.csv'\`).then());`,
    }),
  )('of %s are gone after kill -9', async (_, work) => {
    const folder = testFolder();
    const script = `const stall = () => { console.log('ready'); return new Promise((go) => setTimeout(go, 1e5)); }; ${work}`;
    const child = spawn(process.execPath, scriptWith(folder, script), { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    expect(openFilesIn(folder, child.pid)).not.toEqual([]);
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe('running out of memory', () => {
  // The planner expects few rows to pass these filters, and all do.
  const MISJUDGED = 'SELECT DISTINCT k, s FROM t WHERE i >> 50 = 0 AND i >> 51 = 0 AND i >> 52 = 0 AND i >> 53 = 0';

  it('starts again with a plan that spills, and keeps that plan', async () => {
    const { db } = await smallDatabase();
    const plan = JSON.stringify(await db.query(`EXPLAIN ${MISJUDGED}`).values());
    expect(plan).not.toContain('may spill');
    expect((await db.query(MISJUDGED).profile()).spilledBytes).toBeGreaterThan(0);
    const again = await db.query(MISJUDGED).profile();
    expect([again.cacheHit, again.plan.rows, again.spilledBytes > 0]).toEqual([true, 400_000, true]);
  });

  it('repeats neither rows that were delivered nor statements that were done', async () => {
    const { db } = await smallDatabase();
    let rows = 0;
    for await (const batch of db.query(`SELECT k, s FROM t UNION ALL (${MISJUDGED})`).batches()) rows += batch.numRows;
    expect(rows).toBe(800_000);
    await db.query(`CREATE TABLE log (n BIGINT); INSERT INTO log VALUES (1);
      INSERT INTO log SELECT count(s) + count(*) % 2 FROM (${MISJUDGED}); INSERT INTO log VALUES (2)`);
    expect(await db.query('FROM log').values()).toEqual([[1], [369_230], [2]]);
  });

  it('lets queries that squeeze each other all finish', async () => {
    const { db } = await smallDatabase({ memoryLimit: '12MB' }, 200_000);
    const counts = Array.from({ length: 8 }, (_, index) =>
      scalar(db, `SELECT count(*) + 0 * max(length(s)) FROM (${MISJUDGED} AND i >= ${index})`),
    );
    expect(await Promise.all(counts)).toEqual(counts.map((_, index) => 200_000 - index));
  });

  it('leaves a stream that has begun the memory to go on', async () => {
    const { db } = await smallDatabase({ memoryLimit: '24MB' });
    await db.query('CREATE TABLE ballast (n BIGINT)');
    let rows = 0;
    for await (const batch of db.query(SORTED).batches()) {
      for (let size = 2 ** 20; rows === 0 && size > 2 ** 10; ) {
        const insert = `INSERT INTO ballast SELECT (random() * 4e18)::BIGINT FROM range(${size})`;
        await db.query(insert).catch(() => (size /= 2));
      }
      rows += batch.numRows;
    }
    expect(rows).toBe(400_000);
  });

  it('starts a COPY again', async () => {
    const { db } = await smallDatabase({ memoryLimit: '16MB' });
    const path = join(testFolder(), 'sorted.csv');
    await db.query(`COPY (${MISJUDGED} ORDER BY k) TO '${path}'`);
    const check = `SELECT count(*), count(*) FILTER (k <= before) FROM (SELECT k, lag(k) OVER () AS before FROM '${path}')`;
    expect(await testDatabase().query(check).values()).toEqual([[400_000, 0]]);
  });

  it('holds one text for a state that every row overwrites', async () => {
    const db = testDatabase({ memoryLimit: '8MB' });
    const texts = `SELECT range % 2 AS g, lpad(range::VARCHAR, 40 + (range // 100000)::INT, '0') AS s FROM range(1000000)`;
    const last = (number) => String(number).padStart(49, '0');
    expect(
      await db
        .query(`SELECT last(s), arg_max(s, s[-6:]), max(length(s) || s) FROM (${texts}) GROUP BY g ORDER BY g`)
        .values(),
    ).toEqual([999_998, 999_999].map((number) => [last(number), last(number), `49${last(number)}`]));
  });

  it('gives OUT_OF_MEMORY for what cannot spill, and the database goes on', async () => {
    const { db, expectNoFiles } = await smallDatabase();
    expect((await failureOf(db.query('SELECT len(list(s)) FROM t GROUP BY hot'))).code).toBe('OUT_OF_MEMORY');
    await expectNoFiles();
    expect(await scalar(db, 'SELECT count(DISTINCT k) FROM t')).toBe(400_000);
  });

  it('reports what a statement did, however little memory it has left', async () => {
    const db = testDatabase();
    await db.query('CREATE TABLE big AS SELECT random() FROM range(1000000); CREATE TABLE small (n INT)');
    await db.query("SET memory_limit = '1MB'");
    expect(await db.query('DROP TABLE small').values()).toEqual([]);
    expect(await db.query('DROP TABLE big').values()).toEqual([]);
    // A worker that filled the table may hold on to it for a moment longer.
    await expect.poll(() => scalar(db, 'SELECT 1')).toBe(1);
  });

  it('frees an operator once no later pipeline needs it', async () => {
    const db = testDatabase({ threads: 1 });
    await db.query(rowsView('t', 100_000));
    const peakOf = async (sql) => (await db.query(`SELECT max(s), sum(k) FROM (${sql})`).profile()).peakMemoryBytes;
    const part = (index) =>
      `SELECT max(s || '${index}') AS s, sum(n) AS k FROM (SELECT k, max(s) AS s, count(*) AS n FROM t WHERE i >= ${index} GROUP BY k)`;
    const one = await peakOf(part(0));
    expect(await peakOf([0, 1, 2, 3].map(part).join(' UNION ALL '))).toBeLessThan(one * 2.5);
  });
});
