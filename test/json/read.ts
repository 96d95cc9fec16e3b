import { afterAll } from 'vitest';
import { open } from '../../src/index.ts';
import { fileOf } from '../csv/read.ts';

export { fileOf };

const db = open({ threads: 3 });
afterAll(() => db.close());

export const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
export const select = async (sql: string) => await db.query(sql);

/** The rows of a file, and the types that it ends up with. */
export async function read(content: string | Uint8Array, options = '') {
  const sql = `FROM read_json('${fileOf(content)}'${options && `, ${options}`})`;
  const rows = await db.query(sql);
  const columns = await db.query(sql).columns();
  return { types: Object.fromEntries(columns.map(({ name, type }) => [name, type])), rows };
}
