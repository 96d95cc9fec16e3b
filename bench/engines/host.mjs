// Runs one engine for the harness: reads a request on each line of standard input, and writes a reply for each.
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const engines = {
  async morselvm({ threads, tier }) {
    const { open } = await import('morselvm');
    const db = open({ threads, tier });
    return { run: (sql) => db.query(sql).values(), texts: (sql) => db.query(sql).texts() };
  },
  async duckdb({ threads }) {
    const { DuckDBInstance } = await import('@duckdb/node-api');
    const connection = await (await DuckDBInstance.create(':memory:', { threads: String(threads) })).connect();
    const run = async (sql) => (await connection.runAndReadAll(sql)).getRows();
    return {
      run,
      texts: async (sql) => (await run(sql)).map((row) => row.map((value) => (value === null ? null : String(value)))),
    };
  },
};

/** Linux can restart the count, which gives each query a peak of its own. Elsewhere it is the process's. */
const peakMemory =
  process.platform === 'linux'
    ? {
        restart: () => writeFileSync('/proc/self/clear_refs', '5'),
        bytes: () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) * 1024,
      }
    : { restart() {}, bytes: () => process.resourceUsage().maxRSS * 1024 };

const contender = JSON.parse(process.argv[2]);
const engine = await engines[contender.engine](contender);

async function reply({ kind, sql }) {
  if (kind === 'answer') return { rows: await engine.texts(sql) };
  peakMemory.restart();
  const started = performance.now();
  await engine.run(sql);
  return { ms: performance.now() - started, peakBytes: peakMemory.bytes() };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await reply(JSON.parse(line)).catch((error) => ({ error: error.message }))));
}
