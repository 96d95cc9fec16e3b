import { mkdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Database } from '../../src/index.ts';

/** What samples take to be in `db`. */
export const SAMPLE_TABLES = `
  CREATE TABLE trips AS FROM (VALUES
    ('Oslo', 30.0::DOUBLE, 12, DATE '2024-03-01', 2024, '0150'), ('Oslo', 13, 6, '2024-03-02', 2024, '0151'),
    ('Lima', 7.5, 2, '2025-03-01', 2025, '15001')) t(city, fare, distance, day, year, zip);
  CREATE TABLE orders AS FROM (VALUES
    (7, NULL, 1, 'Oslo', 12.5::DOUBLE, TIMESTAMP '2025-02-01'), (8, 7, 2, 'Lima', 20, '2025-03-01')
  ) t(id, parent, shop, city, amount, placed);
  CREATE TABLE shops AS FROM (VALUES (1, 'Europe/Oslo'), (2, 'America/Lima')) t(shop, zone);
  CREATE TABLE items AS SELECT 5 AS price_net, 6 AS price_gross, ['new'] AS tags, [1, 2] AS sizes;
  CREATE TABLE sales AS SELECT 'north' AS region, 2024 AS year, 5 AS amount;
  CREATE TABLE wide AS SELECT 1 AS id, 10 AS january, 20 AS february;
  CREATE TABLE weather AS SELECT 'Oslo' AS column_0, 1.5 AS column_1`;

const ORDERS = "(SELECT 1 AS id, {name: 'Ada'} AS user, 5 AS total, [{sku: 'a', qty: 2}] AS items)";

/** Writes the files that samples name into a folder. `db` must be empty. */
export async function writeSampleFiles(db: Database, folder: string): Promise<void> {
  for (const name of ['lake', 'logs', 'more', 'scratch', 'trips/year=2024'])
    mkdirSync(`${folder}/${name}`, { recursive: true });
  const piped = 'city|zip\nOslo|0150\n';
  const files = {
    'trips.txt.gz': gzipSync(piped),
    'a.txt.gz': gzipSync(piped),
    'more/b.txt': piped,
    'trips/year=2024/a.csv': 'zip;fare\n0150;12.50\n',
    'data.csv': 'Oslo;1.5\nLima;19.0\n',
    'query.sql': 'SELECT count(*) FROM weather',
    'app.mjs': "import { open } from 'morselvm';\nconsole.log(await open().sql`SELECT 1`);\n",
  };
  for (const [name, contents] of Object.entries(files)) writeFileSync(`${folder}/${name}`, contents);
  await db.query(SAMPLE_TABLES);
  for (const [name, source, options = ''] of [
    ...['trips.csv', 'trips.parquet', 'trips.feather', 'logs/a.parquet'].map((name) => [name, 'trips']),
    ['dump.bin', 'trips', '(FORMAT arrow)'],
    ['lake/trips', 'trips', '(FORMAT parquet, PARTITION_BY (year))'],
    ['events.parquet', "(SELECT 'view' AS kind, 5 AS bytes, day FROM trips)"],
    ['orders.jsonl.gz', ORDERS],
    ['orders.json', ORDERS],
  ]) {
    await db.query(`COPY ${source} TO $1 ${options}`, [`${folder}/${name}`]);
  }
}
