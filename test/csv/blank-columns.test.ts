import { expect, test } from 'vitest';
import { range, tree } from '../files/folder.ts';
import { testDatabase } from '../support/database.ts';

/** The column `late` has values only in rows that no sample comes to. */
function lateFile(values: string[]) {
  const rows = range(40_000).map((row) => `${row},${values[row - 14_000] ?? ''},\n`);
  return `${tree({ 'late.csv': `id,late,never\n${rows.join('')}` })}/late.csv`;
}

test.each([
  [['9', '10'], 'BIGINT', '10'],
  [[...Array(5000).fill('9'), '10.5'], 'DOUBLE', '10.5'],
  [['13/01/2024', '02/02/2024'], 'DATE', '2024-02-02'],
  [['9', '010'], 'VARCHAR', '9'],
])('a column that is blank in the sample takes its type from later rows: %#', async (values, type, greatest) => {
  const sql = `SELECT typeof(max(late)), max(late)::VARCHAR, count(never) FROM '${lateFile(values)}'`;
  expect(await testDatabase().query(sql).values()).toEqual([[type, greatest, 0]]);
});

test('a statement that needs the type binds', async () => {
  const folder = tree({ 'a.csv': 'id,late\n1,\n', 'b.csv': 'id,late\n2,19\n' });
  for (const path of [lateFile(['9', '10']), folder]) {
    expect(await testDatabase().query(`SELECT sum(late) FROM '${path}'`).values()).toEqual([[19]]);
  }
});

test('rows that are streamed have the type from the start', async () => {
  const seen = [];
  for await (const { late } of testDatabase().query(`FROM '${lateFile(['9', '10'])}'`)) if (late) seen.push(late);
  expect(seen).toEqual([9, 10]);
});
