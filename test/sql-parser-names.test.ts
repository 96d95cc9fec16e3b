import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, expect, it } from 'vitest';
import { parse } from '../src/sql/parse.ts';
import { columnName } from '../src/sql/print.ts';

const instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' });
const duckdb = await instance.connect();
await duckdb.run(`CREATE TABLE t AS SELECT 1 a, 2 b, 'x' s, [1, 2] l, {f: 1} st, DATE '2020-01-01' d, now() ts, true p,
  '{}'::JSON j, 3 "My Col", 4 "Up", 5 AS year, 6 AS value`);
afterAll(() => instance.closeSync());

it.each([
  'count(*), count(), COUNT(a), SUM(t.A), count(DISTINCT a), sum("My Col"), sum(Up), sum(year), max(value), first(a)',
  'sum(a ORDER BY b DESC NULLS FIRST), sum(a) FILTER (WHERE b > 1), percentile_cont(0.5) WITHIN GROUP (ORDER BY a)',
  "a + 1, -a, +a, -1, - -1, -(1), ~a, @a, a ** 2, a // 2, a % 2, s || 'it''s', 1.50, .5, 1e3, NULL, true, 'x'",
  'a = 1, a <> 1, a IS NULL, a IS NOT NULL, p IS TRUE, p IS NOT FALSE, a IS DISTINCT FROM b, NOT p, p OR p AND p AND p',
  'a BETWEEN 1 AND 2, a NOT BETWEEN 1 AND 2, a IN (1, 2), a NOT IN (1, 2), a IN l, a = ANY(l)',
  'a IN (SELECT 1), a NOT IN (SELECT 1), a > ALL(SELECT 1), NOT EXISTS (SELECT 1)',
  "s LIKE 'a', s NOT LIKE 'a', s ILIKE 'a', s NOT LIKE 'a' ESCAPE '!', s SIMILAR TO 'a'",
  "s !~ 'a', s ~* 'a', s GLOB 'a'",
  'CASE WHEN p THEN 1 END, CASE a WHEN 1 THEN 2 WHEN 2 THEN 3 ELSE 4 END, if(p, 1, 2), ifnull(a, b), nullif(a, b)',
  'a::int, a::text, a::DOUBLE, a::numeric(10, 2), TRY_CAST(a AS bigint), l::int[], st::struct(f int), a::real',
  "DATE '2020-01-01', ts::timestamp with time zone, a::double precision, a::varchar(3)",
  "INTERVAL '1 day', INTERVAL 1 DAY, INTERVAL '1' YEAR, INTERVAL (a) HOURS, INTERVAL 2 SECOND, ts AT TIME ZONE 'UTC'",
  "EXTRACT(year FROM d), EXTRACT(days FROM d), POSITION('a' IN s), SUBSTRING(s FOR 2), TRIM(BOTH 'x' FROM s)",
  'current_date, year(d), left(s, 1), s.upper(), round(a * 1.5, 2), t.a, (a), st.f, (st).f',
  "l[1], l[1:2], l[:2], l[1:], l[1:2:1], [1, 2], {a: 1, 'B c': 2}, MAP {1: 2}, (a, b), j -> 'a', j ->> 'a'",
  'row_number() OVER (), count(*) OVER (PARTITION BY b, s ORDER BY a DESC), lag(a IGNORE NULLS) OVER ()',
  'sum(a) OVER (ORDER BY a ROWS 1 PRECEDING), sum(a) OVER (ORDER BY a RANGE UNBOUNDED PRECEDING)',
  'sum(a) OVER (ORDER BY a GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE TIES)',
  '(SELECT max(a) FROM t WHERE b > 1), (SELECT 1 UNION ALL SELECT 2 LIMIT 1), (WITH q AS (SELECT 1) FROM q)',
  '(SELECT a x FROM t u JOIN t v USING (a) GROUP BY a HAVING a > 1 ORDER BY 1 LIMIT 1), (VALUES (1))',
  '(SELECT DISTINCT u.a FROM t u, t v LEFT JOIN (SELECT 1 z) w ON true)',
])('names columns as DuckDB does: %s', async (items) => {
  const sql = `SELECT ${items} FROM t`;
  const names = parse(sql)[0].body.items.map(({ expression }) => columnName(expression));
  expect(names).toEqual((await duckdb.run(sql)).columnNames());
});
