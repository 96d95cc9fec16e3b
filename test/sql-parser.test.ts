import { describe, expect, it } from 'vitest';
import { parse } from '../src/sql/parse.ts';
import { parseItem, withoutSpans } from './support/syntax.ts';

const statement = (sql) => parse(sql)[0];
const shape = (sql) => withoutSpans(statement(sql), 'spelling', 'index', 'distinct', 'written');
const name = (...parts) => ({ parts });

describe('literals and names', () => {
  it.each([
    ['99999999999999.99', 'decimal', '99999999999999.99'],
    ['1_000_000', 'integer', '1000000'],
    ['.5', 'decimal', '.5'],
    ['1.e-3', 'float', '1.e-3'],
    ["'it''s'", 'string', "it's"],
    ["'x\\'", 'string', 'x\\'],
    ["'a'\n  'b'", 'string', 'ab'],
    ["'a'' ''b'", 'string', "a' 'b"],
    ["'-- /* no comment'", 'string', '-- /* no comment'],
    [String.raw`E'\t\'\\\x41\101\u00e9\xc3\xa9\U0001F600\q'''`, 'string', "\t'\\AAéé😀q'"],
    ["$$it's $1$$", 'string', "it's $1"],
    ['$a$ $$ $a$', 'string', ' $$ '],
    ['/* a /* nested */ one */ 7 -- rest', 'integer', '7'],
    ['\u00a07\u200b', 'integer', '7'],
  ])('%s', (sql, type, value) => {
    expect(parseItem(sql)).toMatchObject({ kind: 'literal', type, value, index: 0 });
  });

  it('keeps the case of names, and reserves few words', () => {
    expect(parseItem('Ünï."a ""b""".select').parts).toEqual(['Ünï', 'a "b"', 'select']);
    for (const word of 'year value time date interval map exists position rows filter values'.split(' ')) {
      expect(parseItem(`(${word}) + 1`).arguments[0].parts).toEqual([word]);
      expect(parseItem(`${word} + 1`).arguments[0].parts).toEqual([word]);
    }
  });

  it('numbers parameters', () => {
    expect(parseItem('f(?, $who, ?)').arguments.map(({ id }) => id)).toEqual([1, 'who', 2]);
    expect(parseItem('f($2, $1)').arguments.map(({ id }) => id)).toEqual([2, 1]);
  });
});

describe('spellings of one tree', () => {
  it.each([
    ['SELECT x::int', 'SELECT CAST(x AS INT)'],
    ["SELECT DATE '2024-01-01'", "SELECT '2024-01-01'::date"],
    ["SELECT TIMESTAMP WITH TIME ZONE 'now'", "SELECT 'now'::timestamptz"],
    ['SELECT x::double precision, y::character varying(3)', 'SELECT x::double, y::varchar(3)'],
    ["SELECT x'41ff'", String.raw`SELECT '\x41\xff'::blob`],
    ["SELECT INTERVAL '1 day'", "SELECT '1 day'::interval"],
    ['SELECT INTERVAL -2 HOURS', 'SELECT to_hours(trunc((-2)::double)::bigint)'],
    ['SELECT EXTRACT(YEARS FROM d)', "SELECT date_part('year', d)"],
    ["SELECT POSITION('a' IN s)", "SELECT position(s, 'a')"],
    ['SELECT SUBSTRING(s FOR 3 FROM 2), SUBSTRING(s FOR 3)', 'SELECT substring(s, 2, 3), substring(s, 1, 3)'],
    ["SELECT TRIM(LEADING 'x' FROM s)", "SELECT ltrim(s, 'x')"],
    ["SELECT t AT TIME ZONE 'UTC'", "SELECT timezone('UTC', t)"],
    ['SELECT l[1], l[2:], [1, 2,]', 'SELECT array_extract(l, 1), array_slice(l, 2, -1), list_value(1, 2)'],
    ["SELECT {a: 1, 'B': 2}, MAP {1: 2}", 'SELECT struct_pack(a := 1, B => 2), map([1], ARRAY[2])'],
    ["SELECT j -> 'a' ->> 'b' = 'c'", "SELECT json_extract_string(json_extract(j, 'a'), 'b') = 'c'"],
    ['SELECT t.s.lower().left(2), main.abs(x), (s).f', "SELECT left(lower(t.s), 2), abs(x), struct_extract(s, 'f')"],
    ['SELECT count(*), count(ALL x)', 'SELECT count_star(), count(x)'],
    ['SELECT a NOT IN (SELECT 1), a IN ((SELECT 1))', 'SELECT NOT a = ANY (SELECT 1), a = SOME (SELECT 1)'],
    ['SELECT a NOT NULL, a ISNULL, a IS UNKNOWN', 'SELECT a IS NOT NULL, a IS NULL, a IS NULL'],
    ['SELECT a AND (b AND c) AND d', 'SELECT a AND b AND c AND d'],
    ['SELECT -2 ** 2 * 3 // 4, a!=-1, 2^-1', 'SELECT (((-2) ** 2) * 3) // 4, a <> (-1), 2 ^ (-1)'],
    ['SELECT lag(x IGNORE NULLS) OVER w', 'SELECT lag(x) IGNORE NULLS OVER (w)'],
    [
      'SELECT total: a + 1, b c, FROM t, GROUP BY a, ORDER BY a,',
      'SELECT a + 1 AS total, b AS c FROM t GROUP BY a ORDER BY a',
    ],
    ['FROM t', 'SELECT * FROM t'],
    ['TABLE t', 'SELECT * FROM t'],
    ['FROM t SELECT a WHERE b', 'SELECT a FROM t WHERE b'],
    ["FROM read_csv('a', Header = true, delim := ';')", "FROM read_csv('a', header => true, delim => ';')"],
    ['FROM t OFFSET 2 ROWS FETCH FIRST ROW ONLY', 'FROM t LIMIT 1 OFFSET 2'],
    ['((FROM t) ORDER BY a) LIMIT 1', 'FROM t ORDER BY a LIMIT 1'],
    ['FROM a UNION FROM b INTERSECT FROM c EXCEPT FROM d', '(FROM a UNION (FROM b INTERSECT FROM c)) EXCEPT FROM d'],
    ['FROM a JOIN b JOIN c ON x ON y', 'FROM a INNER JOIN (b JOIN c ON x) ON y'],
    ['FROM a CROSS JOIN b LEFT JOIN c ON x', 'FROM (a CROSS JOIN b) LEFT OUTER JOIN c ON x'],
    ['FROM (a CROSS JOIN b) c', 'FROM (SELECT * FROM a CROSS JOIN b) AS c'],
    ['FROM VALUES (1), (2) v(a), t', 'FROM (VALUES (1), (2),) AS v(a), t'],
    ['TRUNCATE TABLE t', 'DELETE FROM t'],
    ['UPDATE t SET (a, b) = (1, DEFAULT)', 'UPDATE t SET a = 1, b = DEFAULT'],
    ["SET TIME ZONE 'UTC'", 'SET SESSION TimeZone TO UTC'],
    ["PRAGMA enable_profiling = 'json'", 'SET enable_profiling = json'],
    ['RESET threads', 'SET threads TO DEFAULT'],
    ['EXPLAIN ANALYZE (FROM t)', 'EXPLAIN (ANALYZE) FROM t'],
    ["DESCRIBE 'a.csv'", "SHOW FROM 'a.csv'"],
    ["COPY t TO 'a' WITH CSV HEADER DELIMITER AS ';'", "COPY t TO 'a' (FORMAT csv, HEADER, DELIMITER ';')"],
  ])('%s', (sql, plain) => {
    expect(shape(sql)).toEqual(shape(plain));
  });
});

