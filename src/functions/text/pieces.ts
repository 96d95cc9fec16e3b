import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { BIGINT, BLOB, INTEGER, listOf, VARCHAR } from '../../types/sql-type.ts';
import { type Example, type Lowering, routine, scalar } from '../define.ts';
import { callForPiece, characterCount, LENGTHS, sliceCharacters } from './views.ts';

/** Far beyond any text, and small enough that sums of places cannot wrap. */
const FARTHEST = 1n << 61n;

const bounded = (b: Builder, place: Register) => b.min(b.max(place, -FARTHEST), FARTHEST);

/** A place that counts back from the end where `fromEnd` holds. Only those rows have their characters counted. */
function placeIn(b: Builder, text: Register, fromEnd: Register, backward: Register, forward: Register): Register {
  return b.select(
    fromEnd,
    b.add(
      b.under(fromEnd, () => characterCount(b, text)),
      backward,
    ),
    forward,
  );
}

const substring: Lowering = (b, [text, start, length]) => {
  const from = bounded(b, start);
  const anchor = placeIn(b, text, b.less(from, 0), from, b.subtract(from, 1));
  const other = length ? b.add(anchor, bounded(b, length)) : b.constant('i64', FARTHEST);
  return sliceCharacters(b, text, b.min(anchor, other), b.max(anchor, other));
};

const byteCount: Lowering = (b, [bytes]) => b.convert(b.textLength(bytes), 'i64');

const trimming = (name: string, where: string, example: Example, ends: { left: boolean; right: boolean }) =>
  scalar(name, {
    total: true,
    doc: `Removes any of the \`characters\` from ${where}. By default those are spaces, which tabs and line ends are not.`,
    examples: [example],
    takes: { text: VARCHAR, characters: VARCHAR },
    optional: 1,
    returns: VARCHAR,
    lower: (b, args) => callForPiece(b, 'text.trim', args, ends),
  });

export const pieces = [
  scalar('length', {
    total: true,
    doc: 'The number of characters, meaning Unicode code points.',
    aliases: ['len', 'char_length', 'character_length'],
    examples: [["length('héllo')", '5']],
    takes: { text: VARCHAR },
    returns: BIGINT,
    lower: (b, [text]) => characterCount(b, text),
  }),
  scalar('strlen', {
    total: true,
    doc: 'The number of bytes.',
    examples: [["strlen('héllo')", '6']],
    takes: { text: VARCHAR },
    returns: BIGINT,
    lower: byteCount,
  }),
  scalar('octet_length', {
    doc: 'The number of bytes.',
    examples: [["octet_length('\\x00\\xFF'::BLOB)", '2']],
    overloads: [
      { takes: { bytes: BLOB }, returns: BIGINT, lower: byteCount },
      { takes: { text: VARCHAR }, returns: BIGINT, lower: byteCount },
    ],
  }),
  scalar('bit_length', {
    doc: 'The number of bits.',
    examples: [["bit_length('é')", '16']],
    takes: { text: VARCHAR },
    returns: BIGINT,
    lower: (b, [text]) => b.multiply(b.convert(b.textLength(text), 'i64'), 8),
  }),
  scalar('unicode', {
    doc: 'The code of the first character, or -1 for the empty text.',
    aliases: ['ord'],
    examples: [["unicode('é')", '233']],
    takes: { text: VARCHAR },
    returns: INTEGER,
    lower: routine('text.first_code_point'),
  }),
  scalar('ascii', {
    doc: 'The code of the first character, or 0 for the empty text.',
    examples: [["ascii('Abc')", '65']],
    takes: { text: VARCHAR },
    returns: INTEGER,
    lower: (b, args) => b.max(b.call('text.first_code_point', args, 'i32'), 0),
  }),
  scalar('substring', {
    total: true,
    doc: 'The characters from `start`, which counts from 1 or back from -1. A negative `length` takes those before it.',
    aliases: ['substr'],
    examples: [
      ["substring('héllo', 2, 3)", 'éll'],
      ["substring('hello', -2)", 'lo'],
      ["substring('hello' FROM 0 FOR 3)", 'he'],
    ],
    takes: { text: VARCHAR, start: BIGINT, length: BIGINT },
    optional: 1,
    returns: VARCHAR,
    lower: substring,
  }),
  scalar('left', {
    total: true,
    doc: 'The first `count` characters or, where it is negative, all but that many at the end.',
    examples: [
      ["left('hello', 2)", 'he'],
      ["left('hello', -2)", 'hel'],
    ],
    takes: { text: VARCHAR, count: BIGINT },
    returns: VARCHAR,
    lower(b, [text, count]) {
      const end = bounded(b, count);
      return sliceCharacters(b, text, b.constant('i64', 0), placeIn(b, text, b.less(end, 0), end, end));
    },
  }),
  scalar('right', {
    total: true,
    doc: 'The last `count` characters or, where it is negative, all but that many at the start.',
    examples: [
      ["right('hello', 2)", 'lo'],
      ["right('hello', -2)", 'llo'],
    ],
    takes: { text: VARCHAR, count: BIGINT },
    returns: VARCHAR,
    lower(b, [text, count]) {
      const begin = b.subtract(0, bounded(b, count));
      return sliceCharacters(
        b,
        text,
        placeIn(b, text, b.lessOrEqual(begin, 0), begin, begin),
        b.constant('i64', LENGTHS.max),
      );
    },
  }),
  trimming('trim', 'both ends', ["trim('  a b ')", 'a b'], { left: true, right: true }),
  trimming('ltrim', 'the start', ["ltrim('00120', '0')", '120'], { left: true, right: false }),
  trimming('rtrim', 'the end', ["rtrim('1.500', '0.')", '1.5'], { left: false, right: true }),
  scalar('split_part', {
    total: true,
    doc: 'One of the pieces between separators, counted from 1 or back from -1. Where there is none, the empty text.',
    examples: [
      ["split_part('a,b,c', ',', 2)", 'b'],
      ["split_part('a,b,c', ',', -1)", 'c'],
    ],
    takes: { text: VARCHAR, separator: VARCHAR, number: BIGINT },
    returns: VARCHAR,
    lower: (b, args) => callForPiece(b, 'text.split_part', args),
  }),
  scalar('string_split', {
    doc: 'The pieces between separators. An empty separator gives the characters, and NULL leaves the text whole.',
    aliases: ['str_split', 'string_to_array', 'split'],
    examples: [["string_split('a,b,,c', ',')", "[a, b, '', c]"]],
    takes: { text: VARCHAR, separator: VARCHAR },
    returns: listOf(VARCHAR),
    lowerNullable: (b, [text, separator]) => ({
      data: b.under(text.valid, () => b.call('text.split', [text.data, separator.data, separator.valid], 'str')),
      valid: text.valid,
    }),
  }),
];
