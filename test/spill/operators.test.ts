import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { open } from '../../src/index.ts';
import { digest, rowsView } from './support.ts';

const LIMIT = 16_000_000;
/** Sums up rows on the spot, so that large results need not be fetched. */
const summary = (sql) => `SELECT count(*), sum(('0x' || left(md5(whole::VARCHAR), 6))::BIGINT) FROM (${sql}) AS whole`;
const inOrder = (sql) => summary(`SELECT row_number() OVER () AS position, * FROM (${sql})`);

const QUERIES = {
  grouping: summary('SELECT k, s, count(*), sum(i), max(s) FROM t GROUP BY k, s'),
  'grouping by a frequent key': summary('SELECT CASE WHEN hot = 7 THEN 0 ELSE k END, min(s), avg(i) FROM t GROUP BY 1'),
  'aggregates that follow the order': summary(
    `SELECT k % 90001, first(s), last(i), list(i), string_agg(s, '') FROM t GROUP BY 1`,
  ),
  'aggregates with an order of their own': summary('SELECT k % 90001, list(s ORDER BY k) FROM t GROUP BY 1'),
  DISTINCT: 'SELECT count(DISTINCT k), count(DISTINCT s) FROM t',
  'set operations': summary('SELECT k, s FROM t EXCEPT SELECT k, s FROM t WHERE i % 3 = 0'),
  'a chain of joins': summary('SELECT a.s, b.s, c.i FROM t a JOIN t b ON a.k = b.k JOIN t c ON c.i = b.k % 500000'),
  'a full join by text': summary(`SELECT a.i, b.i FROM t a FULL JOIN t b ON a.s || a.i = b.s || (b.i + b.i % 2)`),
  'NOT IN': summary('SELECT i FROM t WHERE (i, k + i % 2) NOT IN (SELECT i, k FROM t)'),
  'an ASOF join': summary('SELECT a.i, b.s FROM t a ASOF LEFT JOIN t b ON a.k % 1009 = b.i % 1009 AND a.i > b.i'),
  'an ASOF join with a frequent key': summary(
    'SELECT a.i, b.s FROM t a ASOF LEFT JOIN t b ON a.hot = b.hot AND a.k > b.k',
  ),
  'an ASOF join with no key': summary('SELECT a.i, b.s FROM t a ASOF JOIN t b ON a.k + 1 <= b.k'),
  'a merge join by a range': summary(
    'SELECT a.s, b.s FROM (FROM t WHERE i % 2 = 0) a JOIN t b ON b.k BETWEEN a.k AND a.k + 1000',
  ),
  sort: inOrder('SELECT * FROM t ORDER BY k DESC'),
  'a sort by text': inOrder('SELECT * FROM t ORDER BY s DESC NULLS FIRST, hot'),
  'a sort with many ties': inOrder('SELECT * FROM t ORDER BY hot'),
  'a sort of sorted rows': inOrder('SELECT * FROM t ORDER BY i'),
  'a large top': inOrder('SELECT * FROM t ORDER BY s LIMIT 400000 OFFSET 1234'),
  'a small top that every row enters': inOrder(
    `SELECT lpad(i::VARCHAR, 50, '0') AS s FROM t ORDER BY s DESC LIMIT 3000`,
  ),
  'a large limit': inOrder('SELECT s, k FROM t LIMIT 480000 OFFSET 17'),
  'a materialised CTE': `WITH c AS MATERIALIZED (SELECT * FROM t) ${inOrder('SELECT * FROM c UNION ALL SELECT * FROM c WHERE hot = 7')}`,
  windows: summary(
    'SELECT i, median(k) OVER w, lag(s, 2 IGNORE NULLS) OVER w FROM t WINDOW w AS (PARTITION BY k % 30011 ORDER BY i)',
  ),
  'a window with one large partition': summary(`SELECT i, row_number() OVER w, lead(s, 3) OVER w, sum(k) OVER w
    FROM t WINDOW w AS (PARTITION BY hot ORDER BY k)`),
  'a window with a large tie':
    summary(`SELECT i, rank() OVER w, dense_rank() OVER w, cume_dist() OVER w, sum(k) OVER w, max(s) OVER w
    FROM t WINDOW w AS (ORDER BY hot)`),
  'the last of many texts': 'SELECT last(s || k), max(lpad(i::VARCHAR, 60, s || 0)) FROM (FROM t ORDER BY k)',
  'a window of all rows': summary('SELECT i, count(s) OVER (), max(s) OVER (), dense_rank() OVER (ORDER BY s) FROM t'),
};

describe('past the memory limit', () => {
  const [free, limited] = [open(), open({ memoryLimit: LIMIT, threads: 3 })];
  beforeAll(() => Promise.all([free, limited].map((db) => db.query(rowsView('t', 500_000)))));
  afterAll(() => Promise.all([free.close(), limited.close()]));

  it.each(Object.entries(QUERIES))('%s gives the same rows', async (_, sql) => {
    const { spilledBytes, peakMemoryBytes } = await limited.query(`CREATE OR REPLACE TABLE answer AS ${sql}`).profile();
    expect(await limited.query('FROM answer').values()).toEqual(await free.query(sql).values());
    expect(spilledBytes).toBeGreaterThan(0);
    expect(peakMemoryBytes).toBeLessThanOrEqual(LIMIT);
  });
});

