// Interoperability: it needs a Python with pyarrow, named by MORSELVM_PYTHON or on the PATH. Only CI insists on one.
import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { tableToIPC } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { testDatabase, testFolder } from '../support/database.ts';
import { EDGES, everyType, workbench } from './support.ts';

const python = process.env.MORSELVM_PYTHON ?? 'python3';
const hasPyarrow = spawnSync(python, ['-c', 'import pyarrow']).status === 0;

const PRELUDE = `
import json, pyarrow as pa, pyarrow.csv, pyarrow.dataset, pyarrow.json, pyarrow.parquet as pq
def differing(actual, expected):
    actual.validate(full=True)
    assert actual.schema.names == expected.schema.names and actual.num_rows == expected.num_rows > 0
    shown = lambda column: repr(column.to_pylist())
    return [name for name in expected.schema.names if shown(actual[name]) != shown(expected[name])]
`;

function evaluate(cwd: string, expression: string, before = '') {
  const script = `${PRELUDE}${before}\nprint(json.dumps(${expression}))`;
  return JSON.parse(execFileSync(python, ['-c', script], { cwd, encoding: 'utf8' }));
}

describe.skipIf(!hasPyarrow && !process.env.CI)('pyarrow reads back', () => {
  it("Parquet, as it reads DuckDB's file of the same rows", async () => {
    const { db, duckdb, folder } = await workbench();
    const query = everyType(200);
    await duckdb.values(`COPY (${query}) TO '${folder}/expected.parquet'`);
    const variants = ['CODEC snappy', 'CODEC zstd, DICTIONARY_SIZE_LIMIT 0', 'CODEC lz4, ROW_GROUP_SIZE 9'];
    for (const [index, options] of variants.entries()) {
      await db.query(`COPY (${query}) TO '${folder}/${index}.parquet' (${options})`);
    }
    const check = "[differing(pq.read_table(f'{n}.parquet'), pq.read_table('expected.parquet')) for n in range(3)]";
    expect(evaluate(folder, check)).toEqual([[], [], []]);
    const chunk = "chunk = pq.read_metadata('0.parquet').row_group(0).column(1)";
    const facts = '[chunk.has_column_index, chunk.has_offset_index, chunk.statistics.min, chunk.statistics.max]';
    expect(evaluate(folder, facts, chunk)).toEqual([true, true, -128, 127]);
  });

  it.each([
    ['a.arrow', 'open_file', 'none'],
    ['a.arrow', 'open_file', 'zstd'],
    ['a.arrows', 'open_stream', 'lz4'],
  ])('%s through %s, compressed with %s', async (name, reader, codec) => {
    const [db, folder, query] = [testDatabase(), testFolder(), everyType(200)];
    writeFileSync(`${folder}/expected`, tableToIPC(await db.query(query).arrow()));
    await db.query(`COPY (${query}) TO '${folder}/${name}' (COMPRESSION ${codec}, ROW_GROUP_SIZE 77)`);
    const check = `differing(pa.ipc.${reader}('${name}').read_all(), pa.ipc.open_stream('expected').read_all())`;
    expect(evaluate(folder, check)).toEqual([]);
  });

  it('CSV and JSON, in the types that it parses', async () => {
    const [db, folder] = [testDatabase(), testFolder()];
    const parsed = Object.keys(EDGES).filter((type) => !/BLOB|INTERVAL|MAP|STRUCT|\[/.test(type));
    const inJson = [...parsed.filter((type) => !/^(DATE|TIME)$/.test(type)), 'INTEGER[]', 'VARCHAR[][]'];
    await db.query(`COPY (${everyType(200, parsed)}) TO '${folder}/a.csv.gz'`);
    await db.query(`COPY (${everyType(200, parsed)}) TO '${folder}/csv.arrow'`);
    // It takes no spelling of NaN or infinity in JSON.
    const finite = everyType(200, inJson).replace(/'(nan|-?inf)'/g, "'2.5'");
    await db.query(`COPY (${finite}) TO '${folder}/a.json.zst'`);
    await db.query(`COPY (${finite}) TO '${folder}/json.arrow'`);
    const reading = `
rows, objects = (pa.ipc.open_file(name).read_all() for name in ('csv.arrow', 'json.arrow'))
converting = pa.csv.ConvertOptions(
    column_types=rows.schema, null_values=[''], strings_can_be_null=True, quoted_strings_can_be_null=False)
from_csv = pa.csv.read_csv('a.csv.gz', None, pa.csv.ParseOptions(newlines_in_values=True), converting)
from_json = pa.json.read_json('a.json.zst', None, pa.json.ParseOptions(explicit_schema=objects.schema))`;
    expect(evaluate(folder, '[differing(from_csv, rows), differing(from_json, objects)]', reading)).toEqual([[], []]);
  });

  it('partitions', async () => {
    const folder = testFolder();
    const query = "FROM (VALUES (1, 'a/b c'), (2, NULL), (3, 'NULL')) t(id, p)";
    await testDatabase().query(`COPY (${query}) TO '${folder}' (FORMAT parquet, PARTITION_BY p)`);
    const read = "pa.dataset.dataset('.', partitioning='hive').to_table().sort_by('id')['p'].to_pylist()";
    expect(evaluate(folder, read)).toEqual(['a/b c', null, 'NULL']);
  });
});
