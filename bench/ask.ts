// Counts how many of 20 questions `ask` gets right. The tables, questions and reference queries are model-written.
//
//   node bench/ask.ts MODEL [URL] [--sample-rows N] [--first N] [--last N]
//
// An answer is right if it has the reference's rows, in any order, and each reference column is among its columns.
import { parseArgs } from 'node:util';
import { MorselError, open } from '../src/index.ts';

const TABLES = `
  CREATE TABLE suppliers AS FROM (VALUES
    (1, 'Acme', 'Norway'), (2, 'Bolt', 'Peru'), (3, 'Crane', 'India'), (4, 'Delta', 'Norway'), (5, 'Ember', 'Kenya')
  ) v(supplier_id, name, country);
  CREATE TABLE products AS FROM (VALUES
    (1, 'hammer', 'tools', 12.5, 1), (2, 'saw', 'tools', 31, 2), (3, 'drill', 'tools', 89, 2), (4, 'rope', 'outdoor', 8, 3),
    (5, 'tent', 'outdoor', 140, 4), (6, 'lamp', 'home', 24, 1), (7, 'rug', 'home', 55, 3), (8, 'kettle', 'home', 19, 1)
  ) v(product_id, name, category, price, supplier_id);
  CREATE TABLE orders AS SELECT
    i::INTEGER AS order_id, (1 + (i * i + i // 3) % 7)::INTEGER AS product_id, (1 + i * 7 % 11)::INTEGER AS quantity,
    DATE '2024-10-01' + (i * 3)::INTEGER AS order_date, greatest(i * 5 % 13 - 7, 0)::INTEGER AS days_late
  FROM range(1, 61) r(i)`;

const SOLD = 'orders JOIN products p USING (product_id)';

const QUESTIONS = {
  'How many orders are there?': 'SELECT count(*) FROM orders',
  'List the names of all suppliers.': 'SELECT name FROM suppliers',
  'What is the highest price of any product?': 'SELECT max(price) FROM products',
  'What are the names of the suppliers in Norway?': "SELECT name FROM suppliers WHERE country = 'Norway'",
  'How many products cost more than 30?': 'SELECT count(*) FROM products WHERE price > 30',
  'What is the average quantity of an order?': 'SELECT avg(quantity) FROM orders',
  'In how many different countries are there suppliers?': 'SELECT count(DISTINCT country) FROM suppliers',
  'What are the names of the three cheapest products?': 'SELECT name FROM products ORDER BY price LIMIT 3',
  'How many products does each category have?': 'SELECT category, count(*) FROM products GROUP BY ALL',
  'How many orders were late?': 'SELECT count(*) FROM orders WHERE days_late > 0',
  'How many orders were placed in 2025?': 'SELECT count(*) FROM orders WHERE year(order_date) = 2025',
  'Which categories have an average price above 40?':
    'SELECT category FROM products GROUP BY ALL HAVING avg(price) > 40',
  'What is the name of the supplier of the tent?':
    "SELECT s.name FROM suppliers s JOIN products p USING (supplier_id) WHERE p.name = 'tent'",
  'What is the total quantity ordered in each category?': `SELECT category, sum(quantity) FROM ${SOLD} GROUP BY ALL`,
  'What is the total revenue, as quantity times price?': `SELECT sum(quantity * price) FROM ${SOLD}`,
  'What are the names of the products that were never ordered?':
    'SELECT name FROM products WHERE product_id NOT IN (SELECT product_id FROM orders)',
  'What are the names of the products that cost more than the average?':
    'SELECT name FROM products WHERE price > (SELECT avg(price) FROM products)',
  'What is the name of the supplier with the most late orders?': `SELECT s.name FROM ${SOLD}
    JOIN suppliers s USING (supplier_id) WHERE days_late > 0 GROUP BY ALL ORDER BY count(*) DESC LIMIT 1`,
  'What is the name of the most expensive product in each category?':
    'SELECT arg_max(name, price) FROM products GROUP BY category',
  'What are the names of the suppliers that have no products?':
    'SELECT name FROM suppliers WHERE supplier_id NOT IN (SELECT supplier_id FROM products)',
};

const cell = (value: unknown): string =>
  value === null || Number.isNaN(Number(value)) ? String(value) : Number(value).toPrecision(9);

const bagOf = (rows: unknown[][], columns: readonly number[]): string =>
  JSON.stringify(rows.map((row) => columns.map((column) => cell(row[column]))).sort());

/** Tries each choice of the answer's columns for those of the reference. */
function matches(answer: unknown[][], reference: unknown[][], chosen: readonly number[] = []): boolean {
  if (chosen.length === reference[0].length) return bagOf(answer, chosen) === bagOf(reference, [...chosen.keys()]);
  return (answer[0] ?? []).some((_, column) => matches(answer, reference, [...chosen, column]));
}

const NUMBER = { type: 'string' } as const;
const { values, positionals } = parseArgs({
  options: { 'sample-rows': NUMBER, first: NUMBER, last: NUMBER },
  allowPositionals: true,
});
const [model, url] = positionals;
if (!model) throw new Error('Name a model: node bench/ask.ts MODEL [URL]');
const chat = url ? { url, model, apiKey: process.env.MORSELVM_API_KEY, timeout: 300_000 } : { local: model };

await using db = open({ models: { chat: { ...chat, maxTokens: 200 } } });
await db.query(TABLES);

const asked = [...Object.entries(QUESTIONS).entries()].slice(Number(values.first ?? 1) - 1, Number(values.last ?? 20));
let right = 0;
for (const [index, [question, sql]] of asked) {
  try {
    const answer = await db.ask(question, { sampleRows: Number(values['sample-rows'] ?? 0) });
    const isRight = matches(answer.rows.map(Object.values), await db.query(sql).values());
    if (isRight) right++;
    const written = answer.sql.replaceAll(/\s+/g, ' ');
    console.log(
      `${index + 1} ${isRight ? 'right' : 'wrong'} at attempt ${answer.usage.calls}: ${question}\n    ${written}`,
    );
  } catch (error) {
    if (!(error instanceof MorselError) || error.code === 'IO') throw error;
    console.log(`${index + 1} failed: ${question}\n    ${error.message.split('\n')[0]}`);
  }
}
console.log(`${right} of ${asked.length} right`);
