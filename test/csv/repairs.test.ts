import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scalar, testDatabase, testFolder } from '../support/database.ts';

const saved = (text) => join(testFolder({ 'rows.csv': text }), 'rows.csv');

test('skipped and padded rows are reported with their lines and faults', async () => {
  const file = saved('id,note\n1,"two\nlines"\n2\n\n3,"a"b\nx,c\n4,d\n5\n');
  const warnings = [];
  const sql = `FROM read_csv('${file}', header => true, quote => '"', types => ['INTEGER'], ignore_errors => true, null_padding => true)`;
  const rows = await testDatabase().query(sql, [], { onWarning: (warning) => warnings.push(warning) });
  expect(rows.map(({ id }) => id)).toEqual([1, 2, 4, 5]);
  const skipped = [
    { line: 6, problem: 'text follows a closing quote' },
    { line: 7, problem: `'x' in column "id" cannot be read as INTEGER` },
  ];
  const padded = [4, 9].map((line) => ({ line, problem: 'the row has 1 field and not 2' }));
  expect(warnings).toMatchObject([
    { code: 'ROWS_SKIPPED', file, count: 2, rows: skipped },
    { code: 'ROWS_PADDED', file, count: 2, rows: padded },
  ]);
});

test('a large file reports once, with the first hundred rows, though a widened column starts the query again', async () => {
  const lines = Array.from({ length: 200_000 }, (_, row) =>
    row % 50 === 49 ? '1,2,3' : `${row === 130_000 ? 0.5 : 1},2`,
  );
  const onWarning = vi.fn();
  const db = testDatabase({ onWarning, threads: 3 });
  const sql = `SELECT sum(a) FROM read_csv('${saved(`a,b\n${lines.join('\n')}\n`)}', ignore_errors => true)`;
  expect(await scalar(db, sql)).toBe(195_999.5);
  expect(onWarning).toHaveBeenCalledOnce();
  const [{ count, rows }] = onWarning.mock.lastCall;
  expect(count).toBe(4000);
  expect(rows.map(({ line }) => line)).toEqual(Array.from({ length: 100 }, (_, index) => 51 + 50 * index));
});

test('with no listener the process is warned, and a sound file gives no warning', async () => {
  const emit = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  const db = testDatabase();
  await db.query(
    `FROM read_csv('${saved('a,b\n1,2\n,\n')}', ignore_errors => true, null_padding => true, keep_empty_rows => true)`,
  );
  expect(emit).not.toHaveBeenCalled();
  await db.query(`FROM read_csv('${saved('a,b\n1,2\n3\n')}', null_padding => true)`);
  expect(emit.mock.lastCall[0]).toMatch(/null_padding padded 1 row, at line 3/);
});

test('skipped JSON records are reported too', async () => {
  const file = join(testFolder({ 'rows.jsonl': '{"a":1}\n{"a":\n\n{"a":1.5}\n{"a":4}\n' }), 'rows.jsonl');
  const onWarning = vi.fn();
  const sql = `SELECT sum(a) FROM read_json('${file}', columns => {'a': 'INTEGER'}, ignore_errors => true)`;
  expect(await scalar(testDatabase({ onWarning }), sql)).toBe(5);
  expect(onWarning.mock.calls).toMatchObject([
    [{ code: 'ROWS_SKIPPED', file, count: 2, rows: [{ line: 2 }, { line: 4 }] }],
  ]);
});

test.each([3, 30_000])('a total under %i rows is kept, with a warning', async (count) => {
  const onWarning = vi.fn();
  const db = testDatabase({ onWarning });
  const rows = `item,n\n${'pen,1\n'.repeat(count)}`;
  expect(await scalar(db, `SELECT sum(n) FROM '${saved(`${rows}Totem,1\n`)}'`)).toBe(count + 1);
  expect(onWarning).not.toHaveBeenCalled();
  expect(await scalar(db, `SELECT sum(n) FROM '${saved(`${rows}\nTotal,${count}`)}'`)).toBe(2 * count);
  expect(onWarning.mock.calls).toMatchObject([[{ code: 'TOTAL_ROW' }]]);
});
