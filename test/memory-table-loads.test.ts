import { describe, expect, test } from 'vitest';
import { Builder } from '../src/bytecode/builder.ts';
import { native } from '../src/native.ts';
import { DEFAULT_POLICY } from '../src/sources/memory-table/policy.ts';
import { BIGINT, DOUBLE, VARCHAR } from '../src/types/sql-type.ts';
import {
  createTable,
  elementOf,
  overRange,
  prepareColumns,
  prepareLoad,
  prepareScan,
  read,
  readDictionary,
  series,
  stage,
  stageInParallel,
  write,
} from './support/memory-table.ts';

const NAMES = series(300, (index) => (index % 4 === 0 ? `a long name, number ${index}` : `name ${index}`));
const numbers = (count, first = 0) => series(count, (row) => BigInt(first + row));
const bigint = (b, data) => ({ type: BIGINT, data, valid: b.true });
const nameAt = (row) => NAMES[Number(row) % NAMES.length];
const numberAndName = (b, row) => [bigint(b, row), elementOf(b, VARCHAR, NAMES, b.remainder(row, NAMES.length))];

/** A scan ends a vector where a segment ends, so the vectors of a table of full blocks count its small segments. */
function countVectors(table) {
  const project = (b) => [bigint(b, b.convert(b.position(), 'i64'))];
  const [positions] = prepareScan(table, { project }).columns();
  return positions.filter((position) => position === 0n).length;
}

describe('order', () => {
  test.each([1, 7, 501])('parallel tasks keep one row in %i in order', async (step) => {
    const { table } = createTable([BIGINT, VARCHAR]);
    const count = step === 1 ? 200_000 : 1_400_000;
    const generate = (program, sink) =>
      overRange(program, count, (b, row) => {
        b.filter(b.equal(b.remainder(row, step), 0));
        sink(b, numberAndName(b, row));
      });
    (await stageInParallel(prepareLoad(table, generate))).commit();
    const expected = series(Math.ceil(count / step), (row) => BigInt(row * step));
    const [ids, names] = read(table);
    expect(ids.join()).toBe(expected.join());
    expect(names.join()).toBe(expected.map(nameAt).join());
    expect(readDictionary(table, 1)[1].sort()).toEqual([...new Set(names)].sort());
    expect(countVectors(table)).toBeLessThan((3 * expected.length) / 2048 + 4);
  });

  test('pipelines follow one another, and their few rows share a segment', async () => {
    const { table } = createTable([BIGINT]);
    const generate = (program, sink) => {
      for (let part = 0; part < 20; part++)
        overRange(program, 10, (b, row) => sink(b, [bigint(b, b.add(row, part * 10))]));
    };
    (await stageInParallel(prepareLoad(table, generate))).commit();
    expect(read(table)).toEqual([numbers(200)]);
    expect(countVectors(table)).toBe(1);
  });

  test('one program inserts row after row, into few segments', () => {
    const { table, used } = createTable([BIGINT, VARCHAR], { policy: DEFAULT_POLICY });
    const generate = (program, sink) =>
      overRange(program, 1, (b) => {
        const row = b.argument('i64', ([id]) => id);
        sink(b, [bigint(b, row), { type: VARCHAR, data: b.argument('str', ([id]) => nameAt(id)), valid: b.true }]);
      });
    const insert = prepareLoad(table, generate);
    const ids = numbers(50_000);
    for (const id of ids) stage(insert, { parameters: [id] }).commit();
    expect(read(table).join()).toBe([ids, ids.map(nameAt)].join());
    expect(countVectors(table)).toBeLessThan(ids.length / 2048 + 20);
    expect(used()).toBeLessThan(ids.length * 10);
  });

  test('a table can be appended to itself', () => {
    const { table } = createTable([VARCHAR]);
    write(table, [NAMES]);
    const generate = (program, sink) => {
      const b = new Builder(program);
      sink(b, table.scan(b, { columns: [0], bounds: [] }).values);
      b.finish('copy');
    };
    stage(prepareLoad(table, generate)).commit();
    expect(read(table)).toEqual([[...NAMES, ...NAMES]]);
  });
});

