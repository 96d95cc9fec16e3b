// Whether a long life of distinct queries, some failed or cancelled, leaves anything behind.
import assert from 'node:assert/strict';
import { mkdtempDisposableSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database } from '../../src/index.ts';
import { quoted } from '../suite.ts';
import { type Figure, percentile } from './figure.ts';

const QUERIES = 100_000;
const STAGES = 5;
const MOST_GROWTH = 0.1;

const descriptors = () => readdirSync('/dev/fd').length;

/** Aliases make each text a new program, and constants make its machine code new. */
async function runOne(db: Database, n: number, file: string): Promise<void> {
  const answers = async (sql: string, value: unknown) => assert.deepEqual(await db.query(sql).values(), [[value]]);
  const fails = (query: Promise<unknown>, code: string) => assert.rejects(query, { code });
  const endless = `SELECT range * ${n + 2} AS c${n} FROM range(10000000000)`;
  switch (n % 50) {
    case 0:
      return fails(
        db.query(`SELECT max(c${n}) FROM (${endless})`, [], { signal: AbortSignal.timeout(2) }),
        'CANCELLED',
      );
    case 1:
      return fails(db.query(`SELECT min(c${n}) FROM (${endless})`, [], { timeout: 1 }), 'TIMEOUT');
    case 2:
      for await (const _ of db.query(endless)) break;
      return;
    case 3:
      return answers(`SELECT sum(a) + ${n} AS c${n} FROM ${file}`, n + 4);
    case 4:
      return fails(db.query(`SELECT b::INTEGER AS c${n} FROM ${file}`), 'CONVERSION');
    case 5:
      return fails(db.query(`SELECT c${n} FROM t`), 'BIND');
    case 6:
      return answers(`CREATE OR REPLACE TABLE scratch AS SELECT id + ${n} AS c${n} FROM t`, 1000);
    case 7:
      return answers(`SELECT count(*) AS c${n} FROM range(300000) WHERE range % ${n + 300_000} > 0`, 299_999);
    case 8:
      return answers(`SELECT count(*) AS c${n} FROM t a JOIN t b ON a.id + ${n} = b.id + ${n}`, 1000);
    case 9:
      return answers(`SELECT id + ${n} AS c${n} FROM t GROUP BY id, name ORDER BY id DESC LIMIT 1`, n + 999);
    default:
      return answers(`SELECT max(id) + ${n} AS c${n} FROM t WHERE id <= ${n % 1000}`, n + (n % 1000));
  }
}

export async function endurance(db: Database): Promise<Figure[]> {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'morselvm-bench-'));
  const file = join(folder.path, 'small.csv');
  writeFileSync(file, 'a,b\n1,x\n3,y\n');
  await db.query("CREATE TABLE t AS SELECT range AS id, 'name ' || range AS name FROM range(1000)");
  const stages: { megabytes: number; descriptors: number }[] = [];
  for (let n = 0; n < QUERIES; ) {
    const samples: number[] = [];
    for (const end = n + QUERIES / STAGES; n < end; n++) {
      await runOne(db, n, quoted(file));
      if (n % 100 === 0) samples.push(process.memoryUsage.rss() / 1e6);
    }
    stages.push({ megabytes: percentile(samples, 0.5), descriptors: descriptors() });
  }
  // The first stage is the warm-up.
  const [warm, last] = [stages[1], stages[STAGES - 1]];
  return [
    ...stages.map(({ megabytes }, index) => ({
      name: `Median RSS in fifth ${index + 1}`,
      value: megabytes,
      unit: 'MB',
      most: index > 1 ? warm.megabytes * (1 + MOST_GROWTH) : undefined,
    })),
    { name: 'Descriptors gained', value: last.descriptors - stages[0].descriptors, unit: '', most: 0 },
  ];
}
