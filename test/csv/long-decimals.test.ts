import { join } from 'node:path';
import { expect, it } from 'vitest';
import { seededRandom } from '../../bench/data.ts';
import { testDatabase, testFolder } from '../support/database.ts';

it('reads decimals of any length as the nearest double', async () => {
  const random = seededRandom(1);
  const digits = (count) => Array.from({ length: count }, () => random(10)).join('');
  const whole = () => (random(3) === 0 ? '0' : `${1 + random(9)}${digits(random(9))}`);
  const spelled = Array.from({ length: 50_000 }, () => `${['', '-'][random(2)]}${whole()}.${digits(1 + random(22))}`);
  const edges = [
    '-0.000000000',
    '0.9999999999999999999',
    '9999999.999999999999',
    '0.0000000000000000001',
    '1.0000000000000001110',
  ];
  const texts = [...spelled, ...edges];
  const folder = testFolder({ 'numbers.csv': `x\n${texts.join('\n')}\n` });
  const rows = await testDatabase()
    .query(`FROM '${join(folder, 'numbers.csv')}'`)
    .values();
  expect(rows.flat()).toEqual(texts.map(Number));
});