describe('queries', () => {
  it('tells a query in parentheses from an expression or a join that starts with one', () => {
    expect(parseItem('((SELECT 1) + 1)').name).toBe('+');
    expect(parseItem('(((SELECT 1)) UNION SELECT 2)').query.body.kind).toBe('setOperation');
    expect(parseItem('a IN ((SELECT 1), 2)').items).toHaveLength(2);
    expect(statement('FROM ((SELECT 1) a CROSS JOIN b)').body.from[0].kind).toBe('join');
  });

  it('keeps a LIMIT under the clauses outside its parentheses', () => {
    expect(statement('(FROM t LIMIT 3) ORDER BY a')).toMatchObject({
      limit: undefined,
      body: { limit: { value: '3' } },
    });
  });

  it('reads every clause of a SELECT', () => {
    const query = statement(`
      WITH RECURSIVE r(n) AS NOT MATERIALIZED (VALUES (1)), s AS MATERIALIZED (FROM r)
      SELECT DISTINCT ON (a) t.* EXCLUDE (b) REPLACE (c + 1 AS c) RENAME d AS e
      FROM 'a.csv' t ASOF LEFT JOIN u USING (k) NATURAL SEMI JOIN v, LATERAL unnest(l) WITH ORDINALITY x(y, z)
      WHERE p GROUP BY a, GROUPING SETS ((), (b, c), ROLLUP (d, (e, f))) HAVING q
      WINDOW w AS (PARTITION BY a ORDER BY b GROUPS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE TIES)
      QUALIFY r ORDER BY ALL DESC NULLS FIRST`);
    expect(query).toMatchObject({
      with: { recursive: true, tables: [{ columns: ['n'], materialized: false }, { materialized: true }] },
      orderBy: [{ expression: { kind: 'star' }, direction: 'desc', nulls: 'first' }],
    });
    const star = {
      qualifier: ['t'],
      exclude: [name('b')],
      replace: [{ column: { name: 'c' } }],
      rename: [{ name: 'e' }],
    };
    const rollup = { kind: 'rollup', elements: [{ keys: [name('d')] }, { keys: [name('e'), name('f')] }] };
    const frame = {
      unit: 'groups',
      start: { kind: 'preceding' },
      end: { kind: 'unboundedFollowing' },
      exclude: 'ties',
    };
    expect(query.body).toMatchObject({
      distinct: true,
      distinctOn: [name('a')],
      items: [{ expression: star }],
      from: [
        { type: 'semi', condition: { kind: 'natural' }, left: { type: 'left', asof: true, left: { path: 'a.csv' } } },
        { kind: 'function', lateral: true, withOrdinality: true, alias: { name: 'x', columns: ['y', 'z'] } },
      ],
      where: name('p'),
      groupBy: [{ keys: [name('a')] }, { elements: [{ keys: [] }, { keys: [name('b'), name('c')] }, rollup] }],
      having: name('q'),
      windows: [{ name: 'w', window: { partitionBy: [name('a')], frame } }],
      qualify: name('r'),
    });
  });

  it('flattens a run of one set operation', () => {
    const { body } = statement('FROM a UNION ALL FROM b UNION ALL FROM c UNION ALL BY NAME FROM d');
    expect(body).toMatchObject({ byName: true, operands: [{ body: { byName: false, operands: [{}, {}, {}] } }, {}] });
  });

  it('turns WITHIN GROUP into an argument and keeps its direction', () => {
    expect(parseItem('percentile_cont(0.9) WITHIN GROUP (ORDER BY x DESC) FILTER (WHERE p)')).toMatchObject({
      name: 'quantile_cont',
      arguments: [name('x'), { value: '0.9' }],
      orderBy: [{ direction: 'desc' }],
      filter: name('p'),
    });
  });

  it('reads nested types', () => {
    const map = {
      name: 'map',
      children: [{ type: { name: 'text' } }, { type: { name: 'decimal', arguments: [9, 2] } }],
    };
    expect(parseItem('x::STRUCT(m MAP(TEXT, DECIMAL(9, 2)))[]').type).toMatchObject({
      name: 'list',
      children: [{ type: { name: 'struct', children: [{ name: 'm', type: map }] } }],
    });
  });
});

