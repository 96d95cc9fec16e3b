import { createHash } from 'node:crypto';
import { readdirSync, readlinkSync } from 'node:fs';
import type { Database } from '../../src/index.ts';

/** Rows with a scattered key `k`, a key `hot` that is 7 in half of them and NULL in a tenth, and texts of all lengths. */
export const rowsView = (name: string, rows: number) => `CREATE VIEW ${name} AS SELECT
  i, (i * 2654435761) % 1000000007 AS k,
  CASE WHEN i % 2 = 0 THEN 7 WHEN i % 10 <> 1 THEN i % 5003 END AS hot,
  CASE WHEN i % 13 > 0 THEN repeat('x', i % 29) || (i * 7919 % 100003) END AS s
  FROM range(${rows}) AS numbers(i)`;

/** The count of a result's rows and a digest of them. */
export async function digest(db: Database, sql: string, order: 'in order' | 'any order' = 'any order') {
  const lines = (await db.query(sql).texts()).map((row) => JSON.stringify(row));
  const text = (order === 'in order' ? lines : lines.sort()).join('\n');
  return `${lines.length} rows, ${createHash('md5').update(text).digest('hex')}`;
}

/** The paths under /proc of a process's open files in a folder. */
export function openFilesIn(folder: string, process: number | 'self' = 'self'): string[] {
  const paths = readdirSync(`/proc/${process}/fd`).map((descriptor) => `/proc/${process}/fd/${descriptor}`);
  return paths.filter((path) => {
    try {
      return readlinkSync(path).startsWith(`${folder}/`);
    } catch {
      return false; // It was closed meanwhile.
    }
  });
}

/** The files in a folder, with those that have no name where the system shows them. */
export const filesKeptIn = (folder: string): string[] => [
  ...readdirSync(folder),
  ...(process.platform === 'linux' ? openFilesIn(folder) : []),
];
