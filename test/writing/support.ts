import { onTestFinished } from 'vitest';
import { testDatabase, testFolder } from '../support/database.ts';
import { openOracle } from '../support/duckdb.ts';

export async function workbench(options = {}, files = {}) {
  const duckdb = await openOracle();
  onTestFinished(() => duckdb.close());
  const db = testDatabase(options);
  await db.query("SET TimeZone = 'UTC'");
  return { db, duckdb, folder: testFolder(files) };
}

/** The rows, with their positions, that DuckDB finds in only one of two queries. Text tells -0.0 from 0.0. */
export async function differences(duckdb, actual: string, expected: string) {
  const [left, right] = [actual, expected].map(
    (query) => `(SELECT row_number() OVER (), COLUMNS(*)::VARCHAR FROM (${query}))`,
  );
  return duckdb.values(`(${left} EXCEPT ALL ${right}) UNION ALL (${right} EXCEPT ALL ${left}) LIMIT 3`);
}

export async function typesOf(duckdb, query: string): Promise<string[][]> {
  return (await duckdb.values(`DESCRIBE ${query}`)).map(([name, type]) => [name, type]);
}

/** For each type, values at its edges, as text that both engines cast alike. */
export const EDGES: Record<string, string[]> = {
  BOOLEAN: ['true', 'false'],
  TINYINT: ['-128', '127', '0'],
  SMALLINT: ['-32768', '32767'],
  INTEGER: ['-2147483648', '2147483647', '7', '99999999', '100000000'],
  BIGINT: ['-9223372036854775808', '9223372036854775807', '-1', '10000000000000000', '9999999999999999'],
  UTINYINT: ['0', '255'],
  USMALLINT: ['0', '65535'],
  UINTEGER: ['0', '4294967295', '2147483648'],
  UBIGINT: ['0', '18446744073709551615', '9223372036854775808'],
  FLOAT: ['0.1', '-0.0', '0.0', '3.4028235e38', '1e-45', 'nan', '-inf'],
  DOUBLE: ['0.1', '-0.0', '0.0', '1.7976931348623157e308', '5e-324', '1e15', '1e16', '0.00001', 'nan', 'inf'],
  'DECIMAL(2,2)': ['0.5', '-0.01', '0'],
  'DECIMAL(9,3)': ['999999.999', '-999999.999', '0.001'],
  'DECIMAL(18,9)': ['999999999.999999999', '-0.000000001', '12.5'],
  'DECIMAL(38,10)': ['9999999999999999999999999999.9999999999', '-1.5'],
  VARCHAR: ['', 'a,b', 'say "hi"', 'two\nlines', 'cr\r', ' pad ', '=1+1', '-x', '007', 'NULL', '\\', '東京'.repeat(40)],
  BLOB: ['', '\\x00\\xFF', 'plain bytes, and longer'],
  DATE: ['1970-01-01', '0001-01-01', '9999-12-31', '2024-02-29'],
  TIME: ['00:00:00', '23:59:59.999999'],
  TIMESTAMP: ['1969-12-31 23:59:59.999999', '2024-02-29 12:00:00', '9999-12-31 00:00:00.5'],
  TIMESTAMPTZ: ['2024-02-29 12:00:00+02', '1900-01-01 00:00:00.000001+00'],
  INTERVAL: ['1 year 2 months 3 days 04:05:06.789', '0 seconds'],
  UUID: ['00000000-0000-0000-0000-000000000001', 'ffffffff-0000-4000-8000-0123456789ab'],
  'INTEGER[]': ['[]', '[1, NULL, 3]', '[NULL]'],
  'VARCHAR[][]': ['[[a, NULL], [], NULL, [a text of more than twelve bytes]]', '[]', '[[]]'],
  'STRUCT(a BOOLEAN, b STRUCT(c DATE, d DOUBLE[]))': [
    '{a: true, b: {c: 2020-01-01, d: [1.5, NULL]}}',
    '{a: NULL, b: NULL}',
    '{a: false, b: {c: NULL, d: []}}',
  ],
  'MAP(VARCHAR, DECIMAL(20,2)[])': ['{a=[1.25], b=NULL, c=[]}', '{}'],
  'STRUCT(m MAP(INTEGER, UUID), u UBIGINT)[]': [
    '[{m: {1=ffffffff-0000-4000-8000-0123456789ab}, u: 18446744073709551615}, NULL, {m: NULL, u: NULL}]',
  ],
};

/** A query with a column for each type, which goes through its edges and NULL. */
export function everyType(rows: number, types = Object.keys(EDGES)): string {
  const columns = types.map((type, index) => {
    const arms = EDGES[type].map((text, at) => `WHEN ${at} THEN '${text}'`);
    return `(CASE range % ${arms.length + 1} ${arms.join(' ')} END)::${type} AS c${index}`;
  });
  return `SELECT ${columns} FROM range(${rows})`;
}
