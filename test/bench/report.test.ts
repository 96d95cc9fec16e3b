import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { publish } from '../../bench/report/publish.ts';
import { save } from '../../bench/results.ts';

const TPCH = 'TPC-H at scale factor 1, in memory';
const EVENTS = 'Event log, 10,000,000 rows';

let docs: string;
beforeEach(() => {
  docs = mkdtempSync(join(tmpdir(), 'report-'));
  copyFileSync('docs/performance.md', join(docs, 'performance.md'));
  writeFileSync(join(docs, 'performance.jsonl'), '');
});
afterEach(() => rmSync(docs, { recursive: true }));

const took = (ms, more = {}) => ({ measurement: { firstMs: ms, hotMs: ms, peakBytes: 1, heldBytes: 1 }, ...more });

/** Publishes from a new folder of results, and gives the page. */
function published(name, queries, partial = false) {
  const folder = mkdtempSync(join(docs, 'results-'));
  const listed = Object.entries(queries).map(([query, outcomes]) => ({ name: query, outcomes }));
  const contenders = ['morselvm', 'DuckDB'];
  save({ name, contenders, threads: 2, runs: 5, apart: false, partial, setup: [], queries: listed }, folder);
  publish(folder, docs);
  return readFileSync(join(docs, 'performance.md'), 'utf8');
}

test('a loss misses the target though the mean reaches it, and is named', () => {
  const page = published(TPCH, { q1: [took(1), took(32)], q2: [took(10), took(5)] });
  expect(page).toContain(
    '| TPC-H SF1 in memory | 2 | 11.0 ms | 37.0 ms | **4.00x** | 0.50x | 3x, none under 1.2x | **missed** |',
  );
  expect(page).toContain('`q2` 0.50x');
});

test('a query that the peer cannot run is no win, and a wrong answer misses the target', () => {
  const queries = { q1: [took(1), took(4)], q2: [took(1), { error: 'no such function' }] };
  expect(published(TPCH, queries)).toMatch(/SF1 in memory \| 1 of 2 .* \*\*4.00x\*\* .* met \|/);
  const page = published(EVENTS, { ...queries, q3: [took(1), took(100, { differs: 'row 1' })] });
  expect(page).toMatch(/10M rows \| 1 of 3 .* \*\*4.00x\*\* .* \*\*missed\*\* \|/);
  expect(page).toContain('`q2` (DuckDB cannot run it), `q3` (**gives another answer**)');
});

test('prose and earlier figures survive, and trials are left out', () => {
  published(TPCH, { q1: [took(1), took(4)] });
  published('H2O grouping, 10,000,000 rows', { q1: [took(1), took(9)] }, true);
  published('Event log, 5,000 rows', { q1: [took(1), took(9)] });
  const page = published(EVENTS, { q1: [took(1), took(7)] });
  for (const text of ['**4.00x**', '**7.00x**', '## Running the benchmarks']) expect(page).toContain(text);
  expect(page).not.toContain('9.00x');
});

test('a run of some queries replaces only their figures', () => {
  published(TPCH, { q1: [took(1), took(8)], q2: [took(1), took(8)] });
  expect(published(TPCH, { q2: [took(1), took(2)] }, true)).toContain('| 2 | 2.0 ms | 10.0 ms | **4.00x** | 2.00x |');
});

test('an operator that spills must meet the targets for both time and memory', () => {
  const large = { measurement: { ...took(2).measurement, peakBytes: 300e6 } };
  const queries = { sort: [took(2), took(1)], join: [took(4), took(1)], window: [large, took(1)] };
  const page = published('Operators on 32,000,000 rows, within 128MB', queries);
  expect(page).toContain('| sort | 2.0 ms | 1.0 ms | 2.00x | 0 MB | met |');
  expect(page).toContain('| 4.00x | 0 MB | **missed** |');
  expect(page).toContain('| 2.00x | 300 MB | **missed** |');
});
