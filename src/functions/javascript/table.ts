import { setTimeout as sleep } from 'node:timers/promises';
import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import type { RunContext } from '../../bytecode/program.ts';
import type { ArrowSource } from '../../sources/arrow/import.ts';
import { scanFeed } from '../../sources/feed.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type { ValueOptions } from '../../types/js-value.ts';
import { describeValue, isRecord, UnfitValue } from '../../types/js-value-shape.ts';
import type { Field, SqlType } from '../../types/sql-type.ts';
import { pacer } from '../../vm/time-slice.ts';
import type { CallContext } from '../binding.ts';
import { recordConformer } from './conform.ts';
import type { TableImplementation } from './definition.ts';
import { functionFailure } from './failure.ts';
import { fromCarrier, importRecords } from './results.ts';

type Row = Record<string, unknown>;

/** Works out the arguments of one call. */
export type ArgumentReader = (run: RunContext, options: ValueOptions) => Promise<unknown[]>;

export interface TableSignature {
  readonly parameters: readonly SqlType[];
  readonly columns: readonly Field[];
  readonly estimatedRows: number;
}

/** Rows wait no longer than this for others to fill their chunk. */
const PATIENCE_MS = 2;

/** Chunks grow from one row, so that a small LIMIT asks for few rows. */
const nextChunkSize = (size: number) => Math.min(2 * size, 4 * VECTOR_SIZE);

function* chunksOf(items: Iterable<unknown>, conform: (item: unknown) => Row): Generator<Row[]> {
  let rows: Row[] = [];
  let size = 1;
  let deadline = 0;
  try {
    for (const item of items) {
      if (rows.push(conform(item)) < size && performance.now() < deadline) continue;
      yield rows;
      [rows, size, deadline] = [[], nextChunkSize(size), performance.now() + PATIENCE_MS];
    }
  } catch (error) {
    yield rows;
    throw error;
  }
  yield rows;
}

async function* chunksOfAsync(items: AsyncIterable<unknown>, conform: (item: unknown) => Row): AsyncGenerator<Row[]> {
  const iterator = items[Symbol.asyncIterator]();
  let rows: Row[] = [];
  let size = 1;
  let late: Promise<undefined> | undefined;
  let deadline = 0;
  try {
    for (let next = iterator.next(); ; ) {
      const step = await (late ? Promise.race([next, late]) : next);
      if (step?.done) break;
      if (step && rows.push(conform(step.value)) === 1) deadline = performance.now() + PATIENCE_MS;
      if (step && rows.length < size && performance.now() < deadline) {
        late ??= sleep(PATIENCE_MS, undefined, { ref: false });
      } else {
        yield rows;
        [rows, size, late] = [[], nextChunkSize(size), undefined];
      }
      if (step) next = iterator.next();
    }
  } catch (error) {
    yield rows;
    throw error;
  } finally {
    // It may be waiting for something that never comes.
    (async () => iterator.return?.())().catch(() => undefined);
  }
  yield rows;
}

/** A function that a user wrote to give rows. */
export class TableFunction {
  readonly kind = 'table';
  readonly name: string;
  readonly signature: TableSignature;
  private readonly implementation: TableImplementation;
  private readonly valueOptions: ValueOptions;
  private readonly conformer: ReturnType<typeof recordConformer>;

  constructor(name: string, signature: TableSignature, implementation: TableImplementation, options: ValueOptions) {
    this.name = name;
    this.signature = signature;
    this.implementation = implementation;
    this.valueOptions = options;
    this.conformer = recordConformer(signature.columns, options);
  }

  /** The rows of one call. Each scan calls the function anew. */
  source(readArguments: ArgumentReader, context: CallContext): TableSource {
    const { columns, estimatedRows } = this.signature;
    const description = `function ${this.name}`;
    return {
      description,
      columns,
      estimateRows: () => estimatedRows,
      estimateColumn: () => ({}),
      scan: (b, request) => {
        const carriers = request.columns.map((index) => this.conformer.fields[index]);
        const carried = scanFeed(b, description, carriers, (run, signal) =>
          this.produce(run, signal, readArguments, carriers, context),
        );
        b.span = context.span;
        const values = request.columns.map((index, place) =>
          fromCarrier(b, carried[place], this.name, columns[index], context.settings),
        );
        return { values };
      },
    };
  }

  private async *produce(
    run: RunContext,
    signal: AbortSignal,
    readArguments: ArgumentReader,
    fields: readonly Field[],
    context: CallContext,
  ): AsyncGenerator<ArrowSource> {
    const args = await readArguments(run, this.valueOptions);
    const pace = pacer();
    for await (const rows of this.chunks(args, signal, context)) {
      await pace();
      if (rows.length > 0) yield importRecords(rows, fields, run.budget);
    }
  }

  private async *chunks(args: unknown[], signal: AbortSignal, { span }: CallContext): AsyncGenerator<Row[]> {
    const conform = (item: unknown): Row => {
      if (isRecord(item)) return this.conformer.conform(item);
      throw new UnfitValue('', `a row is ${describeValue(item)}, and not an object with a property for each column`);
    };
    try {
      signal.throwIfAborted();
      const items = Object(await this.implementation.call({ signal }, ...args));
      if (Symbol.asyncIterator in items) yield* chunksOfAsync(items, conform);
      else if (Symbol.iterator in items) yield* chunksOf(items, conform);
      else throw new UnfitValue('', 'it is not an iterable of rows');
    } catch (error) {
      throw functionFailure(this.name, error, span);
    }
  }
}
