import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { benchPath, cachedData } from './data.ts';
import { quoted } from './suite.ts';

/**
 * Random values are hashes of a row's number and a stream's, so they are the same on any number of threads.
 * `skewed` is log-uniform, which is close to Zipf's law: the value k comes about 1/k as often as the first.
 */
const MACROS = `
  CREATE MACRO uniform(i, stream) AS (hash(i::BIGINT * 64 + stream) >> 11) / 9007199254740992.0::DOUBLE;
  CREATE MACRO below(n, i, stream) AS floor(uniform(i, stream) * n)::BIGINT;
  CREATE MACRO skewed(n, i, stream) AS floor(pow(n + 1, uniform(i, stream)))::BIGINT - 1;
  CREATE MACRO pick(choices, i, stream) AS choices[1 + skewed(len(choices), i, stream)];
  CREATE MACRO sometimes(share, value, i, stream) AS CASE WHEN uniform(i, stream) < share THEN value END;
  CREATE MACRO scattered(key) AS (hash(key::BIGINT) >> 1)::BIGINT;
  CREATE MACRO word(k) AS ['ba', 'cor', 'de', 'fin', 'ga', 'hol', 'ki', 'lu', 'mar', 'no', 'pre', 'qui', 'ra'][1 + k % 13]
    || ['den', 'la', 'mi', 'nor', 'pa', 'ri', 'sel', 'to', 'ven', 'zu', 'ck'][1 + k % 11]
    || ['', 's', 'ing', 'er', 'tion', 'al', 'y'][1 + k % 7];`;

export function runInDuckdb(sql: string): void {
  execFileSync(process.execPath, [benchPath('engines', 'make-data.mjs')], {
    input: `${MACROS} ${sql}`,
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

/** A file with the rows of a query, in the format that its name ends in. DuckDB writes it, with its defaults. */
export const generatedFile = (name: string, select: string): string =>
  cachedData(name, (path) => runInDuckdb(`COPY (${select}) TO ${quoted(path)} (FORMAT ${extname(name).slice(1)})`));

export const copyInto = (table: string, path: string): string =>
  `COPY ${table} FROM ${quoted(path)}${extname(path) === '.csv' ? " (HEADER true, DELIMITER ',')" : ''}`;

/** Each column's type, and the expression that makes its value for the row numbered `i`. */
export type Columns = Readonly<Record<string, readonly [type: string, value: string]>>;

export function generatedRows(columns: Columns, rows: number): string {
  const values = Object.entries(columns).map(([name, [type, value]]) => `(${value})::${type} AS ${name}`);
  return `SELECT ${values.join(', ')} FROM range(${rows}) AS numbers(i)`;
}

/** The statements that make a table and fill it. */
export function generatedTable(table: string, columns: Columns, rows: number): string[] {
  const declarations = Object.entries(columns).map(([name, [type]]) => `${name} ${type}`);
  const file = generatedFile(`${table}-${rows}.parquet`, generatedRows(columns, rows));
  return [`CREATE TABLE ${table} (${declarations.join(', ')})`, copyInto(table, file)];
}

export const tablesOf = (schema: string): string[] =>
  [...schema.matchAll(/create table (\w+)/gi)].map(([, table]) => table);

export const queryFiles = (folder: string, prefix: string): { name: string; sql: string }[] =>
  readdirSync(folder)
    .filter((file) => file.startsWith(prefix) && file.endsWith('.sql'))
    .sort()
    .map((file) => ({ name: basename(file, '.sql'), sql: readFileSync(join(folder, file), 'utf8') }));
