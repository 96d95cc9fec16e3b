// Runs the SQL on standard input in DuckDB, which writes the data of most suites.
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { DuckDBInstance } from '@duckdb/node-api';

const instance = await DuckDBInstance.create(':memory:', { temp_directory: join(tmpdir(), `duckdb-${process.pid}`) });
await (await instance.connect()).run(await text(process.stdin));
