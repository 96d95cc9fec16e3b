import type { RecordBatch, Schema, Table } from 'apache-arrow';
import type { StateRef } from '../bytecode/graph.ts';
import type { ProgramBuilder } from '../bytecode/program-builder.ts';
import { arrowField, batchField } from '../types/arrow.ts';
import type { ValueOptions } from '../types/js-value.ts';
import type { Field } from '../types/sql-type.ts';
import type { Run } from '../vm/run.ts';
import { type ArrowLibrary, loadArrow } from './arrow-library.ts';
import { type Assembler, arrayAssembler, objectAssembler } from './assemble.ts';
import { batchLender, takeOwnedBatch, takeTransientBatch } from './batch.ts';
import { collect, type Reading, stream } from './cursor.ts';
import { rowReader } from './decode.ts';
import { toRecordBatch, toSchema } from './record-batch.ts';
import { resultSink, type Sink } from './sink.ts';

export type Row = Record<string, unknown>;

interface Rows<Item> extends Reading<Item> {
  readonly options: ValueOptions;
}

const sameOptions = (a: ValueOptions, b: ValueOptions): boolean =>
  a.bigints === b.bigints && a.decimals === b.decimals && a.timestamps === b.timestamps;

/**
 * Where a program's rows go, and the ways to read them. It belongs to the program, and serves all of its runs. Each
 * way of reading executes the run that it is given, which the caller releases afterwards. Leaving a stream cancels it.
 */
export class Result {
  readonly fields: readonly Field[];
  readonly sink: Sink;
  private readonly state: StateRef;
  private asObjects: Rows<Row> | undefined;
  private asArrays: Rows<unknown[]> | undefined;

  constructor(program: ProgramBuilder, fields: readonly Field[]) {
    this.fields = fields;
    this.state = program.state('result', { field: batchField(fields.map(arrowField)) });
    this.sink = resultSink(this.state);
  }

  objects(run: Run, options: ValueOptions = {}): Promise<Row[]> {
    return collect(run, this.state, this.objectReading(options));
  }

  arrays(run: Run, options: ValueOptions = {}): Promise<unknown[][]> {
    return collect(run, this.state, this.arrayReading(options));
  }

  /** Counts every row, and decodes only the first. */
  async firstArrays(run: Run, most: number): Promise<{ rows: unknown[][]; count: number }> {
    const { take, read } = this.arrayReading({});
    let count = 0;
    const readFirst: typeof read = (batch, rows) => {
      if (count < most) read(batch, rows);
      count += batch.length(0);
    };
    return { rows: (await collect(run, this.state, { take, read: readFirst })).slice(0, most), count };
  }

  async table(run: Run, load = loadArrow): Promise<Table> {
    const arrow = await load();
    const schema = toSchema(arrow, this.fields);
    return new arrow.Table(schema, await collect(run, this.state, batchReading(arrow, schema)));
  }

  /** Computes every row, and keeps none. */
  async discard(run: Run): Promise<void> {
    await collect(run, this.state, { take: takeTransientBatch, read: () => undefined });
  }

  streamObjects(run: Run, options: ValueOptions = {}): AsyncGenerator<Row[], void> {
    return stream(run, this.state, this.objectReading(options));
  }

  streamArrays(run: Run, options: ValueOptions = {}): AsyncGenerator<unknown[][], void> {
    return stream(run, this.state, this.arrayReading(options));
  }

  /** An empty result gives one batch without rows, which carries the schema. A lent batch lasts until the next is asked for. */
  async *streamBatches(run: Run, load = loadArrow, areLent = false): AsyncGenerator<RecordBatch, void> {
    const take = areLent ? batchLender(run, this.state) : takeOwnedBatch;
    const arrow = await load();
    const schema = toSchema(arrow, this.fields);
    let isEmpty = true;
    for await (const [batch] of stream(run, this.state, batchReading(arrow, schema, take))) {
      isEmpty = false;
      yield batch;
    }
    if (isEmpty) yield new arrow.RecordBatch(schema, undefined);
  }

  private objectReading(options: ValueOptions): Reading<Row> {
    if (!this.asObjects || !sameOptions(this.asObjects.options, options)) {
      this.asObjects = this.rows(objectAssembler(this.fields.map(({ name }) => name)), options);
    }
    return this.asObjects;
  }

  private arrayReading(options: ValueOptions): Reading<unknown[]> {
    if (!this.asArrays || !sameOptions(this.asArrays.options, options)) {
      this.asArrays = this.rows(arrayAssembler(this.fields.length), options);
    }
    return this.asArrays;
  }

  private rows<Item>(assemble: Assembler, { bigints, decimals, timestamps }: ValueOptions): Rows<Item> {
    const options = { bigints, decimals, timestamps };
    const types = this.fields.map(({ type }) => type);
    return { options, take: takeTransientBatch, read: rowReader(types, assemble, options) };
  }
}

function batchReading(arrow: ArrowLibrary, schema: Schema, take = takeOwnedBatch): Reading<RecordBatch> {
  return { take, read: (batch, batches) => batches.push(toRecordBatch(arrow, schema, batch)) };
}
