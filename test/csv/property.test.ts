import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { failureOf } from '../support/database.ts';
import { sample } from '../support/sample.ts';
import { type How, INSTRUCTIONS, read } from './read.ts';

interface Rules {
  escape: string;
  skip_initial_space: boolean;
  null_padding: boolean;
  ignore_errors: boolean;
}

/** Reads one character at a time. It gives the rows, or the line of the first fault. */
function referenceRead(text: string, width: number, rules: Rules): (string | null)[][] | number {
  const rows: (string | null)[][] = [];
  const lineAt = (offset: number) => text.slice(0, offset).split(/\r\n?|\n/).length;
  const isAtSeparator = () => at === text.length || ',\r\n'.includes(text[at]);
  let at = 0;
  while (at < text.length) {
    const start = at;
    const row: (string | null)[] = [];
    let fault: number | undefined;
    do {
      const fieldStart = at;
      let value = '';
      while (rules.skip_initial_space && text[at] === ' ') at++;
      const isQuoted = text[at] === '"';
      if (isQuoted) {
        for (at++; text[at] !== '"' || text[at + 1] === '"'; value += text[at++]) {
          if (at >= text.length) return lineAt(fieldStart);
          const isEscaped = text[at] === rules.escape && (text[at + 1] === '"' || text[at + 1] === rules.escape);
          if (text[at] === '"' || isEscaped) at++;
        }
        do at++;
        while (text[at] === ' ');
        if (!isAtSeparator()) fault ??= fieldStart;
      }
      while (!isAtSeparator()) value += text[at++];
      row.push(value === '' && !isQuoted ? null : value);
    } while (text[at++] === ',');
    const line = text.slice(start, at - 1);
    if (text.startsWith('\r\n', at - 1)) at++;
    const mayHaveSpaces = row.length !== width || rules.skip_initial_space;
    if ((mayHaveSpaces ? /^[, ]*$/ : /^,*$/).test(line)) continue;
    while (rules.null_padding && row.length < width) row.push(null);
    if (row.length !== width) fault ??= start;
    if (fault === undefined) rows.push(row);
    else if (!rules.ignore_errors) return lineAt(fault);
  }
  return rows;
}

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));

const field = fc.oneof(
  joined(['a', 'bc', 'é', '🐝', '0123456789abc'], 3),
  fc.constantFrom('5" pipe', 'a"', 'a""b', 'c:\\dir', ' x', '""', '"a" '),
  joined(['a', '""', ',', '\n', '\r\n', '\r', ' ', 'é', '\\\\'], 6).map((inner) => `"${inner}"`),
  joined(['long text, ', 'on lines\n', '""'], 150).map((inner) => `"${inner}"`),
);
const noise = joined(['"', ',', '\n', '\r', ' ', 'x', '\\'], 4);

const table = fc.integer({ min: 1, max: 4 }).chain((width) => {
  const row = fc.array(field, { minLength: width, maxLength: width }).map((fields) => fields.join(','));
  const line = fc.tuple(row, fc.constantFrom('\n', '\n', '\r\n', '\r', '\n\n')).map((parts) => parts.join(''));
  return fc.record({
    width: fc.constant(width),
    lines: fc.array(line, { minLength: 1, maxLength: 40, size: 'max' }),
    damage: fc.option(fc.tuple(fc.nat(), noise), { freq: 2 }),
    isEnded: fc.boolean(),
  });
});

const rules = fc.record({
  escape: fc.constantFrom('', '', '\\'),
  skip_initial_space: fc.boolean(),
  null_padding: fc.boolean(),
  ignore_errors: fc.boolean(),
});

const how: fc.Arbitrary<How> = fc.record({
  largestMorsel: fc.constantFrom(1, 3, 17, 64, 257, 100_000),
  instructions: fc.constantFrom(...INSTRUCTIONS),
  tier: fc.constantFrom('interpreted', 'baseline'),
  threads: fc.constantFrom(1, 4),
});

