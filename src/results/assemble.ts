import { distinctNames } from '../types/arrow.ts';

/** Adds `length` rows to `rows`, each made of one value from every column. */
export type Assembler = (columns: readonly ArrayLike<unknown>[], length: number, rows: unknown[]) => void;

const MOST_CACHED = 1024;
const cache = new Map<string, Assembler>();

/** A literal gives every row its final shape at once, which is several times faster than adding properties. */
function compile(width: number, literal: string): Assembler {
  let assembler = cache.get(literal);
  if (assembler) return assembler;
  const columns = Array.from({ length: width }, (_, index) => `const c${index} = columns[${index}];`).join('');
  const body = `${columns} for (let row = 0; row < length; row++) rows.push(${literal});`;
  assembler = new Function('columns', 'length', 'rows', body) as Assembler;
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(literal, assembler);
  return assembler;
}

/** A repeated name becomes `a:1`, `a:2` and so on, as in DuckDB's Node API. */
export const propertyNames = (names: readonly string[]): string[] => distinctNames(names, ':');

export function objectAssembler(names: readonly string[]): Assembler {
  const properties = propertyNames(names).map((name, index) => {
    // In a literal, only a computed `__proto__` is an ordinary property.
    const key = name === '__proto__' ? '["__proto__"]' : JSON.stringify(name);
    return `${key}: c${index}[row]`;
  });
  return compile(names.length, `{${properties}}`);
}

export function arrayAssembler(width: number): Assembler {
  return compile(width, `[${Array.from({ length: width }, (_, index) => `c${index}[row]`)}]`);
}
