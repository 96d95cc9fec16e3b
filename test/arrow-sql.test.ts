import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import * as arrow from 'apache-arrow';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { open } from '../src/index.ts';
import { TIERS } from './support/pipelines.ts';

describe.each(TIERS)('through SQL, %s', (tier) => {
  let db: ReturnType<typeof open>;
  beforeEach(() => {
    db = open({ tier, threads: 2 });
  });
  afterEach(() => db.close());

  test('a sliced dictionary keeps its NULLs in place', async () => {
    const colours = arrow.vectorFromArray([null, null, 'rust', 'teal', null, 'rust', 'teal']).slice(3);
    await db.register('paint', new arrow.Table({ c: colours }));
    expect(await db.query('SELECT c, count(*) FROM paint GROUP BY c ORDER BY c').values()).toEqual([
      ['rust', 1],
      ['teal', 2],
      [null, 1],
    ]);
  });

  test('every batch counts, at every query', async () => {
    const viaIpc = (...n) => arrow.tableFromIPC(arrow.tableToIPC(arrow.tableFromArrays({ n: Int32Array.from(n) })));
    await db.register('tick', [viaIpc(10, 20), viaIpc(300)]);
    for (const _ of [1, 2]) expect(await db.query('SELECT count(*), sum(n) FROM tick').values()).toEqual([[3, 330]]);
  });

  test('objects come back as they went in', async () => {
    const pets = [
      {
        name: 'Moss',
        chip: null,
        born: new Date(5),
        tags: ['a', null],
        vet: { visits: 2 },
        doses: new Map([['x', 0.5]]),
      },
      { name: 'Pip', chip: null, born: null, tags: ['b'], vet: null, doses: null },
    ];
    await db.register('pet', pets.slice(0, 1));
    await db.append('pet', [{ tags: ['b'], NAME: 'Pip' }]);
    expect(await db.query('SELECT * FROM pet ORDER BY name')).toStrictEqual(pets);
  });

  test('a result can be borrowed, and filtered by a parameter', async () => {
    await db.register('numbers', { n: Int16Array.from({ length: 30_000 }, (_, row) => row) });
    const table = await db.query("SELECT n, 'the number is ' || n AS label FROM numbers").arrow();
    await db.register('lent', table.slice(3), { borrow: true });
    const labels = await db.query('SELECT label FROM lent WHERE n IN (?, ?, ?)', [1, 4, 29_999]).values();
    expect(labels).toEqual([['the number is 4'], ['the number is 29999']]);
  });
});

/** Runs a program on the bundle in dist/, which `npm test` builds, and gives what it printed. */
async function run(type, program) {
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [`--input-type=${type}`, '--eval', program], { cwd });
  return stdout.trim();
}

test.each([
  ['module', "import * as arrow from 'apache-arrow'; import { open } from 'morselvm';"],
  ['commonjs', "const arrow = require('apache-arrow'); const { open } = require('morselvm');"],
])("a %s program's apache-arrow can write a result", async (type, imports) => {
  const program = `${imports}
    open().query('SELECT 7 AS n').arrow().then((table) => {
      console.log(JSON.stringify(arrow.tableFromIPC(arrow.tableToIPC(table)).toArray()));
    });`;
  expect(await run(type, program)).toBe('[{"n":7}]');
});

test('a thread may end while workers scan the memory that it lent', async () => {
  const lender = `
    const { parentPort } = require('node:worker_threads');
    const table = require('apache-arrow').tableFromArrays({ n: new Int32Array(new SharedArrayBuffer(1 << 27)) });
    const db = require('morselvm').open({ tier: 'baseline', threads: 2 });
    db.register('t', table, { borrow: true }).then(async () => {
      for (;;) parentPort.postMessage(await db.query('SELECT count(*) FROM t WHERE n < 1').values());
    });`;
  const program = `
    import { once } from 'node:events';
    import { setTimeout } from 'node:timers/promises';
    import { Worker } from 'node:worker_threads';
    for (let round = 1; round <= 3; round++) {
      const worker = new Worker(${JSON.stringify(lender)}, { eval: true, execArgv: [] });
      const [rows] = await once(worker, 'message');
      await setTimeout(round);
      await worker.terminate();
      process.stdout.write(rows + ' ');
    }`;
  expect(await run('module', program)).toBe('33554432 33554432 33554432');
});
