import { expect, test } from 'vitest';
import { difference } from '../../bench/answers.ts';
import { checksum } from '../../bench/checksum.ts';
import { open } from '../../src/index.ts';

const db = open();
const summed = (rows) => db.query(checksum(`VALUES ${rows}`, ['INTEGER', 'VARCHAR', 'DOUBLE'])).texts();
const against = async (rows) =>
  difference(await summed(rows), await summed("(1, 'a', 1e-1), (2, NULL, -2e0)"), 'in order');

test('order and the last digits of a float do not matter', async () => {
  expect(await against("(2, NULL, -2e0), (1, 'a', 1.000000000000001e-1)")).toBeUndefined();
});

test.each([
  ['a missing row', "(1, 'a', 1e-1)"],
  ['texts in the wrong rows', "(1, NULL, 1e-1), (2, 'a', -2e0)"],
  ['floats in the wrong rows', "(1, 'a', -2e0), (2, NULL, 1e-1)"],
  ['a float that is slightly off', "(1, 'a', 1.00001e-1), (2, NULL, -2e0)"],
  ['empty text for NULL', "(1, 'a', 1e-1), (2, '', -2e0)"],
  ['NaN for a number', "(1, 'a', 'nan'::DOUBLE), (2, NULL, -2e0)"],
])('%s changes the checksum', async (_, rows) => {
  expect(await against(rows)).toBeDefined();
});
