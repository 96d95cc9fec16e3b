import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { DateDay, Float64, makeVector, Utf8, type Vector, vectorFromArray } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import type { FunctionOptions } from '../../src/index.ts';
import { failureOf, scalar, testDatabase, testFolder } from '../support/database.ts';
import { TIERS } from '../support/modes.ts';

const NUMBER = { args: ['DOUBLE'], returns: 'DOUBLE' };
const TEXT = { args: ['VARCHAR'], returns: 'VARCHAR' };

const label = (id: number, text: string) => (id % 11 === 0 ? null : `${text} is the label of ${id}`);
const labels = (ids: number[], texts: string[]) => ids.map((id, row) => label(id, texts[row]));
const WAYS: Record<string, [Partial<FunctionOptions>, (...args: never[]) => unknown]> = {
  'by row': [{}, label],
  'by row, async': [{}, async (id: number, text: string) => label(id, text)],
  'by row, sometimes async': [
    {},
    (id: number, text: string) => (id % 5 ? label(id, text) : Promise.resolve(label(id, text))),
  ],
  'by row, cached': [{ cacheSize: 100 }, label],
  'by batch': [{ by: 'batch', batchSize: 300 }, async (ids: number[], texts: string[]) => labels(ids, texts)],
  'by vector, as an array': [{ by: 'vector' }, (ids: Vector, texts: Vector) => labels([...ids], [...texts])],
  'by vector, as a Vector in chunks': [
    { by: 'vector' },
    async (ids: Vector, texts: Vector) => {
      const all = vectorFromArray(labels([...ids], [...texts]), new Utf8());
      return all.slice(0, 3).concat(all.slice(3));
    },
  ],
};

describe.each(TIERS)('in the %s tier', (tier) => {
  it.each(Object.keys(WAYS))('a function %s gives what SQL does', async (way) => {
    const db = testDatabase({ tier, threads: 3 });
    const [options, implementation] = WAYS[way];
    db.function('label', { args: ['INTEGER', 'VARCHAR'], returns: 'VARCHAR', ...options }, implementation);
    await db.query(`CREATE MACRO plain(id, text) AS CASE WHEN id % 11 <> 0 THEN text || ' is the label of ' || id END;
      CREATE TABLE t AS SELECT range::INTEGER AS id, nullif('é' || range % 7, 'é3') AS text FROM range(9000)`);
    for (const query of [
      'SELECT @(id, text) FROM t',
      'SELECT text, max(CASE WHEN id % 3 = 0 THEN @(id, text) END) FROM t WHERE id % 10 > 0 GROUP BY ALL ORDER BY ALL',
    ]) {
      const expected = await db.query(query.replace('@', 'plain')).values();
      expect(await db.query(query.replace('@', 'label')).values()).toEqual(expected);
    }
  });
});

it.each([
  'SELECT @(a.text), @(b.text) FROM t a LEFT JOIN t b ON a.id = b.id * 2 AND length(@(b.text)) > 31 ORDER BY a.id',
  'SELECT a.id, b.id FROM t a JOIN t b ON @(a.text) = @(b.text) AND a.id < 3 ORDER BY ALL',
  'SELECT * FROM (SELECT id, @(text) FROM t) a FULL JOIN (SELECT id * 9 AS id, @(text) FROM t LIMIT 20) b USING (id) ORDER BY ALL',
  'SELECT * FROM (SELECT id, @(text) FROM t) a LEFT JOIN (SELECT id * 9 AS id, @(text) FROM t) b USING (id) ORDER BY ALL LIMIT 30',
  'SELECT @(text), count(DISTINCT @(id::VARCHAR)) FROM t GROUP BY ROLLUP (@(text)) ORDER BY ALL',
  "SELECT lag(@(text), 1, @('first')) OVER (PARTITION BY @(text) ORDER BY id) FROM t ORDER BY id",
  "SELECT list_transform(string_split(text, 'x'), lambda part: @(part) || @(text)), @(text) FROM t",
  'SELECT id, (SELECT max(@(b.text)) FROM t b WHERE b.id < a.id) FROM t a WHERE id < 20 ORDER BY id',
  "SELECT id, @(text) FROM t WHERE @(text) LIKE '%2%' AND id IN (SELECT id * 3 FROM t) ORDER BY id DESC LIMIT 7 OFFSET 2",
  "SELECT id + 1 AS next, @(text) FROM t WHERE @(text) LIKE '%2%' AND id > 3 ORDER BY -id LIMIT 7",
  "WITH RECURSIVE r(n, s) AS (SELECT 1, 'a' UNION ALL SELECT n + 1, @(s) FROM r WHERE n < 4) FROM r",
  "SELECT max(v), count(*) FROM (VALUES (@('a')), (@('b'))) v(v), t GROUP BY id % 2 ORDER BY ALL",
])('works in %s', async (query) => {
  for (const setting of ['threads = 2', 'force_spilling = true', "disabled_optimizers = 'all'"]) {
    const db = testDatabase({ tier: 'interpreted' });
    db.function('wrap', { ...TEXT, callOnNull: true }, async (text) => `a rather long text around [${text}]`);
    await db.query(`CREATE MACRO plain(text) AS 'a rather long text around [' || coalesce(text, 'null') || ']';
      CREATE TABLE t AS SELECT range AS id, nullif('1x' || range % 7, '1x3') AS text FROM range(200); SET ${setting}`);
    const expected = await db.query(query.replaceAll('@', 'plain')).values();
    expect(await db.query(query.replaceAll('@', 'wrap')).values()).toEqual(expected);
  }
});

