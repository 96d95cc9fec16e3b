import { type BenchOptions, intoTable, named, type Query, rowCount, type Suite, selected } from '../suite.ts';
import { eventTables } from './events-data.ts';

/** DuckDB's copy of this many events takes about 5 GB. */
const MOST_ROWS_TOGETHER = 30_000_000;

const QUERIES: readonly Query[] = [
  ...named({
    'filter-sum': `SELECT count(*), sum(bytes), avg(latency), sum(revenue) FROM events WHERE status <> 200 AND latency > 20`,
    'one-user': `SELECT count(*), max(url), sum(bytes) FROM events WHERE user_id = (SELECT max(user_id) FROM users)`,
    'group-hour': `SELECT date_trunc('hour', happened) AS hour, count(*), avg(latency), count(*) FILTER (status >= 500)
      FROM events GROUP BY 1 ORDER BY 1`,
    'group-sparse': `SELECT campaign_id, count(*) AS n, sum(revenue) FROM events GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20`,
    'group-user': `SELECT user_id, count(*) AS n, sum(bytes), max(latency) FROM events GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20`,
    'group-user-page': `SELECT user_id, page_id, count(*) AS n FROM events GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 20`,
    'group-url': `SELECT url, count(*) AS n, avg(latency) FROM events GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20`,
    'group-search': `SELECT search, country, count(*) AS n FROM events WHERE search IS NOT NULL
      GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 20`,
    'distinct-users': 'SELECT count(DISTINCT user_id) FROM events',
    'distinct-urls': 'SELECT count(DISTINCT url) FROM events',
    'distinct-by-country': `SELECT country, count(DISTINCT user_id), count(DISTINCT campaign_id), sum(bytes)
      FROM events GROUP BY 1 ORDER BY 1`,
    'top-latency': 'SELECT * FROM events ORDER BY latency DESC, event_id LIMIT 100',
    'top-url': `SELECT url, event_id FROM events WHERE kind = 'click' ORDER BY url, event_id LIMIT 100`,
    'like-contains': `SELECT count(*) FROM events WHERE url LIKE '%marvening%'`,
    'like-group': `SELECT kind, count(*), min(url) FROM events WHERE url LIKE '%.org/%sid=a%' AND url NOT LIKE '%tion%'
      GROUP BY 1 ORDER BY 1`,
    ilike: `SELECT count(*) FROM events WHERE url ILIKE '%UTM_Source=Cor%'`,
    'regex-filter': `SELECT count(*) FROM events WHERE regexp_matches(url, '/[a-z]+ing-[a-z]+s/\\d+$')`,
    'regex-host': `SELECT regexp_extract(url, '^https?://([^/]+)/', 1) AS host, count(*) AS n, avg(length(url))
      FROM events GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20`,
    quantiles:
      'SELECT quantile_cont(latency, 0.5), quantile_cont(latency, 0.99), quantile_disc(bytes, 0.9) FROM events',
    'quantiles-by-country':
      'SELECT country, median(latency), quantile_cont(latency, 0.95) FROM events GROUP BY 1 ORDER BY 1',
    'window-sessions': `SELECT count(*) FILTER (previous IS NULL OR happened > previous + INTERVAL 30 MINUTE) FROM (
      SELECT happened, lag(happened) OVER (PARTITION BY user_id ORDER BY happened) AS previous
      FROM events WHERE user_id IS NOT NULL)`,
    'window-rank': `SELECT country, event_id, latency FROM events
      QUALIFY row_number() OVER (PARTITION BY country ORDER BY latency DESC, event_id) <= 3 ORDER BY 1, 2`,
    'window-moving': `SELECT kind, max(recent), avg(recent) FROM (
      SELECT kind, avg(bytes) OVER (PARTITION BY kind ORDER BY happened, event_id ROWS 99 PRECEDING) AS recent FROM events)
      GROUP BY 1 ORDER BY 1`,
    'join-url': `SELECT section, count(*), sum(words), avg(latency) FROM events JOIN pages USING (url) GROUP BY 1 ORDER BY 1`,
    'join-referrer': `SELECT category, count(*), sum(revenue) FROM events LEFT JOIN sites ON referrer = host
      GROUP BY 1 ORDER BY 1`,
    'join-user': `SELECT tier, year(joined), count(*), sum(revenue) FROM events JOIN users USING (user_id)
      GROUP BY 1, 2 ORDER BY 1, 2`,
  }),
  intoTable('sort-double', 'SELECT latency, event_id FROM events ORDER BY latency, event_id', 'in order'),
  intoTable('sort-keys', 'SELECT country, user_id, happened FROM events ORDER BY 1, 2 DESC, 3', 'in order'),
  intoTable('sort-url', 'SELECT url, bytes FROM events WHERE status <> 200 ORDER BY url, bytes', 'in order'),
];

const eventLog = (options: BenchOptions, rows: number) =>
  selected(options, `Event log, ${rowCount(rows)}`, QUERIES, () => ({
    setup: eventTables(rows),
    apart: rows > MOST_ROWS_TOGETHER,
  }));

export const events: Suite = (options) => eventLog(options, options.rows ?? 10_000_000);

/** The log at two sizes. Time should grow no faster than the rows, but where a query sorts. */
export const growth: Suite = function* (options) {
  const { rows = 10_000_000 } = options;
  yield* eventLog(options, Math.ceil(rows / 10));
  for (const workload of eventLog(options, rows)) yield { ...workload, tenfold: true };
};
