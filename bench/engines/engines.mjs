import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Opens each engine that runs in Node.js, with its defaults but for threads, memory and what it keeps of a file. */
export const engines = {
  async morselvm({ threads, tier, memoryLimit }) {
    const { open } = await import('morselvm');
    const db = open({ threads, tier, memoryLimit });
    return {
      db,
      run: (sql) => db.query(sql).values(),
      texts: (sql) => db.query(sql).texts(),
      types: async (sql) => (await db.query(sql).columns()).map(({ type }) => type),
    };
  },
  async duckdb({ threads, memoryLimit }) {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const instance = await DuckDBInstance.create(':memory:', {
      threads: String(threads),
      temp_directory: join(tmpdir(), `duckdb-${process.pid}`),
      ...(memoryLimit && { memory_limit: memoryLimit }),
    });
    const connection = await instance.connect();
    // morselvm keeps an unchanged file's footer between queries.
    await connection.run('SET parquet_metadata_cache = true');
    const run = async (sql) => (await connection.runAndReadAll(sql)).getRows();
    return {
      connection,
      run,
      texts: async (sql) => (await run(sql)).map((row) => row.map((value) => (value === null ? null : String(value)))),
      types: async (sql) => (await run(`DESCRIBE ${sql}`)).map(([, type]) => type),
    };
  },
};
