import { DuckDBInstance } from '@duckdb/node-api';
import type { TextRow } from '../../bench/answers.ts';
import { open } from '../../src/index.ts';

/** `ofData` marks an error that a value caused, which an engine that never reaches its row does not raise. */
export type Outcome = { rows: TextRow[] } | { error: string; ofData: boolean };

export interface Engine {
  run(sql: string): Promise<Outcome>;
  close(): unknown;
}

const OUR_DATA_ERRORS = new Set(['OVERFLOW', 'CONVERSION']);
const THEIR_DATA_ERRORS = /^(Out of Range|Conversion) Error/;

/** Which of two equal zeros a group, a minimum or a tie keeps is not defined, nor is the sign of NaN. */
const withOneZero = (rows: readonly TextRow[]) =>
  rows.map((row) => row.map((cell) => (cell === '-0.0' ? '0.0' : cell === '-nan' ? 'nan' : cell)));

async function morselvm(tier: string, statements: readonly string[]): Promise<Engine> {
  const db = open({ threads: 3, tier, cacheSize: 4 });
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
  const connect = async () => {
    const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
    const connection = await instance.connect();
    for (const sql of statements) await connection.run(sql);
    return { instance, connection };
  };
  let session = await connect();
  const close = () => {
    session.connection.closeSync();
    session.instance.closeSync();
  };
  return {
    async run(sql) {
      try {
        const reader = await session.connection.runAndReadAll(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (${sql})`);
        return { rows: withOneZero(reader.getRows() as TextRow[]) };
      } catch (error) {
        // After one of these, DuckDB may refuse every later query.
        if (/^(INTERNAL|FATAL) Error/.test(error.message)) {
          close();
          session = await connect();
        }
        return { error: error.message, ofData: THEIR_DATA_ERRORS.test(error.message) };
      }
    },
    close,
  };
}

const STARTERS = {
  interpreted: (schema) => morselvm('interpreted', schema),
  unoptimized: (schema) => morselvm('interpreted', [...schema, "SET disabled_optimizers = 'all'"]),
  baseline: (schema) => morselvm('baseline', schema),
  optimized: (schema) => morselvm('optimized', schema),
  'merge joins': (schema) => morselvm('adaptive', [...schema, "SET join_algorithm = 'merge'"]),
  spilling: (schema) => morselvm('interpreted', [...schema, 'SET force_spilling = true']),
  DuckDB: (schema) => duckdb(schema),
  'DuckDB unoptimized': (schema) => duckdb([...schema, 'PRAGMA disable_optimizer']),
} satisfies Record<string, (schema: readonly string[]) => Promise<Engine>>;

export type EngineName = keyof typeof STARTERS;

/** Every way to run a query on one schema. Each starts when it is first used. */
export class Engines {
  private readonly statements: readonly string[];
  private readonly started = new Map<EngineName, Engine>();

  constructor(statements: readonly string[]) {
    this.statements = statements;
  }

  async run(name: EngineName, sql: string): Promise<Outcome> {
    const engine = this.started.get(name) ?? (await STARTERS[name](this.statements));
    this.started.set(name, engine);
    return engine.run(sql);
  }

  async close(): Promise<void> {
    for (const engine of this.started.values()) await engine.close();
  }
}
