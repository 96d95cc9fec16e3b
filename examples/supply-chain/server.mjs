// A live supply-chain dashboard: a stream feeds a table, views follow it, and the page watches the views.
// node examples/supply-chain/server.mjs [PORT] [NETWORK.json]
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { open } from 'morselvm';
import { simulate } from './simulation.mjs';

const here = (name) => new URL(name, import.meta.url);
const [port = 8080, networkFile = here('network.json')] = process.argv.slice(2);
const network = JSON.parse(readFileSync(networkFile, 'utf8'));

const db = open();
await db.register('sites', network.sites);
await db.register('lanes', network.lanes);
await db.query(readFileSync(here('views.sql'), 'utf8'));

const PANELS = {
  totals: `FROM totals, (SELECT sum(units) AS stock FROM stock),
    (SELECT count(*) AS shipments, count_if(predicted > promised + 12) AS late FROM deliveries)`,
  stock: 'SELECT warehouse, product, units, units / sold_a_day AS days FROM stock ORDER BY ALL',
  deliveries: 'SELECT *, predicted - promised AS late FROM deliveries ORDER BY late DESC, shipment LIMIT 7',
  bottlenecks: 'FROM lane_outlook ORDER BY delay DESC, origin, destination LIMIT 7',
  routes: 'FROM cheapest_routes ORDER BY warehouse',
  sites: 'FROM sites',
  lanes: `SELECT a.x AS x1, a.y AS y1, b.x AS x2, b.y AS y2, origin, destination, delay, units
    FROM lane_outlook JOIN sites a ON a.site = origin JOIN sites b ON b.site = destination ORDER BY delay`,
};

/** Sends a panel's rows at each change. A slow client skips to the latest, and holds nobody back. */
async function sendPanel(response, [panel, sql], signal) {
  for await (const rows of db.query(sql, [], { signal }).watch()) {
    if (!response.write(`event: ${panel}\ndata: ${JSON.stringify(rows)}\n\n`))
      await once(response, 'drain', { signal });
  }
}

function sendPanels(response) {
  const leaving = new AbortController();
  response.on('close', () => leaving.abort()).writeHead(200, { 'content-type': 'text/event-stream' });
  Promise.all(Object.entries(PANELS).map((panel) => sendPanel(response, panel, leaving.signal))).catch((error) => {
    if (!leaving.signal.aborted) console.error(error);
    response.destroy();
  });
}

const FILES = new Map([
  ['/', ['index.html', 'text/html']],
  ['/page.js', ['page.js', 'text/javascript']],
  ['/page.css', ['page.css', 'text/css']],
]);

const server = createServer(({ url }, response) => {
  if (url === '/panels') return sendPanels(response);
  if (!FILES.has(url)) return response.writeHead(404).end();
  const [name, type] = FILES.get(url);
  const headers = { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': "default-src 'self'" };
  response.writeHead(200, headers).end(readFileSync(here(`page/${name}`)));
});
server.listen(port, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));

await db.append('events', simulate(network), { commitEvery: 100 });
