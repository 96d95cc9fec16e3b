import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../bench/data.ts';
import { fileOf, INSTRUCTIONS, readFile } from './read.ts';

const random = seededRandom(7);
const pick = (choices) => choices[random(choices.length)];
const padded = (value, width) => String(value).padStart(width, '0');
const instant = () =>
  new Date(Date.UTC(pick([100, 1899, 1969, 1999, 2023, 2399, 9990]), 0, 1 + random(800), 0, 0, random(86_400)));
const iso = () => instant().toISOString();
const fraction = () => pick(['', `.${padded(random(1e6), 6).slice(0, 1 + random(6))}`]);
const clock = () =>
  `${iso()
    .slice(0, 19)
    .replace('T', pick(['T', ' ']))}${fraction()}`;

const SPELLINGS = {
  BIGINT: () =>
    String(
      BigInt.asIntN(64, BigInt(random(2 ** 31)) * BigInt(random(2 ** 31)) * 7n + BigInt(random(9))) >>
        BigInt(random(20)),
    ),
  DOUBLE: () =>
    pick([
      String((random(2 ** 30) + random(2 ** 30) / 2 ** 30) / pick([1, -1e3, 1e9, 1e12])),
      `${2 ** 52 + random(99)}.5`,
    ]),
  DATE: () => iso().slice(0, 10),
  TIMESTAMP: clock,
  TIMESTAMPTZ: () => clock() + (random(50) === 0 ? '+01' : '-05:30'),
};

/** One character changed, dropped or added, which mostly spoils the value. */
function mutated(text) {
  const at = random(text.length);
  return text.slice(0, at) + pick([...'0123456789-:.T x', '', '13', '60']) + text.slice(at + random(2));
}

const readCsv = async (...parameters) => (await readFile(...parameters)).rows;

describe.each(Object.keys(SPELLINGS))('%s', (type) => {
  const texts = Array.from({ length: 6000 }, () => (random(9) === 0 ? mutated : String)(SPELLINGS[type]()));
  const options = { header: false, delim: ',', ignore_errors: true, types: [type, 'INTEGER'] };
  const linesOf = (spell) => fileOf(texts.map((text, row) => `${spell(text, row)},${row}\n`).join(''));

  test.each(INSTRUCTIONS)('the %s kernels agree with the parser', async (instructions) => {
    // No kernel takes a value with a space in front.
    const expected = await readCsv(
      linesOf((text) => ` ${text}`),
      options,
    );
    expect(expected.length).toBeGreaterThan(5000);
    expect(expected.length).toBeLessThan(6000);
    const quotedAtTimes = linesOf((text, row) => (row % 97 === 96 ? `"${text}"` : text));
    expect(await readCsv(quotedAtTimes, options, { instructions })).toEqual(expected);
  });
});
