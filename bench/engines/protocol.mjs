// The harness writes `{ kind, sql }` on each line of an engine's standard input, and reads one line in reply:
//   time      { ms, peakBytes, heldBytes }
//   answer    { rows }, with each value as text
//   types     { types }, the SQL type of each column
// or `{ error }`.
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** Linux can restart the count, which gives each query a peak of its own. Elsewhere it is the process's. */
const peakMemory =
  process.platform === 'linux'
    ? {
        restart: () => writeFileSync('/proc/self/clear_refs', '5'),
        bytes: () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) * 1024,
      }
    : { restart() {}, bytes: () => process.resourceUsage().maxRSS * 1024 };

async function reply(engine, { kind, sql }) {
  if (kind === 'answer') return { rows: await engine.texts(sql) };
  if (kind === 'types') return { types: await engine.types(sql) };
  peakMemory.restart();
  const started = performance.now();
  await engine.run(sql);
  return { ms: performance.now() - started, peakBytes: peakMemory.bytes(), heldBytes: process.memoryUsage.rss() };
}

export async function serve(engine) {
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await reply(engine, JSON.parse(line)).catch((error) => ({ error: error.message }))));
  }
}
