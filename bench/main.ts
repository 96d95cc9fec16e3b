import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { benchPath } from './data.ts';
import { measure } from './measure.ts';
import { ratiosOf, report } from './report.ts';
import type { BenchOptions, Suite } from './suite.ts';
import { tpcds, tpch } from './suites/tpc.ts';
import { billionRows, weather } from './suites/weather.ts';

const SUITES: Record<string, Suite> = { '1brc': weather, '1brc-full': billionRows, tpch, tpcds };

const USAGE = `Usage: npm run bench -- SUITE [OPTIONS]

Suites: ${Object.keys(SUITES).join(', ')}

  --threads N     for every engine (2)
  --runs N        timed runs after the first (5)
  --rows N        rows of weather data (100 million, or 1 billion for 1brc-full)
  --scale N       scale factor of tpch and tpcds (1)
  --queries DIR   schema.sql and q*.sql for tpch and tpcds (../shared/corpus/queries/SUITE)
  --only PATTERN  the workloads or queries to run
  --json FILE     where the results go (bench/results/SUITE.json)`;

const text = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { threads: text, runs: text, rows: text, scale: text, queries: text, only: text, json: text },
});
const [name] = positionals;
if (positionals.length !== 1 || !Object.hasOwn(SUITES, name)) {
  console.error(USAGE);
  process.exit(2);
}

const options: BenchOptions = {
  threads: Number(values.threads ?? 2),
  runs: Number(values.runs ?? 5),
  rows: values.rows === undefined ? undefined : Number(values.rows),
  scale: Number(values.scale ?? 1),
  queries: values.queries,
  only: new RegExp(values.only ?? ''),
};

const workloads = [];
for (const workload of SUITES[name](options)) {
  const result = await measure(workload, options);
  console.log(report(result));
  workloads.push({ ...result, ratios: ratiosOf(result) });
}

const path = values.json ?? benchPath('results', `${name}.json`);
const machine = { cpu: cpus()[0].model, cores: cpus().length, memoryBytes: totalmem(), node: process.version };
mkdirSync(dirname(path), { recursive: true });
writeFileSync(path, `${JSON.stringify({ suite: name, threads: options.threads, machine, workloads }, null, 2)}\n`);
if (workloads.some(({ queries }) => queries.some(({ fault }) => fault))) process.exitCode = 1;