describe('versions', () => {
  test('a run keeps its snapshot through an append, a replacement and a drop', () => {
    const { table, used } = createTable([VARCHAR]);
    write(table, [NAMES.slice(0, 5)]);
    const scan = prepareScan(table);
    const run = scan.start();
    write(table, [NAMES]);
    write(table, [['other']], 'replace');
    table.drop();
    expect(used()).toBeGreaterThan(0);
    expect(scan.finish(run)).toEqual([NAMES.slice(0, 5)]);
    expect(used()).toBe(0);
  });

  test('scans read a dictionary while workers grow it', async () => {
    const { table } = createTable([VARCHAR], { policy: DEFAULT_POLICY });
    write(table, [NAMES]);
    const scan = prepareScan(table);
    const texts = series(30_000, (row) => `a new and rather long text ${row}`);
    const generate = (program, sink) =>
      overRange(program, 3_000_000, (b, row) => sink(b, [elementOf(b, VARCHAR, texts, b.divide(row, 100))]));
    let staged = null;
    const loading = stageInParallel(prepareLoad(table, generate)).then((result) => (staged = result));
    while (!staged) {
      expect(scan.columns()).toEqual([NAMES]);
      await Promise.race([loading, new Promise(setImmediate)]);
    }
    staged.commit();
    expect(readDictionary(table, 0)[1].sort()).toEqual([...NAMES, ...texts].sort());
  });

  test('a staged version can be read, and shows in the table only once committed', () => {
    const { table } = createTable([VARCHAR]);
    write(table, [['a']]);
    const staged = stage(prepareColumns(table, [['b', 'c']]));
    expect([read(staged), staged.loadedRows, read(table)]).toEqual([[['a', 'b', 'c']], 2, [['a']]]);
    staged.commit();
    staged.discard();
    expect(read(table)).toEqual([['a', 'b', 'c']]);
  });

  test('loads that overlap are applied in the order of their commits', () => {
    const { table } = createTable([VARCHAR]);
    const [first, second, dropped] = ['first', 'second', 'dropped'].map((text) =>
      stage(prepareColumns(table, [[text]])),
    );
    second.commit();
    dropped.discard();
    first.commit();
    expect(read(table)).toEqual([['second', 'first']]);
    expect(prepareScan(table).values[0].coded).toBeDefined();

    const late = stage(prepareColumns(table, [['late']]));
    write(table, [['replaced']], 'replace');
    late.commit();
    write(table, [['last']]);
    expect(read(table)).toEqual([['replaced', 'late', 'last']]);
  });

  test('a load of no rows replaces all', () => {
    const { table, used } = createTable([BIGINT, VARCHAR]);
    write(table, [numbers(300), NAMES]);
    stage(
      prepareLoad(
        table,
        (program, sink) => overRange(program, 0, (b, row) => sink(b, numberAndName(b, row))),
        'replace',
      ),
    ).commit();
    expect([table.rowCount, used()]).toEqual([0, 0]);
  });

  test('a dropped table refuses a commit, and frees the load', () => {
    const { table, used } = createTable([VARCHAR]);
    const insert = prepareColumns(table, [NAMES]);
    const staged = stage(insert);
    table.drop();
    expect(() => staged.commit()).toThrow(/has been dropped/);
    expect([insert.program.facts.every((fact) => fact()), used()]).toEqual([false, 0]);
  });
});

describe('a load that fails', () => {
  test('leaves no trace in the dictionary or the budget', () => {
    const { table, used } = createTable([BIGINT, VARCHAR]);
    write(table, [numbers(5), NAMES.slice(0, 5)]);
    const before = used();
    const generate = (program, sink) =>
      overRange(program, 20_000, (b, row) => {
        b.fail(b.equal(row, 19_000), 'CONVERSION', 'A bad row');
        sink(b, numberAndName(b, row));
      });
    expect(() => stage(prepareLoad(table, generate))).toThrow('A bad row');
    expect(used()).toBe(before);
    stage(prepareColumns(table, [numbers(5000), numbers(5000).map(String)])).discard();
    expect(used()).toBe(before);
    write(table, [numbers(2), [NAMES[6], NAMES[4]]]);
    expect(readDictionary(table, 1)[1]).toEqual([...NAMES.slice(0, 5), NAMES[6]]);
  });

  test('for want of memory, at any point, leaves the table as it was', () => {
    const { table, budget, used } = createTable([DOUBLE, VARCHAR]);
    const rows = [[1.5], ['first']];
    write(table, rows);
    const before = used();
    const added = [series(7000, (row) => (row % 9 === 0 ? null : row / 4)), series(7000, nameAt)];
    const insert = prepareColumns(table, added);
    let failures = 0;
    for (let limit = before; table.rowCount === 1; limit += 4096) {
      native().setBudgetLimit(budget, limit);
      try {
        stage(insert).commit();
      } catch (error) {
        expect([error.code, used(), read(table)]).toEqual(['OUT_OF_MEMORY', before, rows]);
        failures++;
      }
    }
    expect(failures).toBeGreaterThan(10);
    expect(read(table)).toEqual(rows.map((column, index) => [...column, ...added[index]]));
  });
});
