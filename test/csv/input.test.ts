import { execFileSync } from 'node:child_process';
import { createWriteStream, existsSync, readdirSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { MorselError } from '../../src/errors.ts';
import { native } from '../../src/native.ts';
import { Run } from '../../src/vm/run.ts';
import { failureOf, testDatabase } from '../support/database.ts';
import { fileOf, folder, openCsv, prepare, read, readFile, scan, TIERS } from './read.ts';

const numbered = (count: number) => Array.from({ length: count }, (_, row) => `name ${row},${row}`);
const table = (lines: string[]) => `name,n\n${lines.join('\n')}\n`;
const isInOrder = (rows: unknown[][], count: number) => rows.length === count && rows.every((row, at) => row[1] === at);
const budget = native().createBudget(1 << 30);

describe('broken rows', () => {
  it.each<[string, string, Record<string, string>, RegExp]>([
    ['x', 'INPUT', { line: '3', column: 'n', value: 'x' }, /has 1 field, but the file has 2 columns.*null_padding/],
    ['x,1,2', 'INPUT', { line: '3', column: '3', value: 'x,1,2' }, /has 3 fields/],
    ['"a\nb",1,2', 'INPUT', { line: '3', value: '"a\\nb",1,2' }, /has 3 fields/],
    ['"a\nb","1"2', 'INPUT', { line: '4', column: 'n', value: '"1"2' }, /follows the closing quote/],
    ['"open,1', 'INPUT', { line: '3', column: 'name' }, /never closed/],
    ['caf\xe9,1', 'INPUT', { line: '3', column: 'name', value: 'caf\\xE9' }, /not valid UTF-8.*encoding/],
    [`${'x'.repeat(200)},1`, 'LIMIT', { line: '3', column: 'name' }, /limit of 100 bytes.*max_line_size/],
  ])('names the place of %j, though its column is not read', async (line, code, detail, message) => {
    const file = fileOf(Buffer.from(table(['a,1', line, 'b,2']), 'latin1'));
    const error = await failureOf(readFile(file, { max_line_size: 100 }, { columns: [1] }));
    expect(error).toMatchObject({ code, detail: { file, ...detail }, message: expect.stringMatching(message) });
  });

  it.each(['1.5', '300', 'x'])('never bends %s into a type that was named', async (value) => {
    const error = await failureOf(read(table(['a,1', `b,${value}`]), { types: { n: 'TINYINT' } }));
    expect(error).toMatchObject({ code: 'CONVERSION', detail: { line: '3', column: 'n', value } });
  });

  it('reports the first of many, whatever the timing', async () => {
    const lines = numbered(60_000).map((line, row) => (row >= 30_000 && row % 100 === 0 ? `${line},extra` : line));
    const file = fileOf(table(lines));
    for (let round = 0; round < 8; round++) {
      const error = await failureOf(readFile(file, {}, { tier: 'baseline', threads: 8, largestMorsel: 500 + round }));
      expect(error.detail.line).toBe('30002');
    }
  });

  it('reads rows that are longer than many morsels, up to the limit', async () => {
    const long = 'line, "quoted"\n'.repeat(100_000);
    const file = fileOf(
      table([...numbered(50), `"${long.replaceAll('"', '""')}",50`, `${'x'.repeat(2e6)},51`, 'z,52']),
    );
    const how = { tier: 'baseline', threads: 4, largestMorsel: 50_000 } as const;
    const { rows } = await readFile(file, {}, how);
    expect([isInOrder(rows, 53), rows[50][0] === long]).toEqual([true, true]);
    const lineOverLimit = async (limit: number) =>
      (await failureOf(readFile(file, { max_line_size: limit }, how))).detail.line;
    expect([await lineOverLimit(1e6), await lineOverLimit(1.8e6)]).toEqual(['52', '100053']);
  });
});

describe('files', () => {
  it.each([
    [join(folder, 'absent.csv'), /no such file/],
    [folder, /folder/],
  ])('cannot read %s', async (path, message) => {
    expect(await failureOf(openCsv(path))).toMatchObject({ code: 'IO', message: expect.stringMatching(message) });
  });

  it('sees a rewrite that keeps the size and the time', async () => {
    const file = fileOf('n\n111\n');
    const rewrite = (content: string) => {
      writeFileSync(file, content);
      utimesSync(file, 1, 1);
    };
    rewrite('n\n111\n');
    const source = await openCsv(file);
    expect(await scan(source)).toEqual([[111]]);
    rewrite('n\n222\n');
    expect(await scan(source)).toEqual([[222]]);
    rewrite('m\n2.2\n');
    expect(source.mendsItself(await failureOf(scan(source)))).toBe(true);
  });

  it('fails if the file shrinks during a run', async () => {
    const file = fileOf(table(numbered(10_000)));
    const { program, result } = prepare(await openCsv(file));
    const run = new Run(program, { budget });
    truncateSync(file, 1000);
    expect(await failureOf(result.arrays(run, {}))).toMatchObject({
      code: 'IO',
      message: expect.stringContaining('changed while'),
    });
    run.release();
  });

  it.runIf(existsSync('/proc/self/fd'))('closes the file after a run, good or bad', async () => {
    await read('a\n1\n', {}, { tier: 'baseline', threads: 2 });
    const before = readdirSync('/proc/self/fd').length;
    await read(table(numbered(10)));
    await failureOf(read(table(['a,1', 'b'])));
    expect(readdirSync('/proc/self/fd').length).toBeLessThanOrEqual(before);
  });
});

describe('streams', () => {
  const text = table(numbered(150_000));

  it.each(TIERS)('reads gzip of several members, %s', async (tier) => {
    const members = [text.slice(0, 3), text.slice(3, 1e6), '', text.slice(1e6)].map((part) =>
      gzipSync(part, { level: 1 }),
    );
    expect(isInOrder((await read(Buffer.concat(members), {}, { tier, threads: 3 })).rows, 150_000)).toBe(true);
  });

  it('reads zstd', async () => {
    const body = Buffer.from('a,b\n1,2\n');
    const storedFrame = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, body.length, (body.length << 3) | 1, 0, 0, ...body]);
    expect((await read(storedFrame)).rows).toEqual([[1, 2]]);
  });

  it('refuses gzip that is cut short or damaged', async () => {
    const zipped = gzipSync(text, { level: 1 });
    expect((await failureOf(read(zipped.subarray(0, -5)))).message).toMatch(/cut short at byte/);
    zipped[zipped.length - 6] ^= 1;
    expect(await failureOf(read(zipped))).toMatchObject({ code: 'INPUT', message: expect.stringMatching(/gzip/) });
  });

  let pipeCount = 0;
  function pipeOf(content: string | Buffer, staysOpen = false) {
    const path = join(folder, `pipe-${++pipeCount}`);
    execFileSync('mkfifo', [path]);
    const writer = createWriteStream(path).on('error', () => undefined);
    writer[staysOpen ? 'write' : 'end'](content);
    return { path, writer };
  }

  it.each(TIERS)('reads a pipe once, with its sample, %s', async (tier) => {
    const { rows } = await readFile(pipeOf(text).path, {}, { tier, threads: 3 });
    expect(isInOrder(rows, 150_000)).toBe(true);
  });

  it('refuses to read a pipe twice', async () => {
    const twice = 'SELECT max(n) FROM read_csv($1) UNION ALL SELECT count(name) FROM read_csv($1)';
    expect((await failureOf(testDatabase().query(twice, [pipeOf(text).path]))).message).toMatch(/only once/);
  });

  it('names the types option when a pipe cannot widen', async () => {
    const error = await failureOf(readFile(pipeOf(`${text}late,1.5\n`).path));
    expect(error).toMatchObject({ code: 'CONVERSION', detail: { line: '150002', value: '1.5' } });
    expect(error.message).toContain('types =>');
  });

  it.each(['interpreted', 'baseline'] as const)('can be cancelled while the writer is silent, %s', async (tier) => {
    const { path, writer } = pipeOf(text, true);
    const { program, result } = prepare(await openCsv(path));
    const run = new Run(program, { budget, tier, threads: 2 });
    const reading = result.arrays(run, {});
    await new Promise((resolve) => writer.write('x', resolve));
    run.cancel(new MorselError('CANCELLED', 'enough'));
    expect((await failureOf(reading)).message).toBe('enough');
    run.release();
    writer.destroy();
  });
});
