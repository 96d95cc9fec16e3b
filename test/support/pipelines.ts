import { Builder } from '../../src/bytecode/builder.ts';
import { ProgramBuilder } from '../../src/bytecode/program-builder.ts';
import { native } from '../../src/native.ts';
import { Result } from '../../src/results/result.ts';
import { fold } from '../../src/vm/interpreter.ts';
import { Run } from '../../src/vm/run.ts';

export const TIERS = ['interpreted', 'baseline', 'optimized'];

export const newBudget = (bytes = 2 ** 30) => native().createBudget(bytes);
export const bytesUsed = (budget) => native().budgetUsage(budget).used;

/** A program in which each of `pipelines`, a function from a builder to values, feeds one result in turn. */
export function resultProgram(fields, ...pipelines) {
  const builder = new ProgramBuilder(fold);
  const result = new Result(builder, fields);
  for (const generate of pipelines) {
    const b = new Builder(builder);
    result.sink(b, generate(b));
    b.finish('result');
  }
  const program = builder.finish();
  return { result, start: (options = {}) => new Run(program, { budget: newBudget(), ...options }) };
}

/** Reads a program's result in one of the ways that `Result` offers. */
export async function read({ result, start }, way, { values, ...options } = {}) {
  const run = start(options);
  try {
    return await (way === 'table' ? result.table(run) : result[way](run, values));
  } finally {
    run.release();
  }
}

export const scanProgram = (source) =>
  resultProgram(source.columns, (b) => source.scan(b, { columns: [...source.columns.keys()], bounds: [] }).values);

export const range = (b, count) => b.source('range', { options: { count }, outputs: ['i64'] }).outputs[0];
