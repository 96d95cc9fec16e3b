import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { ENDLESS, testFolder } from '../support/database.ts';
import { root } from '../support/programs.ts';

/** What a program prints, using the bundle that `npm test` builds. It must exit by itself. */
async function run(type: 'module' | 'commonjs', program: string): Promise<string> {
  const args = [`--input-type=${type}`, '--eval', program];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: root, timeout: 60_000 });
  expect(stderr).toBe('');
  return stdout.trim();
}

describe('the package', () => {
  it('is one module for import and require', async () => {
    const program = `
      import { createRequire } from 'node:module';
      import { open, MorselError } from 'morselvm';
      const required = createRequire(process.cwd() + '/')('morselvm');
      const error = await required.open().query('SELEC').catch((error) => error);
      console.log(JSON.stringify(await open().sql\`SELECT \${41} + 1 AS n\`), error instanceof MorselError);`;
    expect(await run('module', program)).toBe('[{"n":42}] true');
  });

  it('gives each entry point the tables of its own build of apache-arrow', async () => {
    const program = `
      import { createRequire } from 'node:module';
      const require = createRequire(process.cwd() + '/');
      const builds = [require('apache-arrow'), await import('apache-arrow')];
      for (const [index, { open }] of [require('morselvm'), await import('morselvm')].entries()) {
        const table = await open().query('SELECT 7 AS n').arrow();
        console.log(table.constructor === builds[index].Table);
      }`;
    expect(await run('module', program)).toBe('true\ntrue');
  });

  it('takes tables from either build of apache-arrow, neither of which need be its own', async () => {
    const program = `
      const db = require('morselvm').open();
      import('apache-arrow').then(async (imported) => {
        for (const { tableFromArrays } of [imported, require('apache-arrow')]) {
          await db.register('t', tableFromArrays({ n: Int32Array.of(1, 2), s: ['a', 'b'] }));
          console.log(String(await db.query('FROM t').values()));
        }
      });`;
    expect(await run('commonjs', program)).toBe('1,a,2,b\n1,a,2,b');
  });

  it('loads apache-arrow only when Arrow is asked for', async () => {
    const program = `
      const session = new (require('node:inspector').Session)();
      let hasArrow = false;
      session.connect();
      session.on('Debugger.scriptParsed', ({ params }) => (hasArrow ||= params.url.includes('/apache-arrow/')));
      session.post('Debugger.enable');
      const db = require('morselvm').open();
      db.register('t', [{ n: 1 }]).then(async () => {
        await db.query('FROM t');
        console.log(hasArrow, (await db.query('FROM t').arrow()).numRows, hasArrow);
      });`;
    expect(await run('commonjs', program)).toBe('false 1 true');
  });

  it('keeps the process alive for a query, but not for an idle database, a timeout or a forgotten stream', async () => {
    const program = `
      const db = require('morselvm').open({ tier: 'optimized' });
      const options = { timeout: 3_600_000 };
      db.query('SELECT range + 1 FROM range(1000000000000)', [], options)[Symbol.asyncIterator]().next();
      for (const format of [undefined, 'csv']) db.query('FROM range(1000000000000)').stream(format).read();
      db.query('SELECT count(*) AS n FROM range(50000000) WHERE range % 10 = 1', [], options)
        .then(([{ n }]) => console.log(n));`;
    expect(await run('commonjs', program)).toBe('5000000');
  });

  it('lets the process exit in the middle of a query', async () => {
    const program = `
      require('morselvm').open().query('${ENDLESS}').then(console.log);
      setTimeout(() => { console.log('leaving'); process.exit(); }, 100);`;
    expect(await run('commonjs', program)).toBe('leaving');
  });

  it.each(['worker.terminate()', 'process.exit()'])('leaves nothing of a COPY in a worker on %s', async (end) => {
    const folder = testFolder();
    const worker = `require('morselvm').open().query("COPY (${ENDLESS}) TO '${folder}/a.csv'").then(() => {})`;
    const program = `
      const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(worker)}, { eval: true, execArgv: [] });
      const timer = setInterval(() => {
        if (require('node:fs').readdirSync('${folder}').length === 0) return;
        clearInterval(timer);
        ${end};
      }, 5);`;
    await run('commonjs', program);
    expect(readdirSync(folder)).toEqual([]);
  });

  it('works in worker threads, and survives their being terminated mid-query', async () => {
    const worker = `
      const { parentPort, workerData } = require('node:worker_threads');
      const db = require('morselvm').open({ tier: workerData });
      db.query('CREATE TABLE t AS FROM range(100000); SELECT max(range) AS n FROM t').then(([{ n }]) => {
        db.query('${ENDLESS}').then(() => {});
        setTimeout(() => parentPort.postMessage(n), workerData.length * 3);
      });`;
    const program = `
      const { Worker } = require('node:worker_threads');
      const { once } = require('node:events');
      Promise.all(['interpreted', 'baseline', 'optimized', 'adaptive'].map(async (workerData) => {
        const worker = new Worker(${JSON.stringify(worker)}, { eval: true, workerData, execArgv: [] });
        const [n] = await once(worker, 'message');
        await worker.terminate();
        return n;
      })).then(async (answers) => {
        const db = require('morselvm').open({ tier: 'optimized' });
        const query = db.query('SELECT max(range + 1) FROM range(3000000)');
        console.log([...answers, await query.values()].join());
      });`;
    expect(await run('commonjs', program)).toBe('99999,99999,99999,99999,3000000');
  });
});
