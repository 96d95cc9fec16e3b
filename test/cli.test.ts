import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { tableFromIPC } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { testFolder } from './support/database.ts';
import { command } from './support/programs.ts';

function morselvm(args: string[], options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...args], { timeout: 60_000, ...options });
  return { status, bytes: stdout, stdout: String(stdout), stderr: String(stderr) };
}

function output(args: string[], options = {}): string {
  const { status, stdout, stderr } = morselvm(args, options);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

const TRIPS = 'city,fare\nOslo,10\nLima,5\nOslo,20\n';
const TOTALS = 'city,total\nLima,5\nOslo,30\n';
const totalsOf = (table: string) => `SELECT city, sum(fare) AS total FROM ${table} GROUP BY ALL ORDER BY city`;

describe('input', () => {
  it('is a file, a named table or standard input', () => {
    const cwd = testFolder({ 'trips.csv': TRIPS, 'query.sql': totalsOf('trips') });
    expect(output([totalsOf("'trips.csv'")], { cwd })).toBe(TOTALS);
    expect(output(['-t', 'trips=trips.csv', '-f', 'query.sql', '--tier', 'baseline'], { cwd })).toBe(TOTALS);
    expect(output([totalsOf('stdin'), '--threads', '1', '--memory-limit', '100MB'], { input: TRIPS })).toBe(TOTALS);
    expect(output(['--format', 'lines'], { input: 'SELECT 1 AS n, 2 AS two' })).toBe('  n = 1\ntwo = 2\n\n1 row\n');
    expect(output(['-f', '-'], { input: 'CREATE TABLE t AS SELECT 1 AS n; FROM t' })).toBe('n\n1\n');
  });

  it('can be inspected', () => {
    const cwd = testFolder({ 'a.csv': 'day;amount\n2024-01-02;1.5\n' });
    const rows = JSON.parse(output(['inspect', 'a.csv', '--format', 'json'], { cwd }));
    expect(rows).toContainEqual({ property: 'delimiter', value: '";"' });
    expect(rows).toContainEqual({ property: 'column amount', value: 'DOUBLE' });
  });
});

describe('output', () => {
  const exact = `SELECT 9007199254740993 AS big, 12345678901234567.890 AS price, 0.1::FLOAT AS ratio,
    TIMESTAMP '2020-01-02 03:04:05.678901' AS moment, 'a,"b"' AS text, '' AS empty, NULL AS nothing`;

  it('is exact as CSV', () => {
    expect(output([exact]).split('\n')[1]).toBe(
      '9007199254740993,12345678901234567.890,0.1,2020-01-02 03:04:05.678901,"a,""b""","",',
    );
    expect(output(['SELECT 1 AS n WHERE false'])).toBe('n\n');
    expect(output(['CREATE VIEW v AS SELECT 1'])).toBe('');
  });

  it('is exact as JSON', () => {
    expect(output([exact, '--format', 'ndjson'])).toMatch(
      /^\{"big":9007199254740993,"price":12345678901234567\.890,"ratio":0\.1,"moment":"2020-01-02 03:04:05\.678901",/,
    );
    const nested = "SELECT [1.5, NULL] AS a, {'x': 'NaN'::DOUBLE} AS a, MAP {1: 'one'} AS map";
    expect(JSON.parse(output([nested, '--format', 'json']))).toEqual([
      { a: [1.5, null], a_1: { x: 'NaN' }, map: { 1: 'one' } },
    ]);
    expect(JSON.parse(output(['FROM range(40000)', '--format', 'json']))).toHaveLength(40000);
    expect(output(['FROM range(0)', '--format', 'json'])).toBe('[]\n');
  });

  it('aligns a table, and spells out control codes', () => {
    const sql = "FROM (VALUES ('東京', 1), (chr(27) || '[m', 200), ('a|b', NULL)) t(city, n)";
    expect(output([sql, '--format', 'table']).split('\n')).toEqual([
      '┌──────────┬──────┐',
      '│ city     │    n │',
      '├──────────┼──────┤',
      '│ 東京     │    1 │',
      '│ \\u001b[m │  200 │',
      '│ a|b      │ NULL │',
      '└──────────┴──────┘',
      '3 rows',
      '',
    ]);
    expect(output([sql, '--format', 'markdown'])).toMatch(/\| -{9} \| ---: \|\n.*\| a\\\|b +\| NULL \|\n$/s);
  });

  it('keeps values as text in Markdown', () => {
    const markdown = output(["SELECT '*a* _b_ `c` ~d~ &lt; <i> [e] & f_g' AS v", '--format', 'markdown']);
    expect(markdown).toContain('| \\*a\\* \\_b\\_ \\`c\\` \\~d\\~ \\&lt; \\<i> \\[e] & f_g |');
  });

  it("spells out control codes in a profile's text", () => {
    const cwd = testFolder({ 'odd.csv': '"a\x1b[2J\nb",n\nx,1\n' });
    const { stderr } = morselvm(["PRAGMA enable_profiling = 'query_tree'; FROM 'odd.csv'"], { cwd });
    expect(stderr).toContain('a\\u001b[2J\\nb');
    expect(stderr).not.toContain('\x1b');
  });

  it('is Arrow', () => {
    const table = tableFromIPC(morselvm(['FROM range(100000)', '--format', 'arrow']).bytes);
    expect([table.numRows, table.getChild('range').get(99999)]).toEqual([100000, 99999n]);
  });

  it('replaces a file only when the query has succeeded', () => {
    const cwd = testFolder({ 'trips.csv': TRIPS });
    expect(morselvm(["SELECT city::INTEGER FROM 'trips.csv'", '-o', 'trips.csv'], { cwd }).status).toBe(1);
    output([totalsOf("'trips.csv'"), '-o', 'trips.csv', '--profile', 'profile.json'], { cwd });
    output(["FROM 'trips.csv' LIMIT 1", '-o', 'first.json'], { cwd });
    const read = (name: string) => readFileSync(`${cwd}/${name}`, 'utf8');
    expect(read('trips.csv')).toBe(TOTALS);
    expect(JSON.parse(read('first.json'))).toEqual([{ city: 'Lima', total: 5 }]);
    expect(JSON.parse(read('profile.json')).plan.rows).toBe(2);
    expect(readdirSync(cwd).sort()).toEqual(['first.json', 'profile.json', 'trips.csv']);
  });

  it('streams, and ends quietly when the pipe closes', async () => {
    const child = spawn(process.execPath, [command, 'FROM range(1000000000000)']);
    const errors = child.stderr.toArray();
    const [first] = await once(child.stdout, 'data');
    child.stdout.destroy();
    expect(String(first)).toMatch(/^range\n0\n1\n/);
    expect([await once(child, 'exit'), await errors]).toEqual([[0, null], []]);
  });
});

describe('the command', () => {
  it('has help and a version', () => {
    expect(output(['--help'])).toContain('Examples');
    expect(output(['--version'])).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  it.each([
    [['SELECT nope'], 1, 'LINE 1: SELECT nope\n'],
    [["FROM 'missing.csv'"], 1, 'missing.csv'],
    [['SELECT 1', '-o', 'missing/a.csv'], 1, "Cannot write 'missing/a.csv'"],
    [['SELECT (chr(27) || range)::INTEGER FROM range(1)'], 1, 'CONVERSION'],
    [['--nope'], 2, '--nope'],
    [['SELECT', '1'], 2, 'in quotes'],
    [['-f', 'missing.sql'], 2, 'missing.sql'],
    [['SELECT 1', '-t', 'trips'], 2, 'NAME=PATH'],
    [['SELECT 1', '--threads', 'many'], 2, 'whole number'],
    [['SELECT 1', '--tier', 'fast'], 2, "'baseline'"],
    [['SELECT 1', '--format', 'xml'], 2, 'ndjson'],
    [['SELECT 1', '-o', 'a.parquet.gz'], 2, '.gz'],
    [['SELECT 1', '--profile', 'trips.csv'], 2, '.json or .html'],
    [["FROM 'a.json'", '--profile', 'a.json'], 2, 'holds data'],
    [['FROM a', '-t', 'a=./a.json', '--profile', 'a.json'], 2, 'holds data'],
    [['SELECT 1', '-o', 'a.json', '--profile', 'a.json'], 2, 'holds data'],
    [[command], 2, 'is a file'],
    [[], 2, 'Give SQL'],
    [['inspect'], 2, 'morselvm inspect FILE'],
    [['SELECT 1', '--rows', '5'], 2, 'morselvm demo'],
  ])('fails on %j with status %i', (args, expected, fragment) => {
    const { status, stdout, stderr } = morselvm(args, { cwd: testFolder() });
    expect({ status, stdout }).toEqual({ status: expected, stdout: '' });
    expect(stderr).toContain(fragment);
    expect(stderr).not.toContain('\x1b');
  });

  it('has a demo that gives the same answer each time, and leaves nothing behind', () => {
    const TMPDIR = testFolder();
    const demo = () => morselvm(['demo', '--rows', '200000', '--format', 'json'], { env: { ...process.env, TMPDIR } });
    const { status, stdout, stderr } = demo();
    expect([status, stderr]).toEqual([0, expect.stringMatching(/200,000.*Pipeline 0/s)]);
    const oslo = JSON.parse(stdout).find(({ city }) => city === 'Oslo');
    expect(oslo.mean_temp).toBeCloseTo(6, 0);
    const extremes = (text: string) => JSON.parse(text).map((row) => [row.city, row.min_temp, row.max_temp]);
    expect(extremes(demo().stdout)).toEqual(extremes(stdout));
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});
