import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { benchPath } from '../data.ts';
import { type BenchOptions, type Contender, duckdb, ours, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { tablesOf } from '../tables.ts';
import { loadedFrom, tpcFiles, tpcQueries, tpcSchema } from './tpc.ts';
import { overFile, PLAIN, queryOver } from './weather.ts';
import { weatherFile } from './weather-data.ts';

const INSTALL = 'pip install chdb polars datafusion tableauhyperapi';

/** The statements by which a peer comes to have a table. Paths are SQL literals. */
interface Peer {
  readonly label: string;
  loadParquet(table: string, path: string): string[];
  /** Makes `measurements` stand for the file, with its dialect and types given. */
  viewWeather(path: string): string;
  readonly loadWeather: string;
}

const PEERS: Readonly<Record<string, Peer>> = {
  chdb: {
    label: 'chDB',
    loadParquet: (table, path) => [`CREATE TABLE ${table} ENGINE = Memory AS SELECT * FROM file(${path})`],
    viewWeather: (path) =>
      `SET format_csv_delimiter = ';'; CREATE VIEW measurements AS SELECT * FROM file(${path}, CSV, 'column_0 String, column_1 Float64')`,
    loadWeather: `CREATE TABLE weather ENGINE = Memory AS SELECT toLowCardinality(column_0) AS column_0, column_1 FROM measurements`,
  },
  polars: {
    label: 'Polars',
    loadParquet: (table, path) => [`${table} = pl.read_parquet(${path})`],
    viewWeather: (path) =>
      `measurements = pl.scan_csv(${path}, separator=';', has_header=False, schema={'column_0': pl.String, 'column_1': pl.Float64})`,
    loadWeather: `weather = sql('SELECT * FROM measurements').cast({'column_0': pl.Categorical})`,
  },
  datafusion: {
    label: 'DataFusion',
    loadParquet: (table, path) => [
      `CREATE EXTERNAL TABLE ${table}_file STORED AS PARQUET LOCATION ${path}`,
      `CREATE TABLE ${table} AS SELECT * FROM ${table}_file`,
    ],
    viewWeather: (path) =>
      `CREATE EXTERNAL TABLE measurements (column_0 VARCHAR, column_1 DOUBLE) STORED AS CSV LOCATION ${path}
        OPTIONS ('format.delimiter' ';', 'format.has_header' 'false')`,
    loadWeather: 'CREATE TABLE weather AS SELECT * FROM measurements',
  },
  hyper: {
    label: 'Hyper',
    loadParquet: (table, path) => [`CREATE TABLE ${table} AS SELECT * FROM external(${path})`],
    viewWeather: (path) =>
      `CREATE TEMPORARY EXTERNAL TABLE measurements (column_0 TEXT NOT NULL, column_1 DOUBLE PRECISION NOT NULL) FOR ${path}
        WITH (FORMAT => 'csv', DELIMITER => ';')`,
    loadWeather: 'CREATE TABLE weather AS SELECT * FROM measurements',
  },
};

/** Makes the list of contenders, given how each peer that is installed sets itself up. */
function installedPeers({ python, threads }: BenchOptions): (setUp: (peer: Peer) => string[]) => Contender[] {
  const host = benchPath('engines', 'peers.py');
  const versions: Record<string, string> = JSON.parse(execFileSync(python, [host], { encoding: 'utf8' }));
  const missing = Object.keys(PEERS).filter((engine) => !versions[engine]);
  if (missing.length > 0) console.error(`${python} lacks ${missing.join(', ')}. To add them, run: ${INSTALL}`);
  return (setUp) => [
    ours(threads),
    duckdb(threads),
    ...Object.entries(versions).map(([engine, version]) => ({
      label: `${PEERS[engine].label} ${version}`,
      engine: engine as Contender['engine'],
      threads,
      command: [python, host],
      roundsDecimals: true,
      setup: setUp(PEERS[engine]),
    })),
  ];
}

export const peers: Suite = function* (options) {
  const { scale, rows = 100_000_000 } = options;
  const contenders = installedPeers(options);

  yield* selected(options, `Peers on TPC-H at scale factor ${scale}, in memory`, tpcQueries(options, 'tpch'), () => {
    const folder = tpcFiles('tpch', scale, 'parquet');
    const tables = tablesOf(tpcSchema(options, 'tpch'));
    return {
      setup: loadedFrom(tpcSchema(options, 'tpch'), tpcFiles('tpch', scale, 'csv')),
      apart: scale > 1,
      contenders: contenders((peer) =>
        tables.flatMap((table) => peer.loadParquet(table, quoted(join(folder, `${table}.parquet`)))),
      ),
    };
  });

  const path = () => quoted(weatherFile(PLAIN, rows));
  const view = () => overFile(PLAIN, rows, (table) => `CREATE VIEW measurements AS SELECT * FROM ${table}`);
  const title = `Peers on 1BRC, ${rowCount(rows)}`;
  yield* selected(options, `${title}, from CSV`, [{ name: 'csv', sql: queryOver(PLAIN, 'measurements') }], () => ({
    setup: [view()],
    contenders: contenders((peer) => [peer.viewWeather(path())]),
  }));
  yield* selected(options, `${title}, from memory`, [{ name: 'memory', sql: queryOver(PLAIN, 'weather') }], () => ({
    setup: [view(), 'CREATE TABLE weather AS SELECT * FROM measurements'],
    apart: true,
    contenders: contenders((peer) => [peer.viewWeather(path()), peer.loadWeather]),
  }));
};
