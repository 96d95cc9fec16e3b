import * as fc from 'fast-check';
import { test } from 'vitest';
import { differential, sample } from './differential.ts';

const agree = await differential();

const texts = (values) => ({ type: 'VARCHAR', values: [...new Set(values)] });
const integers = (...values) => ({ type: 'INTEGER', values: values.map(String) });
const drawn = (alphabet, maxLength, count) =>
  sample(fc.string({ unit: fc.constantFrom(...alphabet), maxLength, size: 'max' }), count);
const calls = (names, args) => names.split(/\s+/).map((name) => `${name}(${args})`);

// The lengths straddle those at which the runtime changes method: 4, 8, 12 and 16 bytes.
const TEXT = texts([
  ...['', 'a', 'ab', 'é', ' a ', 'Hello', 'a,b,,c,', 'twelve bytes', 'thirteen byte', '@AZ[`az{ sixteen', 'ÀÉÎõü ßǆİΣ'],
  ...[
    'e\u0301a\u0308',
    '日本語のテキスト、長め',
    '🙂 a👩‍👩‍👧b',
    '\u00a0\u3000x\t\u2003',
    "it's 100% a_b\\c",
    'a longer line of plain text, é, and then some more',
  ],
]);
const PART = texts(['', 'a', ',', 'é', 'e', ' ', 'te', 'byte', '語の', 'ab ', 'some more', 'a longer line of plain']);
const COUNT = integers(-100, -13, -3, -1, 0, 1, 2, 5, 8, 9, 13, 20, 100);

test('functions of one text', () =>
  agree(
    [TEXT],
    [
      ...calls(
        'length strlen bit_length lower upper trim ltrim rtrim reverse ascii unicode strip_accents nfc_normalize',
        'a',
      ),
      ...calls('md5 sha1 sha256 hex bin encode url_encode regexp_escape', 'a'),
      ...[
        'to_base64(encode(a))',
        'decode(from_base64(to_base64(encode(a))))',
        'url_decode(url_encode(a))',
        'unhex(hex(a))',
      ],
    ],
  ));

test('functions of two texts', () =>
  agree(
    [TEXT, PART],
    [
      ...calls(
        'contains starts_with ends_with strpos trim ltrim rtrim string_split levenshtein concat greatest least nullif',
        'a, b',
      ),
      ...[
        'a || b',
        "a || '-' || b || a",
        'concat_ws(b, a, NULL, 1, a)',
        "replace(a, b, '<é>')",
        "replace(a, b, '')",
        "translate(a, b, 'ñx')",
      ],
    ],
  ));

test('functions of a text and numbers', async () => {
  await agree(
    [TEXT, COUNT],
    [...calls('substring left right repeat', 'a, b'), "split_part(a, ',', b)", "split_part(a, '', b)"],
  );
  await agree([TEXT, COUNT, COUNT], ['substring(a, b, c)']);
  await agree([TEXT, COUNT, PART], ['lpad(a, b, c)', 'rpad(a, b, c)', 'split_part(a, c, b)']);
  await agree([integers(-1, 1, 65, 233, 0x800, 0xd800, 0x1f642, 0x110000)], ['chr(a)']);
});

test('searches at every length and place', async () => {
  const haystacks = texts([...drawn('ab', 20, 12), ...drawn('aab', 200, 12), `${'a'.repeat(150)}b`]);
  const needles = texts([...drawn('ab', 6, 12), 'a'.repeat(17), `${'a'.repeat(70)}b`]);
  await agree(
    [haystacks, needles],
    [...calls('strpos starts_with ends_with string_split levenshtein', 'a, b'), "replace(a, b, '-')"],
  );
  await agree([haystacks, haystacks], ['levenshtein(a, b)']);
});

