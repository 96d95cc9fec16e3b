import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cachedData } from '../data.ts';
import { type Suite, selected } from '../suite.ts';
import { copyInto, queryFiles, tablesOf } from '../tables.ts';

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
  return (options) => {
    const { scale } = options;
    const folder = join(options.queries, name);
    const schema = readFileSync(join(folder, 'schema.sql'), 'utf8');
    const queries = queryFiles(folder, 'q').map((query) => ({ ...query, ties: true }));
    return selected(options, `${title} at scale factor ${scale}, in memory`, queries, () => {
      const data = cachedData(`${name}-sf${scale}`, (path) => generate(generator, scale, path));
      return { setup: [schema, ...tablesOf(schema).map((table) => copyInto(table, join(data, `${table}.csv`)))] };
    });
  };
}

export const tpch = tpcSuite('tpch', 'TPC-H', ['tpchgen-cli']);
export const tpcds = tpcSuite('tpcds', 'TPC-DS', ['tpcgen-cli', 'tpcds']);
