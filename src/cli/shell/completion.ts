import { readdirSync, statSync } from 'node:fs';
import type { Engine } from '../../api/engine.ts';
import { Job } from '../../api/job.ts';
import { functionNames } from '../../functions/registry.ts';
import { tableFunctionNames } from '../../plan/bind/table-functions.ts';
import { isUrl } from '../../sources/files/urls.ts';
import { functionOnlyWords, reservedWords } from '../../sql/keywords.ts';
import { quoteName, quoteString } from '../../sql/print/names.ts';
import { isDotCommand, KEYWORDS, type Piece, piecesOf } from './syntax.ts';

/** Texts that may take the place of what lies from `start` to the cursor. */
export interface Completion {
  readonly start: number;
  readonly choices: readonly string[];
}

export type Completer = (text: string, cursor: number) => Promise<Completion>;

const BEFORE_TABLE = /^(from|join|into|update|table|describe|summarize|copy|truncate|pivot|unpivot)$/i;
const PATIENCE_MS = 1000;

const unquoted = (text: string) =>
  text.replace(/^(["'])(.*?)\1?$/s, (_, mark, inner) => inner.replaceAll(mark + mark, mark));

/** Quotes only what could not be read without. */
function typed(name: string): string {
  const key = name.toLowerCase();
  return /^[a-z_]\w*$/.test(key) && !reservedWords.has(key) && !functionOnlyWords.has(key) ? name : quoteName(name);
}

function matching(choices: Iterable<string>, prefix: string): string[] {
  const wanted = unquoted(prefix).toLowerCase();
  return [...new Set(choices)].filter((choice) => unquoted(choice).toLowerCase().startsWith(wanted)).sort();
}

function paths(prefix: string): string[] {
  const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
  try {
    return readdirSync(folder || '.', { withFileTypes: true })
      .filter(({ name }) => !name.startsWith('.') || prefix.length > folder.length)
      .map((entry) => folder + entry.name + (entry.isDirectory() ? '/' : ''))
      .filter((path) => path.startsWith(prefix));
  } catch {
    return [];
  }
}

/** A key must not start a download, or take input from a pipe. */
function isSafeToOpen(path: string): boolean {
  const stats = isUrl(path) ? undefined : statSync(path, { throwIfNoEntry: false });
  return stats ? stats.isFile() || stats.isDirectory() : !isUrl(path) && path.includes('*');
}

/** The columns of the tables and files that a text names. With a qualifier, only of the one that it means. */
async function columns(engine: Engine, pieces: readonly Piece[], qualifier: string | undefined): Promise<string[]> {
  const isQualifier = (piece?: Piece) => piece && unquoted(piece.text).toLowerCase() === qualifier?.toLowerCase();
  const columnsOf = async (piece: Piece, index: number): Promise<string[]> => {
    const alias = pieces[index + (pieces[index + 1]?.text.toLowerCase() === 'as' ? 2 : 1)];
    if (qualifier !== undefined && !isQualifier(piece) && !isQualifier(alias)) return [];
    const name = unquoted(piece.text);
    const parts = pieces[index - 1]?.text === '.' && index > 1 ? [unquoted(pieces[index - 2].text), name] : [name];
    const relation = piece.kind === 'string' ? undefined : engine.catalog.find(parts)?.relation;
    if (!relation && piece.kind !== 'string') return [];
    if (!(relation ? (relation.kind === 'file' ? relation.file.paths : []) : [name]).every(isSafeToOpen)) return [];
    const text = `FROM ${relation ? parts.map(quoteName).join('.') : piece.text}`;
    const fields = await new Job(engine, { text, options: { timeout: PATIENCE_MS } }).describe();
    return fields.map((field) => typed(field.name));
  };
  // What cannot be read has no columns to offer.
  return (await Promise.all(pieces.map((piece, index) => columnsOf(piece, index).catch(() => [])))).flat();
}

async function completeName(engine: Engine, text: string, prefix: string, start: number): Promise<string[]> {
  const pieces = piecesOf(text.slice(0, start) + text.slice(start + prefix.length));
  const before = pieces.filter((piece) => piece.start < start);
  const previous = before.at(-1)?.text ?? '';
  const qualifier = previous === '.' ? unquoted(before.at(-2)?.text ?? '') : undefined;
  const tables = engine.catalog
    .searchPath(qualifier === undefined ? [] : [qualifier])
    .flatMap(({ relations }) => relations.names().map(typed));
  const calls = (names: string[]) => names.map((name) => `${name}(`);
  const isUpper = prefix !== prefix.toLowerCase();
  const keywords = [...KEYWORDS].map((word) => (isUpper ? word.toUpperCase() : word));
  const own = BEFORE_TABLE.test(previous) ? tables : [...tables, ...(await columns(engine, pieces, qualifier))];
  const general = BEFORE_TABLE.test(previous) ? calls(tableFunctionNames()) : [...keywords, ...calls(functionNames())];
  // The user's own names hide the hundreds of general ones.
  const found = matching(own, prefix);
  return found.length > 0 || qualifier !== undefined || !prefix ? found : matching(general, prefix);
}

export function completer(engine: Engine, commands: readonly string[]): Completer {
  return async (text, cursor) => {
    const head = text.slice(0, cursor);
    if (isDotCommand(head) || head === '.') {
      const start = head.lastIndexOf(' ') + 1;
      return { start, choices: start === 0 ? matching(commands, head) : paths(head.slice(start)) };
    }
    const last = piecesOf(head).at(-1);
    if (last?.kind === 'unended' && last.text.startsWith("'")) {
      const isClosed = text[cursor] === "'";
      const quoted = (path: string) => quoteString(path).slice(0, isClosed || path.endsWith('/') ? -1 : undefined);
      return { start: last.start, choices: paths(last.text.slice(1).replaceAll("''", "'")).map(quoted) };
    }
    const isName = last?.kind === 'word' || (last?.kind === 'unended' && last.text.startsWith('"'));
    const start = last && isName && last.start + last.text.length === cursor ? last.start : cursor;
    return { start, choices: await completeName(engine, text, head.slice(start), start) };
  };
}
