import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { MorselError } from '../../errors.ts';
import { BOOLEAN, INTEGER, listOf, structOf, VARCHAR } from '../../types/sql-type.ts';
import { type Overload, routine, type ScalarBody, scalar } from '../define.ts';
import { callForPiece } from './views.ts';

const SEARCH = { text: VARCHAR, pattern: VARCHAR };

/** The inputs of a routine that extracts a group, by default the whole match. */
const withGroup = (b: Builder, [text, pattern, group, options]: readonly (Register | undefined)[]): Register[] =>
  [text, pattern, options ?? b.text(''), group ?? b.constant('i32', 0)].filter((input) => input !== undefined);

/** The texts of a packed list, or undefined if one is NULL. */
function unpackTexts(packed: Uint8Array): string[] | undefined {
  const bytes = Buffer.from(packed.buffer, packed.byteOffset, packed.length);
  const count = bytes.length === 0 ? 0 : bytes.readUInt32LE(0);
  if (bytes.subarray(4, 4 + count).includes(0)) return undefined;
  const endOf = (index: number) => 4 + count * 5 + (index < 0 ? 0 : bytes.readUInt32LE(4 + count + index * 4));
  return Array.from({ length: count }, (_, index) => bytes.toString('utf8', endOf(index - 1), endOf(index)));
}

const extractNamedGroups: Overload<ScalarBody> = {
  signature: '(text VARCHAR, pattern VARCHAR, names constant VARCHAR[][, options VARCHAR]) → STRUCT',
  resolve(args, { span }) {
    const list = args[2]?.type;
    if (list?.id !== 'LIST' || list.element.id !== 'VARCHAR' || args.length > 4) return undefined;
    const packed = args[2].constant();
    const names = packed instanceof Uint8Array ? unpackTexts(packed) : undefined;
    if (!names?.length || new Set(names.map((name) => name.toLowerCase())).size < names.length) {
      throw new MorselError('BIND', 'regexp_extract takes a constant list of distinct names for the groups', { span });
    }
    return {
      parameters: [VARCHAR, VARCHAR, list, VARCHAR].slice(0, args.length),
      returns: structOf(names.map((name) => ({ name, type: VARCHAR }))),
      lower: (b, [text, pattern, , ...options]) =>
        b.call('regex.extract_groups', [text, pattern, ...options], 'str', { count: names.length }),
    };
  },
};

export const regex = [
  scalar('regexp_matches', {
    total: true,
    doc: 'Whether a regular expression, in the syntax of RE2, matches anywhere; also written `text ~ pattern`. Options: `i` ignores case, `s` lets `.` match a line end, and `l` takes the pattern literally.',
    examples: [
      ["regexp_matches('order 66', '\\d+')", 'true'],
      ["regexp_matches('Morsel', '^m', 'i')", 'true'],
    ],
    takes: { ...SEARCH, options: VARCHAR },
    optional: 1,
    returns: BOOLEAN,
    lower: routine('regex.search'),
  }),
  scalar('regexp_full_match', {
    total: true,
    doc: 'Whether a regular expression matches the whole text; also written SIMILAR TO.',
    examples: [
      ["regexp_full_match('order 66', '\\d+')", 'false'],
      ["'abc' SIMILAR TO 'a.*'", 'true'],
    ],
    takes: { ...SEARCH, options: VARCHAR },
    optional: 1,
    returns: BOOLEAN,
    lower: routine('regex.full_match'),
  }),
  scalar('regexp_extract', {
    total: true,
    doc: 'The first match, or a group of it, or a struct of its groups. With no match it gives the empty text or, under the option `k`, the whole text.',
    examples: [
      ["regexp_extract('order 66', '\\d+')", '66'],
      ["regexp_extract('ann@example.org', '@(\\w+)', 1)", 'example'],
      ["regexp_extract('3x4', '(\\d)x(\\d)', ['w', 'h'])", "{'w': 3, 'h': 4}"],
    ],
    overloads: [
      {
        takes: { ...SEARCH, group: INTEGER, options: VARCHAR },
        optional: 2,
        returns: VARCHAR,
        lower: (b, args) => callForPiece(b, 'regex.extract', withGroup(b, args)),
      },
      {
        takes: { ...SEARCH, options: VARCHAR },
        returns: VARCHAR,
        lower: (b, args) => callForPiece(b, 'regex.extract', [...args, b.constant('i32', 0)]),
      },
      extractNamedGroups,
    ],
  }),
  scalar('regexp_extract_all', {
    doc: 'Every match, or a group of each.',
    examples: [["regexp_extract_all('a1 b22', '\\d+')", '[1, 22]']],
    takes: { ...SEARCH, group: INTEGER, options: VARCHAR },
    optional: 2,
    returns: listOf(VARCHAR),
    lower: (b, args) => b.call('regex.extract_all', withGroup(b, args), 'str'),
  }),
  scalar('regexp_replace', {
    total: true,
    doc: 'Replaces the first match or, under the option `g`, every match. In the replacement, `\\1` is a group.',
    examples: [
      ["regexp_replace('a1b2', '\\d', '#')", 'a#b2'],
      ["regexp_replace('a1b2', '(\\w)(\\d)', '\\2\\1', 'g')", '1a2b'],
    ],
    takes: { ...SEARCH, replacement: VARCHAR, options: VARCHAR },
    optional: 1,
    returns: VARCHAR,
    lower: (b, [text, pattern, replacement, options = b.text('')]) =>
      b.call('regex.replace', [text, pattern, options, replacement], 'str'),
  }),
  scalar('regexp_split_to_array', {
    doc: 'The pieces between matches. A NULL pattern leaves the text whole.',
    aliases: ['string_split_regex', 'str_split_regex'],
    examples: [["regexp_split_to_array('a, b;c', '[,;] ?')", '[a, b, c]']],
    takes: { ...SEARCH, options: VARCHAR },
    optional: 1,
    returns: listOf(VARCHAR),
    lowerNullable(b, [text, pattern, options]) {
      const valid = b.and(text.valid, options?.valid ?? b.true);
      const inputs = [
        text.data,
        b.select(pattern.valid, pattern.data, b.text('')),
        options?.data ?? b.text(''),
        pattern.valid,
      ];
      return { data: b.under(valid, () => b.call('regex.split', inputs, 'str')), valid };
    },
  }),
  scalar('regexp_escape', {
    doc: 'A regular expression that matches exactly this text.',
    examples: [["regexp_escape('1+1')", '1\\+1']],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: routine('regex.quote'),
  }),
];