it('agrees with a simple reader wherever the morsels are cut', async () => {
  const property = fc.property(table, rules, how, fc.boolean(), async (table, rules, how, isZipped) => {
    const { width, damage } = table;
    const whole = table.lines.join('');
    const characters = [...(table.isEnded ? whole : whole.replace(/[\r\n]+$/, ''))];
    if (damage) characters.splice(damage[0] % (characters.length + 1), 1, damage[1]);
    const text = characters.join('');
    const columns = Object.fromEntries(Array.from({ length: width }, (_, column) => [`c${column}`, 'VARCHAR']));
    const options = { ...rules, columns, auto_detect: false, allow_quoted_nulls: false };
    const reading = read(isZipped ? gzipSync(text) : text, options, how);
    const expected = referenceRead(text, width, rules);
    if (typeof expected !== 'number') expect((await reading).rows).toEqual(expected);
    else expect(await failureOf(reading)).toMatchObject({ code: 'INPUT', detail: { line: String(expected) } });
  });
  await fc.assert(property, { seed: 4180, numRuns: 400 });
}, 120_000);

const digits = (most: number) => joined([...'00123456789'], most);
const sign = fc.constantFrom('', '-');

it.each(INSTRUCTIONS)('reads every number exactly, %s', async (instructions) => {
  const whole = digits(15).map((text) => text.replace(/^0*(?=\d)/, '') || '0');
  const decimal = fc.tuple(sign, whole, digits(12)).map(([s, w, fraction]) => s + w + (fraction && `.${fraction}`));
  const integer = fc.tuple(sign, whole).map((parts) => parts.join(''));
  const pairs = sample(fc.tuple(decimal, integer), { seed: 754, numRuns: 20_000 });
  const text = pairs.map((pair) => pair.join(';')).join('\n');
  const expected = pairs.map(([decimal, integer]) => [Number(decimal), Number(BigInt(integer))]);
  for (const content of [text, text.replaceAll('.', ',')]) {
    const { rows, types } = await read(content, {}, { instructions });
    expect(types).toEqual(['DOUBLE', 'BIGINT']);
    expect(rows.filter((row, index) => !row.every((value, at) => Object.is(value, expected[index][at])))).toEqual([]);
    expect(rows).toHaveLength(pairs.length);
  }
});

it.each(INSTRUCTIONS)('takes nothing for a number that is not plainly one, %s', async (instructions) => {
  const odd = [
    '-',
    '.',
    '-.',
    '--1',
    '1-',
    '1.2.3',
    '007',
    '-01',
    '00.5',
    '+5',
    '1/2',
    '1:2',
    '1é',
    '0x1F',
    '1e',
    '1 2',
  ];
  const long = ['1234567890.1.1', '012345678901', '12345678901x', 'x2345678901234567', '1e999', '1e-999'];
  for (const [usual, value] of ['1', '1.5'].flatMap((usual) => [...odd, ...long].map((value) => [usual, value]))) {
    const lines = Array(20_000).fill(usual).with(9000, value);
    const { rows } = await read(`n\n${lines.join('\n')}\n`, {}, { instructions });
    expect(rows[9000]).toEqual([value]);
  }
});

it.each(INSTRUCTIONS)('accepts exactly the valid UTF-8, %s', async (instructions) => {
  const edges = [0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff];
  const tail = fc.array(fc.constantFrom(...edges.slice(0, 7)), { maxLength: 3 });
  const sequences = sample(fc.tuple(fc.constantFrom(...edges), tail, fc.nat(2100)), { seed: 8, numRuns: 300 });
  for (const [lead, rest, offset] of sequences) {
    const bytes = Buffer.from([lead, ...rest]);
    const content = Buffer.concat([Buffer.from(`t\nx${'a'.repeat(offset)}`), bytes, Buffer.from('\nb'.repeat(600))]);
    const outcome = await read(content, {}, { instructions }).then(
      () => 'valid',
      (error) => `${error.code} ${error.detail.line}`,
    );
    expect(outcome, bytes.toString('hex')).toBe(bytes.toString().includes('\ufffd') ? 'INPUT 2' : 'valid');
  }
});

it('reads every date and time of day', async () => {
  const moments = sample(fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }), {
    seed: 8601,
    numRuns: 3000,
  });
  const edges = ['1900-02-28', '1900-03-01', '2000-02-29', '2000-12-31', '2100-03-01'].map((day) => new Date(day));
  const spelled = [...moments, ...edges].map((moment) => moment.toISOString());
  const { rows, types } = await read(spelled.map((text) => `${text.slice(0, 10)},${text}\n`).join(''));
  expect(types).toEqual(['DATE', 'TIMESTAMP WITH TIME ZONE']);
  const shown = rows.map(([date, moment]) => [date, new Date(String(moment)).toISOString()]);
  expect(shown).toEqual(spelled.map((text) => [text.slice(0, 10), text]));
});
