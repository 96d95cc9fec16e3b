import * as fc from 'fast-check';
import { afterAll, expect } from 'vitest';
import { open } from '../../src/index.ts';
import { openOracle } from '../support/duckdb.ts';
import { sample as draw } from '../support/sample.ts';

/** A SQL type, and values of it as text. NULL is added to every domain. */
export interface Domain {
  readonly type: string;
  readonly values: readonly string[];
}

const SEED = 20;
const MOST_ROWS = 400;
const LITERAL_ROWS = 2;
const FAILING_ROWS = 2;
const COLUMNS = ['a', 'b', 'c', 'd'];

export const sample = (arbitrary, count: number) => draw(arbitrary, { seed: SEED, numRuns: count });

const literal = (value: string | null, type: string) =>
  value === null ? `NULL::${type}` : `'${value.replaceAll("'", "''")}'::${type}`;

/** Every combination of values, or a sample where there are too many. */
function combinations(domains: readonly Domain[]) {
  const choices = domains.map(({ values }) => [...values, null]);
  const all = choices.reduce((rows, values) => rows.flatMap((row) => values.map((value) => [...row, value])), [[]]);
  if (all.length <= MOST_ROWS) return all;
  return sample(fc.subarray(all, { minLength: MOST_ROWS, maxLength: MOST_ROWS }), 1)[0];
}

/** DuckDB shows the sign of a NaN, and gives some FLOATs more digits than they need. */
function normalize([text, type]) {
  const isFloat = type === 'FLOAT' && /[1-9]/.test(text);
  return [isFloat ? Math.fround(Number(text)) : (text?.replaceAll('-nan', 'nan') ?? null), type];
}

/** Reports the first row that differs, and lets the test go on. */
function expectSame(label: string, actual, expected) {
  const [ours, theirs] = [actual, expected].map((rows) => rows.map((row) => JSON.stringify(row)));
  const at = [...theirs, undefined].findIndex((row, index) => row !== ours[index]);
  expect.soft(at, `${label}: we give ${ours[at]}, and DuckDB ${theirs[at]}`).toBe(-1);
}

/**
 * Gives a function that holds expressions over the columns a, b, c and d equal to DuckDB's: in type, in every value,
 * and in which rows fail. They run on columns in every tier, with the failing rows filtered out, and on literals.
 */
export async function differential(timeZone = 'UTC') {
  const oracle = await openOracle();
  const engines = ['interpreted', 'baseline', 'optimized'].map((tier) => open({ tier }));
  const setZone = `SET TimeZone = '${timeZone}'`;
  await Promise.all([oracle.values(setZone), ...engines.map((db) => db.query(setZone))]);
  afterAll(async () => {
    oracle.close();
    await Promise.all(engines.map((db) => db.close()));
  });
  let turn = 0;

  async function load(domains: readonly Domain[]) {
    const rows = combinations(domains);
    const tuples = rows.map((row, id) => `(${id}, ${row.map((value) => literal(value, 'VARCHAR')).join(', ')})`);
    const names = COLUMNS.slice(0, domains.length);
    const typed = domains.map(({ type }, index) => `${names[index]}::${type} AS ${names[index]}`);
    const create = (source) => `CREATE OR REPLACE TABLE t AS SELECT id, ${typed.join(', ')} FROM ${source}`;
    await oracle.values(create(`(VALUES ${tuples.join(', ')}) texts(id, ${names.join(', ')})`));
    const texts = rows.map((row, id) => ({ id, ...Object.fromEntries(names.map((name, at) => [name, row[at]])) }));
    for (const db of engines) {
      await db.register('texts', texts);
      await db.query(create('texts'));
    }
    return rows;
  }

  async function check(expression: string, where: string, domains: readonly Domain[], rows) {
    const label = `${expression} over ${domains.map(({ type }) => type).join(', ')}`;
    const failure = (query) =>
      query.then(
        () => 'no error',
        (error) => (error.code === 'INTERNAL' ? error.message : 'error'),
      );
    // A list tells a NULL result from the NULL of a failure.
    const attempt = `TRY([(${expression})::VARCHAR])`;
    const answers = await oracle.values(
      `SELECT id, ${attempt}, typeof(${expression}) FROM t WHERE ${where} ORDER BY id`,
    );
    const passing = answers.filter(([, result]) => result !== null);
    const failing = answers.filter(([, result]) => result === null).map(([id]) => id);
    const expected = passing.map(([id, result, type]) => [rows[id], ...normalize([result.items[0], type])]);
    const shown = (sql) => `(${sql})::VARCHAR, typeof(${sql})`;

    const kept = `${where} AND id NOT IN (${[-1, ...failing].join(', ')})`;
    for (const db of [engines[0], engines[1 + (turn++ % 2)]]) {
      const actual = await db
        .query(`SELECT id, ${shown(expression)} FROM t WHERE ${kept}`)
        .values()
        .catch((error) => [[0, error.message]]);
      expectSame(
        label,
        actual.map(([id, ...result]) => [rows[id], ...normalize(result)]),
        expected,
      );
    }
    const some = (items, count) => items.filter((_, index) => (index + turn) % Math.ceil(items.length / count) === 0);
    for (const id of some(failing, FAILING_ROWS)) {
      const query = engines[0].query(`SELECT ${expression} FROM t WHERE id = $1`, [id]);
      expectSame(`${label} at ${rows[id]}`, [await failure(query)], ['error']);
    }
    for (const [row, ...result] of some(expected, LITERAL_ROWS)) {
      const sql = expression.replace(/'[^']*'|\b[a-d]\b/g, (word) => {
        const index = COLUMNS.indexOf(word);
        return index < 0 ? word : `(${literal(row[index], domains[index].type)})`;
      });
      const actual = await engines[0]
        .query(`SELECT ${shown(sql)}`)
        .values()
        .catch((error) => [[error.message]]);
      expectSame(sql, actual.map(normalize), [result]);
    }
  }

  /** An expression may end in `WHERE condition`, to leave out the rows in which we differ on purpose. */
  return async (domains: readonly Domain[], expressions: readonly string[]) => {
    const rows = await load(domains);
    for (const text of expressions) {
      const [expression, where = 'true'] = text.split(' WHERE ');
      await check(expression, `(${where})`, domains, rows);
    }
  };
}
