import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MorselError } from '../src/errors.ts';
import { excerpt } from '../src/sql/excerpt.ts';
import { parse } from '../src/sql/parse.ts';
import { columnName } from '../src/sql/print.ts';
import { parseError, parseItem } from './support/syntax.ts';

describe('syntax errors', () => {
  // The span is marked with « and ».
  it.each([
    ['«SELEC» 1', 'a statement'],
    ['SELECT «FROM» t', 'an expression to select'],
    ['SELECT 1 + «»', 'an expression, but found the end'],
    ['SELECT (1 «2»)', '")"'],
    ['SELECT f(a «b»)', '"," or ")"'],
    ['SELECT a FROM «order»', 'double quotes'],
    ['SELECT a FROM t JOIN u «WHERE» p', 'ON or USING'],
    ['SELECT a FROM t GROUP «a»', 'BY'],
    ['SELECT a < b «<» c', 'do not chain'],
    ['SELECT d + 30 «days»', 'INTERVAL 30 DAY'],
    ['SELECT CASE WHEN a THEN b «FROM» t', 'WHEN, ELSE or END'],
    ["SELECT «'»abc", 'never ends'],
    ['SELECT «"»abc', 'never ends'],
    ['SELECT «$a$» $b$', 'never ends'],
    ['SELECT «/*» /* */', 'never ends'],
    ['SELECT «0x1F»', 'decimal digits'],
    ['SELECT «`»a`', 'double quotes'],
    [String.raw`SELECT «E'\xff'»`, 'UTF-8'],
    [String.raw`SELECT «E'\ud800'»`, 'surrogate'],
    ['SELECT «$0»', 'from $1'],
    ['SELECT ?, «$1»', 'one style'],
    ['SELECT f(a => 1, «2»)', 'come last'],
    ['SELECT sum(a) OVER («ROWS 1 FOLLOWING»)', 'starts before it ends'],
    ['VALUES (1, 2), «(3)»', 'Expected 2 values'],
    ['FROM t LIMIT 1 «LIMIT» 2', 'the end of the statement'],
    ['CREATE TABLE t (a INT PRIMARY KEY, «PRIMARY KEY (a)»)', 'one PRIMARY KEY'],
  ])('%s', (marked, message) => {
    const span = { start: marked.indexOf('«'), end: marked.indexOf('»') - 1 };
    const error = parseError(marked.replace(/[«»]/g, ''));
    expect(error).toMatchObject({ code: 'SYNTAX', span, message: expect.stringContaining(message) });
  });

  it('gives only typed errors for any run of tokens', async () => {
    const tokens = `select from where with as ( ( ) ) [ ] { } , . : :: * - = not in between and case when end
      over join on order by group interval day values insert into create table set copy to explain
      a b 1 'x' $1 ; union`;
    const words = fc.array(fc.constantFrom(...tokens.split(/\s+/)), { maxLength: 12 });
    const property = fc.property(fc.constantFrom('', 'SELECT ', 'FROM '), words, (start, rest) => {
      try {
        parse(start + rest.join(' '));
        return true;
      } catch (error) {
        return error instanceof MorselError && error.span.start <= error.span.end;
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 10_000 });
  });
});

it.each([
  ['ALTER TABLE t ADD PRIMARY KEY (a)', 'constraint'],
  ['FROM t USING SAMPLE 5 REPEATABLE (1)', 'REPEATABLE'],
  ['BEGIN', 'BEGIN'],
  ['FROM a POSITIONAL JOIN b', 'POSITIONAL JOIN'],
  ['FROM t LIMIT 5%', 'percentage'],
  ['FROM t FETCH FIRST 2 ROWS WITH TIES', 'WITH TIES'],
  ['SELECT a COLLATE nocase', 'COLLATE'],
  ["SELECT a LIKE ANY (['x'])", 'LIKE ANY'],
  ['DELETE FROM t RETURNING *', 'RETURNING'],
  ['CREATE TABLE t (a INT, FOREIGN KEY (a) REFERENCES u)', 'FOREIGN KEY'],
  ["ATTACH 'file.db' AS f", 'ATTACH'],
])('names what is unsupported in %s', (sql, feature) => {
  expect(parseError(sql)).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining(feature) });
});

