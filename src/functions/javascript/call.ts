import { AsyncResource } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import type { Builder } from '../../bytecode/builder.ts';
import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import type { RunContext } from '../../bytecode/program.ts';
import { type Handle, native } from '../../native.ts';
import { Batch } from '../../results/batch.ts';
import type { ArrowSource } from '../../sources/arrow/import.ts';
import { outputsOf, valuesOf } from '../../sources/arrow/outputs.ts';
import { arrowField, batchField } from '../../types/arrow.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { pacer } from '../../vm/time-slice.ts';
import { travelsAsNumber } from './conform.ts';
import type { Spare } from './invoker.ts';
import { importValues } from './results.ts';
import type { Results } from './row-loop.ts';

const addon = native<{
  /**
   * The listener gets a question for each vector, perhaps in the middle of a stage. The task that asked stays blocked
   * until it is answered and woken.
   */
  createCallee(listener: (question: Handle) => void): Handle;
  /** Writes the arguments, once, as a flat batch into `spare` and gives that, or a larger buffer if they do not fit. */
  takeArguments(question: Handle, spare: ArrayBuffer): ArrayBuffer;
  /**
   * `results` has a row for each of the question's: it is an imported table of one column, or numbers for a DOUBLE or a
   * BIGINT. `form` is the place of their type among the call's forms.
   */
  answerQuestion(question: Handle, results: Handle | Float64Array, form: number): void;
}>();

/** Values that conform to the first of the call's forms, or a column of any of them, which the call releases. */
export type Answer = Results | { readonly column: ArrowSource; readonly form: number };

export interface Callee {
  readonly name: string;
  /** The types that an answer may have. */
  readonly forms: readonly SqlType[];
  /** Whether an answer takes time in which others could be under way. */
  readonly waits: boolean;
  /** Whether the memory of the arguments stays in use after the answer. */
  readonly keepsArguments: boolean;
  /** It may write its answer into `spare`. What it throws fails the query. */
  answer(run: RunContext, args: Batch, spare: Spare): Promise<Answer>;
}

const NO_BUFFER = new ArrayBuffer(0);
const numbers = new Float64Array(VECTOR_SIZE);

/** Numbers without a NULL among them, which is the common case, need no Arrow array. It lasts until the next call. */
function asNumbers(values: readonly unknown[]): Float64Array | undefined {
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value !== 'number') return undefined;
    numbers[row] = value;
  }
  return numbers.subarray(0, values.length);
}

function deliver(budget: Handle, question: Handle, answer: Answer, carrier: SqlType): void {
  if ('column' in answer) {
    addon.answerQuestion(question, answer.column.table, answer.form);
    answer.column.release();
    return;
  }
  if (!Array.isArray(answer)) {
    addon.answerQuestion(question, answer, 0);
    return;
  }
  const plain = travelsAsNumber(carrier) ? asNumbers(answer) : undefined;
  deliver(budget, question, plain ?? { column: importValues(answer, carrier, budget), form: 0 }, carrier);
}

function openCallee(run: RunContext, callee: Callee): Handle {
  const { signal } = run;
  // Each pending call may listen.
  setMaxListeners(0, signal);
  const spares: { args: Batch; results: Spare }[] = [];

  async function respond(question: Handle): Promise<void> {
    try {
      if (signal.aborted) return;
      const pace = pacer();
      const spare = spares.pop();
      const buffer = addon.takeArguments(question, spare?.args.buffer ?? NO_BUFFER);
      const args = buffer === spare?.args.buffer ? spare.args : new Batch(buffer);
      // V8 would box the numbers in an array from a literal, once any function has put text into one.
      const results = spare?.results ?? { values: Array.of(), numbers: new Float64Array(VECTOR_SIZE) };
      const answer = await callee.answer(run, args, results);
      if (signal.aborted) return;
      deliver(run.budget, question, answer, callee.forms[0]);
      const pause = pace();
      if (pause) await pause;
      run.wake();
      if (!callee.keepsArguments) spares.push({ args, results });
    } catch (error) {
      if (!signal.aborted) run.cancel(error);
    } finally {
      addon.release(question);
    }
  }

  const handle = addon.createCallee(AsyncResource.bind((question: Handle) => Promise.resolve(question).then(respond)));
  // The handle keeps its listener from being collected, and with it the run.
  run.onEnd(() => addon.release(handle));
  return handle;
}

/**
 * Has JavaScript work out a value for the rows that count, exactly here in the pipeline and in any tier. It gives a
 * value for each of the callee's forms, and all but the answer's are NULL.
 */
export function callJavaScript(b: Builder, args: readonly Value[], callee: Callee): Value[] {
  // A call gets no more rows than a morsel has.
  b.minimumMorselRows = Math.max(b.minimumMorselRows, VECTOR_SIZE);
  b.favoursJsThread = !callee.waits && b.favoursJsThread !== false;
  const columns = callee.forms.map((type) => ({ name: '', type }));
  const { outputs } = b.effect('js.call', {
    state: b.program.resource(`function ${callee.name}`, (run) => openCallee(run, callee)),
    inputs: args.flatMap(({ data, valid }) => [data, valid]),
    outputs: outputsOf(columns),
    options: { field: batchField(args.map(({ type }) => arrowField({ name: '', type }))) },
  });
  return valuesOf(b, columns, outputs);
}
