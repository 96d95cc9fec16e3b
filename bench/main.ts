import { parseArgs } from 'node:util';
import { cluster } from './cluster/index.ts';
import { benchPath } from './data.ts';
import { measure } from './measure.ts';
import { printed, printedGrowth } from './print.ts';
import { publish } from './report/publish.ts';
import { isFault, save, type WorkloadResult } from './results.ts';
import { serving } from './serving/index.ts';
import type { BenchOptions, Suite } from './suite.ts';
import { boundary } from './suites/boundary.ts';
import { csv } from './suites/csv.ts';
import { events, growth } from './suites/events.ts';
import { flight } from './suites/flight.ts';
import { h2o } from './suites/h2o.ts';
import { javascript } from './suites/javascript.ts';
import { peers } from './suites/peers.ts';
import { scans } from './suites/scans.ts';
import { spilling } from './suites/spilling.ts';
import { tiers } from './suites/tiers.ts';
import { tpcds, tpch, tpchFromParquet, tpchShuffled } from './suites/tpc.ts';
import { vectors } from './suites/vectors.ts';
import { billionRows, weather } from './suites/weather.ts';
import { writing } from './suites/writing.ts';
import { views } from './views.ts';

const SUITES: Record<string, Suite> = {
  '1brc': weather,
  '1brc-full': billionRows,
  tpch,
  'tpch-parquet': tpchFromParquet,
  'tpch-shuffled': tpchShuffled,
  tpcds,
  h2o,
  events,
  csv,
  scans,
  writing,
  boundary,
  javascript,
  vectors,
  tiers,
  growth,
  peers,
  flight,
  spilling,
  functions: async function* (options) {
    // This suite loads the engine's sources, to read its list of functions.
    yield* (await import('./suites/functions/index.ts')).functions(options);
  },
};

const USAGE = `Usage: npm run bench -- SUITE [OPTIONS]
       npm run bench -- report [--results DIR]   rewrites the tables and the chart of docs/performance.md

Suites: ${Object.keys(SUITES).join(', ')}, serving, views, cluster

  --threads N          for every engine (2)
  --runs N             timed runs after the first (5)
  --rows N             rows of generated data, such as 1e6 (each suite has its own default)
  --scale N            scale factor of TPC-H and TPC-DS (1)
  --only PATTERN       the workloads or queries to run
  --memory-limit SIZE  for every engine, such as 500MB
  --apart              run the engines one after the other, and not in turns
  --python PROGRAM     the Python that has the packages of the suites peers and flight (python3)
  --queries DIR        holds the folders tpch, tpcds and h2o (../shared/corpus/queries)
  --results DIR        gets one JSON file for each workload (bench/results)`;

function refuse(problem: string): never {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    threads: text,
    runs: text,
    rows: text,
    scale: text,
    only: text,
    'memory-limit': text,
    apart: { type: 'boolean' },
    python: text,
    queries: text,
    results: text,
  },
});

function numberOf(option: 'threads' | 'runs' | 'rows' | 'scale'): number | undefined {
  if (values[option] === undefined) return undefined;
  const value = Number(values[option]);
  return value >= 0 ? value : refuse(`--${option} takes a number, not "${values[option]}".`);
}

const options: BenchOptions = {
  threads: numberOf('threads') ?? 2,
  runs: numberOf('runs') ?? 5,
  rows: numberOf('rows'),
  scale: numberOf('scale') ?? 1,
  only: new RegExp(values.only ?? ''),
  memoryLimit: values['memory-limit'],
  python: values.python ?? 'python3',
  apart: values.apart ?? false,
  queries: values.queries ?? benchPath('../../shared/corpus/queries'),
};
const folder = values.results ?? benchPath('results');

async function runSuite(suite: Suite): Promise<void> {
  let previous: WorkloadResult | undefined;
  for await (const workload of suite(options)) {
    const result = await measure(workload, options);
    console.log(printed(result));
    if (workload.tenfold && previous) console.log(printedGrowth(previous, result));
    save(result, folder);
    if (result.queries.some(isFault)) process.exitCode = 1;
    previous = result;
  }
  if (!previous) refuse(`No workload or query matches "${values.only}".`);
}

const [name] = positionals;
if (positionals.length !== 1) refuse('Name one suite.');
if (name === 'report') {
  for (const left of publish(folder, benchPath('../docs'))) console.error(`Left out, as a trial: ${left}`);
} else if (name === 'serving') {
  await serving(options);
} else if (name === 'cluster') {
  await cluster(options);
} else if (name === 'views') {
  await views(options);
} else {
  await runSuite(Object.hasOwn(SUITES, name) ? SUITES[name] : refuse(`There is no suite named "${name}".`));
}