describe('values', () => {
  const SAMPLES = {
    BOOLEAN: 'true',
    TINYINT: '-128',
    UINTEGER: '4294967295',
    BIGINT: '-9223372036854775807',
    UBIGINT: '18446744073709551615',
    HUGEINT: '-170141183460469231731687303715884105727',
    FLOAT: '0.1',
    DOUBLE: "'-inf'",
    'DECIMAL(30, 4)': '12345678901234567890.1234',
    VARCHAR: "'naïve 🙂 and longer than twelve bytes'",
    BLOB: String.raw`'\x00\xFF'`,
    DATE: "'2024-02-29'",
    TIME: "'23:59:59.000001'",
    TIMESTAMP: "'2024-02-29 01:02:03.004'",
    TIMESTAMPTZ: "'2024-02-29 01:02:03.004+05'",
    INTERVAL: "'1 year 2 months -2 days -1 hour -3.000005 seconds'",
    UUID: "'6ba7b810-9dad-11d1-80b4-00c04fd430c8'",
    'FLOAT[][]': '[[1.5, NULL], [], NULL]',
    'STRUCT(a DATE, b INTEGER[])': "{a: '2024-01-01', b: [1, NULL]}",
    'MAP(INTEGER, DECIMAL(4, 1))': 'MAP {1: 2.5, 2: NULL}',
  };

  it.each(Object.entries(SAMPLES))('of %s come back as they went', async (type, literal) => {
    const rows = `(VALUES (CAST(${literal} AS ${type})), (NULL)) t(v)`;
    const signature = { args: [type], returns: type, callOnNull: true };
    for (const options of [{}, { bigints: 'string', timestamps: 'string' }] as const) {
      const db = testDatabase(options);
      const seen: unknown[] = [];
      db.function('same', signature, (value) => seen[seen.push(value) - 1]);
      await db.query("SET TimeZone = 'Asia/Tokyo'");
      const expected = await db.query(`FROM ${rows}`).values();
      expect(await db.query(`SELECT same(v) FROM ${rows}`).values()).toEqual(expected);
      expect(seen).toEqual(expected.flat());
      // Arrow has no type for this one.
      if (type === 'HUGEINT') continue;
      db.function('same', { ...signature, by: 'vector' }, (vector) => vector);
      expect(await db.query(`SELECT same(v) FROM ${rows}`).values()).toEqual(expected);
    }
  });

  it.each<[string, unknown, string]>([
    ['DOUBLE', '1', "DOUBLE takes a number, and not '1'"],
    ['INTEGER', 1.5, 'not 1.5'],
    ['UINTEGER', -1, 'from 0 to'],
    ['TINYINT', 128, 'from -128 to 127'],
    ['BIGINT', 2 ** 60, 'as a bigint'],
    ['BOOLEAN', 1, 'takes a boolean'],
    ['VARCHAR', 1, 'takes a string'],
    ['VARCHAR', '\ud800', 'surrogate'],
    ['FLOAT', 1e300, 'out of range'],
    ['DECIMAL(4, 1)', 0.25, 'would be rounded'],
    ['DATE', 'tomorrow', 'cannot be read'],
    ['DATE', new Date(1000), 'would be rounded or cut'],
    ['TIMESTAMP', new Date(Number.NaN), 'valid Date'],
    ['INTEGER[]', [1, 'a'], 'in "[]"'],
    ['DATE[]', ['2024-13-01'], 'cannot be read'],
    ['STRUCT(a INTEGER)', { b: 1 }, '"b" was not declared'],
    ['MAP(INTEGER, INTEGER)', new Map([[null, 1]]), 'not null'],
  ])('a %s cannot be %o', async (returns, value, message) => {
    const db = testDatabase();
    db.function('wrong', { args: [], returns }, () => value);
    const error = await failureOf(db.query('SELECT wrong()'));
    expect([error.code, error.message]).toEqual(['FUNCTION', expect.stringContaining(message)]);
    expect(error.message).toContain('"wrong"');
  });

  it.each<[string, unknown]>([
    ['a NULL', null],
    ['a bigint', 2n ** 60n],
    ['a large number', 2 ** 40],
    ['a promise', Promise.resolve(-1)],
  ])('that are numbers are kept when %s comes among them', async (_, odd) => {
    const db = testDatabase();
    db.function('mostly', { args: ['INTEGER'], returns: 'BIGINT' }, (row: number) => (row === 3000 ? odd : row));
    const expected = Array.from({ length: 5000 }, (_, row): unknown => row).with(3000, await odd);
    expect((await db.query('SELECT mostly(range::INTEGER) FROM range(5000)').values()).flat()).toEqual(expected);
  });

  it('are copied as they are returned', async () => {
    const db = testDatabase();
    const buffer = new Float32Array(1);
    db.function('reuse', { args: ['BIGINT'], returns: 'FLOAT[]' }, (id) => buffer.fill(id));
    expect(await db.query('SELECT reuse(range) FROM range(50)').values()).toEqual(
      await db.query('SELECT [range::FLOAT] FROM range(50)').values(),
    );
  });

  it('of a vector must have its length and the declared type', async () => {
    const db = testDatabase();
    const outcome = (result: unknown, returns = 'DOUBLE') => {
      db.function('given', { args: ['BIGINT'], returns, by: 'vector' }, () => result);
      return db.query('SELECT given(range) FROM range(2)').values();
    };
    expect(await outcome(Float64Array.of(1, 2))).toEqual([[1], [2]]);
    expect(await outcome(vectorFromArray([null, null]))).toEqual([[null], [null]]);
    expect(await outcome(vectorFromArray([new Date(0), null], new DateDay()), 'DATE')).toEqual([
      ['1970-01-01'],
      [null],
    ]);
    for (const [result, message] of [
      [[1], '1 values for 2 rows'],
      [vectorFromArray([1, 2, 3], new Float64()), '3 values for 2 rows'],
      [makeVector(Int32Array.of(1, 2)), 'holds INTEGER'],
      [7, 'not an array'],
    ] as const) {
      expect(await failureOf(outcome(result))).toMatchObject({
        code: 'FUNCTION',
        message: expect.stringContaining(message),
      });
    }
  });
});

