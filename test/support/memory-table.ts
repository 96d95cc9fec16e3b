import { Builder } from '../../src/bytecode/builder.ts';
import { ARGUMENT_SLOT, ARGUMENT_WIDTH } from '../../src/bytecode/program.ts';
import { ProgramBuilder } from '../../src/bytecode/program-builder.ts';
import { native } from '../../src/native.ts';
import { DatumResult } from '../../src/results/datums.ts';
import { MemoryTable } from '../../src/sources/memory-table.ts';
import { INTEGER, machineType, VARCHAR } from '../../src/types/sql-type.ts';
import { fold } from '../../src/vm/interpreter.ts';
import { Run } from '../../src/vm/run.ts';

/** Thresholds that a few thousand rows can cross. */
export const SMALL_POLICY = { segmentRows: 6144, segmentBytes: 2 ** 20, smallDictionary: 512, largestDictionary: 2048 };

const queryBudget = native().createBudget(2 ** 32);

export const series = (count, valueAt) => Array.from({ length: count }, (_, row) => valueAt(row));

/** An empty table, alone in its budget. */
export function createTable(types, { policy = SMALL_POLICY, limit = 2 ** 32 } = {}) {
  const budget = native().createBudget(limit);
  const columns = types.map((type, index) => ({ name: `column_${index}`, type }));
  return { table: new MemoryTable(columns, budget, { policy }), budget, used: () => native().budgetUsage(budget).used };
}

export const startRun = (program, options = {}) =>
  new Run(program, { budget: queryBudget, tier: 'interpreted', ...options });

/** Adds a pipeline over the numbers below `count`, whose rows `generate` makes. */
export function overRange(program, count, generate) {
  const b = new Builder(program);
  generate(b, b.source('range', { options: { count }, outputs: ['i64'] }).outputs[0]);
  b.finish('range');
}

/** Element `index` of a JavaScript array, which lies among the arguments of the run. */
export function elementOf(b, type, data, index) {
  const read = (machine, items) => {
    const [first] = items.map((item) => b.program.argument({ type: machine, value: () => item }));
    return b.load(b.address(b.base(ARGUMENT_SLOT), b.add(index, first), ARGUMENT_WIDTH), 0, machine);
  };
  const valid = data.includes(null)
    ? read(
        'bool',
        data.map((datum) => datum !== null),
      )
    : b.true;
  return { type, data: read(machineType(type), data), valid };
}

/** A program that loads what `generate` gives to its sink. */
export function prepareLoad(table, generate, mode = 'append') {
  const builder = new ProgramBuilder(fold);
  const load = table.beginLoad(builder, mode);
  generate(builder, load.sink);
  return { load, program: builder.finish() };
}

export function prepareColumns(table, columns, mode) {
  const generate = (program, sink) =>
    overRange(program, columns[0].length, (b, row) =>
      sink(
        b,
        columns.map((data, index) => elementOf(b, table.columns[index].type, data, row)),
      ),
    );
  return prepareLoad(table, generate, mode);
}

export function stage({ load, program }, options) {
  const run = startRun(program, options);
  try {
    run.executeSync();
    return load.stage(run);
  } finally {
    run.release();
  }
}

export async function stageInParallel({ load, program }) {
  const run = startRun(program, { tier: 'baseline', threads: 4 });
  try {
    await run.execute();
    return load.stage(run);
  } finally {
    run.release();
  }
}

/** Writes arrays, one for each column. */
export const write = (table, columns, mode) => stage(prepareColumns(table, columns, mode)).commit();

function prepareResult(generate) {
  const builder = new ProgramBuilder(fold);
  const b = new Builder(builder);
  const values = generate(b);
  const result = new DatumResult(
    builder,
    values.map(({ type }) => type),
  );
  result.sink(b, values);
  b.finish('scan');
  const program = builder.finish();
  const finish = (run) => {
    try {
      const rows = result.rows(run);
      return values.map((_, column) => rows.map((row) => row[column]));
    } finally {
      run.release();
    }
  };
  const holds = () => program.facts.every((fact) => fact());
  return { values, holds, start: () => startRun(program), finish, columns: () => finish(startRun(program)) };
}

/** A program that reads every column. A bound is `{ column, side, value }`. */
export function prepareScan(table, { bounds = [], project = (_b, values) => values } = {}) {
  return prepareResult((b) => {
    const request = {
      columns: table.columns.map((_, column) => column),
      bounds: bounds.map((bound) => ({
        ...bound,
        argument: b.program.argument({ type: 'i128', value: () => bound.value }),
      })),
    };
    return project(b, table.scan(b, request).values);
  });
}

export const read = (table) => prepareScan(table).columns();

/** The codes and the texts of a column's dictionary. */
export function readDictionary(table, column) {
  return prepareResult((b) => {
    const [{ coded }] = table.scan(new Builder(b.program), { columns: [column], bounds: [] }).values;
    const { code, text } = coded.coding.scan(b);
    return [
      { type: INTEGER, data: code, valid: b.true },
      { type: VARCHAR, data: text, valid: b.true },
    ];
  }).columns();
}
