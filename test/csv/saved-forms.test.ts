import { expect, test } from 'vitest';
import { read } from './read.ts';

const STAFF = 'name,team,role\nAnn,red,lead\nBob,blue,dev\n';
const PAIRS = 'name,team\nAnn,red\nBob,blue\n';
const FIGURES = 'id,size\n1,2\n4,5\n';

test.each([
  ['Report\n', STAFF],
  ['Staff,,\n', STAFF],
  ['Staff\n', PAIRS],
  ['Staff list,\n', PAIRS],
  ['Report\n', 'id;size\na;\nb;2\nc;3\n'],
  ['Sales, March 2024\n', FIGURES],
  ['Exported:,2024-01-01\n\n', FIGURES],
  ['Monthly sales report\n\n', 'amount\n1\n2\n'],
  ['Population\n', 'country,2020,2021\nNO,5,6\nSE,9,10\n'],
])('the title %j changes nothing', async (title, table) => {
  const { names, rows } = await read(table);
  expect(rows).toHaveLength(table.split('\n').length - 2);
  expect(await read(title + table)).toMatchObject({ names, rows });
});

test.each([
  ['tags\na|b|c\nd|e|f\ng|h|i\n', 3],
  ['task\nwash;dry\nsweep;mop\ndust;wax\n', 3],
  ['id,size\n\nx,unknown\n1,2\n4,5\n', 3],
  ['Oslo,2020,2021\nLima,1999,2005\n', 2],
  ['a,2024-01-01,2024-02-01\nb,2024-01-05,2024-03-01\n', 2],
  ['"a","b"\r\n"1","x"\r\n"",""\r\n"",""""\r\n', 2],
  ['"a"\n"1"\n""\n', 2],
])('%j has %i rows', async (text, count) => expect((await read(text)).rows).toHaveLength(count));

test('years and dates above other figures are names', async () => {
  expect((await read('country,2010,2015,2020\nNO,4.9,5.2,5.4\n')).names).toEqual(['country', '2010', '2015', '2020']);
  expect((await read('shop,2024-01,2024-02\na,1,2\n')).names).toEqual(['shop', '2024-01', '2024-02']);
});

test('between semicolons, 1.234 needs proof', async () => {
  expect((await read('a;b\n1.234;x\n999;y\n')).types).toEqual(['VARCHAR', 'VARCHAR']);
  expect((await read('a;b\n1.234;0.5\n')).rows).toEqual([[1.234, 0.5]]);
  expect((await read('a;b\n1.234;0,5\n')).rows).toEqual([[1234, 0.5]]);
});

test('a late time of day widens dates that are not ISO', async () => {
  const days = '13/01/2024\n'.repeat(20_000);
  const { rows } = await read(`day\n${days}01/02/2024 10:30\n${days}${days}`);
  expect([rows[0], rows[20_000]]).toEqual([['2024-01-13T00:00:00'], ['2024-02-01T10:30:00']]);
});

test('an integer type refuses a fraction that a double would hide', async () => {
  await expect(read('a\n9007199254740993.5\n', { types: ['BIGINT'] })).rejects.toMatchObject({ code: 'CONVERSION' });
});

test('the empty lines of the sample are listed', async () => {
  const { source } = await read('a,b\n1,"x\ny"\n,\n\n2,z\n');
  expect(
    source.example
      .describe()
      .filter(([key]) => key === 'skipped empty line')
      .map(([, line]) => line),
  ).toEqual(['4', '5']);
});
