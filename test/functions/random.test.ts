import { expect, test } from 'vitest';
import { open } from '../../src/index.ts';

test('a seed repeats the draws of random, which are uniform, but not those of uuid', async () => {
  const db = open({ threads: 1 });
  const draw = async (seed) => {
    await db.query('SELECT setseed($1)', [seed]);
    return (await db.query('SELECT avg(random()), min(uuid()) FROM range(20000)').values())[0];
  };
  const [first, again, other] = [await draw(0.25), await draw(0.25), await draw(0.5)];
  await db.close();
  expect(first[0]).toBeCloseTo(0.5, 1);
  expect(again[0]).toBe(first[0]);
  expect(other[0]).not.toBe(first[0]);
  expect(again[1]).not.toBe(first[1]);
});