describe.each(['interpreted', 'optimized'] as const)('when %s', (tier) => {
  it.each(['throws', 'rejects'])('a function that %s fails the query, and keeps the cause', async (how) => {
    const db = testDatabase({ tier, threads: 3 });
    const cause = new Error('no such customer');
    const check = (x: number) => {
      if (x === 30_000) throw cause;
      return x;
    };
    db.function('look_up', NUMBER, how === 'throws' ? check : async (x) => check(x));
    const error = await failureOf(db.query('CREATE TABLE t AS SELECT look_up(range) FROM range(1000000000)'));
    expect(error).toMatchObject({ code: 'FUNCTION', detail: { function: 'look_up' } });
    expect(error.cause).toBe(cause);
    expect(error.message).toMatch(/no such customer[^^]*look_up\(range\)[^^]*\^/);
    expect(await db.query('SHOW TABLES')).toEqual([]);
    expect(await scalar(db, 'SELECT look_up(2)')).toBe(2);
  });

  it('cancelling ends a query that waits, aborts its signal and starts no more calls', async () => {
    const db = testDatabase({ tier, threads: 3 });
    const controller = new AbortController();
    const signals: AbortSignal[] = [];
    db.function('hang', { ...NUMBER, concurrency: 2 }, function () {
      if (signals.push(this.signal) === 2) controller.abort();
      return new Promise((resolve) => this.signal.addEventListener('abort', () => resolve(0)));
    });
    const query = db.query('SELECT sum(hang(range)) FROM range(100000)', [], { signal: controller.signal });
    expect((await failureOf(query)).code).toBe('CANCELLED');
    await sleep(5);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);

    db.function('hang', NUMBER, () => new Promise(() => undefined));
    expect((await failureOf(db.query('SELECT hang(1)', [], { timeout: 20 }))).code).toBe('TIMEOUT');
    const open = failureOf(db.query('SELECT hang(1)'));
    await db.close();
    expect((await open).code).toBe('CANCELLED');
  });

  it.each(['sync', 'async'])('timers run between the calls of a slow %s function', async (kind) => {
    const db = testDatabase({ tier });
    const controller = new AbortController();
    let calls = 0;
    const spin = (x: number) => {
      if (calls++ === 0) setTimeout(() => controller.abort());
      for (const end = performance.now() + 1; performance.now() < end; );
      return x;
    };
    db.function('spin', NUMBER, kind === 'sync' ? spin : async (x) => spin(x));
    const query = db.query('SELECT sum(spin(range)) FROM range(100000)', [], { signal: controller.signal });
    expect((await failureOf(query)).code).toBe('CANCELLED');
    expect(calls).toBeLessThan(200);
  });

  it('concurrency is reached, and holds over all queries', async () => {
    const db = testDatabase({ tier, threads: 3 });
    let [pending, most] = [0, 0];
    db.function('slow', { ...NUMBER, concurrency: 5 }, (x) => {
      most = Math.max(most, ++pending);
      return sleep(1).then(() => x + 0 * pending--);
    });
    const sum = () => scalar(db, 'SELECT sum(slow(range)) FROM range(40)');
    expect([await sum(), most]).toEqual([780, 5]);
    expect([await Promise.all([sum(), sum(), sum()]), most]).toEqual([[780, 780, 780], 5]);
  });

  it('a cache asks once for equal arguments', async () => {
    const db = testDatabase({ tier, threads: 3 });
    const batches: number[][] = [];
    const options = {
      args: ['BIGINT', 'VARCHAR[]'],
      returns: 'BIGINT',
      by: 'batch',
      batchSize: 8,
      cacheSize: 30,
    } as const;
    db.function('ask', options, (ids: number[]) => sleep(2, batches[batches.push(ids) - 1]));
    const total = (values: number) => scalar(db, `SELECT sum(ask(range % ${values}, ['a'])) FROM range(10000)`);
    expect(await total(20)).toBe(95_000);
    expect(batches.flat().sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
    expect(Math.max(...batches.map(({ length }) => length))).toBe(8);
    expect(await total(25)).toBe(120_000);
    expect(batches.flat()).toHaveLength(25);
    expect(await total(100)).toBe(495_000);
    batches.length = 0;
    await total(100);
    expect(batches.flat().length).toBeGreaterThanOrEqual(70);
  });
});

