import { named, quoted, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, generatedFile, generatedRows } from '../tables.ts';

const NOTE = `word(below(900, i, 20)) || ' ' || word(below(900, i, 21)) || pick([' ', ', ', ' "ok" '], i, 22)
  || word(below(900, i, 23)) || repeat(' and ' || word(below(900, i, 24)), below(4, i, 25))`;

/** Doubles are written in full, and text is quoted where it holds a comma or a quote. */
const COLUMNS: Columns = {
  id: ['BIGINT', 'i'],
  account: ['BIGINT', 'below(1e12, i, 1)'],
  quantity: ['INTEGER', 'sometimes(0.9, below(200, i, 2) - 20, i, 3)'],
  store: ['INTEGER', 'skewed(5000, i, 4)'],
  price: ['DECIMAL(9,2)', 'below(1000000, i, 5) / 100'],
  score: ['DOUBLE', 'uniform(i, 6)'],
  latitude: ['DOUBLE', 'uniform(i, 7) * 180 - 90'],
  longitude: ['DOUBLE', 'sometimes(0.8, uniform(i, 8) * 360 - 180, i, 9)'],
  ordered: ['DATE', "DATE '2015-01-01' + below(3650, i, 10)::INTEGER"],
  shipped: ['DATE', "sometimes(0.7, DATE '2015-01-01' + below(3650, i, 11)::INTEGER, i, 12)"],
  created: ['TIMESTAMP', "TIMESTAMP '2020-01-01' + to_seconds(below(1e8, i, 13))"],
  updated: ['TIMESTAMP', "sometimes(0.9, TIMESTAMP '2020-01-01' + to_microseconds(below(1e14, i, 14)), i, 15)"],
  paid: ['BOOLEAN', 'uniform(i, 16) < 0.6'],
  status: ['VARCHAR', "pick(['open', 'shipped', 'returned', 'on hold, late', 'cancelled'], i, 17)"],
  city: ['VARCHAR', "sometimes(0.95, pick(['Lima', 'São Paulo', 'Oslo', 'Paris, TX', 'Kraków'], i, 18), i, 19)"],
  note: ['VARCHAR', `sometimes(0.8, ${NOTE}, i, 26)`],
};

const queriesOver = (file: string) =>
  named({
    count: `SELECT count(*) FROM ${file}`,
    'two numbers': `SELECT sum(quantity), avg(score) FROM ${file}`,
    'group by text': `SELECT status, count(*), avg(latitude), max(created) FROM ${file} GROUP BY ALL ORDER BY ALL`,
    'quoted text': `SELECT count(note), sum(strlen(note)), max(note) FROM ${file}`,
    'all columns': `SELECT ${Object.keys(COLUMNS).map((name) => `min(${name}), max(${name})`)} FROM ${file}`,
  });

/** Scans of a wide file of mixed types, which each run reads anew, with no options. */
export const csv: Suite = function* (options) {
  const rows = options.rows ?? 2_000_000;
  yield* selected(options, `Wide CSV, ${rowCount(rows)}`, queriesOver('orders'), () => {
    const file = generatedFile(`mixed-${rows}.csv`, generatedRows(COLUMNS, rows));
    return { setup: [`CREATE VIEW orders AS FROM read_csv(${quoted(file)})`] };
  });
};
