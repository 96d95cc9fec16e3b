// Trees of node-sql-parser. That library prints them, and the text is then read like any other.
import { createRequire } from 'node:module';
import { MorselError } from '../errors.ts';
import { show } from './options.ts';
import { DIALECT, type Library, withParentheses } from './tree-grouping.ts';

/** What `astify` or `parse` of node-sql-parser gives, for its dialect `postgresql`. */
export type SyntaxTree = { readonly type: string } | readonly { readonly type: string }[] | { readonly ast: object };

/** The quote that the library puts around the `value` of a node of each type. */
const QUOTE_BY_TYPE = new Map([
  ...['string', 'date', 'time', 'timestamp', 'datetime'].map((type) => [type, "'"] as const),
  ...['single_quote', 'natural', 'var', 'unicode', 'hex', 'bit'].map((kind) => [`${kind}_string`, "'"] as const),
  ['double_quote_string', '"'],
]);
const NAME_KEYS = new Set(['db', 'schema', 'table', 'column', 'as']);

/** The library escapes nothing, so a lone quote would end its text, and the rest would run as SQL that no one saw. */
function checkQuotes(node: unknown): void {
  if (typeof node !== 'object' || node === null) return;
  for (const [key, value] of Object.entries(node)) {
    const quote = key === 'value' ? QUOTE_BY_TYPE.get((node as { type: string }).type) : NAME_KEYS.has(key) && '"';
    if (typeof value !== 'string') checkQuotes(value);
    else if (quote && value.replaceAll(quote + quote, '').includes(quote)) {
      throw new MorselError('INPUT', `${show(value)} in the tree has a lone ${quote}. Double it, or use a parameter.`);
    }
  }
}

function loadLibrary(): Library {
  try {
    return new (createRequire(import.meta.url)('node-sql-parser/build/postgresql').Parser)();
  } catch (cause) {
    const message = 'A syntax tree needs another package. Install it with: npm install node-sql-parser';
    throw new MorselError('UNSUPPORTED', message, { cause });
  }
}

/** Whatever is no tree is left as it is. */
export function textOf(sql: string | SyntaxTree): string {
  if (typeof sql !== 'object' || sql === null) return sql;
  const tree = 'ast' in sql ? sql.ast : sql;
  if (![tree].flat().every((statement) => typeof Object(statement).type === 'string')) return sql as never;
  const library = loadLibrary();
  try {
    checkQuotes(tree);
    return library.sqlify(withParentheses(tree, library), DIALECT);
  } catch (cause) {
    if (cause instanceof MorselError) throw cause;
    throw new MorselError('INPUT', `node-sql-parser cannot print the tree: ${(cause as Error).message}`, { cause });
  }
}
