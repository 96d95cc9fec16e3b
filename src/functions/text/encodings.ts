import { BIGINT, BLOB, HUGEINT, INTEGER, type SqlType, VARCHAR } from '../../types/sql-type.ts';
import { type Example, type Lowering, type Overload, routine, type ScalarBody, scalar } from '../define.ts';

const onBytes = (lower: Lowering): Overload<ScalarBody>[] => [
  { takes: { text: VARCHAR }, returns: VARCHAR, lower },
  { takes: { bytes: BLOB }, returns: VARCHAR, lower },
];

/** A negative number is written as its two's complement. */
const inBase = (base: number): Overload<ScalarBody>[] =>
  [BIGINT, HUGEINT].map((type: SqlType) => ({
    takes: { x: type },
    returns: VARCHAR,
    lower(b, [x]) {
      const bits = type === BIGINT ? b.and(b.convert(x, 'i128'), (1n << 64n) - 1n) : x;
      return b.call('number.print_in_base', [bits, b.constant('i32', base)], 'str');
    },
  }));

const digest = (name: string, algorithm: string, example: Example) =>
  scalar(name, {
    doc: `The ${algorithm} digest, in hexadecimal.`,
    examples: [example],
    overloads: () => onBytes(routine('bytes.digest', { algorithm })),
  });

export const encodings = [
  digest('md5', 'MD5', ["md5('abc')", '900150983cd24fb0d6963f7d28e17f72']),
  digest('sha1', 'SHA-1', ["left(sha1('abc'), 16)", 'a9993e364706816a']),
  digest('sha256', 'SHA-256', ["left(sha256('abc'), 16)", 'ba7816bf8f01cfea']),
  scalar('hex', {
    doc: 'A number or bytes in hexadecimal.',
    aliases: ['to_hex'],
    examples: [
      ['hex(255)', 'FF'],
      ["hex('é')", 'C3A9'],
    ],
    overloads: () => [...onBytes(routine('bytes.to_hex')), ...inBase(16)],
  }),
  scalar('unhex', {
    doc: 'The bytes that hexadecimal digits spell.',
    aliases: ['from_hex'],
    examples: [["unhex('41ff')", 'A\\xFF']],
    takes: { text: VARCHAR },
    returns: BLOB,
    lower: routine('bytes.from_hex'),
  }),
  scalar('bin', {
    doc: 'A number or bytes in binary.',
    aliases: ['to_binary'],
    examples: [
      ['bin(5)', '101'],
      ["bin('a')", '01100001'],
    ],
    overloads: () => [...onBytes(routine('bytes.to_bits')), ...inBase(2)],
  }),
  scalar('to_base', {
    doc: 'A number that is not negative, in a base from 2 to 36, with zeros in front up to `width` digits.',
    examples: [['to_base(255, 36, 4)', '0073']],
    takes: { x: BIGINT, base: INTEGER, width: INTEGER },
    optional: 1,
    returns: VARCHAR,
    lower(b, [x, base, width]) {
      b.fail(b.less(x, 0), 'INPUT', 'to_base takes a number that is not negative');
      const digits = b.call('number.print_in_base', [b.convert(x, 'i128'), base], 'str');
      if (!width) return digits;
      return b.call(
        'text.pad_start',
        [digits, b.convert(b.max(width, b.textLength(digits)), 'i64'), b.text('0')],
        'str',
      );
    },
  }),
  scalar('to_base64', {
    doc: 'Bytes in base64.',
    aliases: ['base64'],
    examples: [["to_base64(encode('é'))", 'w6k=']],
    takes: { bytes: BLOB },
    returns: VARCHAR,
    lower: routine('bytes.to_base64'),
  }),
  scalar('from_base64', {
    doc: 'The bytes that base64 spells.',
    examples: [["from_base64('YWI=')", 'ab']],
    takes: { text: VARCHAR },
    returns: BLOB,
    lower: routine('bytes.from_base64'),
  }),
  scalar('encode', {
    doc: 'The bytes of a text, in UTF-8.',
    examples: [["encode('é')", '\\xC3\\xA9']],
    takes: { text: VARCHAR },
    returns: BLOB,
    lower: (_b, [text]) => text,
  }),
  scalar('decode', {
    doc: 'The text that bytes spell in UTF-8. Other bytes are an error.',
    examples: [["decode('\\xC3\\xA9'::BLOB)", 'é']],
    takes: { bytes: BLOB },
    returns: VARCHAR,
    lower: routine('bytes.require_utf8'),
  }),
  scalar('url_encode', {
    doc: 'Percent-encodes everything but ASCII letters, digits and `_-~.`.',
    examples: [["url_encode('a b/é')", 'a%20b%2F%C3%A9']],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: routine('bytes.url_encode'),
  }),
  scalar('url_decode', {
    doc: 'Undoes percent-encoding. A `+` stays as it is.',
    examples: [["url_decode('a%20b%2F%C3%A9')", 'a b/é']],
    takes: { text: VARCHAR },
    returns: VARCHAR,
    lower: routine('bytes.url_decode'),
  }),
];
