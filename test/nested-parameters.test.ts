import { expect, test } from 'vitest';
import { scalar, testDatabase } from './support/database.ts';

test('a list parameter may change between runs of one query', async () => {
  const db = testDatabase();
  const count = (wanted: number[]) => scalar(db, 'SELECT count(*) FROM range(10) WHERE range = ANY($1)', [wanted]);
  expect([await count([1, 2, 30]), await count([4]), await count([])]).toEqual([2, 1, 0]);
});

test('a list parameter is cast element by element', async () => {
  expect(await scalar(testDatabase(), 'SELECT $1::INTEGER[]', [['1', null]])).toEqual([1, null]);
});

test('a cached program does not keep an earlier fraction, separator or path', async () => {
  const db = testDatabase();
  const run = (fraction: number, separator: string, path: string) =>
    db
      .query(
        `SELECT quantile_disc(range, [${fraction}]), string_agg(range, '${separator}'), '[7]' ->> '${path}' FROM range(3)`,
      )
      .values();
  expect(await run(0.1, '-', '$[0]')).toEqual([[[0], '0-1-2', '7']]);
  expect(await run(0.9, '+', '$[*]')).toEqual([[[2], '0+1+2', ['7']]]);
});
