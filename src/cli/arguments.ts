import { existsSync, readFileSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { isatty } from 'node:tty';
import { parseArgs } from 'node:util';
import type { OpenOptions } from '../api/options.ts';
import { version } from '../version.ts';
import { help } from './help.ts';
import { SUBCOMMANDS, type Subcommand, synopsis } from './subcommands/index.ts';
import { asUsage, UsageError, wholeNumber } from './usage.ts';

export const FORMATS = ['table', 'lines', 'markdown', 'csv', 'json', 'ndjson', 'arrow', 'parquet'] as const;
export type FormatName = (typeof FORMATS)[number];

export type Command =
  | { readonly kind: 'query'; readonly sql: string }
  | { readonly kind: 'shell' }
  | {
      readonly kind: 'subcommand';
      readonly subcommand: Subcommand;
      readonly words: readonly string[];
      readonly options: Readonly<Record<string, string | undefined>>;
      readonly lists: Readonly<Record<string, readonly string[]>>;
    };

/** Where results and profiles go, and in what form. */
export interface Printing {
  format: FormatName;
  readonly output: string | undefined;
  readonly escapesFormulas: boolean;
  profile: string | undefined;
  /** The rows of a display after these are only counted. */
  mostRows?: number | undefined;
}

export interface Call {
  readonly command: Command;
  readonly tables: readonly { readonly name: string; readonly path: string }[];
  readonly printing: Printing;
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
  cluster: TEXT,
  'chat-model': TEXT,
  'embed-model': TEXT,
  'model-url': TEXT,
  'max-model-calls': TEXT,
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

function tableOf(text: string): Call['tables'][number] {
  const [, name, path] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new UsageError(`-t takes NAME=PATH, such as trips=trips.csv, not '${text}'.`);
  return { name, path };
}

export function checkFormat(name: string, output: string | undefined): FormatName {
  const format = FORMATS.find((known) => known === name);
  if (!format) throw new UsageError(`The format is one of ${FORMATS.join(', ')}, not '${name}'.`);
  if ((format === 'arrow' || format === 'parquet') && output === undefined && process.stdout.isTTY) {
    throw new UsageError(`The format ${format} is binary. Send it to a pipe or a file.`);
  }
  return format;
}

function formatOf(named: string | undefined, output: string | undefined, command: Command): FormatName {
  const uncompressed = (output ?? '').replace(/\.(gz|zst)$/i, '');
  const extension = extname(uncompressed).toLowerCase();
  if (!named && extension && !FORMAT_BY_EXTENSION[extension]) {
    throw new UsageError(`The extension of '${output}' names no format. Add --format.`);
  }
  const isForReading = output === undefined && (process.stdout.isTTY || command.kind !== 'query');
  const format = checkFormat(named ?? FORMAT_BY_EXTENSION[extension] ?? (isForReading ? 'table' : 'csv'), output);
  if (output && uncompressed !== output && !['csv', 'json', 'ndjson'].includes(format)) {
    throw new UsageError('Only csv, json and ndjson can be written as .gz or .zst.');
  }
  return format;
}

/** A slip must not put a profile in the place of a file of data. */
export function checkProfilePath(path: string): string {
  if (/\.(json|html?)$/i.test(path)) return path;
  throw new UsageError(`A profile goes to a file that ends in .json or .html, not '${path}'.`);
}

export const readSql = (file: string | 0): string => asUsage(() => readFileSync(file, 'utf8')).replace(/^\ufeff/, '');

function commandOf(words: readonly string[], file: string | undefined, lists: Record<string, string[]>): Command {
  const [first, ...others] = words;
  const subcommand = Object.hasOwn(SUBCOMMANDS, first) ? SUBCOMMANDS[first] : undefined;
  const stray = Object.keys(lists).find((option) => subcommand?.options?.[option] === undefined);
  if (stray) {
    const owner = Object.keys(SUBCOMMANDS).find((name) => SUBCOMMANDS[name].options?.[stray] !== undefined);
    throw new UsageError(`--${stray} is an option of morselvm ${owner}.`);
  }
  if (first === undefined) {
    if (file === undefined && isatty(0)) return { kind: 'shell' };
    const sql = readSql(file === undefined || file === '-' ? 0 : file);
    if (file === undefined && !sql.trim()) throw new UsageError('Give SQL as an argument, with -f, or in a pipe.');
    return { kind: 'query', sql };
  }
  if (file !== undefined) throw new UsageError('Give the SQL either as an argument or with -f, not both.');
  if (subcommand) {
    if (others.length !== subcommand.words.length) throw new UsageError(`Call it as: ${synopsis(first)}`);
    const options = Object.fromEntries(Object.entries(lists).map(([name, values]) => [name, values.at(-1)]));
    return { kind: 'subcommand', subcommand, words: others, options, lists };
  }
  if (others.length > 0) throw new UsageError(`Unexpected argument '${others[0]}'. Put the whole SQL in quotes.`);
  if (/^\S+\.\w+$/.test(first) && existsSync(first)) {
    throw new UsageError(`'${first}' is a file. To query it, write "FROM '${first}'". To run its SQL, use -f.`);
  }
  return { kind: 'query', sql: first };
}

/** A key among the arguments would show in the list of processes, so it comes from the environment. */
function modelsOf(values: Partial<Record<`${'chat' | 'embed'}-model` | 'model-url' | 'max-model-calls', string>>) {
  const { 'chat-model': chat, 'embed-model': embed, 'model-url': url, 'max-model-calls': most } = values;
  if (chat === undefined && embed === undefined) {
    if (url !== undefined) throw new UsageError('--model-url needs --chat-model or --embed-model.');
    return undefined;
  }
  const apiKey = process.env.MORSELVM_API_KEY || undefined;
  const modelOf = (name: string | undefined) => {
    if (name === undefined) return undefined;
    return url === undefined ? { local: name } : { url, model: name, apiKey };
  };
  const maxCalls = most === undefined ? undefined : wholeNumber('--max-model-calls', most);
  return { chat: modelOf(chat), embed: modelOf(embed), maxCalls };
}

/** What to do, or the text to print if that is all. */
export function parseCall(args: readonly string[]): Call | string {
  const declared = Object.values(SUBCOMMANDS).flatMap(({ options = {} }) => Object.entries(options));
  const kinds = declared.map(
    ([name, value]) => [name, { type: value ? 'string' : 'boolean', multiple: true }] as const,
  );
  const known = { ...Object.fromEntries(kinds), ...OPTIONS };
  const { values, positionals } = asUsage(() => parseArgs({ args: [...args], options: known, allowPositionals: true }));
  if (values.help) return help();
  if (values.version) return `${version()}\n`;
  const own = Object.entries(values).filter(([name]) => !Object.hasOwn(OPTIONS, name));
  const lists = Object.fromEntries(own.map(([name, given]) => [name, [given].flat().map(String)]));
  const command = commandOf(positionals, values.file, lists);
  const { output, threads, tier, 'memory-limit': memoryLimit } = values;
  if (command.kind === 'shell' && output !== undefined) {
    throw new UsageError('-o needs SQL to run. In the shell, write a file with COPY ... TO.');
  }
  const options = {
    threads: threads === undefined ? undefined : wholeNumber('--threads', threads),
    memoryLimit,
    tier: tier as OpenOptions['tier'],
    cluster: values.cluster,
    models: modelsOf(values),
  };
  const profile = values.profile === undefined ? undefined : checkProfilePath(values.profile);
  const tables = (values.table ?? []).map(tableOf);
  if (profile !== undefined) {
    const isNamed = command.kind === 'query' && command.sql.includes(`'${profile}'`);
    const paths = [output, ...tables.map(({ path }) => path)];
    if (isNamed || paths.some((path) => path !== undefined && resolve(path) === resolve(profile))) {
      throw new UsageError(`The profile would replace '${profile}', which holds data. Give it a file of its own.`);
    }
  }
  const format = formatOf(values.format, output, command);
  const escapesFormulas = values['escape-formulas'] ?? false;
  if (escapesFormulas && format !== 'csv') throw new UsageError('--escape-formulas is an option of the format csv.');
  return { command, tables, printing: { format, output, escapesFormulas, profile }, options };
}
