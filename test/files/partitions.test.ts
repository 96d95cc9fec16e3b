import { describe, expect, it } from 'vitest';
import { failureOf, scalar, testDatabase } from '../support/database.ts';
import { column, tree, write } from './folder.ts';

const ROW = 'n\n1\n';
const partitioned = (values) => tree(Object.fromEntries(values.map((value, at) => [`${at}/k=${value}/a.csv`, ROW])));

describe('the value of a partition', () => {
  it.each([
    [['1', '-20', '__HIVE_DEFAULT_PARTITION__'], 'BIGINT', [1, -20, null]],
    [['007', '8'], 'VARCHAR', ['007', '8']],
    [['1.50', '9223372036854775808'], 'VARCHAR', ['1.50', '9223372036854775808']],
    [['2024-02-29', 'NULL'], 'DATE', ['2024-02-29', null]],
    [['2023-02-29'], 'VARCHAR', ['2023-02-29']],
    [['2024-01-02 03%3A04%3A05'], 'TIMESTAMP', [new Date('2024-01-02T03:04:05Z')]],
    [
      ['a%2Fb%3Dc, and more', 'Z%C3%BCrich', 'a+b', '100%', ''],
      'VARCHAR',
      ['a/b=c, and more', 'Zürich', 'a+b', '100%', ''],
    ],
  ])('%j is %s', async (values, type, expected) => {
    const query = testDatabase().query(`SELECT k FROM '${partitioned(values)}'`);
    expect([(await query.columns())[0].type, await column(query)]).toEqual([type, expected]);
  });

  it('follows the options', async () => {
    const root = partitioned(['01', '02']);
    const read = (options) => testDatabase().query(`FROM read_csv('${root}', ${options})`);
    expect((await read("hive_types => {'k': 'INTEGER'}, filename => true"))[1]).toEqual({
      n: 1,
      filename: `${root}/1/k=02/a.csv`,
      k: 2,
    });
    expect((await read('hive_partitioning => false'))[0]).toEqual({ n: 1 });
    expect((await failureOf(read("hive_types => {'k': 'DATE'}"))).detail).toMatchObject({ column: 'k', value: '01' });
  });

  it("hides a file's own column only when asked", async () => {
    const root = tree({ 'n=5/a.csv': ROW });
    expect(await testDatabase().query(`FROM '${root}'`)).toEqual([{ n: 1 }]);
    expect(await testDatabase().query(`FROM read_csv('${root}', hive_partitioning => true)`)).toEqual([{ n: 5 }]);
  });
});

describe('pruning', () => {
  const lake = () =>
    tree({
      'y=2020/c=fr/a.csv': 'n\n1\n',
      'y=2021/c=de/a.csv': 'n\n20\n',
      'y=2021/c=us/broken.csv': 'other,"',
      'y=2022/c=NULL/a.csv': 'n\n300\n',
    });

  it.each([
    ['y = 2020', 1],
    ["c <> 'us'", 21],
    ['c IS NULL OR y < 2021', 301],
    ["upper(c) || y IN ('DE2021', 'FR2020') AND n > 1", 20],
    ["filename NOT LIKE '%broken%'", 321],
    ['y % 2 = 0', 301],
    ['y > 3000', null],
  ])('never opens what fails %s', async (filter, sum) => {
    expect(
      await scalar(testDatabase(), `SELECT sum(n) FROM read_csv('${lake()}', filename => true) WHERE ${filter}`),
    ).toBe(sum);
  });

  it('passes over a file that failed an earlier query', async () => {
    const root = tree({ 'k=1/a.csv': ROW, 'k=2/a.csv': 'other\n1\n' });
    const db = testDatabase();
    expect((await failureOf(db.query(`FROM '${root}'`))).code).toBe('INPUT');
    expect(await scalar(db, `FROM '${root}' WHERE k = 1`)).toBe(1);
  });

  it('opens no more files than a LIMIT needs', async () => {
    const root = tree({
      'k=1/a.csv': 'n\n1\n2\n',
      'k=2/a.csv': 'n\n3\n',
      'k=3/a.csv': 'n\n4\n',
      'k=4/a.csv': 'n\n5\n',
      'k=5/a.csv': '"',
    });
    const first = (rest) => column(testDatabase().query(`SELECT n + 0 FROM '${root}' ${rest}`));
    expect([await first('LIMIT 2'), await first('LIMIT 1 OFFSET 3'), await first('WHERE k > 1 LIMIT 1')]).toEqual([
      [1, 2],
      [4],
      [3],
    ]);
    expect([await first('WHERE k < 5 AND n > 4 LIMIT 1'), await first('WHERE k < 5 ORDER BY n DESC LIMIT 1')]).toEqual([
      [5],
      [5],
    ]);
  });

  it('follows the parameters and the files of each run of one program', async () => {
    const root = lake();
    const db = testDatabase();
    const query = (year) => db.query(`SELECT sum(n) FROM '${root}' WHERE y = $1`, [year]);
    expect(await column(query(2020))).toEqual([1]);
    expect(await query(2022).profile()).toMatchObject({ cacheHit: true, bytesRead: 4 });
    write(root, { 'y=2023/c=it/a.csv': 'n\n7\n' });
    expect([await column(query(2022)), await column(query(2023))]).toEqual([[300], [7]]);
    expect((await failureOf(query(2021))).code).toBe('INPUT');
  });
});
