import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { open } from '../../src/index.ts';
import { sample } from './differential.ts';

/** A pattern's first thousand texts go to RE2, and later ones to the backtracker if the pattern is simple. */
const ROWS_FOR_RE2 = 999;
const PATTERNS = 200;

const db = open({ threads: 1, tier: 'interpreted' });
afterAll(() => db.close());

const joined = (part, maxLength, glue = '') => fc.array(part, { maxLength }).map((parts) => parts.join(glue));
const inTurn = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const ATOMS = String.raw`a a a b b B 1 / . . \. \d \w \s \S \W \n [ab] [^a] [^/] [a-z1] []a] [a\]] [[:alpha:]] ] } é \x61`;
const QUANTIFIERS = [
  '',
  '',
  '',
  '',
  '*',
  '+',
  '+',
  '?',
  '*?',
  '+?',
  '??',
  '{2}',
  '{1,}',
  '{0,2}',
  '{1,2}?',
  '{,2}',
  '{01}',
];

const { alternatives } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 2 },
    { weight: 8, arbitrary: inTurn(fc.constantFrom(...ATOMS.split(' ')), fc.constantFrom(...QUANTIFIERS)) },
    { weight: 1, arbitrary: fc.constantFrom('^', '$', '\\b') },
    {
      weight: 3,
      arbitrary: inTurn(
        fc.constantFrom('(', '(', '(?:'),
        tie('alternatives'),
        fc.constantFrom(')', ')', ')', ')?', ')?', ')??', ')+'),
      ),
    },
  ),
  alternatives: fc.oneof(joined(tie('term'), 4), joined(tie('term'), 4), joined(joined(tie('term'), 3), 3, '|')),
}));

const CALLS = `[regexp_matches(text, $1, $2), regexp_full_match(text, $1, $2)], regexp_extract(text, $1, 1, $2),
  regexp_extract(text, $1, 2, $2), regexp_extract_all(text, $1, 0, $2), regexp_split_to_array(text, $1, $2),
  regexp_extract_all(text, '(?:' || $1 || ')()', 1, $2), regexp_replace(text, $1, '<\\0>', 'g' || $2)`;

test('a pattern gives the same results once it is used often', async () => {
  const texts = sample(joined(fc.constantFrom(...'aaaabbbAB1/. _]\n'), 10), ROWS_FOR_RE2 - 2);
  texts.push('aé b', 'ab'.repeat(200));
  await db.register('texts', { text: [...texts, ...texts] });
  for (const [pattern, options] of sample(fc.tuple(alternatives, fc.constantFrom('', '', 'i', 's')), PATTERNS)) {
    // With random(), the calls run for each row, and not once for each entry of a dictionary.
    const query = `SELECT (${CALLS})::VARCHAR FROM (SELECT CASE WHEN random() < 2 THEN text END AS text FROM texts)`;
    const rows = (await db.query(query, [pattern, options]).values()).flat();
    const differences = texts.flatMap((text, index) => {
      const [early, late] = [rows[index], rows[index + texts.length]];
      return early === late ? [] : [{ pattern, options, text, early, late }];
    });
    expect(differences.slice(0, 1)).toEqual([]);
  }
});

test('a pattern that makes backtracking explode is still quick', async () => {
  const pattern = `${'a*'.repeat(40)}[bc]`;
  const query = `SELECT count_if(regexp_matches(repeat('a', 100) || if(i % 2 = 0, 'xb', 'x'), $1)) FROM range(4000) AS t(i)`;
  expect(await db.query(query, [pattern]).values()).toEqual([[2000]]);
});
