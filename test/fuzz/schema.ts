import type { Random } from './random.ts';

export const KINDS = ['integer', 'decimal', 'double', 'text', 'boolean', 'date'] as const;
export type Kind = (typeof KINDS)[number];

export interface Column {
  readonly name: string;
  readonly kind: Kind;
}

/** Each table also has `id`, which is unique and never NULL. */
export interface Table {
  readonly name: string;
  readonly columns: readonly Column[];
}

export interface Schema {
  readonly small: readonly Table[];
  /** Enough rows for several vectors, morsels and threads. */
  readonly large: Table | undefined;
  readonly statements: readonly string[];
}

const LONG = 'a long value that does not fit inline';
const words = (text: string) => text.split(' ');

/** Doubles are multiples of a quarter, so that their sums do not depend on the order. */
export const USUAL: Record<Kind, readonly string[]> = {
  integer: words('0 1 2 3 4 5 7 10 -1 -3 100'),
  decimal: words('0.0 1.0 1.5 2.25 -0.75 3.0 10.1 -4.0'),
  double: words('0 1 2 0.5 -1.25 3 100.75').map((value) => `'${value}'::DOUBLE`),
  text: ['', 'a', 'A', 'ab', 'abc', 'b', 'é', 'twelve bytes', 'thirteen byte', LONG, `${LONG}!`].map(
    (text) => `'${text}'`,
  ),
  boolean: words('true false'),
  date: words('2020-02-29 2020-03-01 1999-12-31 1970-01-01 1969-12-31 2024-07-04').map((day) => `DATE '${day}'`),
};

const TYPES: readonly { sql: string; kind: Kind; extremes: readonly string[] }[] = [
  { sql: 'INTEGER', kind: 'integer', extremes: words('2147483647 -2147483648 65536') },
  { sql: 'INTEGER', kind: 'integer', extremes: words('127 128 -129 1000') },
  { sql: 'TINYINT', kind: 'integer', extremes: words('127 -128') },
  { sql: 'SMALLINT', kind: 'integer', extremes: words('32767 -32768') },
  { sql: 'BIGINT', kind: 'integer', extremes: words('9223372036854775807 -9223372036854775808 4294967296') },
  { sql: 'HUGEINT', kind: 'integer', extremes: words('18446744073709551616 -36893488147419103232') },
  { sql: 'DECIMAL(9,2)', kind: 'decimal', extremes: words('9999999.99 -9999999.99') },
  { sql: 'DECIMAL(18,2)', kind: 'decimal', extremes: words('9999999999999999.99 -42949672.96') },
  { sql: 'DECIMAL(24,3)', kind: 'decimal', extremes: words('123456789012345678901.234 -0.001') },
  { sql: 'DOUBLE', kind: 'double', extremes: words("'NaN'::DOUBLE 'inf'::DOUBLE '-inf'::DOUBLE '-0.0'::DOUBLE") },
  { sql: 'DOUBLE', kind: 'double', extremes: words("'-0.0'::DOUBLE '1048576.25'::DOUBLE") },
  { sql: 'VARCHAR', kind: 'text', extremes: [`'${LONG.repeat(30)}'`, "'😀%_'", "' a '"] },
  { sql: 'VARCHAR', kind: 'text', extremes: ["'z'"] },
  { sql: 'BOOLEAN', kind: 'boolean', extremes: ['true'] },
  { sql: 'DATE', kind: 'date', extremes: ["DATE '0001-01-01'", "DATE '9999-12-31'"] },
];

function randomTable(random: Random, name: string, rows: number, statements: string[]): Table {
  const columns = random.some(3, 6, (index) => {
    const type = index === 0 ? TYPES[1] : random.pick(TYPES);
    const nulls = Array(random.pick([0, 0, 1, 4])).fill('NULL');
    return {
      ...type,
      name: `c${index}`,
      values: [...USUAL[type.kind], ...nulls, ...(random.chance(0.3) ? type.extremes : [])],
    };
  });
  statements.push(
    `CREATE TABLE ${name} (id INTEGER, ${columns.map((column) => `${column.name} ${column.sql}`).join(', ')})`,
  );
  const cell = ({ values, sql }: (typeof columns)[number]) => `CAST(${random.pick(values)} AS ${sql})`;
  if (rows > 100) {
    const spread = (column: (typeof columns)[number]) => {
      const usual = `CASE (range * ${random.pick([7, 31, 101])} // ${random.pick([1, 3, 500])}) % 17 ${random.some(17, 17, (arm) => `WHEN ${arm} THEN ${cell(column)}`).join(' ')} END`;
      const many = `(range * 7919) % ${column.sql === 'TINYINT' ? 100 : random.pick([300, 5000, 30000])}`;
      if (random.chance(0.6) || column.kind === 'boolean' || column.kind === 'date') return usual;
      return column.kind === 'text'
        ? `${usual} || CAST(${many} AS VARCHAR)`
        : `CASE WHEN range % 3 = 0 THEN ${usual} ELSE CAST(${many} AS ${column.sql}) END`;
    };
    statements.push(`INSERT INTO ${name} SELECT range, ${columns.map(spread).join(', ')} FROM range(${rows})`);
  } else {
    const all = Array.from({ length: rows }, (_, id) => `(${[id, ...columns.map(cell)].join(', ')})`);
    for (const part of [all.slice(0, 4), all.slice(4)])
      if (part.length > 0) statements.push(`INSERT INTO ${name} VALUES ${part.join(', ')}`);
  }
  if (random.chance(0.2)) statements.push(`DELETE FROM ${name} WHERE id % ${random.pick([2, 5])} = 1`);
  if (random.chance(0.2)) {
    const column = random.pick(columns);
    statements.push(`UPDATE ${name} SET ${column.name} = ${cell(column)} WHERE id % 3 = 0`);
  }
  return { name, columns: [{ name: 'id', kind: 'integer' }, ...columns] };
}

export function randomSchema(random: Random): Schema {
  const statements: string[] = [];
  const small = random.some(3, 4, (index) =>
    randomTable(random, `t${index}`, random.pick([0, 1, 3, 6, 10, 10, 16, 25]), statements),
  );
  const large = random.chance(0.15)
    ? randomTable(random, 'large', random.pick([2500, 9000, 40000]), statements)
    : undefined;
  return { small, large, statements };
}
