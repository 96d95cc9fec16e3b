import { BIGINT, BOOLEAN, VARCHAR } from '../../types/sql-type.ts';
import { type Example, type Lowering, routine, scalar } from '../define.ts';
import { LENGTHS } from './views.ts';

const TEXT_AND_PATTERN = { text: VARCHAR, pattern: VARCHAR };

const like =
  (ignoresCase: boolean, negated: boolean): Lowering =>
  (b, [text, ...pattern]) => {
    const subject = ignoresCase ? b.call('text.lower', [text], 'str') : text;
    const matches = b.call('text.like', [subject, ...pattern], 'bool', { lowerCase: ignoresCase });
    return negated ? b.not(matches) : matches;
  };

const likeOperator = (name: string, doc: string, example: Example, lower: Lowering) =>
  scalar(name, { total: true, doc, examples: [example], takes: TEXT_AND_PATTERN, returns: BOOLEAN, lower });

const likeWithEscape = (name: string, operator: string, example: Example, lower: Lowering) =>
  scalar(name, {
    doc: `${operator} with ESCAPE: the character after \`escape\` stands for itself.`,
    examples: [example],
    takes: { ...TEXT_AND_PATTERN, escape: VARCHAR },
    returns: BOOLEAN,
    lower,
  });

export const matching = [
  likeOperator(
    '~~',
    'LIKE: `%` stands for any characters, and `_` for one. There is no escape unless ESCAPE names one.',
    ["'morsel' LIKE 'm_r%l'", 'true'],
    like(false, false),
  ),
  likeOperator('!~~', 'NOT LIKE.', ["'morsel' NOT LIKE '%se%'", 'false'], like(false, true)),
  likeOperator('~~*', 'ILIKE: LIKE in any letter case.', ["'École' ILIKE 'éC%'", 'true'], like(true, false)),
  likeOperator('!~~*', 'NOT ILIKE.', ["'École' NOT ILIKE '%LE'", 'false'], like(true, true)),
  likeWithEscape('like_escape', 'LIKE', ["'50%' LIKE '%!%' ESCAPE '!'", 'true'], like(false, false)),
  likeWithEscape('not_like_escape', 'NOT LIKE', ["not_like_escape('50', '%!%', '!')", 'true'], like(false, true)),
  likeWithEscape('ilike_escape', 'ILIKE', ["'A_b' ILIKE 'a!_B' ESCAPE '!'", 'true'], like(true, false)),
  likeWithEscape('not_ilike_escape', 'NOT ILIKE', ["not_ilike_escape('Axb', 'a!_B', '!')", 'true'], like(true, true)),
  likeOperator(
    '~~~',
    'GLOB: `*` stands for any characters, `?` for one, and `[a-c]` or `[!a-c]` for one in or outside a set.',
    ["'data7.csv' GLOB 'data[0-9].*'", 'true'],
    routine('text.glob'),
  ),
  scalar('contains', {
    total: true,
    doc: 'Whether `part` is in the text.',
    examples: [["contains('morsel', 'rse')", 'true']],
    takes: { text: VARCHAR, part: VARCHAR },
    returns: BOOLEAN,
    lower: routine('text.contains'),
  }),
  scalar('starts_with', {
    total: true,
    doc: 'Whether the text begins with `prefix`.',
    aliases: ['prefix', '^@'],
    examples: [["starts_with('morsel', 'mor')", 'true']],
    takes: { text: VARCHAR, prefix: VARCHAR },
    returns: BOOLEAN,
    lower: routine('text.starts_with'),
  }),
  scalar('ends_with', {
    total: true,
    doc: 'Whether the text ends with `suffix`.',
    aliases: ['suffix'],
    examples: [["ends_with('morsel', 'sel')", 'true']],
    takes: { text: VARCHAR, suffix: VARCHAR },
    returns: BOOLEAN,
    lower: routine('text.ends_with'),
  }),
  scalar('strpos', {
    total: true,
    doc: 'Where `part` first begins, in characters from 1, or 0 if nowhere.',
    aliases: ['instr', 'position'],
    examples: [
      ["strpos('héllo', 'l')", '3'],
      ["position('x' IN 'hello')", '0'],
    ],
    takes: { text: VARCHAR, part: VARCHAR },
    returns: BIGINT,
    lower: (b, args) => b.convert(b.assume(b.call('text.position', args, 'i32'), LENGTHS), 'i64'),
  }),
  scalar('levenshtein', {
    doc: 'The fewest insertions, deletions and substitutions of bytes that turn one text into the other.',
    aliases: ['editdist3'],
    examples: [["levenshtein('kitten', 'sitting')", '3']],
    takes: { first: VARCHAR, second: VARCHAR },
    returns: BIGINT,
    lower: routine('text.levenshtein'),
  }),
  scalar('hamming', {
    doc: 'The number of bytes that differ between two texts of one length.',
    aliases: ['mismatches'],
    examples: [["hamming('duck', 'luck')", '1']],
    takes: { first: VARCHAR, second: VARCHAR },
    returns: BIGINT,
    lower(b, [first, second]) {
      b.fail(b.notEqual(b.textLength(first), b.textLength(second)), 'INPUT', 'hamming takes texts of equal length');
      return b.call('text.mismatches', [first, second], 'i64');
    },
  }),
];
