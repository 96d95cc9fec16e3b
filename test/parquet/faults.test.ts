import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { MorselError } from '../../src/index.ts';
import { corpusPath, describeCorpus } from '../support/corpus.ts';
import { failureOf, testDatabase, testFolder } from '../support/database.ts';
import { type Column, craft, dictionaryPage, int32s, page, type Struct, sized } from './craft.ts';

const fileOf = (bytes: Uint8Array) => join(testFolder({ 'x.parquet': bytes }), 'x.parquet');
const read = (bytes: Uint8Array, sql = 'FROM $file') =>
  testDatabase()
    .query(sql.replace('$file', `'${fileOf(bytes)}'`))
    .values();

const column = (element: Struct, pages: Uint8Array[], metadata: Struct = {}): Column => ({
  schema: [{ 1: 1, 3: 0, 4: 'x', ...element }],
  pages,
  metadata,
});
const numbers = (element: Struct = {}, metadata: Struct = {}) => column(element, [page(2, int32s(5, -300))], metadata);
const texts = (...values: number[][]) => column({ 1: 6, 6: 0 }, [page(2, Buffer.concat(values.map(sized)))]);
const withHeader = (header: Struct) => column({}, [page(2, int32s(1, 2), { header })]);

describe('a broken page', () => {
  it.each<[string, Column, string, RegExp]>([
    ['too few bytes', column({}, [page(2, int32s(1))]), 'INPUT', /ends too soon/],
    ['too few values', column({}, [page(1, int32s(1))], { 5: 1 }), 'INPUT', /fewer rows/],
    ['a wrong checksum', withHeader({ 4: 123 }), 'INPUT', /checksum/],
    ['a size past the file', withHeader({ 3: 9999 }), 'INPUT', /past the end/],
    ['a size past the limit', withHeader({ 2: 2 ** 31 - 1 }), 'LIMIT', /1 GB/],
    ['bytes that are not Snappy', numbers({}, { 4: 1 }), 'INPUT', /decompress/],
    ['LZO', numbers({}, { 4: 3 }), 'UNSUPPORTED', /LZO/],
    ['a value outside its type', numbers({ 6: 15 }), 'INPUT', /range/],
    ['more digits than its precision', numbers({ 6: 5, 7: 0, 8: 2 }), 'INPUT', /range/],
    ['bytes that are not UTF-8', texts([0x61], [0xc0, 0x80]), 'INPUT', /UTF-8/],
    ['a last character cut short', texts([0x61], [0xe2, 0x82]), 'INPUT', /UTF-8/],
    ['a character split between texts', texts([0xc3], [0xa9]), 'INPUT', /UTF-8/],
    ['a character that the next length would finish', texts([0xc3], Array(0xa9).fill(0x61)), 'INPUT', /UTF-8/],
    [
      'an index past its dictionary',
      column({}, [dictionaryPage(2, int32s(7, 8)), page(2, Uint8Array.of(2, 4, 2), { data: { 2: 8 } })]),
      'INPUT',
      /dictionary/,
    ],
    ['a dictionary larger than its bytes', column({}, [dictionaryPage(2 ** 30, int32s(7))]), 'INPUT', /dictionary/],
  ])('with %s is refused, with its place', async (_, broken, code, problem) => {
    const error = await failureOf(read(craft(2, [broken])));
    expect(error).toMatchObject({
      code,
      message: expect.stringMatching(problem),
      detail: { column: 'x', rowGroup: '0' },
    });
    expect(error.message).toMatch(/x\.parquet', column "x", row group 0, page at byte \d+/);
  });
});

describe('a broken footer', () => {
  const whole = craft(2, [numbers()]);
  const deep = { ...numbers(), schema: [...Array(70).fill({ 3: 0, 4: 'group', 5: 1 }), ...numbers().schema] };

  it.each<[string, Uint8Array, string, RegExp]>([
    ['that is missing', whole.subarray(0, -5), 'INPUT', /at byte \d+: it does not end in PAR1/],
    ['in an empty file', new Uint8Array(), 'INPUT', /too short/],
    ['that is longer than the file', whole.subarray(-20), 'INPUT', /longer than the file/],
    ['that is encrypted', Buffer.concat([whole.subarray(0, -1), Buffer.from('E')]), 'UNSUPPORTED', /encrypted/],
    ['with too many rows', craft(2 ** 50, [numbers()]), 'LIMIT', /footer, at byte \d+.*2\^42 rows/],
    ['with deep nesting', craft(2, [deep]), 'LIMIT', /64 levels/],
    ['with a column too few', craft(2, [numbers()], { 2: [{ 4: 'root', 5: 0 }] }), 'INPUT', /columns of the schema/],
  ])('%s is refused', async (_, bytes, code, problem) => {
    expect(await failureOf(read(bytes))).toMatchObject({ code, message: expect.stringMatching(problem) });
  });

  it('past the limit is refused unread', async () => {
    const path = fileOf(new Uint8Array());
    truncateSync(path, 300 << 20);
    writeFileSync(path, Buffer.concat([int32s(299 << 20), Buffer.from('PAR1')]), { flag: 'a' });
    expect((await failureOf(testDatabase().query(`FROM '${path}'`))).code).toBe('LIMIT');
  });
});

describe('an odd file', () => {
  it('has a type that we lack refused by name, while its other columns read', async () => {
    const bytes = craft(2, [
      numbers(),
      column({ 1: 7, 2: 32, 4: 'vast', 6: 5, 7: 2, 8: 60 }, [page(2, new Uint8Array(64))]),
    ]);
    expect(await read(bytes, 'SELECT x FROM $file')).toEqual([[5], [-300]]);
    expect(await failureOf(read(bytes))).toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringMatching(/"vast".*DECIMAL\(60,2\)/),
    });
  });

  it('has its NULLs read though the footer counts none', async () => {
    const body = Buffer.concat([sized([3, 0b01]), int32s(9)]);
    expect(await read(craft(2, [column({ 3: 1 }, [page(2, body)], { 12: { 3: 0 } })]))).toEqual([[9], [null]]);
  });

  it('has its texts read though the footer says that they are all in a dictionary', async () => {
    const indexed = page(9000, Uint8Array.of(0, 0xd0, 0x8c, 1), { data: { 2: 8 } });
    const pages = [dictionaryPage(1, sized([0x61])), indexed, page(1, sized([0x62]))];
    const bytes = craft(9001, [column({ 1: 6, 6: 0 }, pages, { 2: [8] })]);
    expect(await read(bytes, 'SELECT x, count(*) FROM $file GROUP BY x ORDER BY x')).toEqual([
      ['a', 9000],
      ['b', 1],
    ]);
  });

  it('has levels in the old bit order, and a row that goes on in the next page', async () => {
    const data = { 3: 4, 4: 4 };
    const pages = [
      page(3, Buffer.concat([Uint8Array.of(0b0100_0000, 0b1110_0000), int32s(1, 2, 3)]), { data }),
      page(2, Buffer.concat([Uint8Array.of(0b1000_0000, 0b1000_0000), int32s(4)]), { data }),
    ];
    expect(await read(craft(3, [column({ 3: 2 }, pages, { 5: 5 })]))).toEqual([[[1, 2]], [[3, 4]], [[]]]);
  });

  it('is not skipped by legacy bounds on unsigned numbers', async () => {
    const bytes = craft(2, [numbers({ 6: 13 }, { 12: { 1: int32s(5), 2: int32s(5) } })]);
    expect(await read(bytes, 'FROM $file WHERE x > 5')).toEqual([[2 ** 32 - 300]]);
  });

  it('loses nanoseconds only when asked to', async () => {
    const body = Buffer.from(BigInt64Array.of(2000n, -1n).buffer);
    const bytes = craft(2, [column({ 1: 2, 10: { 8: { 2: { 3: {} } } } }, [page(2, body)])]);
    expect(await failureOf(read(bytes))).toMatchObject({
      code: 'CONVERSION',
      message: expect.stringContaining('truncate_nanoseconds'),
    });
    expect(await read(bytes, 'SELECT epoch_us(x) FROM read_parquet($file, truncate_nanoseconds => true)')).toEqual([
      [2],
      [-1],
    ]);
  });

  it('has bare bytes read as text when asked to', async () => {
    const bytes = craft(1, [column({ 1: 6 }, [page(1, sized([0x61]))])]);
    expect(await read(bytes, 'FROM read_parquet($file, binary_as_string => true)')).toEqual([['a']]);
    expect((await failureOf(read(bytes, 'FROM read_parquet($file, binary => true)'))).code).toBe('BIND');
  });
});

