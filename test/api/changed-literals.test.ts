import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import type { Database } from '../../src/index.ts';
import { tokenize } from '../../src/sql/lexer.ts';
import { testDatabase } from '../support/database.ts';
import { parseRecords } from '../support/sqllogictest-parser.ts';

const folder = fileURLToPath(new URL('../sql/', import.meta.url));
/** The tests of operators and storage are large, and have few kinds of literal. */
const isPlayed = (file: string) => file.endsWith('.test') && !/^(operators|storage)\b/.test(file);
const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(isPlayed);

/** Other values could make a recursive query endless. */
const UNSUITABLE =
  /\b(recursive|random|(table)?sample|uuid\w*|gen_random_uuid|now|current_\w+|explain|insert|update|delete|create)\b/i;

/** The text with another last digit or letter in each literal, which mostly keeps its fingerprint. */
function changeLiterals(text: string, step: number): string {
  const shift = (alphabet: string) => (character: string) =>
    alphabet[(alphabet.indexOf(character) + step) % alphabet.length];
  return tokenize(text).reduceRight((changed, { kind, start, end }) => {
    const literal = text.slice(start, end);
    if (!['integer', 'decimal', 'string'].includes(kind)) return changed;
    const other = /\d/.test(literal)
      ? literal.replace(/\d(?=\D*$)/, shift('0123456789'))
      : literal.replace(/[a-z](?=[^a-z]*$)/, shift('abcdefghijklmnopqrstuvwxyz'));
    return changed.slice(0, start) + other + changed.slice(end);
  }, text);
}

async function outcome(db: Database, text: string): Promise<unknown> {
  try {
    const rows = await db.query(text, [], { timeout: 5000 });
    return rows.map((row) => inspect(row, { depth: null, breakLength: Number.POSITIVE_INFINITY })).sort();
  } catch (error) {
    // Where several things are wrong, either may be found first.
    if (error.code !== 'INTERNAL') return 'fails';
    throw new Error(text, { cause: error });
  }
}

it.each(files.sort())('a cached program answers as a fresh one does when the literals of %s change', async (file) => {
  const [cached, fresh] = [512, 0].map((cacheSize) => testDatabase({ cacheSize, threads: 1 }));
  for (const { kind, sql } of parseRecords(readFileSync(folder + file, 'utf8'), file, [])) {
    const steps = kind === 'query' && !UNSUITABLE.test(sql) ? [0, 1, 2, 0] : [0];
    for (const text of steps.map((step) => (step ? changeLiterals(sql, step) : sql))) {
      const [actual, expected] = [await outcome(cached, text), await outcome(fresh, text)];
      if (steps.length > 1) expect.soft(actual, text).toEqual(expected);
    }
  }
});
