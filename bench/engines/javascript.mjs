// Runs one engine's side of the suite `javascript`: SQL, with the same functions defined in each.
import { engines } from './engines.mjs';
import { serve } from './protocol.mjs';

const FUNCTIONS = {
  scaled: { args: ['DOUBLE'], returns: 'DOUBLE', body: (x) => x * 2 + 1 },
  bucket: { args: ['INTEGER', 'INTEGER'], returns: 'INTEGER', body: (a, b) => (a ^ b) % 100 },
  is_long: { args: ['VARCHAR'], returns: 'BOOLEAN', body: (text) => text.length > 14 },
  shout: { args: ['VARCHAR'], returns: 'VARCHAR', body: (text) => text.toUpperCase() },
};

/** The loop of DuckDB's manual, as code of its own for each function, so that V8 inlines the body there too. */
function duckdbLoop({ args, body }) {
  const vectors = args.map((_, place) => `const v${place} = input.getColumnVector(${place});`).join('');
  const items = args.map((_, place) => `v${place}.getItem(row)`);
  const loop = `for (let row = 0, end = input.rowCount; row < end; row++) output.setItem(row, body(${items}));`;
  return new Function('body', `// ${body}\nreturn (info, input, output) => { ${vectors} ${loop} output.flush(); };`)(
    body,
  );
}

const definers = {
  morselvm({ db }, name, { body, ...options }) {
    db.function(name, options, body);
  },
  async duckdb({ connection }, name, definition) {
    const api = await import('@duckdb/node-api');
    connection.registerScalarFunction(
      api.DuckDBScalarFunction.create({
        name,
        mainFunction: duckdbLoop(definition),
        parameterTypes: definition.args.map((type) => api[type]),
        returnType: api[definition.returns],
      }),
    );
  },
};

const contender = JSON.parse(process.argv[2]);
const engine = await engines[contender.engine](contender);
for (const [name, definition] of Object.entries(FUNCTIONS)) await definers[contender.engine](engine, name, definition);
await serve(engine);
