import { beforeAll, describe, expect, it } from 'vitest';
import { testDatabase } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';
import { INSTRUCTIONS, limitInstructions, useOracle } from './support.ts';

const oracle = useOracle();

const sometimes = (value: string, seed: number) =>
  `CASE WHEN hash(i, ${seed}) % 7 > 0 AND i // 2500 <> 1 THEN ${value} END`;
const COLUMNS = Object.fromEntries(
  Object.entries({
    flag: 'hash(i) % 3 = 0',
    tiny: '(i % 200 - 100)::TINYINT',
    small: '(i * 7 % 65536)::USMALLINT',
    whole: '(hash(i) % (1::BIGINT << (i // 300 % 32)))::INTEGER',
    unsigned: '(hash(i) >> 32)::UINTEGER',
    big: '(hash(i) >> (1 + i // 128 % 63))::BIGINT * (1 - i % 2 * 2)',
    huge: 'hash(i)',
    single: '(i / 8)::FLOAT',
    double: 'i / 7',
    price: '(i * 37 % 9000 / 4)::DECIMAL(8,2)',
    wide: '(i * 1000003 - 999999999)::DECIMAL(30,5)',
    day: `DATE '1965-01-01' + (i % 900)::INTEGER`,
    clock: `TIME '00:00:01' + to_microseconds(i * 1234567)`,
    millis: `(TIMESTAMP '1969-12-31 23:59:00' + to_milliseconds(i * 11))::TIMESTAMP_MS`,
    instant: `TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_microseconds(i)`,
    span: 'to_months((i % 30)::INTEGER) + to_days((i % 40)::INTEGER) + to_milliseconds(i)',
    id: 'md5(i::VARCHAR)::UUID',
    kind: `['a', '', 'a longer text, née é', '😀'][1 + (hash(i) % 4)::INTEGER]`,
    note: `repeat('é' || i, i % 9) || repeat('ab', CASE WHEN i % 1500 = 0 THEN 300 ELSE i % 3 END)`,
    bytes: 'unhex(md5(i::VARCHAR)[1:(i % 16) * 2])',
    list: `CASE WHEN i = 4100 THEN range(9000) ELSE [i, NULL, i % 5][1:i % 4] END`,
    nested: `{'a': ${sometimes('i', 90)}, 'b': [${sometimes("['x' || i, NULL, 'long enough to lie apart'][1:i % 4]", 91)}, []]}`,
    pairs: `MAP {'k' || i: ${sometimes("{'v': i % 3 = 0}", 92)}, 'other': NULL}`,
  }).map(([name, value], seed) => [name, sometimes(value, seed)]),
);
const NAMES = Object.keys(COLUMNS);
const everything = (rows: number) =>
  `SELECT i, ${NAMES.map((name) => `${COLUMNS[name]} AS "${name}"`)} FROM range(${rows}) t(i)`;
const quoted = NAMES.map((name) => `"${name}"`);

describe.each([
  ['plain', 'DICTIONARY_SIZE_LIMIT 0, COMPRESSION snappy'],
  ['dictionaries', 'DICTIONARY_SIZE_LIMIT 100000, ROW_GROUP_SIZE 4096, COMPRESSION zstd'],
  ['deltas and split streams', 'PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0, COMPRESSION uncompressed'],
])('every type, in %s', (name, options) => {
  let path: string;
  beforeAll(async () => {
    path = await oracle.write(`${name}.parquet`, everything(7000), options);
  });

  it.each(INSTRUCTIONS)('reads with %s instructions', async (instructions) => {
    limitInstructions(instructions);
    await oracle.agree(testDatabase(), quoted, `'${path}'`);
  });

  it('reads only the rows that a filter leaves', async () => {
    await oracle.agree(testDatabase(), quoted, `'${path}' WHERE i::VARCHAR LIKE '6%7' OR i::VARCHAR LIKE '1_'`);
  });

  it('reads a row again for each of its partners in a join', async () => {
    const from = `'${path}' JOIN (SELECT j % 3 AS k, j FROM range(12) t(j)) ON i % 4 = k WHERE i BETWEEN 1000 AND 2400 ORDER BY i, j`;
    await oracle.agree(testDatabase(), ['j', 'big', 'kind', 'note', 'nested'], from);
  });
});

