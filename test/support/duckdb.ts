import { DuckDBInstance } from '@duckdb/node-api';

/** An empty DuckDB in UTC, to compare answers with. */
export async function openOracle() {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
  const connection = await instance.connect();
  await connection.run("SET TimeZone = 'UTC'");
  return {
    values: async (sql: string) => (await connection.runAndReadAll(sql)).getRows(),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}
