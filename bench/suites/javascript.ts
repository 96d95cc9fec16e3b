import { benchPath } from '../data.ts';
import { duckdb, named, ours, rowCount, type Suite, selected } from '../suite.ts';
import { type Columns, generatedTable } from '../tables.ts';

const ITEMS: Columns = {
  id: ['INTEGER', 'i'],
  shop: ['INTEGER', 'below(1000, i, 1)'],
  title: ['VARCHAR', "word(below(1001, i, 2)) || ' ' || word(below(1001, i, 3))"],
  price: ['DOUBLE', 'round(1000 * uniform(i, 4), 2)'],
};

/** engines/javascript.mjs defines the functions. They do little, so that the time is that of calling them. */
const QUERIES = named({
  'double to double': 'SELECT max(scaled(price)) FROM items',
  'two integers, as a key': 'SELECT bucket(id, shop) AS b, count(*) FROM items GROUP BY b ORDER BY b',
  'text, as a filter': 'SELECT count(*) FROM items WHERE is_long(title)',
  'text to text': 'SELECT max(shout(title)) FROM items',
  'after a filter': 'SELECT max(scaled(price)) FROM items WHERE shop < 50',
});

export const javascript: Suite = function* (options) {
  const { threads, rows = 5_000_000 } = options;
  const command = [process.execPath, benchPath('engines', 'javascript.mjs')];
  yield* selected(options, `JavaScript functions, ${rowCount(rows)}`, QUERIES, () => ({
    contenders: [ours(threads), duckdb(threads)].map((contender) => ({ ...contender, command })),
    setup: generatedTable('items', ITEMS, rows),
  }));
};
