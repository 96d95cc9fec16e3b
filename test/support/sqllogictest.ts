import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Database, MorselError, type OpenOptions, open } from '../../src/index.ts';
import { parseRecords, type QueryRecord, type StatementRecord } from './sqllogictest-parser.ts';

export interface PlayOptions extends OpenOptions {
  /** `sqlite` for SQLite's corpus, whose results assume its settings and its way of printing values. */
  readonly dialect?: 'duckdb' | 'sqlite';
  /** Statements to run before the first record. */
  readonly setup?: readonly string[];
  /** What `skipif` and `onlyif` may name, beside the tier. */
  readonly traits?: readonly string[];
}

export interface Outcome {
  readonly played: number;
  /** Each starts with the file and the line. */
  readonly failures: readonly string[];
}

type Cell = string | null;

const SQLITE_SETUP = ['SET integer_division = true', "SET default_null_order = 'nulls_first_on_asc_last_on_desc'"];
const HASHED = /^\d+ values hashing to [\da-f]{32}$/;
const BITS: Record<string, string> = { true: '1', false: '0' };

function printAsDuckDb(cell: Cell): string {
  return cell === null ? 'NULL' : cell.replaceAll('\0', '\\0') || '(empty)';
}

function printAsSqlite(cell: Cell, type: string): string {
  if (cell === null) return 'NULL';
  if (type === 'T') return cell.replace(/[^ -~]/g, '@') || '(empty)';
  const number = BITS[cell] ?? cell;
  if (type === 'R') return (Number(number) || 0).toFixed(3);
  return /^-?\d+$/.test(number) ? number : String(Math.trunc(Number(number)) || 0);
}

/** Text must match exactly, but a boolean may be written as a bit, and an `R` column is compared as numbers. */
function agrees(actual: string, expected: string, type: string): boolean {
  if (actual === expected || BITS[actual] === expected) return true;
  return type === 'R' && Math.abs(Number(actual) - Number(expected)) <= 1e-9 * Math.abs(Number(expected));
}

const compare = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0);
const compareRows = (a: string[], b: string[]) => a.reduce((order, cell, index) => order || compare(cell, b[index]), 0);

function hashOf(values: readonly string[]): string {
  const hash = createHash('md5').update(values.map((value) => `${value}\n`).join(''));
  return `${values.length} values hashing to ${hash.digest('hex')}`;
}

function show(values: readonly string[], width: number): string {
  const rows = Math.ceil(values.length / width);
  const row = (_: unknown, index: number) => values.slice(index * width, (index + 1) * width).join('\t');
  const shown = Array.from({ length: Math.min(rows, 30) }, row).join('\n');
  return rows > 30 ? `${shown}\n... ${rows} rows in all` : shown || '(no rows)';
}

function describeError(error: unknown): string {
  if (!(error instanceof MorselError)) return String(error);
  const stack = error.code === 'INTERNAL' ? `\n${((error.cause ?? error) as Error).stack}` : '';
  return `${error.code}: ${error.message}${stack}`;
}

class Player {
  private readonly db: Database;
  private readonly print: (cell: Cell, type: string) => string;
  private readonly labels = new Map<string, string>();

  constructor(db: Database, isSqlite: boolean) {
    this.db = db;
    this.print = isSqlite ? printAsSqlite : printAsDuckDb;
  }

  /** Each of these gives what went wrong, if anything did. */
  async statement({ sql, error: expected }: StatementRecord): Promise<string | undefined> {
    try {
      await this.db.query(sql).texts();
    } catch (error) {
      if (!expected) return describeError(error);
      const { code, message } = error as MorselError;
      const hasCode = expected.code ? code === expected.code : code !== 'INTERNAL';
      // The excerpt repeats the SQL, which must not pass for the message.
      if (hasCode && message.split('\n\nLINE ')[0].includes(expected.fragment)) return undefined;
      return `expected the error ${expected.code ?? ''} ${expected.fragment}\nbut got ${describeError(error)}`;
    }
    return expected && `expected the error ${expected.code ?? ''}, but it succeeded`;
  }

  async query({ sql, types, sort, label, expected: lines }: QueryRecord): Promise<string | undefined> {
    let cells: Cell[][];
    try {
      cells = await this.db.query(sql).texts();
    } catch (error) {
      return describeError(error);
    }
    const width = types.length;
    if (cells.length > 0 && cells[0].length !== width) return `expected ${width} columns, but got ${cells[0].length}`;
    const rows = cells.map((row) => row.map((cell, column) => this.print(cell, types[column])));
    if (sort === 'rowsort') rows.sort(compareRows);
    const actual = sort === 'valuesort' ? rows.flat().sort(compare) : rows.flat();
    const mismatch = (wanted: string) => `expected\n${wanted}\nbut got\n${show(actual, width)}`;

    if (label && lines.length === 0) {
      const first = this.labels.get(label) ?? hashOf(actual);
      this.labels.set(label, first);
      return first === hashOf(actual) ? undefined : mismatch(`the result labelled ${label}`);
    }
    if (label) this.labels.set(label, hashOf(actual));
    if (lines.length === 1 && HASHED.test(lines[0]))
      return lines[0] === hashOf(actual) ? undefined : mismatch(lines[0]);
    const expected = width > 1 ? lines.flatMap((line) => line.split('\t')) : lines;
    const isSame = (value: string, index: number) => agrees(value, expected[index], types[index % width]);
    return actual.length === expected.length && actual.every(isSame) ? undefined : mismatch(show(expected, width));
  }
}

/** Plays the records of a text on a new database. */
export async function playText(text: string, name: string, options: PlayOptions = {}): Promise<Outcome> {
  const { dialect = 'duckdb', setup = [], traits = [], ...openOptions } = options;
  const isSqlite = dialect === 'sqlite';
  const known = ['postgresql', options.tier ?? 'adaptive', ...traits];
  const records = parseRecords(text, name, known);
  const db = open(openOptions);
  const failures: string[] = [];
  try {
    for (const sql of [...(isSqlite ? SQLITE_SETUP : []), ...setup]) await db.query(sql);
    const player = new Player(db, isSqlite);
    for (const record of records) {
      const problem = await (record.kind === 'query' ? player.query(record) : player.statement(record));
      if (problem) failures.push(`${name}:${record.line}\n${record.sql}\n${problem}`);
    }
  } finally {
    await db.close();
  }
  return { played: records.length, failures };
}

export function playFile(path: string, options: PlayOptions = {}): Promise<Outcome> {
  return playText(readFileSync(path, 'utf8'), path, options);
}
