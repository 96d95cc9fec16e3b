import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { Database } from '../../src/index.ts';
import { native } from '../../src/native.ts';
import { openOracle } from '../support/duckdb.ts';

export const INSTRUCTIONS = ['portable', 'avx2', 'avx512'] as const;

/** Until the test ends. */
export function limitInstructions(widest: (typeof INSTRUCTIONS)[number]): void {
  const { limitParquetInstructions } = native<{ limitParquetInstructions(level: number): void }>();
  limitParquetInstructions(INSTRUCTIONS.indexOf(widest));
  onTestFinished(() => limitParquetInstructions(INSTRUCTIONS.length - 1));
}

/** DuckDB and a folder, for the suite that calls this. */
export function useOracle() {
  let oracle: Awaited<ReturnType<typeof openOracle>>;
  const folder = mkdtempSync(join(tmpdir(), 'morselvm-test-'));
  beforeAll(async () => {
    oracle = await openOracle();
  });
  afterAll(() => {
    oracle.close();
    rmSync(folder, { recursive: true, force: true });
  });
  return {
    folder,
    values: (sql: string) => oracle.values(sql),
    async write(name: string, query: string, options = ''): Promise<string> {
      const path = join(folder, name);
      await oracle.values(`COPY (${query}) TO '${path}' (FORMAT parquet${options && `, ${options}`})`);
      return path;
    },
    /** Both engines must give the same texts. `from` follows the columns. */
    async agree(db: Database, columns: readonly string[], from: string): Promise<void> {
      const sql = `SELECT ${columns.map((column, at) => `(${column})::VARCHAR AS c${at}`)} FROM ${from}`;
      const [ours, theirs] = [await db.query(sql).values(), await oracle.values(sql)];
      const first = theirs.findIndex((row, at) => row.some((text, column) => text !== ours[at]?.[column]));
      expect([ours.length, ours[first]], sql).toEqual([theirs.length, theirs[first]]);
    },
  };
}

export async function bytesRead(db: Database, sql: string): Promise<number> {
  return (await db.query(sql).profile()).bytesRead;
}
