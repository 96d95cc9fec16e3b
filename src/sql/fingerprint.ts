import type { Literal } from './ast.ts';
import { isLiteral, LiteralTable } from './literals.ts';
import { Scanner } from './scanner.ts';

export interface Fingerprint {
  /** Texts with the same key parse to the same tree, but for the spans and for the values of the literals. */
  readonly key: string;
  /** By the `index` of the tree's literal nodes. */
  readonly literals: Literal[];
}

/**
 * Splits SQL into its shape and its values. The key is the text with each literal replaced by its index and type class
 * in single quotes, which no other token starts with. Fails as `parse` does on text that is not made of tokens.
 */
export function fingerprint(text: string): Fingerprint {
  const scanner = new Scanner(text);
  const table = new LiteralTable();
  let key = '';
  let copied = 0;
  for (let kind = scanner.next(); kind !== 'end'; kind = scanner.next()) {
    if (!isLiteral(kind)) continue;
    const index = table.add(kind, text, scanner.start, scanner.end);
    key += `${text.slice(copied, scanner.start)}'${index}${typeClass(table.literals[index])}'`;
    copied = scanner.end;
  }
  return { key: key + text.slice(copied), literals: table.literals };
}

/** Literals of one class have one SQL type, with or without a minus sign before them. */
function typeClass({ type, value }: Literal): string {
  switch (type) {
    case 'string':
      return 's';
    case 'float':
      return 'e';
    case 'decimal':
      return `d${value.length - 1},${value.length - 1 - value.indexOf('.')}`;
    case 'integer':
      return value.length <= 9 ? 'i32' : integerClass(value);
  }
}

const signedLimits = [32, 64, 128].map((bits) => ({ bits, limit: 1n << BigInt(bits - 1) }));
const unsignedLimit = 1n << 128n;
const unsignedDigits = String(unsignedLimit).length;

function integerClass(digits: string): string {
  const significant = digits.replace(/^0+/, '');
  if (significant.length > unsignedDigits) return 'huge';
  const value = BigInt(significant);
  for (const { bits, limit } of signedLimits) {
    if (value < limit) return `i${bits}`;
    // This one value fits the width only when it is negated.
    if (value === limit) return `min${bits}`;
  }
  return value < unsignedLimit ? 'u128' : 'huge';
}
