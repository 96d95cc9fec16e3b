// Makes up the events of a supply chain, in the place of a message queue.
import { setTimeout as sleep } from 'node:timers/promises';

/** The first weeks come at once, so that the page has something to show. */
const PAST_HOURS = 21 * 24;
const MS_AN_HOUR = 250;
const SALES_AN_HOUR = 20;
/** A warehouse orders once it has fewer units than this, with those on their way. */
const REORDER_LEVEL = 4600;

const between = (least, most) => least + Math.random() * (most - least);
const anyOf = (choices) => choices[Math.floor(between(0, choices.length))];

/** Yields the events of each hour as an array, without end. The lanes must form no cycle. */
export async function* simulate({ products, sites, lanes }) {
  const shelves = sites
    .filter(({ role }) => role === 'warehouse')
    .flatMap(({ site }) => products.map((product) => ({ warehouse: site, product, units: 0, coming: 0 })));
  const shipments = new Set();
  const jams = new Map();
  let lastShipment = 0;
  let hour = 0;
  let events = [];

  const record = (kind, { warehouse, product }, details) => events.push({ hour, kind, warehouse, product, ...details });

  function recordLeg(kind, { shelf, shipment, units }, { origin, destination }, details) {
    record(kind, shelf, { shipment, units, origin, destination, ...details });
  }

  function routeTo(site) {
    const lane = anyOf(lanes.filter(({ destination }) => destination === site));
    return lane ? [...routeTo(lane.origin), lane] : [];
  }

  function receive(shelf, units) {
    shelf.units += units;
    record('received', shelf, { units });
  }

  function depart(load) {
    Object.assign(load, { departed: hour, progress: 0 });
    recordLeg('departed', load, load.legs[0]);
  }

  function trade(shelf) {
    for (let sales = between(0, 2 * SALES_AN_HOUR); sales >= 1 && shelf.units > 0; sales--) {
      const units = Math.min(anyOf([1, 2, 3]), shelf.units);
      shelf.units -= units;
      record('sold', shelf, { units });
    }
    if (shelf.units + shelf.coming >= REORDER_LEVEL) return;
    const units = anyOf([400, 600, 900]);
    const load = { shelf, shipment: ++lastShipment, units, legs: routeTo(shelf.warehouse) };
    shelf.coming += units;
    shipments.add(load);
    for (const lane of load.legs) recordLeg('booked', load, lane);
    depart(load);
  }

  function travel(load) {
    const [lane] = load.legs;
    const slowdown = jams.get(lane)?.slowdown ?? 1;
    load.progress += between(0.6, 1.45) / slowdown;
    if (load.progress < lane.hours) return;
    const freight = Math.round(load.units * lane.freight * between(0.95, 1.05) * Math.sqrt(slowdown));
    recordLeg('arrived', load, load.legs.shift(), { took: hour - load.departed, freight });
    if (load.legs.length > 0) return depart(load);
    shipments.delete(load);
    load.shelf.coming -= load.units;
    receive(load.shelf, load.units);
  }

  for (const shelf of shelves) receive(shelf, REORDER_LEVEL);
  for (; ; hour++) {
    for (const [lane, { until }] of jams) if (until < hour) jams.delete(lane);
    if (hour % 72 === 0) jams.set(anyOf(lanes), { slowdown: between(1.4, 2.8), until: hour + between(120, 240) });
    shipments.forEach(travel);
    shelves.forEach(trade);
    if (hour < PAST_HOURS) continue;
    yield events;
    events = [];
    await sleep(MS_AN_HOUR);
  }
}
