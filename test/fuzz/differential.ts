import { DuckDBInstance } from '@duckdb/node-api';
import { difference, type TextRow } from '../../bench/answers.ts';
import { open } from '../../src/index.ts';
import { Queries } from './queries.ts';
import { Random } from './random.ts';
import { randomSchema } from './schema.ts';

type Outcome = { rows: TextRow[] } | { error: string; ofData: boolean };
type Engine = { run(sql: string): Promise<Outcome>; close(): unknown };

/** Engines may rightly differ in whether they reach a row that overflows, since SQL fixes no order of evaluation. */
const OUR_DATA_ERRORS = new Set(['OVERFLOW', 'CONVERSION']);
const THEIR_DATA_ERRORS = /^(Out of Range|Conversion) Error/;

/** Which of two equal zeros a group, a minimum or a tie keeps is not defined. */
const withOneZero = (rows: readonly TextRow[]) =>
  rows.map((row) => row.map((cell) => (cell === '-0.0' ? '0.0' : cell === '-nan' ? 'nan' : cell)));

async function ourEngine(options: object, statements: readonly string[]): Promise<Engine> {
  const db = open({ threads: 3, ...options });
  for (const sql of statements) await db.query(sql);
  return {
    run: (sql) =>
      db
        .query(sql)
        .texts()
        .then(
          (rows) => ({ rows: withOneZero(rows) }),
          (error) => ({ error: `${error.code} ${error.message}`, ofData: OUR_DATA_ERRORS.has(error.code) }),
        ),
    close: () => db.close(),
  };
}

async function duckdb(statements: readonly string[]): Promise<Engine> {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
  const connection = await instance.connect();
  for (const sql of statements) await connection.run(sql);
  return {
    run: (sql) =>
      connection.runAndReadAll(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${sql})`).then(
        (reader) => ({ rows: withOneZero(reader.getRows() as TextRow[]) }),
        (error) => ({ error: error.message, ofData: THEIR_DATA_ERRORS.test(error.message) }),
      ),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** Our other ways to run a query. The first runs every query, and the others take turns. */
const VARIANTS: Record<string, { tier: string; settings?: readonly string[] }> = {
  unoptimized: { tier: 'interpreted', settings: ["SET disabled_optimizers = 'all'"] },
  baseline: { tier: 'baseline' },
  'merge joins': { tier: 'adaptive', settings: ["SET join_algorithm = 'merge'"] },
  optimized: { tier: 'optimized' },
};

export interface Finding {
  readonly seed: number;
  readonly against: string;
  readonly sql: string;
  readonly difference: string;
}

export interface Tally {
  queries: number;
  /** Comparisons made, by what with. */
  readonly compared: Record<string, number>;
  withRows: number;
  /** Comparisons that a data error on one side prevented, and queries that DuckDB could not run. */
  skipped: number;
  readonly findings: Finding[];
}

export const emptyTally = (): Tally => ({ queries: 0, compared: {}, withRows: 0, skipped: 0, findings: [] });

function compare(ours: Outcome, theirs: Outcome, ordered: boolean): string | undefined | null {
  if ('error' in ours) return ours.ofData ? null : `we fail: ${ours.error}`;
  if ('error' in theirs) return null;
  return difference(ours.rows, theirs.rows, ordered ? 'in order' : 'any order');
}

/** Makes the schema of a seed, and compares the interpreter with DuckDB and with our variants on random queries. */
export async function fuzzSchema(seed: number, queryCount: number, tally: Tally): Promise<void> {
  const random = new Random(seed);
  const schema = randomSchema(random);
  const queries = new Queries(random, schema);
  const reference = await ourEngine({ tier: 'interpreted' }, schema.statements);
  const oracle = await duckdb(schema.statements);
  const variants = await Promise.all(
    Object.entries(VARIANTS).map(async ([name, { tier, settings = [] }]) => ({
      name,
      engine: await ourEngine({ tier }, [...schema.statements, ...settings]),
    })),
  );
  for (let index = 0; index < queryCount; index++) {
    const { sql, ordered } = queries.next();
    const record = (against: string, fault: string | undefined | null) => {
      if (fault === null) tally.skipped++;
      else tally.compared[against] = (tally.compared[against] ?? 0) + 1;
      if (fault) tally.findings.push({ seed, against, sql, difference: fault });
    };
    const ours = await reference.run(sql);
    tally.queries++;
    if ('rows' in ours && ours.rows.length > 0) tally.withRows++;
    record('DuckDB', compare(ours, await oracle.run(sql), ordered));
    if ('error' in ours) continue;
    // Compiling costs far more than running, so those variants get fewer of the queries.
    const turn = [1, 2, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0][index % 16];
    for (const { name, engine } of turn > 0 ? [variants[0], variants[turn]] : [variants[0]])
      record(name, compare(await engine.run(sql), ours, ordered));
  }
  for (const engine of [reference, oracle, ...variants.map(({ engine }) => engine)]) await engine.close();
}
