import { deepStrictEqual } from 'node:assert';
import type { Database } from '../src/index.ts';
import { type Figure, percentile, timed } from './serving/figure.ts';
import { runTrials, type Trial } from './serving/index.ts';
import { type BenchOptions, rowCount } from './suite.ts';

const ROWS = 100e6;
const BATCH_ROWS = 1000;
const WARM_UP = 300;
const SAMPLES = 300;
const LEAST_GAIN = 100;
/** An append to a table of a hundred times the rows may take this much longer, as noise. */
const MOST_GROWTH = 1.25;

const KPI_VIEWS = 200;
const KPI_ROWS_A_SECOND = 100_000;
const KPI_BATCH_ROWS = 10_000;

const QUERIES = {
  Grouping: 'SELECT store, count(*) AS n, sum(amount) AS total, max(amount) AS most FROM sales GROUP BY store',
  'Grouping over a join': `SELECT category, count(*) AS n, sum(amount) AS total, max(amount) AS most
    FROM sales JOIN products USING (product) GROUP BY category`,
};

const createSales = (db: Database, rows: number) =>
  db.query(`
    CREATE OR REPLACE TABLE products AS SELECT i::INTEGER AS product, 'category ' || i % 20 AS category FROM range(1000) r(i);
    CREATE OR REPLACE TABLE sales AS SELECT
      (i * 7919 % 100)::INTEGER AS store, (i * 104729 % 1000)::INTEGER AS product, (i * 31 % 9973)::INTEGER AS amount
    FROM range(${rows}) r(i)`);

function newSales(rows: number) {
  const column = (limit: number) => Int32Array.from({ length: rows }, () => Math.random() * limit);
  return { store: column(100), product: column(1000), amount: column(9973) };
}

async function medianOf(count: number, measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < count) times.push(await measure());
  return percentile(times, 0.5);
}

async function steadyMedian(measure: () => Promise<number>): Promise<number> {
  await medianOf(WARM_UP, measure);
  return medianOf(SAMPLES, measure);
}

async function checkView(db: Database, view: string, query: string): Promise<void> {
  const rowsOf = (table: string) => db.query(`FROM ${table} ORDER BY ALL`).values();
  deepStrictEqual(await rowsOf(view), await rowsOf(`(${query})`));
}

async function appendAndRead(db: Database, query: string, rows: number): Promise<number> {
  await createSales(db, rows);
  await db.query(`CREATE MATERIALIZED VIEW kpi AS ${query}`);
  const median = await steadyMedian(() => {
    const batch = newSales(BATCH_ROWS);
    return timed(() => db.append('sales', batch).then(() => db.query('FROM kpi')));
  });
  await checkView(db, 'kpi', query);
  await db.query('DROP MATERIALIZED VIEW kpi');
  return median;
}

async function againstRecomputing(db: Database, query: string, rows: number): Promise<Figure[]> {
  const small = await appendAndRead(db, query, rows / 100);
  const large = await appendAndRead(db, query, rows);
  const recomputing = await medianOf(7, () => timed(() => db.query(query)));
  return [
    { name: `Recompute, ${rowCount(rows)}`, value: recomputing, unit: 'ms' },
    { name: `Append and read, ${rowCount(rows / 100)}`, value: small, unit: 'ms' },
    { name: `Append and read, ${rowCount(rows)}`, value: large, unit: 'ms' },
    { name: 'As a share of recomputing', value: (100 * large) / recomputing, unit: '%', most: 100 / LEAST_GAIN },
    { name: 'Growth with the table', value: large / small, unit: 'x', most: MOST_GROWTH },
  ];
}

/** No two are alike, and a quarter of them have a join. */
function kpiQuery(index: number): string {
  const [from, key] = [
    ['sales', 'store'],
    ['sales', 'store // 10'],
    ['sales', 'product % 50'],
    ['sales JOIN products USING (product)', 'category'],
  ][index % 4];
  const measure = ['sum(amount)', 'avg(amount)', 'min(amount), max(amount)'][index % 3];
  return `SELECT ${key}, count(*), ${measure} FROM ${from} WHERE amount >= ${index * 20} GROUP BY ALL`;
}

async function manyViews(db: Database, rows: number): Promise<Figure[]> {
  await createSales(db, rows);
  const queries = Array.from({ length: KPI_VIEWS }, (_, index) => kpiQuery(index));
  for (const [index, query] of queries.entries()) await db.query(`CREATE MATERIALIZED VIEW kpi${index} AS ${query}`);
  const second = async () => {
    const batches = Array.from({ length: KPI_ROWS_A_SECOND / KPI_BATCH_ROWS }, () => newSales(KPI_BATCH_ROWS));
    return timed(async () => {
      for (const batch of batches) await db.append('sales', batch);
    });
  };
  const first = await second();
  await medianOf(2, second);
  const later = await medianOf(5, second);
  for (const [index, query] of queries.entries()) await checkView(db, `kpi${index}`, query);
  return [
    { name: 'The first 100,000 rows, with planning', value: first, unit: 'ms' },
    { name: 'Each later 100,000 rows', value: later, unit: 'ms', most: 1000 },
  ];
}

async function reading(db: Database, rows: number): Promise<Figure[]> {
  // Two bytes a row.
  await db.query(`CREATE TABLE sales AS
    SELECT (i * 7919 % 100)::INTEGER AS store, (i % 113)::INTEGER AS amount FROM range(${rows}) r(i);
    CREATE MATERIALIZED VIEW kpi AS ${QUERIES.Grouping}`);
  const value = await steadyMedian(async () => {
    await db.query('INSERT INTO sales SELECT i % 100, i % 113 FROM range(1000) r(i)');
    return timed(() => db.query('FROM kpi'));
  });
  await checkView(db, 'kpi', QUERIES.Grouping);
  return [{ name: 'Read, after each append', value, unit: 'ms', most: 1 }];
}

/** Materialised views against the engine's own scans. Each trial ends by checking its views against their queries. */
export function views(options: BenchOptions): Promise<void> {
  const { rows = ROWS } = options;
  const trials: Record<string, Trial> = {};
  for (const [name, query] of Object.entries(QUERIES)) trials[name] = (db) => againstRecomputing(db, query, rows);
  trials[`${KPI_VIEWS} views over ${rowCount(rows / 100)}`] = (db) => manyViews(db, rows / 100);
  trials[`A view over ${rowCount(rows * 10)}`] = (db) => reading(db, rows * 10);
  return runTrials(trials, options);
}
