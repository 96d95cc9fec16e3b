// What four heavy queries do to the rest of a process.
import { lookup } from 'node:dns/promises';
import { stat } from 'node:fs/promises';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../src/index.ts';
import { type Figure, percentile, timed } from './figure.ts';

const ROWS = `(SELECT i, (i * 2654435761) % 4294967311 AS k FROM range(10000000) AS numbers(i))`;

export const LOADS: Record<string, readonly string[]> = {
  'large operators': [
    `SELECT count(*), max(n) FROM (SELECT k, count(*) AS n FROM ${ROWS} GROUP BY k)`,
    `SELECT sum(a.i + b.i) FROM ${ROWS} a JOIN ${ROWS} b USING (k)`,
    `SELECT last(i) FROM (FROM ${ROWS} ORDER BY 'a common prefix ' || k)`,
    `SELECT max(n) FROM (SELECT max(i) OVER (ORDER BY k ROWS 100 PRECEDING) AS n FROM ${ROWS})`,
  ],
  'large values, results and recursion': [
    `SELECT sum(levenshtein(repeat('ab', 2000) || i, repeat('ba', 2000))) FROM ${ROWS}`,
    'SELECT len(list_sort(list_transform(range(i + 3000000), x -> (x * 7919) % 1000003))) FROM range(1) AS one(i)',
    `SELECT i, k::VARCHAR AS text FROM ${ROWS}`,
    'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000000) SELECT count(*) FROM r',
  ],
};

const SHORT_QUERIES = {
  '1,000 rows': 'SELECT city, sum(amount) FROM few GROUP BY city',
  '1,000,000 rows': 'SELECT city, sum(amount) FROM many GROUP BY city',
};
const SAMPLES = 200;
const CANCELLATIONS = 60;

/** Runs a query again and again, and reads its rows. */
class Heavy {
  private readonly db: Database;
  private readonly sql: string;
  private controller = new AbortController();
  private running: Promise<void>;

  constructor(db: Database, sql: string) {
    this.db = db;
    this.sql = sql;
    this.running = this.run();
  }

  stop(): Promise<void> {
    this.controller.abort();
    return this.running;
  }

  restart(): void {
    this.controller = new AbortController();
    this.running = this.run();
  }

  private async run(): Promise<void> {
    try {
      for (;;) for await (const _ of this.db.query(this.sql, [], { signal: this.controller.signal }));
    } catch (error) {
      if (Object(error).code !== 'CANCELLED') throw error;
    }
  }
}

async function sample(work: () => PromiseLike<unknown>): Promise<number[]> {
  const times: number[] = [];
  while (times.length < SAMPLES) {
    await sleep(5);
    times.push(await timed(work));
  }
  return times;
}

export async function underLoad(db: Database, load: readonly string[]): Promise<Figure[]> {
  const figures: Figure[] = [];
  const add = (name: string, value: number, most?: number) => figures.push({ name, value, unit: 'ms', most });
  const orders = 'SELECT range % 20 AS city, (range * 7919) % 1000 AS amount FROM range';
  await db.query(`CREATE TABLE few AS ${orders}(1000); CREATE TABLE many AS ${orders}(1000000)`);
  const idle = new Map<string, number>();
  for (const sql of Object.values(SHORT_QUERIES)) idle.set(sql, percentile(await sample(() => db.query(sql)), 0.5));

  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const heavy = load.map((sql) => new Heavy(db, sql));
  for (const [name, sql] of Object.entries(SHORT_QUERIES)) {
    const [idleMs, times] = [idle.get(sql) as number, await sample(() => db.query(sql))];
    add(`A query of ${name}, idle, median`, idleMs);
    add(`A query of ${name}, median`, percentile(times, 0.5), 5 * idleMs + 5);
    add(`A query of ${name}, p99`, percentile(times, 0.99));
  }
  add('fs.stat, p99', percentile(await sample(() => stat(import.meta.filename)), 0.99), 20);
  add('dns.lookup, p99', percentile(await sample(() => lookup('localhost')), 0.99), 20);
  const cancellations: number[] = [];
  for (let index = 0; index < CANCELLATIONS; index++) {
    // Uneven waits reach the queries in different phases.
    await sleep(((index * index * 37) % 97) * (index % 5 === 0 ? 15 : 1));
    const victim = heavy[index % heavy.length];
    cancellations.push(await timed(() => victim.stop()));
    victim.restart();
  }
  await Promise.all(heavy.map((each) => each.stop()));
  delay.disable();
  add('Cancelling, median', percentile(cancellations, 0.5));
  add('Cancelling, slowest', percentile(cancellations, 1), 50);
  add('Event-loop delay, p99', delay.percentile(99) / 1e6, 20);
  add('Event-loop delay, longest', delay.max / 1e6);
  return figures;
}
