import type { TypeName } from '../ast.ts';
import { functionOnlyWords, reservedWords, unreservedWords } from '../keywords.ts';

/** Puts a name in double quotes where it is a keyword or is not a plain word. */
export function quoteName(name: string): string {
  const key = name.toLowerCase();
  const isKeyword = reservedWords.has(key) || functionOnlyWords.has(key) || unreservedWords.has(key);
  return !isKeyword && /^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

export function quoteParts(parts: readonly string[]): string {
  return parts.map(quoteName).join('.');
}

export function quoteString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** The types of standard SQL print under one name each. All others print as they were written. */
const standardTypes = new Map(
  Object.entries({
    BIGINT: 'bigint',
    BOOLEAN: 'boolean',
    DECIMAL: 'decimal dec numeric',
    FLOAT: 'float real',
    INTEGER: 'integer int',
    INTERVAL: 'interval',
    SMALLINT: 'smallint',
    TIME: 'time',
    TIMESTAMP: 'timestamp',
    VARCHAR: 'varchar char character nchar',
  }).flatMap(([printed, names]) => names.split(' ').map((name) => [name, printed] as const)),
);

export function printType(type: TypeName): string {
  const children = type.children.map(({ name, type }) => (name ? `${quoteName(name)} ` : '') + printType(type));
  if (type.name === 'list' && children.length > 0) return `${children[0]}[]`;
  if (type.name === 'array' && children.length > 0) return `${children[0]}[${type.arguments[0]}]`;
  const name =
    standardTypes.get(type.name) ?? type.written ?? type.name.toUpperCase().replace(/TZ$/, ' WITH TIME ZONE');
  const parameters = [...type.arguments, ...children];
  return parameters.length > 0 ? `${name}(${parameters.join(', ')})` : name;
}
