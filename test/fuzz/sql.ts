// Damages the statements of the SQL tests, and checks what must hold for any text.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { MorselError } from '../../src/errors.ts';
import { open } from '../../src/index.ts';
import { fingerprint } from '../../src/sql/fingerprint.ts';
import { tokenize } from '../../src/sql/lexer.ts';
import { parse } from '../../src/sql/parse.ts';
import { parseRecords } from '../support/sqllogictest-parser.ts';
import { withoutSpans } from '../support/syntax.ts';
import { Random } from './random.ts';

const FOLDER = new URL('../sql/', import.meta.url);
const ODD_PIECES = [
  ...[
    "'",
    '"',
    '$$',
    '$a$',
    "E'\\",
    '/*',
    '*/',
    '--',
    '\\',
    '\0',
    '\ud800',
    '😀',
    '\u00a0',
    '\r',
    '$0',
    '?',
    '$1',
    '.',
    '::',
  ],
  ...[
    '1e',
    '1_',
    '0x',
    '1e999',
    '9'.repeat(40),
    '('.repeat(600),
    '['.repeat(600),
    '- '.repeat(600),
    'NOT '.repeat(600),
  ],
];
const ODD_LITERALS = [
  ...['NULL', '0', '-1', '2147483647', '-2147483648', '9223372036854775807', '-9223372036854775808', '1e308', '0.5'],
  ...["''", "'%'", "'\\'", "'😀é'", "'nan'", "'infinity'", "'{'", `'${'ab'.repeat(20)}'`, '[]', '[NULL]'],
];
const CHANGES_IN_SESSION = 100;

/** The statements of each file of tests. */
const scripts = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.test'))
  .sort()
  .map((name) => parseRecords(readFileSync(new URL(name, FOLDER), 'utf8'), name, []).map(({ sql }) => sql));

/** The value, or the error if it is one that a text may cause. */
function outcome<T>(text: string, read: (text: string) => T): T | MorselError {
  try {
    return read(text);
  } catch (error) {
    if (!(error instanceof MorselError) || !['SYNTAX', 'UNSUPPORTED', 'LIMIT'].includes(error.code)) throw error;
    const { start = 0, end = 0 } = error.span ?? {};
    assert(start >= 0 && start <= end && end <= text.length, 'The error points outside the text');
    return error;
  }
}

function piecesOf(text: string): string[] {
  const tokens = outcome(text, tokenize);
  return tokens instanceof Error ? [text] : tokens.slice(0, -1).map(({ start, end }) => text.slice(start, end));
}

function damaged(text: string, random: Random): string {
  const pieces = piecesOf(text);
  const foreign = () => piecesOf(random.pick(random.pick(scripts)));
  const stretch = (from: string[], start = random.below(from.length)) => from.slice(start, start + 1 + random.below(8));
  const replaceOne = (pattern: RegExp, choices: string[]) => {
    const places = [...pieces.keys()].filter((index) => pattern.test(pieces[index]));
    if (places.length > 0 && choices.length > 0) pieces[random.pick(places)] = random.pick(choices);
  };
  const swap = (pattern: RegExp) =>
    replaceOne(
      pattern,
      [...pieces, ...foreign()].filter((piece) => pattern.test(piece)),
    );
  for (let changes = random.pick([1, 1, 2, 4]); changes > 0; changes--) {
    const at = random.below(pieces.length + 1);
    random.oneOf<unknown>(
      () => pieces.splice(at, 1 + random.below(3)),
      () => pieces.splice(at, random.below(3), ...stretch(random.chance(0.5) ? pieces : foreign())),
      () => pieces.splice(at, random.below(2), random.pick(ODD_PIECES)),
      () => replaceOne(/^['\d]/, ODD_LITERALS),
      () => replaceOne(/^['\d]/, ODD_LITERALS),
      () => swap(/^['\d]/),
      () => swap(/^[a-z]/),
      () => swap(/^[A-Z]/),
    );
  }
  const joined = pieces.join(' ');
  return random.chance(0.05) ? joined.slice(0, random.below(joined.length + 1)) : joined;
}

/** Gives the kinds of the statements, or nothing if the text is refused. */
function checkSyntax(text: string): string[] | undefined {
  const [statements, print] = [outcome(text, parse), outcome(text, fingerprint)];
  if (statements instanceof Error) return undefined;
  assert(!(print instanceof Error), 'A text that parses has no fingerprint');
  const spaced = piecesOf(text).join(' /* ; */ ');
  assert.deepEqual(withoutSpans(parse(spaced), 'text'), withoutSpans(statements, 'text'));
  assert.deepEqual(fingerprint(spaced).literals, print.literals);
  return statements.map(({ kind }) => kind);
}

export interface SqlTally {
  texts: number;
  parsed: number;
  answered: number;
  findings: { seed: number; text: string; fault: string }[];
}

/** Plays a file of tests for its tables, and runs what parses of its damaged statements. */
export async function fuzzSql(seed: number, tally: SqlTally): Promise<void> {
  const random = new Random(seed);
  const script = random.pick(scripts);
  const db = open({ fileAccess: false, memoryLimit: '64MB', threads: 2, tier: 'interpreted' });
  const run = (text: string) =>
    db
      .query(text, [], { timeout: 500 })
      .profile()
      .then(
        () => true,
        (error) => {
          if (!(error instanceof MorselError) || error.code === 'INTERNAL') throw error;
          return false;
        },
      );
  for (const original of script) {
    if (/^(CREATE|INSERT)/i.test(original)) await run(original);
    if (!random.chance(CHANGES_IN_SESSION / script.length)) continue;
    for (let left = Math.ceil(CHANGES_IN_SESSION / script.length); left > 0; left--) {
      const text = damaged(original, random);
      tally.texts++;
      try {
        const kinds = checkSyntax(text);
        if (kinds) tally.parsed++;
        if (kinds?.join() === 'query' && (await run(text))) tally.answered++;
      } catch (error) {
        tally.findings.push({ seed, text, fault: String(error.cause?.stack ?? error.stack) });
      }
    }
  }
  await db.close();
}
