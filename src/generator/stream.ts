import { Builder } from '../bytecode/builder.ts';
import type { Register, StateRef } from '../bytecode/graph.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import { internal } from '../errors.ts';
import type { Column } from '../plan/expression.ts';
import type { Physical } from '../plan/physical.ts';
import type { Value } from '../types/value.ts';
import type { KeyFilter } from './key-filters.ts';
import type { StoredRows } from './rows.ts';

/** What the operators share while one program is generated. */
export interface Generation {
  readonly program: ProgramBuilder;
  /** The most rounds of a recursive CTE. */
  readonly maxRecursion: number | undefined;
  /** What was chosen for a plan node, for EXPLAIN. */
  readonly notes: Map<number, string>;
  /** The rows of each `share` and `recursive` node in scope. */
  readonly shares: Map<number, StoredRows>;
  /** A pipeline of one row that works out values before the next pipeline needs them. */
  setup: Stream | undefined;
  /**
   * The open pipelines that together bring a node's rows, in order. The caller must finish them in that order. Rows that
   * fail one of the filters are of no use to it.
   */
  produce(plan: Physical, filters?: readonly KeyFilter[]): Stream[];
}

/** A pipeline that is still open, and the columns that its rows have so far. */
export class Stream {
  readonly generation: Generation;
  readonly b: Builder;
  readonly steps: string[];
  /** No run brings more rows than this, where that is known. */
  mostRows: bigint | undefined;
  /** The planner's guess at the rows that get this far. */
  expectedRows: number;
  /** Expressions that have been worked out ahead of this pipeline, by their keys. */
  readonly precomputed = new Map<string, Value>();
  /** Set where the pipeline runs in a loop, to put it there. */
  place: ((finish: () => number) => number) | undefined;
  private readonly values = new Map<number, Value>();

  constructor(generation: Generation, description: string, expectedRows: number) {
    this.generation = generation;
    this.b = new Builder(generation.program);
    this.b.expectedRows = expectedRows;
    this.expectedRows = expectedRows;
    this.steps = [description];
  }

  /** A stream of `count` rows with no columns, and the number of each row. */
  static ofRows(generation: Generation, description: string, count: number): [Stream, Register] {
    const stream = new Stream(generation, description, count);
    stream.mostRows = BigInt(count);
    return [stream, stream.b.source('range', { options: { count }, outputs: ['i64'] }).outputs[0]];
  }

  get(column: Column): Value {
    return this.values.get(column.id) ?? internal(`Column ${column.name} #${column.id} is not in scope`);
  }

  find(id: number): Value | undefined {
    return this.values.get(id);
  }

  set(column: Column, value: Value): void {
    this.values.set(column.id, value);
  }

  setAll(columns: readonly Column[], values: readonly Value[]): void {
    for (const [index, column] of columns.entries()) this.set(column, values[index]);
  }

  finish(sink: string): number {
    if (this.generation.setup !== this) finishSetup(this.generation);
    const finish = () => this.b.finish([...this.steps, sink].join(' → '));
    return this.place ? this.place(finish) : finish();
  }
}

export function finishSetup(generation: Generation): void {
  generation.setup?.finish('arguments');
  generation.setup = undefined;
}

/** Adds a pipeline whose source does all of its work. */
export function runNatively(
  generation: Generation,
  routine: string,
  state: StateRef,
  description: string,
  options = {},
): void {
  const b = new Builder(generation.program);
  b.source(routine, { state, options });
  b.finish(description);
}

export function totalMostRows(streams: readonly Stream[]): bigint | undefined {
  return streams.every(({ mostRows }) => mostRows !== undefined)
    ? streams.reduce((sum, { mostRows = 0n }) => sum + mostRows, 0n)
    : undefined;
}
