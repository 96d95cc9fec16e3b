import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { fingerprint } from '../src/sql/fingerprint.ts';
import { parse } from '../src/sql/parse.ts';
import { columnName } from '../src/sql/print.ts';
import { parseItem } from './support/syntax.ts';

const key = (sql) => fingerprint(sql).key;

it('lists each distinct literal once, decoded', () => {
  expect(fingerprint(`SELECT t1."5", 'a''b', 1_0, $2, 1_0, 2.50 /* 3 */ -- '`).literals).toEqual([
    { type: 'string', value: "a'b" },
    { type: 'integer', value: '10' },
    { type: 'decimal', value: '2.50' },
  ]);
  const numbers = Array.from({ length: 40 }, (_, index) => index).join();
  expect(fingerprint(`${numbers},${numbers}`).literals).toHaveLength(40);
});

it('gives one key to each class of literal', () => {
  const classes = [
    ['0', '2147483647', '00000000000000000001'],
    ['2147483648'],
    ['2147483649', '9223372036854775807'],
    ['9223372036854775808'],
    ['9223372036854775809', `${2n ** 127n - 1n}`],
    [`${2n ** 127n}`],
    [`${2n ** 128n - 1n}`],
    [`${2n ** 128n}`, '9'.repeat(100)],
    ['1.25', '0.00'],
    ['12.5'],
    ['12.25', '1_0.00'],
    ['1e3', '2.5E-7'],
    ["''", "E'\\n'", '$$1$$'],
  ];
  const keys = classes.map((members) => new Set(members.map((literal) => key(`SELECT ${literal}`))));
  expect(keys.map(({ size }) => size)).toEqual(classes.map(() => 1));
  expect(new Set(keys.flatMap((set) => [...set])).size).toBe(classes.length);
});

it('tells equal literals from different ones', () => {
  expect(key('SELECT a + 1 GROUP BY a + 1')).toBe(key('SELECT a + 2 GROUP BY a + 2'));
  expect(key('SELECT a + 1 GROUP BY a + 1')).not.toBe(key('SELECT a + 1 GROUP BY a + 2'));
});

it('cannot be imitated by a text that spells a key', () => {
  expect(key(key('SELECT 1'))).not.toBe(key('SELECT 1'));
});

it('reports the literals that are baked into the tree or spelled in a name', () => {
  expect(parse("SELECT 7::decimal(9, 2) AS 'x', 9 FROM 'f.csv'")[0].bakedLiterals).toEqual(new Set([1, 2, 3, 4]));
  expect(parse('CREATE VIEW v AS SELECT 1')[0].bakedLiterals).toEqual(new Set([0]));
  const used = new Set();
  columnName(parseItem("f(1, 'a')"), used);
  expect(used).toEqual(new Set([0, 1]));
});

it('parses texts with one key to one tree, where the baked literals agree', async () => {
  const templates = [
    'SELECT #, # + a, -# FROM t WHERE b IN (#, #) AND c LIKE @ ORDER BY # LIMIT #',
    'SELECT a::decimal(#, #), INTERVAL # DAY, INTERVAL @, DATE @, {@: #} AS @ FROM @',
    'SELECT EXTRACT(@ FROM d), l[#:#], sum(a) OVER (ROWS # PRECEDING) FROM f(@, n = #) AS @',
    'COPY t TO @ (DELIMITER @, SKIP #); SET a = #; CREATE VIEW v AS SELECT @',
  ];
  const choices = fc.array(fc.nat(3), { minLength: 12, maxLength: 12 });
  const values = fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 });
  const strings = ["'a'", "'b'", "E'\\''", '$$ -- $$', "''''''"];
  const fill = (template, picks, chosen) => {
    let slot = 0;
    return template.replace(/[#@]/g, (mark) => (mark === '#' ? chosen[picks[slot++]] : strings[chosen[picks[slot++]]]));
  };
  const shape = (text) => {
    const { literals } = fingerprint(text);
    return JSON.stringify(parse(text), (property, node) => {
      if (property === 'span') return undefined;
      if (node?.kind !== 'literal' || node.index === undefined) return node;
      expect(node).toMatchObject(literals[node.index]);
      return node.index;
    });
  };
  let compared = 0;
  const property = fc.property(fc.constantFrom(...templates), choices, values, values, (template, picks, ...chosen) => {
    const [first, second] = chosen.map((each) => fill(template, picks, each));
    const [one, other] = [fingerprint(first), fingerprint(second)];
    expect(one.key).toBe(other.key);
    const baked = [...parse(first)[0].bakedLiterals];
    if (baked.some((index) => one.literals[index].value !== other.literals[index].value)) return;
    compared++;
    expect(shape(first)).toBe(shape(second));
  });
  await fc.assert(property, { seed: 2, numRuns: 1000 });
  expect(compared).toBeGreaterThan(250);
});