it.each([
  ['VARCHAR[]', "['a,b'], ['a', 'b'], ['null'], [NULL], [''], [], NULL"],
  ['DOUBLE', "'0.0', '-0.0', 'nan', 'inf', NULL"],
  ['BLOB[]', "[''], [], ['a'], ['b']"],
  ['TIMESTAMP', "'2024-01-01 00:00:00.001', '2024-01-01 00:00:00.002'"],
  ['STRUCT(a INTEGER, b INTEGER)', '{a: 1, b: NULL}, {a: NULL, b: 1}'],
  ['MAP(VARCHAR, INTEGER)', "MAP {'a': 1}, MAP {'b': 1}, MAP {'a': 2}"],
])('a cache tells apart the values of %s', async (type, values) => {
  const db = testDatabase();
  let calls = 0;
  db.function('ticket', { args: [type], returns: 'INTEGER', cacheSize: 10, callOnNull: true }, () => ++calls);
  const sql = `SELECT ticket(x) FROM (SELECT unnest([${values}]::${type}[]) AS x) ORDER BY ALL`;
  const tickets = (await db.query(sql).values()).flat();
  expect(tickets).toEqual(tickets.map((_, at) => at + 1));
  await db.query(sql);
  expect(calls).toBe(tickets.length);
});

it('a new definition serves new queries, and a stream keeps the old one', async () => {
  const db = testDatabase();
  const sql = 'SELECT version_of(range) AS v FROM range(2000000)';
  db.function('version_of', NUMBER, () => 1);
  await db.query('CREATE VIEW one AS SELECT version_of(0)');
  expect([await scalar(db, 'FROM one'), await scalar(db, 'FROM one')]).toEqual([1, 1]);
  const versions = new Set<unknown>();
  for await (const batch of db.query(sql).batches()) {
    if (versions.size === 0) db.function('VERSION_OF', { args: ['DOUBLE'], returns: 'VARCHAR' }, () => 'two');
    versions.add(batch.getChildAt(0)?.get(0));
  }
  expect([...versions]).toEqual([1]);
  expect(await scalar(db, 'FROM one')).toBe('two');
});

