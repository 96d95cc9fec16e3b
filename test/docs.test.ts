import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serve } from './files/http-server.ts';
import { testDatabase, testFolder } from './support/database.ts';
import { command, root } from './support/programs.ts';
import { SAMPLE_TABLES, writeSampleFiles } from './support/sample-data.ts';

const read = (path: string) => readFileSync(join(root, path), 'utf8');
const PAGES = globSync(['*.md', 'docs/*.md'], { cwd: root });
const FENCED = /^```(\w*) ?(.*)\n([\s\S]*?)^```$/gm;

/** A user's project, with the package and the files that samples name. */
async function project() {
  const cwd = testFolder();
  await writeSampleFiles(testDatabase(), cwd);
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
  symlinkSync(root, join(cwd, 'node_modules/morselvm'));
  symlinkSync(command, join(cwd, 'node_modules/.bin/morselvm'));
  for (const name of ['apache-arrow', 'kysely', 'node-sql-parser', '.bin/esbuild']) {
    symlinkSync(join(root, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  const PATH = [join(cwd, 'node_modules/.bin'), process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, FORCE_COLOR: '0', TOKEN: 'token', KEY_ID: 'id', SECRET: 'secret' };
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { cwd, env })).stdout;
  return { cwd, run };
}

async function runProgram(code: string, tables = SAMPLE_TABLES): Promise<void> {
  const { cwd, run } = await project();
  const site = await serve({ 'private/trips.parquet': readFileSync(join(cwd, 'trips.parquet')) });
  const prelude = `import { open } from 'morselvm';
    Object.assign(globalThis, { open, db: open() });
    await db.query(${JSON.stringify(tables)});`;
  writeFileSync(join(cwd, 'prelude.mjs'), prelude);
  writeFileSync(join(cwd, 'sample.mts'), code.replaceAll(/https:\/\/example\.com|http:\/\/localhost:\d+/g, site.url));
  const output = await run(process.execPath, '--import', './prelude.mjs', 'sample.mts');
  for (const [, expected] of code.matchAll(/\/\/ → (.*)/g)) expect(output.split('\n')).toContain(expected);
}

function runSql(sql: string): Promise<void> {
  const created = /^CREATE .*?TABLE (\w+)/.exec(sql)?.[1];
  const program = `await db.query(${JSON.stringify(sql)}, ${sql.includes('$1') ? '[10]' : '[]'});`;
  return runProgram(program, created ? `${SAMPLE_TABLES}; DROP TABLE ${created}` : undefined);
}

/** Lines that build or install are left to `npm run test:install`, and only their scripts' names are checked. */
async function runShell(script: string): Promise<void> {
  const { scripts } = JSON.parse(read('package.json'));
  for (const [, name] of script.matchAll(/^npm run (\S+)/gm)) expect(scripts).toHaveProperty([name]);
  const lines = script.split('\n').filter((line) => !/^(npm|pip) /.test(line));
  await (await project()).run('bash', '-e', '-o', 'pipefail', '-c', lines.join('\n').replaceAll(/^npx /gm, ''));
}

const RUNNERS = { js: runProgram, ts: runProgram, sql: runSql, sh: runShell };

const unindented = (text: string) => text.replaceAll(/^ +/gm, '');
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replaceAll(/[^\w -]/g, '')
    .replaceAll(' ', '-');

describe.each(PAGES)('%s', (page) => {
  const text = read(page);
  // The examples of functions are generated from entries that test/functions runs.
  const blocks = page === 'docs/functions.md' ? [] : [...text.matchAll(FENCED)];
  for (const { 1: language, 2: source, 3: code, index } of blocks) {
    const place = `at line ${text.slice(0, index).split('\n').length}`;
    if (source) it(`quotes ${source}`, () => expect(unindented(read(source))).toContain(unindented(code)));
    else if (language) it(`has a sample ${place} that runs`, () => RUNNERS[language](code));
  }

  it('has no broken link', () => {
    const prose = text.replaceAll(FENCED, '').replaceAll(/`.*?`/g, '');
    const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(root, target))) return true;
      return anchor && ![...read(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor);
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

it('the README lists every page', () => {
  for (const page of PAGES.filter((name) => name !== 'README.md')) expect(read('README.md')).toContain(`](${page})`);
});

describe('the example', () => {
  it('converts CSV to Parquet', async () => {
    const { cwd, run } = await project();
    const output = await run(process.execPath, join(root, 'examples/csv-to-parquet.mjs'), 'trips.csv', 'out.parquet');
    expect(output).toMatch(/^Wrote 3 rows.*'fare' .*'DOUBLE' .*'7.5'/s);
    expect(await testDatabase().sql`SELECT sum(fare) FROM read_parquet(${`${cwd}/out.parquet`})`.values()).toEqual([
      [50.5],
    ]);
  });

  it('serves a report', async () => {
    const { cwd } = await project();
    const server = spawn(process.execPath, [join(root, 'examples/report-server.mjs'), 'trips.csv', '0'], { cwd });
    onTestFinished(() => void server.kill());
    const url = String(await once(server.stdout, 'data')).trim();
    expect((await fetch(`${url}/?by=nothing`)).status).toBe(400);
    expect(await (await fetch(`${url}/?by=city&least=10`)).text()).toBe('city,trips,fare\nOslo,2,21.5\n');
  });
});
