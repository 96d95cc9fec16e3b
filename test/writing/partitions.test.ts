import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { failureOf, testDatabase, testFolder } from '../support/database.ts';
import { differences, workbench } from './support.ts';

function treeOf(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => statSync(`${folder}/${name}`).isFile() || name.includes('.partial'));
  return Object.fromEntries(files.map((name) => [name, readFileSync(`${folder}/${name}`, 'utf8')]));
}

it.each([
  ['parquet', 'interpreted', ''],
  ['parquet', 'optimized', ''],
  ['csv', 'baseline', ', COMPRESSION gzip'],
  ['json', 'optimized', ', ARRAY'],
])('writes %s in the %s tier, with the order kept in each partition', async (format, tier, more) => {
  const { db, duckdb, folder } = await workbench({ tier, threads: 3, memoryLimit: '32MB' });
  const query = `SELECT range AS id, 'a long text, number ' || range % 500 AS note, range * 7 % 3 AS a,
    'k' || range // 10 % 4 AS b FROM range(120000) WHERE range % 13 > 0`;
  await db.query(`COPY (${query}) TO '${folder}/out' (FORMAT ${format}, PARTITION_BY (a, b)${more})`);
  expect(readdirSync(`${folder}/out`)).toEqual(['a=0', 'a=1', 'a=2']);
  const read = `SELECT id, note, a, b FROM read_${format}('${folder}/out/*/*/*', hive_partitioning = true)`;
  expect(await differences(duckdb, read, `${query} ORDER BY a, b, id`)).toEqual([]);
});

it('escapes names and values, so that each stays one folder', async () => {
  const { db, duckdb, folder } = await workbench();
  const values = ['../../x', '..', '/a', 'a=b c%20', '', 'é\n\\', 'NULL', '!', '__HIVE_DEFAULT_PARTITION__', null];
  const query = `FROM (VALUES ${values.map((_, index) => `(${index}, ?::VARCHAR)`)})`;
  await db.query(`COPY (${query} t(id, p)) TO '${folder}/out' (PARTITION_BY p)`, values);
  await db.query(`COPY (SELECT 1 AS id, 2 AS "../p") TO '${folder}/named' (PARTITION_BY ("../p"))`);
  expect(Object.keys(treeOf(folder))).toEqual([
    'named/%2E.%2Fp=2/data_0.csv',
    ...values.map(() => expect.stringMatching(/^out\/p=[\w%.]*\/data_0\.csv$/)),
  ]);
  expect((await duckdb.values(`SELECT p FROM '${folder}/out/*/*.csv' ORDER BY id`)).flat()).toEqual(values);
});

it('writes thousands of partitions within a small budget', async () => {
  const { db, duckdb, folder } = await workbench({ memoryLimit: '24MB', threads: 2 });
  const query = 'SELECT range AS id, range % 2000 AS p FROM range(100000)';
  await db.query(`COPY (${query}) TO '${folder}' (FORMAT parquet, PARTITION_BY p)`);
  expect(readdirSync(folder)).toHaveLength(2000);
  expect(await differences(duckdb, `SELECT id, p FROM '${folder}/*/*.parquet' ORDER BY id`, query)).toEqual([]);
});

describe('a folder that exists', () => {
  const OLD = { _SUCCESS: '', 'p=1/data_0.csv': 'old\n', 'p=2/data_0.csv': 'old\n' };

  async function copyOver(options: string, prepare = (_folder: string) => undefined, value = "'new'") {
    const [db, folder] = [testDatabase(), testFolder({ _SUCCESS: '' })];
    const copy = (rows: string, more: string) =>
      db.query(`COPY (${rows}) TO '${folder}' (PARTITION_BY p, HEADER false${more})`);
    await copy("SELECT 'old', range AS p FROM range(1, 3)", '');
    prepare(folder);
    const error = await copy(`SELECT ${value}, range AS p FROM range(2, 4)`, options).then(
      () => undefined,
      ({ message }) => message,
    );
    return { error, tree: treeOf(folder) };
  }

  it('is refused without a rule', async () => {
    expect(await copyOver('')).toEqual({ error: expect.stringContaining('OVERWRITE'), tree: OLD });
  });

  it('loses its partitions to OVERWRITE, but only if the query succeeds', async () => {
    const tree = { _SUCCESS: '', 'p=2/data_0.csv': 'new\n', 'p=3/data_0.csv': 'new\n' };
    expect(await copyOver(', OVERWRITE')).toEqual({ tree });
    expect((await copyOver(', OVERWRITE', undefined, "error('no' || range)")).tree).toEqual(OLD);
  });

  it('never loses what is not a partition', async () => {
    expect(await copyOver(', OVERWRITE', (folder) => writeFileSync(`${folder}/notes.txt`, 'mine'))).toEqual({
      error: expect.stringContaining("'notes.txt'"),
      tree: { ...OLD, 'notes.txt': 'mine' },
    });
  });

  it('loses files of the same name to OVERWRITE_OR_IGNORE', async () => {
    const tree = { ...OLD, 'p=2/data_0.csv': 'new\n', 'p=3/data_0.csv': 'new\n' };
    expect(await copyOver(', OVERWRITE_OR_IGNORE')).toEqual({ tree });
  });

  it('gains files by APPEND', async () => {
    const { tree } = await copyOver(', APPEND');
    expect(tree).toMatchObject(OLD);
    expect(Object.values(tree).filter((text) => text === 'new\n')).toHaveLength(2);
  });

  it('is put back when a partition is a link, or was cut by other columns', async () => {
    const outside = testFolder();
    const linked = await copyOver(', OVERWRITE_OR_IGNORE', (folder) => symlinkSync(outside, `${folder}/p=3`));
    expect([linked, readdirSync(outside)]).toEqual([{ error: expect.stringContaining('not a folder'), tree: OLD }, []]);
    const deeper = await copyOver(', APPEND', (folder) => void mkdirSync(`${folder}/p=3/q=1`, { recursive: true }));
    expect(deeper).toEqual({ error: expect.stringContaining('other columns'), tree: OLD });
  });
});

it('names files by a pattern that holds no folder', async () => {
  const [db, folder] = [testDatabase(), testFolder()];
  const copy = (options: string) => db.query(`COPY (SELECT 1 AS p) TO '${folder}' (PARTITION_BY p, ${options})`);
  expect((await failureOf(copy("FILENAME_PATTERN '../x'"))).message).toContain('no folder');
  expect((await failureOf(copy('HEADER'))).message).toContain('no column');
  await copy("WRITE_PARTITION_COLUMNS, FILENAME_PATTERN 'part-{i}', FILE_EXTENSION 'txt'");
  expect(treeOf(folder)).toEqual({ 'p=1/part-0.txt': 'p\n1\n' });
});
