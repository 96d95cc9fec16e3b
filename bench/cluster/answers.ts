// Answers on three nodes, also while some of them die. A wrong one ends the run.
import { ok, rejects, strictEqual } from 'node:assert';
import { mkdtempDisposableSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../src/index.ts';
import { difference, publishedAnswer, type TextRow } from '../answers.ts';
import { type Figure, timed } from '../serving/figure.ts';
import { type BenchOptions, quoted } from '../suite.ts';
import { tpcFiles, tpcQueries, tpcSchema } from '../suites/tpc.ts';
import { onRay, openOver } from './databases.ts';
import { RayCluster } from './ray.ts';

const NODES = 3;
const CORPUS_SCALE = 'sf0.02';
/** So that the corpus's small tables are divided too. */
const GROUP_ROWS = 2048;

interface Case {
  readonly name: string;
  readonly sql: string;
  readonly expected: readonly TextRow[];
}

function check({ name, expected }: Case, actual: readonly TextRow[]): void {
  const problem = difference(actual, expected, 'in order');
  strictEqual(problem, undefined, `${name}: ${problem}`);
}

async function right(name: string, db: Database, cases: readonly Case[]): Promise<Figure> {
  for (const each of cases) check(each, await db.query(each.sql).texts());
  return { name, value: cases.length, unit: 'right' };
}

/** With the answers of one process. */
async function tpchCases(options: BenchOptions): Promise<{ folder: string; cases: Case[] }> {
  const folder = tpcFiles('tpch', options.scale, 'parquet');
  await using local = await openOver(folder);
  const cases: Case[] = [];
  for (const { name, sql } of tpcQueries(options, 'tpch'))
    cases.push({ name, sql: String(sql), expected: await local.query(String(sql)).texts() });
  return { folder, cases };
}

async function tpch(options: BenchOptions): Promise<Figure[]> {
  const { folder, cases } = await tpchCases(options);
  using ray = await RayCluster.start(NODES);
  await using db = await openOver(folder, onRay(ray));
  const value = await timed(() => db.query('SELECT count(*) FROM nation'));
  return [{ name: 'Starting the workers', value, unit: 'ms' }, await right('Queries', db, cases)];
}

async function tpcds(options: BenchOptions): Promise<Figure[]> {
  const path = (...parts: string[]) => join(options.queries, 'tpcds', ...parts);
  using folder = mkdtempDisposableSync(join(tmpdir(), 'morselvm-bench-'));
  await using local = await openOver(undefined);
  await local.query(tpcSchema(options, 'tpcds'));
  for (const file of readdirSync(path('data', CORPUS_SCALE))) {
    const [table] = file.split('.');
    await local.query(`COPY ${table} FROM ${quoted(path('data', CORPUS_SCALE, file))} (HEADER true, DELIMITER '|');
      COPY ${table} TO ${quoted(join(folder.path, `${table}.parquet`))} (ROW_GROUP_SIZE ${GROUP_ROWS})`);
  }
  const cases = tpcQueries(options, 'tpcds').map(({ name, sql }) => {
    return { name, sql: String(sql), expected: publishedAnswer(path('answers', CORPUS_SCALE, `${name}.csv`)) };
  });
  using ray = await RayCluster.start(NODES);
  await using db = await openOver(folder.path, onRay(ray));
  return [await right('Queries', db, cases)];
}

/**
 * Runs a query, and calls `kill` once the node has written rows for others. Gives whether tasks ran again, which they need
 * not where those rows had just been fetched.
 */
async function despite(kill: () => void, node: number, ray: RayCluster, db: Database, each: Case): Promise<boolean> {
  for (;;) {
    // An earlier victim takes part again once Ray has started it, and the coordinator has heard of that.
    while (ray.workers().length < NODES) await sleep(200);
    const query = db.query(`CREATE OR REPLACE TABLE answer AS ${each.sql}`).profile();
    const takesPart = await ray.untilShuffling(node, query);
    if (takesPart) kill();
    const { stages = [] } = await query;
    check(each, await db.query('FROM answer').texts());
    if (takesPart) return stages.some(({ reruns }) => reruns > 0);
  }
}

async function losses(options: BenchOptions): Promise<Figure[]> {
  const { folder, cases } = await tpchCases(options);
  using ray = await RayCluster.start(NODES);
  await using db = await openOver(folder, onRay(ray));
  await db.query('FROM nation');
  let recovered = 0;
  for (const [index, each] of cases.entries()) {
    const node = index % NODES;
    recovered += Number(await despite(() => ray.killWorker(node), node, ray, db, each));
  }
  const heaviest = cases[17];
  ok(await despite(() => ray.killNode(2), 2, ray, db, heaviest), 'The node was killed too late');
  const endless = db.query('SELECT count(*) FROM lineitem a, lineitem b WHERE a.l_partkey + b.l_suppkey <> 7').texts();
  await sleep(1000);
  ray.killNode(0);
  const lostAfter = await timed(() => rejects(endless, /The Ray head at .* cannot be reached/));
  return [
    { name: 'Queries with a worker killed', value: cases.length, unit: 'right' },
    { name: 'Of those, with tasks run again', value: recovered, unit: '' },
    { name: `${heaviest.name} with a whole node killed`, value: 1, unit: 'right' },
    { name: 'From killing the head to the error', value: lostAfter, unit: 'ms' },
  ];
}

export const answers = { tpch, tpcds, losses };
