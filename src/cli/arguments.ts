import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { parseArgs } from 'node:util';
import type { OpenOptions } from '../api/options.ts';
import { HELP } from './help.ts';

/** The command was called wrongly. */
export class UsageError extends Error {}

const FORMATS = ['table', 'csv', 'json', 'ndjson', 'markdown', 'arrow', 'parquet'] as const;
export type FormatName = (typeof FORMATS)[number];

export type Command =
  | { readonly kind: 'query'; readonly sql: string }
  | { readonly kind: 'inspect'; readonly path: string }
  | { readonly kind: 'demo'; readonly rows: number };

export interface Call {
  readonly command: Command;
  readonly tables: readonly { readonly name: string; readonly path: string }[];
  readonly format: FormatName;
  readonly output: string | undefined;
  readonly escapesFormulas: boolean;
  readonly profile: string | undefined;
  /** The engine checks them. */
  readonly options: OpenOptions;
}

const TEXT = { type: 'string' } as const;
const OPTIONS = {
  table: { ...TEXT, short: 't', multiple: true },
  file: { ...TEXT, short: 'f' },
  output: { ...TEXT, short: 'o' },
  format: TEXT,
  'escape-formulas': { type: 'boolean' },
  profile: TEXT,
  threads: TEXT,
  'memory-limit': TEXT,
  tier: TEXT,
  rows: TEXT,
  port: TEXT,
  cluster: TEXT,
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

const FORMAT_BY_EXTENSION: Readonly<Record<string, string>> = {
  '.csv': 'csv',
  '.tsv': 'csv',
  '.json': 'json',
  '.ndjson': 'ndjson',
  '.jsonl': 'ndjson',
  '.md': 'markdown',
  '.arrow': 'arrow',
  '.arrows': 'arrow',
  '.feather': 'arrow',
  '.parquet': 'parquet',
  '.txt': 'table',
};

const DEFAULT_DEMO_ROWS = 10_000_000;

/** Turns any failure of `work` into a wrong call. */
export function asUsage<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

function wholeNumber(option: string, text: string): number {
  const value = /^\d[\d_]*(e\d+)?$/.test(text) ? Number(text.replaceAll('_', '')) : 0;
  if (value >= 1 && Number.isSafeInteger(value)) return value;
  throw new UsageError(`--${option} takes a whole number from 1, not '${text}'.`);
}

function tableOf(text: string): Call['tables'][number] {
  const [, name, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageError(`-t takes NAME=PATH, such as trips=trips.csv, not '${text}'.`);
  return { name, path };
}

function formatOf(named: string | undefined, output: string | undefined, command: Command): FormatName {
  const uncompressed = (output ?? '').replace(/\.(gz|zst)$/i, '');
  const extension = extname(uncompressed).toLowerCase();
  if (!named && extension && !FORMAT_BY_EXTENSION[extension]) {
    throw new UsageError(`The extension of '${output}' names no format. Add --format.`);
  }
  const isForReading = output === undefined && (process.stdout.isTTY || command.kind !== 'query');
  const name = named ?? FORMAT_BY_EXTENSION[extension] ?? (isForReading ? 'table' : 'csv');
  const format = FORMATS.find((known) => known === name);
  if (!format) throw new UsageError(`--format takes one of ${FORMATS.join(', ')}, not '${name}'.`);
  if ((format === 'arrow' || format === 'parquet') && output === undefined && process.stdout.isTTY) {
    throw new UsageError(`The format ${format} is binary. Send it to a pipe, or to a file with -o.`);
  }
  if (output && uncompressed !== output && !['csv', 'json', 'ndjson'].includes(format)) {
    throw new UsageError('Only csv, json and ndjson can be written as .gz or .zst.');
  }
  return format;
}

function commandOf(words: readonly string[], file: string | undefined, rows: string | undefined): Command {
  const [first, ...others] = words;
  if (first === 'ask' || first === 'serve') throw new UsageError(`morselvm ${first} is not supported yet.`);
  if (rows !== undefined && first !== 'demo') throw new UsageError('--rows is an option of morselvm demo.');
  if (file !== undefined) {
    if (first !== undefined) throw new UsageError('Give the SQL either as an argument or with -f, not both.');
    return { kind: 'query', sql: asUsage(() => readFileSync(file === '-' ? 0 : file, 'utf8')).replace(/^\ufeff/, '') };
  }
  if (first === undefined) {
    throw new UsageError('The interactive shell is not supported yet. Give the SQL as an argument or with -f.');
  }
  if (first === 'inspect') {
    if (others.length !== 1) throw new UsageError('morselvm inspect takes one file.');
    return { kind: 'inspect', path: others[0] };
  }
  if (others.length > 0) throw new UsageError(`Unexpected argument '${others[0]}'. Put the whole SQL in quotes.`);
  if (first === 'demo')
    return { kind: 'demo', rows: rows === undefined ? DEFAULT_DEMO_ROWS : wholeNumber('rows', rows) };
  return { kind: 'query', sql: first };
}

/** What to do, or the text to print if that is all. */
export function parseCall(args: readonly string[]): Call | string {
  const { values, positionals } = asUsage(() =>
    parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true }),
  );
  if (values.help) return HELP;
  if (values.version) return `${createRequire(import.meta.url)('morselvm/package.json').version}\n`;
  const command = commandOf(positionals, values.file, values.rows);
  const { output, profile, threads, tier, 'memory-limit': memoryLimit } = values;
  for (const option of ['port', 'cluster'] as const) {
    if (values[option] !== undefined) throw new UsageError(`--${option} is not supported yet.`);
  }
  if (profile !== undefined && /\.html?$/i.test(profile)) {
    throw new UsageError('Profiles as HTML are not supported yet. Name a .json file.');
  }
  const options = {
    threads: threads === undefined ? undefined : wholeNumber('threads', threads),
    memoryLimit,
    tier: tier as OpenOptions['tier'],
  };
  const tables = (values.table ?? []).map(tableOf);
  const format = formatOf(values.format, output, command);
  const escapesFormulas = values['escape-formulas'] ?? false;
  if (escapesFormulas && format !== 'csv') throw new UsageError('--escape-formulas is an option of the format csv.');
  return { command, tables, format, output, escapesFormulas, profile, options };
}
