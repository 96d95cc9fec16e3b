import { join } from 'node:path';
import { benchPath } from '../data.ts';
import { duckdb, named, ours, quoted, type Suite, selected } from '../suite.ts';
import { tpcFiles } from './tpc.ts';

const QUERIES = named({
  'stream lineitem': 'SELECT * FROM lineitem',
  '50 clients stream': `-- 50 clients
    SELECT * FROM lineitem WHERE l_suppkey % 50 = {client}`,
  '50 clients aggregate': `-- 50 clients
    SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice * (1 - l_discount)), count(*)
    FROM lineitem WHERE l_shipdate <= DATE '1998-09-01' - {client} GROUP BY ALL ORDER BY ALL`,
  'one order': 'SELECT * FROM lineitem WHERE l_orderkey = 70001',
});

/** The same client reads from `morselvm serve`, and from a pyarrow Flight server over DuckDB. */
export const flight: Suite = (options) => {
  const { scale, threads, python } = options;
  const command = [python, '-B', benchPath('engines', 'flight.py')];
  return selected(options, `Flight SQL to ADBC, TPC-H at scale factor ${scale}`, QUERIES, () => ({
    setup: [`CREATE TABLE lineitem AS FROM ${quoted(join(tpcFiles('tpch', scale, 'parquet'), 'lineitem.parquet'))}`],
    contenders: [ours(threads), duckdb(threads)].map((contender) => ({ ...contender, command })),
  }));
};