test.each([5, 40])('LIKE on texts of up to %i characters', async (length) => {
  const subjects = texts([...drawn('aabé%A', length, 7), ...drawn('aab', length, 6)]);
  for (const alphabet of ['ab%%', 'aé%%_', 'a%%_!!É']) {
    const patterns = texts([
      ...drawn(alphabet, 7, 30),
      '%',
      '_',
      '%a',
      'a%',
      '%ab%',
      '%a%b%',
      '%_a_%',
      '%a_b%',
      '%a__a%b_a%',
    ]);
    const escaped = ["a LIKE b ESCAPE '!'", "a ILIKE b ESCAPE '!'"].map(
      (like) => `${like} WHERE NOT ends_with(b, '!')`,
    );
    await agree([subjects, patterns], ['a LIKE b', 'a NOT ILIKE b', ...escaped]);
  }
  await agree([subjects], ["a LIKE '%a%b%'", "a LIKE 'a%'", "a LIKE '%b'", "a NOT LIKE '%aa%'", "a LIKE '_%é_'"]);
});

test('GLOB', () =>
  agree(
    [
      texts(['', 'a', 'abc', 'a*c', 'b-', ']', 'abcabc']),
      texts(['', '*', '?', 'a*', '*c', '*b*c', 'a?c', '[a-c]*', '[!a]*', '[]]', '[a', 'a\\*c', '**?']),
    ],
    ['a GLOB b'],
  ));

test('regular expressions', () =>
  agree(
    [
      TEXT,
      texts([
        '',
        'a',
        'e',
        ',',
        '.',
        '^.',
        '.$',
        '\\s+',
        'a*',
        '(\\w)(\\w)',
        '(x)?(e)',
        '[A-Z]|é',
        '\\b',
        '.*te.*',
        '(',
      ]),
    ],
    [
      ...calls('regexp_matches regexp_full_match regexp_extract regexp_extract_all regexp_split_to_array', 'a, b'),
      ...[
        "regexp_matches(a, b, 'i')",
        "regexp_matches(a, b, 'l')",
        'regexp_extract(a, b, 1)',
        "regexp_replace(a, b, '<\\0>')",
      ],
      ...[
        "regexp_replace(a, b, '\\\\', 'g')",
        "regexp_replace(a, b, '\\2\\1', 'gi')",
        "regexp_extract_all(a, b, 1) WHERE b LIKE '(%)'",
      ],
    ],
  ));

test('texts that spell bytes', () =>
  agree(
    [
      texts([
        '',
        'a',
        'abc',
        'YQ==',
        'YWI=',
        'YQ',
        'Y Q=',
        'é',
        '\\x00\\xff',
        '\\x0',
        '\\y00',
        '%41%zz%4',
        '%ff',
        '0123456789abcdef',
        '550e8400-e29b-41d4-a716-446655440000',
        '{F50E8400E29B41D4A716446655440000}',
        '550e8400-e29b-41d4-a716-44665544000',
      ]),
    ],
    [
      'a::BLOB',
      'TRY_CAST(a AS BLOB)',
      'a::UUID',
      'TRY_CAST(a AS UUID)::BLOB',
      'encode(a)::UUID',
      'decode(a::BLOB)',
      ...calls('unhex from_base64 url_decode', 'a'),
    ],
  ));

test('format and printf', async () => {
  const formats = (name, patterns) => patterns.split('|').map((pattern) => `${name}('${pattern}', a)`);
  await agree(
    [{ type: 'BIGINT', values: ['0', '7', '-42', '1234567', '-9223372036854775808'] }],
    [
      ...formats('format', '{}|{{{0}}}{0}|{:6}|{:<6}|{:*^9}|{:+}|{:06}|{:,}|{:x}|{:#X}|{:#b}|{:o}|{} {}|{|}'),
      ...formats('printf', '%d%%|%6d|%-6d.|%+d|% d|%06d|%.4d|%,d|%x|%#x|%o|%ld|%d %d|%'),
    ],
  );
  await agree(
    [{ type: 'DOUBLE', values: ['0', '1', '-0.125', '2.5', '1234567.891', '1e-7', '1e20', 'inf'] }],
    [
      ...formats('format', '{}|{:.2f}|{:>10.3f}|{:+.0f}|{:,.2f}|{:e}|{:.2E}|{:g}|{:.3}|{:d}'),
      ...formats('printf', '%f|%.2f|%10.3f|%-10.1f.|%e|%g|%.3G|%d'),
    ],
  );
  await agree([TEXT], [...formats('format', '{}|{:8}|{:>8}|{:.3}|{:d}'), ...formats('printf', '%s|%8s|%-8s.|%.3s|%d')]);
});