it('a synchronous function serves a pipeline that is heavy enough for the workers', async () => {
  const db = testDatabase({ threads: 3 });
  db.function('first_digit', { args: ['VARCHAR'], returns: 'INTEGER' }, (text) => text.charCodeAt(0));
  const sum = (name: string) => scalar(db, `SELECT sum(range * ${name}(md5(md5(range::VARCHAR)))) FROM range(150000)`);
  expect(await sum('first_digit')).toBe(await sum('ascii'));
});

it('a cache spares the calls of a statement that starts again for a wider type', async () => {
  const lines = Array.from({ length: 300_000 }, (_, row) => (row === 299_000 ? '0.5' : String(row % 10)));
  const folder = testFolder({ 'late.csv': `n\n${lines.join('\n')}\n` });
  const db = testDatabase();
  let calls = 0;
  db.function('counted', { ...NUMBER, cacheSize: 20 }, (x) => x + 0 * calls++);
  expect([await scalar(db, `SELECT sum(counted(n)) FROM '${folder}/late.csv'`), calls]).toEqual([1_350_000.5, 11]);
});

it('functions run in the async context of their query', async () => {
  const db = testDatabase({ tier: 'optimized' });
  const user = new AsyncLocalStorage<string>();
  db.function('whose', { args: ['BIGINT'], returns: 'VARCHAR', concurrency: 1 }, async () => user.getStore());
  db.tableFunction('callers', { args: [], columns: { name: 'VARCHAR' } }, () => [{ name: user.getStore() }]);
  const ask = (name: string) =>
    user.run(name, () => db.query('SELECT DISTINCT name, whose(range) FROM callers(), range(9)').values());
  expect(await Promise.all(['ada', 'bo'].map(ask))).toEqual([[['ada', 'ada']], [['bo', 'bo']]]);
});

it('a function may query its database', async () => {
  const db = testDatabase({ threads: 1, tier: 'optimized' });
  db.function('triangle', { args: ['BIGINT'], returns: 'BIGINT' }, (n) =>
    scalar(db, 'SELECT sum(range) FROM range($1)', [n]),
  );
  expect(await db.query('SELECT triangle(range) FROM range(4)').values()).toEqual([[null], [0], [1], [3]]);
});

it('calls are checked as they are bound', async () => {
  const db = testDatabase();
  db.function('twice', { args: ['SMALLINT'], returns: 'INTEGER' }, (x) => 2 * x);
  expect(await db.query("SELECT twice(2), TWICE($1), twice('4'), twice(NULL), (5).twice()", [3]).values()).toEqual([
    [4, 6, 8, null, 10],
  ]);
  for (const [sql, message] of [
    ['SELECT twice()', 'takes 1 argument'],
    ['SELECT twice(1.5)', 'takes SMALLINT here'],
    ['SELECT twice(DISTINCT 1)', 'does not take DISTINCT'],
    ['SELECT twise(1)', '"twice"'],
    ['CREATE MACRO twice(x) AS x', 'JavaScript function'],
  ]) {
    expect(await failureOf(db.query(sql))).toMatchObject({ code: 'BIND', message: expect.stringContaining(message) });
  }
});

it.each<[string, unknown, string]>([
  ['lower', TEXT, 'built-in'],
  ['COALESCE', TEXT, 'built-in'],
  ['a b', TEXT, 'letters'],
  ['f', { args: [] }, 'needs the option returns'],
  ['f', { ...TEXT, args: 'VARCHAR' }, 'an array of SQL types'],
  ['f', { ...TEXT, returns: 'DUBLE' }, '"double"'],
  ['f', { ...TEXT, returns: 'INT; DROP' }, 'the end of the type'],
  ['f', { ...TEXT, concurency: 1 }, '"concurrency"'],
  ['f', { ...TEXT, batchSize: 1 }, "by: 'batch'"],
  ['f', { ...TEXT, cacheSize: 1, volatile: true }, 'volatile'],
  ['f', { ...TEXT, args: [], by: 'vector' }, 'needs an argument'],
])('%s cannot be defined with %j', async (name, options, message) => {
  const error = await failureOf(() => testDatabase().function(name, options as FunctionOptions, String));
  expect([error.code, error.message]).toEqual(['INPUT', expect.stringContaining(message)]);
});