describe('excerpt', () => {
  it('draws carets under the span, on its line', () => {
    const sql = 'SELECT a\r\n\tFROM order\nWHERE p';
    expect(excerpt(sql, parseError(sql).span)).toBe('LINE 2:  FROM order\n              ^^^^^');
  });

  it('points past the last token at the end of the text', () => {
    expect(excerpt('1 +\n\n', { start: 5, end: 5 })).toBe('LINE 1: 1 +\n           ^');
  });

  it('allows for wide characters', () => {
    expect(excerpt('東京 x', { start: 3, end: 4 })).toBe('LINE 1: 東京 x\n             ^');
  });

  it('shows only the nearby part of a long line', () => {
    const [line, carets] = excerpt(`${'a'.repeat(500)}!${'b'.repeat(500)}`, { start: 500, end: 501 }).split('\n');
    expect(line).toMatch(/^LINE 1: \.\.\.a{60}!b{59}\.\.\.$/);
    expect(carets.indexOf('^')).toBe(line.indexOf('!'));
  });
});

describe('size', () => {
  const series = (count, item, separator) => Array.from({ length: count }, (_, index) => item(index)).join(separator);

  it('reads long lists and chains', () => {
    expect(parseItem(`a IN (${series(100_000, String, ',')})`).items).toHaveLength(100_000);
    expect(parse(`VALUES ${series(10_000, (n) => `(${n}, 'r${n}')`, ',')}`)[0].body.rows).toHaveLength(10_000);
    expect(parseItem(`CASE ${series(1000, (n) => `WHEN a = ${n} THEN 1`, ' ')} END`).arms).toHaveLength(1000);
    expect(parseItem(series(50_000, (n) => `a = ${n}`, ' OR ')).operands).toHaveLength(50_000);
    expect(parse(series(10_000, (n) => `SELECT ${n}`, ' UNION ALL '))[0].body.operands).toHaveLength(10_000);
    expect(columnName(parseItem(series(50_000, String, '+')))).toMatch(/\+ 49999\)$/);
  });

  it.each([
    ['SELECT ', '(', '1', ')'],
    ['SELECT ', '- ', '1', ''],
    ['SELECT ', 'NOT ', 'a', ''],
    ['SELECT ', 'f(', '1', ')'],
    ['SELECT ', '[', '1', ']'],
    ['SELECT ', '{a: ', '1', '}'],
    ['SELECT ', 'a IN (', '1', ')'],
    ['SELECT ', 'a.f().g(a ORDER BY ', '1', ')'],
    ['SELECT ', 'f() OVER (ORDER BY ', '1', ')'],
    ['SELECT ', 'INTERVAL (', '1', ') DAY'],
    ['SELECT ', 'CASE ', 'a', ' WHEN 1 THEN 2 WHEN 3 THEN 4 END'],
    ['SELECT ', '(SELECT ', '1', ')'],
    ['SELECT a::', 'STRUCT(a ', 'INT', ')'],
    ['SELECT a::', '', 'INT', '[]'],
    ['', '(', 'SELECT 1', ')'],
    ['', 'WITH w AS (', 'SELECT 1', ') FROM w'],
    ['FROM ', '(FROM ', 't', ')'],
    ['FROM ', 'f((FROM ', 't', '))'],
    ['FROM ', 't JOIN ', 't', ' ON p'],
    ['FROM t GROUP BY ', 'GROUPING SETS (', 'a', ')'],
  ])('bounds the nesting of %s%s%s%s', (start, opening, core, closing) => {
    const nest = (depth) => start + opening.repeat(depth) + core + closing.repeat(depth);
    const [{ body }] = parse(nest(150));
    expect(columnName(body.items[0].expression).length).toBeLessThan(100_000);
    expect(parseError(nest(5000)).code).toBe('LIMIT');
  });

  it('refuses more than 64 MB, and more tokens than the heap would bear', () => {
    expect(parseError(' '.repeat(64 * 1024 * 1024 + 1)).code).toBe('LIMIT');
    expect(parseError(';'.repeat(1_000_001)).code).toBe('LIMIT');
  });
});
