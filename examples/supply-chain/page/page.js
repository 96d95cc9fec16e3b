// Draws each panel as its rows come. Values enter the page as text nodes, and never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const number = (value, digits = 0) =>
  value?.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits }) ?? '–';
const signed = (value) => Math.round(value).toLocaleString('en', { signDisplay: 'exceptZero' });
const time = (hour) => `Day ${Math.floor(hour / 24) + 1}, ${String(Math.floor(hour % 24)).padStart(2, '0')}:00`;

const grade = (value, fair, bad) => (value > bad ? 'bad' : value > fair ? 'fair' : 'good');
const gradeOfDelay = (delay) => grade(delay, 0.2, 0.6);
const badge = (level, text) => html('span', { class: `badge ${level}` }, text);

/** `columns` has pairs of a heading and what makes a row's cell. The first `texts` of them are set to the left. */
function table(rows, texts, columns) {
  const line = (tag, contents) =>
    html('tr', {}, ...contents.map((content, at) => html(tag, { class: at < texts ? 'text' : 'figure' }, content)));
  const headings = columns.map(([heading]) => heading);
  const cellsOf = (row) => columns.map(([, cell]) => cell(row));
  return [html('thead', {}, line('th', headings)), html('tbody', {}, ...rows.map((row) => line('td', cellsOf(row))))];
}

function shelf({ units, days }) {
  const level = grade(-days, -2, -1);
  return html('span', { class: `shelf ${level}` }, number(units), html('small', {}, `${number(days, 1)} d`));
}

const PANELS = {
  totals([{ now, events, stock, shipments, late }]) {
    document.getElementById('clock').textContent = time(now);
    const figures = {
      Events: events,
      'Units in stock': stock,
      'Shipments under way': shipments,
      'Over 12 h late': late,
    };
    return Object.entries(figures).map(([name, value]) =>
      html('div', {}, html('dt', {}, name), html('dd', {}, number(value))),
    );
  },

  stock(rows) {
    const products = new Set(rows.map(({ product }) => product));
    const columnOf = (name) => [name, (shelves) => shelf(shelves.find(({ product }) => product === name))];
    const warehouses = Map.groupBy(rows, ({ warehouse }) => warehouse).values();
    return table([...warehouses], 1, [['Warehouse', ([first]) => first.warehouse], ...products.values().map(columnOf)]);
  },

  routes: (rows) =>
    table(rows, 2, [
      ['To', (route) => route.warehouse],
      ['Route', (route) => route.stops.join(' → ')],
      ['Time', (route) => `${number(route.hours)} h`],
      ['A unit', (route) => `€${number(route.freight, 2)}`],
    ]),

  deliveries: (rows) =>
    table(rows, 3, [
      ['Shipment', (load) => `#${load.shipment}`],
      ['Product', (load) => load.product],
      ['To', (load) => load.warehouse],
      ['Units', (load) => number(load.units)],
      ['Promised', (load) => time(load.promised)],
      ['Predicted', (load) => time(load.predicted)],
      ['Late', (load) => badge(grade(load.late, 4, 12), `${signed(load.late)} h`)],
    ]),

  bottlenecks: (rows) =>
    table(rows, 1, [
      ['Lane', (lane) => `${lane.origin} → ${lane.destination}`],
      ['Units on it', (lane) => number(lane.units)],
      ['Planned', (lane) => `${number(lane.planned)} h`],
      ['Expected', (lane) => `${number(lane.expected)} h`],
      ['Delay', (lane) => badge(gradeOfDelay(lane.delay), `${signed(100 * lane.delay)}%`)],
    ]),

  lanes: (rows) =>
    rows.map(({ x1, y1, x2, y2, delay, units }) => {
      const middle = (x1 + x2) / 2;
      const d = `M${x1} ${y1} C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
      return svg('path', { d, class: gradeOfDelay(delay), 'stroke-width': 1.5 + Math.sqrt(units) / 11 });
    }),

  sites: (rows) =>
    rows.map(({ site, role, x, y }) =>
      svg(
        'g',
        { transform: `translate(${x} ${y})` },
        svg('rect', { x: -50, y: -20, width: 100, height: 40, rx: 8 }),
        svg('text', { y: -1 }, site),
        svg('text', { y: 13, class: 'role' }, role),
      ),
    ),
};

const source = new EventSource('panels');
for (const [id, draw] of Object.entries(PANELS)) {
  source.addEventListener(id, ({ data }) => document.getElementById(id).replaceChildren(...draw(JSON.parse(data))));
}
const showStatus = (level, text) => document.getElementById('status').replaceChildren(badge(level, text));
source.onopen = () => showStatus('good', 'Live');
source.onerror = () => showStatus('bad', 'Reconnecting');