const ROWS = 'ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW';
const CALLS = [
  ...['row_number()', 'rank()', 'dense_rank()', 'percent_rank()', 'cume_dist()', 'ntile(7)', 'ntile(NULL)'],
  ...['lag(s)', 'lag(k, 700, -1)', 'lead(s, 90)', 'lead(i, -2)', 'lag(i, 100000)', 'first_value(s)', 'last_value(s)'],
  ...['sum(hot)', 'avg(hot)', 'count(s) FILTER (i % 3 = 0)', 'min(s)', 'max(k / 4)', 'bool_or(i = 1500)'],
].map((call) => `${call} OVER (#)`);
const FRAMED = [
  ...[
    'sum(hot::DECIMAL(9, 2))',
    'max(s)',
    'last_value(nullif(hot, 7) IGNORE NULLS)',
    'first_value(nullif(hot, 7) IGNORE NULLS)',
  ].map((call) => `${call} OVER (# ${ROWS})`),
  'sum(k) OVER (# ROWS BETWEEN 40 PRECEDING AND 300 FOLLOWING)',
  'median(k) OVER (# ROWS BETWEEN 9 PRECEDING AND 2 PRECEDING)',
  'nth_value(s, 2) OVER (# ROWS BETWEEN 1 FOLLOWING AND 5 FOLLOWING)',
  'count(*) OVER (# ROWS BETWEEN 3 PRECEDING AND 3 FOLLOWING EXCLUDE TIES)',
  'max(s) OVER (# ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)',
];
const JOINS = {
  ...Object.fromEntries(
    ['INNER', 'LEFT', 'RIGHT', 'FULL'].map((type) => [type, `SELECT a.i, b.s FROM few a ${type} JOIN t b ON #`]),
  ),
  'LEFT, turned round': 'SELECT a.i, b.s FROM t b LEFT JOIN few a ON #',
  semi: 'SELECT i FROM few a WHERE EXISTS (FROM t b WHERE #)',
  anti: 'SELECT i FROM few a WHERE NOT EXISTS (FROM t b WHERE #)',
  mark: 'SELECT i, EXISTS (FROM t b WHERE #) FROM few a',
};
const CONDITIONS = [
  'a.hot = b.hot',
  'a.hot IS NOT DISTINCT FROM b.hot AND (a.k + b.k) % 1500 = 0',
  'b.k BETWEEN a.k AND a.k + 300000',
];

describe.each(['interpreted', 'optimized'])('in tiny batches, %s', (tier) => {
  const [plain, forced] = [open({ tier: 'interpreted' }), open({ tier, threads: 3 })];
  beforeAll(async () => {
    for (const db of [plain, forced])
      await db.query(`${rowsView('t', 3000)}; CREATE VIEW few AS FROM t WHERE i % 59 < 2`);
    await forced.query('SET force_spilling = true');
  });
  afterAll(() => Promise.all([plain.close(), forced.close()]));
  const agrees = async (sql, order) =>
    expect(await digest(forced, sql, order), sql).toBe(await digest(plain, sql, order));

  it.each(['', 'ORDER BY k', 'ORDER BY hot DESC', 'PARTITION BY hot ORDER BY s'])(
    'corrects windows over pieces: %s',
    async (window) => {
      const calls = [...CALLS, ...FRAMED].map((call) => call.replace('#', window));
      for (const call of tier === 'interpreted' ? calls : []) await agrees(`SELECT i, ${call} FROM t`, 'in order');
      await agrees(
        `SELECT i, rank() OVER w, cume_dist() OVER w, lag(s, 5) OVER w, lead(k) OVER w FROM t WINDOW w AS (${window})`,
      );
      await agrees(`SELECT i, ${calls.filter((_, index) => tier === 'interpreted' || index % 4 === 0)} FROM t`);
    },
  );

  it.each(['JOIN', 'LEFT JOIN'])('finds the nearest row across pieces: ASOF %s', async (join) => {
    const conditions = [
      'a.hot = b.hot AND a.k >= b.k',
      'a.hot IS NOT DISTINCT FROM b.hot AND a.s < b.s',
      'a.hot > b.hot',
      'a.k / 7 <= b.k / 3',
    ];
    for (const condition of conditions) await agrees(`SELECT a.i, b.i FROM t a ASOF ${join} t b ON ${condition}`);
  });

  it.each(Object.entries(JOINS))('joins a frequent key in pieces: %s', async (_, sql) => {
    // Without the optimiser, the large side is the one that is built.
    for (const disabled of tier === 'interpreted' ? ['', 'all'] : ['all']) {
      await forced.query(`SET disabled_optimizers = '${disabled}'`);
      for (const condition of CONDITIONS) await agrees(summary(sql.replace('#', condition)));
    }
  });
});
