import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Database, MorselError, type OpenOptions, open } from '../../src/index.ts';

/** A database that is closed when the test ends. */
export function testDatabase(options: OpenOptions = {}): Database {
  const db = open(options);
  onTestFinished(() => db.close());
  return db;
}

/** A folder with these files, which is removed when the test ends. */
export function testFolder(files: Record<string, string | Uint8Array> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'morselvm-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return folder;
}

/** The MorselError with which the work fails. */
export async function failureOf(work: PromiseLike<unknown> | (() => unknown)): Promise<MorselError> {
  try {
    await (typeof work === 'function' ? work() : work);
  } catch (error) {
    expect(error).toBeInstanceOf(MorselError);
    return error as MorselError;
  }
  return expect.fail('Expected a failure');
}

/** The first value of a query's first row. */
export async function scalar(db: Database, sql: string, parameters?: unknown[]): Promise<unknown> {
  return (await db.query(sql, parameters).values())[0][0];
}

/** A query that would run for hours. */
export const ENDLESS = 'SELECT count(*) FROM range(1000000000000000) WHERE range % 1000003 = range % 7 + 1';
