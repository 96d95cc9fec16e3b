import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { benchPath, cachedData } from '../data.ts';
import { duckdb, ours, quoted, type Suite } from '../suite.ts';

function generate([program, ...args]: readonly string[], scale: number, folder: string): void {
  const { error, status } = spawnSync(
    program,
    [...args, 'csv', '--scale-factor', String(scale), '--output-dir', folder],
    { stdio: 'inherit' },
  );
  if (error || status !== 0)
    throw new Error(`${program} makes this suite's data. Install it with: pip install ${program}`, { cause: error });
}

function tpcSuite(name: string, title: string, generator: readonly string[]): Suite {
  return function* ({ scale, threads, only, queries: folder = benchPath('../../shared/corpus/queries', name) }) {
    const schema = readFileSync(join(folder, 'schema.sql'), 'utf8');
    const data = cachedData(`${name}-sf${scale}`, (path) => generate(generator, scale, path));
    const tables = [...schema.matchAll(/create table (\w+)/gi)].map(([, table]) => table);
    const files = readdirSync(folder).filter((file) => /^q.*\.sql$/.test(file) && only.test(file));
    yield {
      name: `${title} at scale factor ${scale}, in memory`,
      contenders: [ours(threads), duckdb(threads)],
      setup: [
        schema,
        ...tables.map(
          (table) => `COPY ${table} FROM ${quoted(join(data, `${table}.csv`))} (HEADER true, DELIMITER ',')`,
        ),
      ],
      queries: files
        .sort()
        .map((file) => ({ name: basename(file, '.sql'), sql: readFileSync(join(folder, file), 'utf8') })),
    };
  };
}

export const tpch = tpcSuite('tpch', 'TPC-H', ['tpchgen-cli']);
export const tpcds = tpcSuite('tpcds', 'TPC-DS', ['tpcgen-cli', 'tpcds']);