describeCorpus('files with bytes changed at random', () => {
  const NAMES = [
    ...[
      'alltypes_plain',
      'nullable.impala',
      'datapage_v2.snappy',
      'delta_encoding_optional_column',
      'nested_maps.snappy',
    ],
    ...['byte_array_decimal', 'data_index_bloom_encoding_stats', 'int32_with_null_pages', 'hadoop_lz4_compressed'],
  ];

  it.each(NAMES)('give rows or a typed error: %s', async (name) => {
    const original = readFileSync(corpusPath('parquet', `${name}.parquet`));
    const [db, folder] = [testDatabase({ memoryLimit: '256MB', tier: 'interpreted' }), testFolder()];
    let state = 1;
    const below = (bound: number) => {
      state = (state * 48271) % 0x7fffffff;
      return state % bound;
    };
    const codes = new Set<string>();
    for (let round = 0; round < 60; round++) {
      const bytes = Buffer.from(original);
      for (let changes = 1 + below(3); changes > 0; changes--) bytes[below(bytes.length)] = below(256);
      const path = join(folder, `${round}.parquet`);
      writeFileSync(path, bytes);
      await db
        .query(`FROM '${path}' LIMIT 2000`)
        .values()
        .catch((error) => codes.add(error instanceof MorselError ? error.code : String(error)));
    }
    expect(codes).toContain('INPUT');
    expect(['INPUT', 'LIMIT', 'UNSUPPORTED', 'CONVERSION', 'OUT_OF_MEMORY']).toEqual(
      expect.arrayContaining([...codes]),
    );
  });
});
