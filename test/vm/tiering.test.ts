import { expect, it } from 'vitest';
import { Costs } from '../../src/vm/tiering.ts';

const pipeline = (instructions) => ({ loops: [{ instructions: Array(instructions) }], calls: [{}], rowsPerUnit: 1 });
const repaidBy = (costs, rows) => costs.repaid(costs.guessRowsMs(rows), 2);

it('compiles only as far as the work that remains repays', () => {
  const costs = new Costs(pipeline(30));
  expect(repaidBy(costs, 1000)).toEqual([]);
  expect(repaidBy(costs, 100_000)).toEqual(['baseline']);
  expect(repaidBy(costs, 10_000_000)).toEqual(['baseline', 'optimized']);
});

it('wants more past work before it optimises a larger pipeline', () => {
  expect(new Costs(pipeline(30)).isHot(5)).toBe(true);
  expect(new Costs(pipeline(3000)).isHot(5)).toBe(false);
});
