import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, vi } from 'vitest';
import { filesKeptIn } from '../spill/support.ts';
import { ENDLESS, failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';

const MANY = "SELECT range AS n, 'row ' || range AS label FROM range(50000)";

describe('a result as a stream', () => {
  it('gives rows, to Node.js and to the web', async () => {
    const query = testDatabase().query(MANY);
    expect(await query.stream().toArray()).toEqual(await query);
    expect(await Array.fromAsync(query.webStream())).toEqual(await query);
  });

  it('gives bytes, with parameters and without access to files', async () => {
    const db = testDatabase({ fileAccess: false });
    const query = db.sql`SELECT ${'a,b'} AS s, 9007199254740993 AS n`;
    expect(await text(query.stream('csv'))).toBe('s,n\n"a,b",9007199254740993\n');
    expect(await new Response(query.webStream('ndjson')).text()).toBe('{"s":"a,b","n":9007199254740993}\n');
    expect((await failureOf(() => query.stream('xml' as never))).code).toBe('INPUT');
  });

  describe.each([undefined, 'csv'] as const)('in the format %s', (format) => {
    it('fails with the error of its query', async () => {
      const late = 'SELECT (CASE WHEN range < 500000 THEN range::VARCHAR ELSE $1 END)::INT FROM range(500001)';
      const db = testDatabase();
      expect((await failureOf(db.query('SELEC').stream(format).toArray())).code).toBe('SYNTAX');
      expect((await failureOf(db.query(late, ['x']).stream(format).toArray())).code).toBe('CONVERSION');
    });

    it.each([ENDLESS, 'FROM range(1000000000000)'])('stops %s once it is destroyed', async (sql) => {
      const onProgress = vi.fn();
      const stream = testDatabase().query(sql, [], { onProgress }).stream(format);
      stream.read();
      await vi.waitFor(() => expect(onProgress).toHaveBeenCalled(), 30_000);
      expect(stream.readableLength).toBeLessThan(sql === ENDLESS ? 100 : 10e6);
      await new Promise((resolve) => stream.destroy().on('close', resolve));
      await vi.waitFor(async () => {
        onProgress.mockClear();
        await setTimeout(250);
        expect(onProgress).not.toHaveBeenCalled();
      }, 30_000);
    });

    it('fails, and does not end short, when the database closes', async () => {
      const db = testDatabase();
      const chunks = db.query('FROM range(1000000000000)').stream(format)[Symbol.asyncIterator]();
      await chunks.next();
      await db.close();
      expect((await failureOf(Array.fromAsync(chunks))).code).toBe('CANCELLED');
    });
  });
});

describe('a stream as a source', () => {
  it.each(['csv', 'json', 'parquet', 'arrow'] as const)('may hold a file (%s)', async (format) => {
    const tempDirectory = testFolder();
    const db = testDatabase({ tempDirectory, fileAccess: false });
    const query = db.query(MANY);
    await db.register('t', query.stream(format), { format });
    await db.append('t', query.webStream(format), { format });
    await db.append('t', await buffer(query.stream(format)), { format });
    const rows = await query;
    expect(await db.query('FROM t')).toEqual([...rows, ...rows, ...rows]);
    expect(filesKeptIn(tempDirectory)).toEqual([]);
  });

  it('may be compressed, take options, and widen a column late', async () => {
    const db = testDatabase();
    await db.register('t', gzipSync(`${'1;2\n'.repeat(400_000)}1;x\n`), { format: 'csv', names: ['a', 'b'] });
    expect(await scalar(db, 'SELECT max(b) FROM t')).toBe('x');
  });

  it('may hold rows', async () => {
    const db = testDatabase();
    await db.register('t', Readable.from([{ n: 1 }, { n: 2 }]));
    await db.append('t', ReadableStream.from([{ n: 3 }]));
    expect(await scalar(db, 'SELECT sum(n) FROM t')).toBe(6);
  });

  it('changes nothing, and leaves no file, if it breaks or holds the wrong things', async () => {
    const tempDirectory = testFolder();
    const db = testDatabase({ tempDirectory });
    await db.register('t', [{ n: 1 }]);
    async function* broken() {
      yield 'n\n2\n';
      throw new Error('reset by peer');
    }
    expect((await failureOf(db.append('t', broken(), { format: 'csv' }))).message).toContain('reset by peer');
    expect((await failureOf(db.append('t', Buffer.from('n\n1\n"2'), { format: 'csv' }))).message).toMatch(
      /^the data, line 3/,
    );
    expect((await failureOf(db.register('t', [{ n: 2 }], { format: 'csv' }))).message).toContain('bytes or text');
    expect((await failureOf(db.register('t', Readable.from([Buffer.from('n')])))).message).toContain('option format');
    expect([await db.query('FROM t'), filesKeptIn(tempDirectory)]).toEqual([[{ n: 1 }], []]);
  });
});
