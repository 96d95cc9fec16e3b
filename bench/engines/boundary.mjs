// Runs one engine's side of the suite `boundary`. A request is SQL, or `@task:argument`.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { engines } from './engines.mjs';
import { serve } from './protocol.mjs';

const REPEATS = 1000;
const ALL_ORDERS = 'SELECT * FROM orders';

const smallQuery = (least) =>
  `SELECT city, count(*) AS n, sum(amount) AS total FROM orders WHERE amount > ${least} GROUP BY city ORDER BY city`;

const { resolve } = createRequire(import.meta.url);
const requireOf = (name) => `require(${JSON.stringify(resolve(name))})`;
const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });

/** Each engine's own best way to do each thing. */
const drivers = {
  morselvm({ db }, threads) {
    const command = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));
    return {
      objects: (sql) => db.query(sql),
      prepare: (sql) => (value) => db.query(sql, [value]),
      append: (objects) => db.append('appended', objects),
      library: (sql) =>
        node(
          '-e',
          `${requireOf('morselvm')}.open({ threads: ${threads} }).query(process.argv[1]).values().then((rows) => console.log(rows.join('\\n')))`,
          sql,
        ),
      commandLine: (sql) => node(command, '--threads', String(threads), sql).replace(/.*\n/, ''),
    };
  },
  async duckdb({ connection }, threads) {
    const { timestampValue } = await import('@duckdb/node-api');
    const library = (sql) =>
      node(
        '-e',
        `${requireOf('@duckdb/node-api')}.DuckDBInstance.create(':memory:', { threads: '${threads}' }).then((db) => db.connect()).then((db) => db.runAndReadAll(process.argv[1])).then((result) => console.log(result.getRows().join('\\n')))`,
        sql,
      );
    return {
      objects: async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJS(),
      async prepare(sql) {
        const statement = await connection.prepare(sql);
        return async (value) => {
          statement.bindDouble(1, value);
          return (await statement.runAndReadAll()).getRowObjectsJS();
        };
      },
      async append(objects) {
        const appender = await connection.createAppender('appended');
        for (const { id, customer, city, amount, paid, placed } of objects) {
          appender.appendInteger(id);
          appender.appendVarchar(customer);
          appender.appendVarchar(city);
          appender.appendDouble(amount);
          appender.appendBoolean(paid);
          appender.appendTimestamp(timestampValue(BigInt(placed.getTime()) * 1000n));
          appender.endRow();
        }
        appender.closeSync();
      },
      library,
      commandLine: library,
    };
  },
};

const contender = JSON.parse(process.argv[2]);
const engine = await engines[contender.engine](contender);
const driver = await drivers[contender.engine](engine, contender.threads);

let objects;
let calls = 0;

/** No value comes twice while a run is timed, and an answer is asked for after as many runs of each engine. */
async function repeated(query) {
  const results = [];
  for (let index = 0; index < REPEATS; index++) results.push(await query(100.5 + ((++calls * 7919) % 800_011) / 1000));
  return results;
}

const lines = (output) =>
  output
    .trim()
    .split('\n')
    .map((line) => line.split(','));

/** Those with an answer give a list of results, whose rows are objects or arrays. */
const tasks = {
  'as text': () => repeated((least) => driver.objects(smallQuery(least.toFixed(3)))),
  prepared: async () => repeated(await driver.prepare(smallQuery('$1'))),
  'rows out': async () => [await driver.objects(ALL_ORDERS)],
  async 'make objects'() {
    // Both engines get objects of one literal's shape, and not those that they made themselves.
    objects = (await driver.objects(ALL_ORDERS)).map(({ id, customer, city, amount, paid, placed }) => ({
      id,
      customer,
      city,
      amount,
      paid,
      placed,
    }));
  },
  'objects in': () => driver.append(objects),
  'new process': () => [lines(driver.library('SELECT 1'))],
  'command line': (sql) => [lines(driver.commandLine(sql))],
};

const textOf = (value) => (value instanceof Date ? value.toISOString() : String(value));

function perform(request) {
  const [, name, argument] = /^@(.*?):(.*)/s.exec(request);
  return tasks[name](argument);
}

await serve({
  types: engine.types,
  run: async (request) => (request.startsWith('@') ? perform(request) : engine.run(request)),
  texts: async (request) =>
    request.startsWith('@')
      ? (await perform(request)).flat().map((row) => Object.values(row).map(textOf))
      : engine.texts(request),
});