it.each(['gzip', 'brotli', 'lz4_raw'])('reads pages in %s', async (codec) => {
  const path = await oracle.write(`${codec}.parquet`, everything(500), `COMPRESSION ${codec}`);
  await oracle.agree(testDatabase(), ['big', 'note'], `'${path}'`);
});

describe('one row group that several tasks share', () => {
  let path: string;
  beforeAll(async () => {
    const query = `SELECT i, ${COLUMNS.kind} AS kind, ${sometimes("'n' || i", 1)} AS name, [i, i][1:i % 3] AS list FROM range(300000) t(i)`;
    path = await oracle.write('large.parquet', query, 'ROW_GROUP_SIZE 1000000');
  });

  it.each(TIERS)('keeps the order of its rows, %s', async (tier) => {
    const db = testDatabase({ tier, threads: 3 });
    await oracle.agree(
      db,
      ['i', 'kind', 'name', 'list'],
      `'${path}' WHERE i % 9973 = 0 OR i BETWEEN 131000 AND 131100`,
    );
    await oracle.agree(
      db,
      ['kind', 'count(*)', 'max(name)', 'sum(len(list))'],
      `'${path}' GROUP BY kind ORDER BY kind`,
    );
    await oracle.agree(db, ['count(*)'], `'${path}' WHERE kind LIKE '%é%' OR upper(kind) = 'A'`);
  });
});

describe('what the first file suggests', () => {
  const file = (name: string, kind: string, amount: string, options = '') =>
    oracle.write(name, `SELECT ${kind} AS kind, ${amount} AS amount FROM range(20000) t(i)`, options);

  it.each([
    ['NULLs', `'k' || i % 3`, 'nullif(i % 9, 0)', ''],
    ['a few more texts', `'k' || i % 40`, 'i', ''],
    ['many more texts', `'k' || i % 2000`, 'i', ''],
    ['no dictionary', `'k' || i % 5`, 'i', 'DICTIONARY_SIZE_LIMIT 0'],
    ['only NULLs', 'NULL::VARCHAR', 'i', ''],
  ])('gives way to a file with %s', async (name, kind, amount, options) => {
    const files = [
      await file('first.parquet', `'k' || i % 3`, 'i'),
      await file(`${name}.parquet`, kind, amount, options),
    ];
    const from = `read_parquet([${files.map((path) => `'${path}'`)}]) GROUP BY kind ORDER BY kind`;
    await oracle.agree(testDatabase(), ['kind', 'count(amount)', 'sum(amount)'], from);
  });

  it('gives way to the same file, written again', async () => {
    const db = testDatabase();
    for (const [kind, amount] of [
      [`'k' || i % 3`, 'i'],
      [`'other ' || i % 7`, 'nullif(i % 9, 0)'],
    ]) {
      const path = await file('again.parquet', kind, amount);
      await oracle.agree(db, ['kind', 'count(amount)'], `'${path}' WHERE kind <> 'k1' GROUP BY kind ORDER BY kind`);
    }
  });

  it('groups on codes', async () => {
    const path = await file('coded.parquet', `'k' || i % 3`, 'i');
    const plan = await testDatabase().query(`EXPLAIN SELECT kind, count(*) FROM '${path}' GROUP BY kind`).values();
    expect(plan.join('\n')).toContain('codes of kind');
  });
});

it.each(INSTRUCTIONS)(
  'decodes Snappy with copies of every reach and length, with %s instructions',
  async (instructions) => {
    limitInstructions(instructions);
    const text = `repeat(md5((i // 3)::VARCHAR)[1:1 + i % 32] || repeat(sha256(i::VARCHAR), (i % 11 = 0)::INTEGER), 1 + (hash(i) % 40)::INTEGER)`;
    const path = await oracle.write(
      'snappy.parquet',
      `SELECT ${text} AS text, i * 3 AS sorted, hash(i) AS random, hash(i) % 99999 AS short FROM range(20000) t(i)`,
      'DICTIONARY_SIZE_LIMIT 0',
    );
    await oracle.agree(testDatabase(), ['text', 'sorted', 'random', 'short'], `'${path}'`);
  },
);
