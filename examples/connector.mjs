// A connector for a web API that serves one day's orders a page at a time. The API is a local stand-in.
// Run it with: node examples/connector.mjs

import { once } from 'node:events';
import { createServer } from 'node:http';
import { DateDay, Field, Float64, Int32, Schema, Table, Utf8, vectorFromArray } from 'apache-arrow';
import { connector, open } from 'morselvm';

const schema = new Schema([
  new Field('day', new DateDay()),
  new Field('id', new Int32()),
  new Field('city', new Utf8()),
  new Field('amount', new Float64()),
]);

/** Whether a day may hold rows that pass the filter. Dates come as ISO text, which compares as dates do. */
function mayPass(day, { column, operator, value, values }) {
  if (column !== 'day') return true;
  if (operator === 'in') return values.includes(day);
  return (
    { '=': day === value, '<': day < value, '<=': day <= value, '>': day > value, '>=': day >= value }[operator] ?? true
  );
}

function ordersAt(base) {
  const get = async (path, query, signal) => {
    const response = await fetch(`${base}${path}?${new URLSearchParams(query)}`, { signal });
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    return response.json();
  };
  return connector({
    schema,
    async splits({ filters, signal }) {
      const days = await get('/days', {}, signal);
      return days.filter((day) => filters.every((filter) => mayPass(day, filter)));
    },
    async *read(day, { columns, signal }) {
      // A batch needs one column to have a length, even for count(*).
      const { fields } = schema.select(columns.length > 0 ? columns : ['id']);
      for (let page = 0; page !== null; ) {
        const { orders, next } = await get('/orders', { day, page, fields: fields.map(({ name }) => name) }, signal);
        const valuesOf = (name) => orders.map((order) => (name === 'day' ? new Date(order.day) : order[name]));
        yield new Table(
          Object.fromEntries(fields.map(({ name, type }) => [name, vectorFromArray(valuesOf(name), type)])),
        );
        page = next;
      }
    },
  });
}

const DAYS = ['2025-03-01', '2025-03-02', '2025-03-03', '2025-03-04'];
const CITIES = ['Lima', 'Oslo', 'Pune'];
const daysServed = new Set();

function answer({ pathname, searchParams }) {
  if (pathname === '/days') return DAYS;
  const [day, page] = [searchParams.get('day'), Number(searchParams.get('page'))];
  daysServed.add(day);
  const orders = Array.from({ length: 300 }, (_, row) => {
    const id = DAYS.indexOf(day) * 900 + page * 300 + row;
    const order = { day, id, city: CITIES[id % 3], amount: id % 30 };
    return Object.fromEntries(
      searchParams
        .get('fields')
        .split(',')
        .map((name) => [name, order[name]]),
    );
  });
  return { orders, next: page < 2 ? page + 1 : null };
}

const server = createServer((request, response) => {
  response.end(JSON.stringify(answer(new URL(request.url, 'http://localhost'))));
});
await once(server.listen(0, '127.0.0.1'), 'listening');

const db = open();
await db.register('orders', ordersAt(`http://127.0.0.1:${server.address().port}`));
const totals = await db.sql`
  SELECT city, sum(amount) AS total FROM orders WHERE day >= DATE '2025-03-03' GROUP BY city ORDER BY city`;
for (const { city, total } of totals) console.log(`${city}: ${total}`);
console.log(`Days fetched: ${[...daysServed].sort().join(', ')}`);

await db.close();
server.close();
server.closeAllConnections();
