import { type Columns, generatedTable } from '../tables.ts';

const MONTH_MICROSECONDS = 30 * 86_400_000_000;
const HOSTS = 5000;

const host = (key: string) =>
  `word(${key}) || ${key} // 1001 || ['.example.com', '.example.org', '.test'][1 + ${key} % 3]`;
const page = (key: string) =>
  `'https://' || ${host(`skewed(${HOSTS}, ${key}, 40)`)} || '/' || word(below(60, ${key}, 41)) || '/'
    || word(below(1001, ${key}, 42)) || '-' || word(below(1001, ${key}, 43)) || '/' || ${key}`;

const pageCount = (rows: number) => Math.ceil(rows / 20);
const userCount = (rows: number) => Math.ceil(rows / 5);

/**
 * A month of a web log, in nearly the order of time. Half of the events come from a few busy users and pages, and half
 * from all alike. A third of the URLs carry a token that makes them unique.
 */
export function eventColumns(rows: number): Columns {
  const popular = (count: number, stream: number) =>
    `coalesce(sometimes(0.5, skewed(${count}, i, ${stream}), i, ${stream + 1}), below(${count}, i, ${stream}))`;
  const token = `sometimes(0.33, '?utm_source=' || word(skewed(40, i, 7)) || '&sid=' || lower(hex(hash(i))), i, 8)`;
  return {
    event_id: ['BIGINT', 'scattered(i)'],
    happened: [
      'TIMESTAMP',
      `TIMESTAMP '2024-03-01' + to_microseconds((i / ${rows} * ${MONTH_MICROSECONDS})::BIGINT + below(60000000, i, 1))`,
    ],
    user_id: ['BIGINT', `sometimes(0.9, scattered(${popular(userCount(rows), 2)}), i, 4)`],
    page_id: ['INTEGER', popular(pageCount(rows), 5)],
    url: ['VARCHAR', `concat(${page('page_id')}, ${token})`],
    referrer: ['VARCHAR', `sometimes(0.3, ${host(`skewed(${HOSTS}, i, 9)`)}, i, 10)`],
    search: ['VARCHAR', `sometimes(0.1, word(skewed(1001, i, 11)) || ' ' || word(below(1001, i, 12)), i, 13)`],
    kind: ['VARCHAR', `pick(['view', 'click', 'scroll', 'search', 'cart', 'share', 'login', 'purchase'], i, 14)`],
    country: ['VARCHAR', `chr(65 + skewed(200, i, 15)::INTEGER % 26) || chr(65 + skewed(200, i, 15)::INTEGER // 26)`],
    campaign_id: ['INTEGER', 'sometimes(0.2, scattered(skewed(20000, i, 16)) % 2000000000, i, 17)'],
    status: ['SMALLINT', 'coalesce(sometimes(0.1, pick([304, 404, 302, 500, 403, 503], i, 18), i, 19), 200)'],
    bytes: ['INTEGER', '200 + skewed(5000000, i, 20)'],
    latency: ['DOUBLE', 'exp(3 + sqrt(-2 * ln(1 - uniform(i, 21))) * cos(2 * pi() * uniform(i, 22)))'],
    revenue: ['DOUBLE', 'sometimes(0.03, -40 * ln(1 - uniform(i, 23)), i, 24)'],
  };
}

/** The log, and the tables that it is joined with. */
export function eventTables(rows: number): string[] {
  const pages: Columns = {
    url: ['VARCHAR', page('i')],
    section: ['VARCHAR', 'word(skewed(300, i, 30))'],
    words: ['INTEGER', '50 + below(3000, i, 31)'],
  };
  const users: Columns = {
    user_id: ['BIGINT', 'scattered(i)'],
    tier: ['VARCHAR', `pick(['free', 'basic', 'team', 'enterprise'], i, 32)`],
    joined: ['DATE', `DATE '2024-03-01' - below(3000, i, 33)::INTEGER`],
  };
  const sites: Columns = {
    host: ['VARCHAR', host('i')],
    category: ['VARCHAR', 'word(below(25, i, 34))'],
  };
  return [
    ...generatedTable('events', eventColumns(rows), rows),
    ...generatedTable('pages', pages, pageCount(rows)),
    ...generatedTable('users', users, userCount(rows)),
    ...generatedTable('sites', sites, HOSTS),
  ];
}