describe('statements', () => {
  it.each([
    [
      'CREATE OR REPLACE TEMP TABLE s.t (a INT PRIMARY KEY, b TEXT DEFAULT 0 NOT NULL, UNIQUE (a, b),)',
      {
        name: name('s', 't'),
        onExisting: 'replace',
        temporary: true,
        columns: [{ notNull: false }, { notNull: true, default: { value: '0' } }],
        keys: [{ primary: true }, { primary: false, columns: [{ name: 'a' }, { name: 'b' }] }],
      },
    ],
    ['CREATE TABLE IF NOT EXISTS t (a) AS FROM u', { onExisting: 'ignore', aliases: ['a'], query: { kind: 'query' } }],
    ['CREATE VIEW v (a) AS  (SELECT  1) -- note', { aliases: ['a'], text: '(SELECT  1)', materialized: false }],
    ['CREATE SCHEMA c.s', { kind: 'createSchema', name: name('c', 's') }],
    ['CREATE UNIQUE INDEX i ON t (a DESC)', { unique: true, table: name('t'), keys: [name('a')] }],
    [
      'DROP VIEW IF EXISTS a, b CASCADE',
      { object: 'view', ifExists: true, names: [name('a'), name('b')], cascade: true },
    ],
    ["ATTACH ':memory:' AS c", { kind: 'attach', name: 'c' }],
    ['DETACH DATABASE IF EXISTS c', { kind: 'detach', name: 'c', ifExists: true }],
    ['USE c.s', { kind: 'use', name: name('c', 's') }],
    [
      'INSERT INTO t (a) VALUES (DEFAULT)',
      { columns: [{ name: 'a' }], query: { body: { rows: [[{ kind: 'default' }]] } } },
    ],
    ['WITH w AS (FROM u) INSERT INTO t BY NAME (FROM w)', { byName: true, columns: [], with: { tables: [{}] } }],
    ['INSERT INTO t DEFAULT VALUES', { kind: 'insert', query: undefined }],
    ['UPDATE t x SET a = 1 FROM u WHERE p', { table: { alias: { name: 'x' } }, from: [{}], where: name('p') }],
    ['DELETE FROM t USING u, v WHERE p', { using: [{}, {}], where: name('p') }],
    ['PRAGMA table_info(t)', { kind: 'pragma', arguments: [{ value: 't' }] }],
    ['SHOW ALL TABLES', { subject: 'allTables' }],
    ['SHOW TABLES FROM s', { subject: 'tables', from: name('s') }],
    ['DESCRIBE s.t', { kind: 'describe', target: name('s', 't') }],
    ['EXPLAIN (FORMAT json) FROM t', { analyze: false, options: [{ name: 'format', value: { value: 'json' } }] }],
    [
      'COPY (FROM t) TO $1 (PARTITION_BY (a))',
      { path: { id: 1 }, options: [{ value: { arguments: [{ value: 'a' }] } }] },
    ],
    ["COPY t (a) FROM 'f'", { direction: 'from', columns: [{ name: 'a' }], path: { value: 'f' } }],
  ])('%s', (sql, expected) => {
    expect(statement(sql)).toMatchObject(expected);
  });

  it('splits a text at semicolons', () => {
    const text = "; SELECT ';';; FROM t ";
    expect(parse(text).map(({ span }) => text.slice(span.start, span.end))).toEqual(["SELECT ';'", 'FROM t']);
    expect(parse(' -- nothing')).toEqual([]);
  });
});
