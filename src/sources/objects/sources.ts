import { types } from 'node:util';
import { MorselError } from '../../errors.ts';
import { type Handle, native } from '../../native.ts';
import { describeValue, isList, isRecord } from '../../types/js-value-shape.ts';
import { type Field, sameFields, typeName } from '../../types/sql-type.ts';
import { charge } from '../../vm/time-slice.ts';
import { ArrowSource } from '../arrow/import.ts';
import { type ArrowInput, arrowChunks, isArrow } from '../arrow/source.ts';
import { chunkBytes, freeChunks } from './draft.ts';
import type { Destination } from './project.ts';
import { columnLength, type RowChunk, TableDraft } from './table-draft.ts';

const addon = native<{
  /** Counts memory that JavaScript holds against a budget, until the handle is released. */
  reserveMemory(budget: Handle, bytes: number): Handle;
}>();

export interface SourceOptions {
  readonly budget: Handle;
  /** A table that exists already. */
  readonly destination?: Destination | undefined;
}

export interface Chunk {
  readonly source: ArrowSource;
  /** Whether its timestamps came from Dates, as `project` needs to know. */
  readonly areInstants: boolean;
}

/**
 * Any data in memory, as one source or more that each hold a bounded copy, which lasts until the next is asked for.
 *
 * Without a destination, all the sources have the same columns, whose types hold every value. So no JavaScript values
 * are given out before the last has been seen: they wait in a compact form that counts against the budget.
 * With one, each chunk is given out as soon as it is full.
 */
export async function* toSources(data: unknown, options: SourceOptions): AsyncGenerator<Chunk, void> {
  const intake = new Intake(options);
  for await (const source of intake.read(data)) {
    try {
      yield { source, areInstants: !intake.isArrow };
    } finally {
      source.release();
    }
  }
}

const hasMethod = (data: unknown, name: symbol): boolean =>
  typeof data === 'object' && data !== null && typeof (data as Record<symbol, unknown>)[name] === 'function';

/** In a stream, an object of plain arrays is a row of lists. It takes a typed array to make it a batch of columns. */
function isColumnBatch(item: unknown): item is Record<string, unknown> {
  if (!isRecord(item)) return false;
  let hasTypedArray = false;
  for (const name in item) {
    const value = item[name];
    if (typeof value !== 'object' || !isList(value)) return false;
    hasTypedArray ||= types.isTypedArray(value) && !types.isUint8Array(value);
  }
  return hasTypedArray;
}

type Sources = AsyncGenerator<ArrowSource, void>;

/** Reads one input. */
class Intake {
  private readonly options: SourceOptions;
  private readonly draft: TableDraft;
  private readonly waiting: { chunk: RowChunk; reservation: Handle }[] = [];
  private isStream = false;
  private hasChunks = false;
  private arrowColumns: readonly Field[] | undefined;
  private rowsGiven = 0;

  constructor(options: SourceOptions) {
    this.options = options;
    this.draft = new TableDraft(options.destination?.defaulted);
  }

  get isArrow(): boolean {
    return this.arrowColumns !== undefined;
  }

  async *read(data: unknown): Sources {
    try {
      yield* this.addInput(data);
      if (!this.draft.isEmpty || !(this.hasChunks || this.arrowColumns)) this.seal();
      yield* this.giveWaiting();
    } finally {
      for (const { reservation } of this.waiting) addon.release(reservation);
    }
  }

  private async *addInput(data: unknown): Sources {
    if (isArrow(data)) {
      yield* this.addArrow(data);
    } else if (Array.isArray(data) && !isArrow(data[0])) {
      yield* this.fill(data.length, (first) => this.draft.addRows(data, first));
    } else if (hasMethod(data, Symbol.asyncIterator)) {
      this.isStream = true;
      for await (const item of data as AsyncIterable<unknown>) {
        const rest = this.addItem(item);
        if (rest) yield* rest;
      }
    } else if (hasMethod(data, Symbol.iterator)) {
      this.isStream = true;
      for (const item of data as Iterable<unknown>) {
        const rest = this.addItem(item);
        if (rest) yield* rest;
      }
    } else if (isRecord(data)) {
      yield* this.addColumns(data);
    } else {
      const forms = 'an Arrow table, an array of objects, an object of arrays, or an iterable of rows or batches';
      throw new MorselError('INPUT', `A table cannot be made from ${describeValue(data)}. Pass ${forms}.`);
    }
  }

  /** A single row, which is the common case, mostly leaves nothing to wait for. */
  private addItem(item: unknown): Sources | undefined {
    if (isArrow(item)) return this.addArrow(item);
    if (this.arrowColumns) throw mixedStream();
    if (Array.isArray(item)) return this.fill(item.length, (first) => this.draft.addRows(item, first));
    if (isColumnBatch(item)) return this.addColumns(item);
    this.draft.addRow(item);
    return this.draft.isFull ? this.endChunk() : undefined;
  }

  private addColumns(data: Record<string, unknown>): Sources {
    const columns = Object.entries(data);
    return this.fill(columnLength(columns), this.draft.addColumns(columns, !this.isStream));
  }

  /** `add` takes rows until the chunk is full, and gives the first that it did not take. */
  private async *fill(length: number, add: (first: number) => number): Sources {
    for (let next = 0; next < length; ) {
      const started = performance.now();
      const first = next;
      next = add(first);
      if (next === first) throw new MorselError('INPUT', 'The rows were changed while they were being read.');
      if (this.draft.isFull) yield* this.endChunk(performance.now() - started);
    }
  }

  private async *endChunk(spentMs = Number.POSITIVE_INFINITY): Sources {
    this.seal();
    if (this.options.destination) yield* this.giveWaiting();
    await charge(spentMs);
  }

  private seal(): void {
    const chunk = this.draft.seal();
    const reservation = addon.reserveMemory(this.options.budget, chunkBytes(chunk.columns));
    this.waiting.push({ chunk, reservation });
    this.hasChunks = true;
  }

  private *giveWaiting(): Generator<ArrowSource> {
    for (let next = this.waiting.shift(); next; next = this.waiting.shift()) {
      addon.release(next.reservation);
      const rowsBefore = this.rowsGiven;
      const { columns, batch } = this.draft.encode(next.chunk, rowsBefore);
      this.rowsGiven += batch.length;
      const source = new ArrowSource(columns, [batch], { budget: this.options.budget, rowsBefore });
      freeChunks(next.chunk.columns);
      yield source;
    }
  }

  private async *addArrow(data: ArrowInput): Sources {
    if (this.hasChunks || !this.draft.isEmpty) throw mixedStream();
    for (const source of arrowChunks(data, { budget: this.options.budget, rowsBefore: this.rowsGiven })) {
      this.arrowColumns ??= source.columns;
      if (!this.options.destination && !sameFields(this.arrowColumns, source.columns)) {
        source.release();
        const problem = `The batch at row ${this.rowsGiven} has the columns ${listColumns(source.columns)}`;
        const message = `${problem}, but the first had ${listColumns(this.arrowColumns)}. Give them one schema.`;
        throw new MorselError('INPUT', message, { detail: { row: String(this.rowsGiven) } });
      }
      this.rowsGiven += source.estimateRows();
      yield source;
    }
  }
}

const mixedStream = () => new MorselError('INPUT', 'A stream mixes Arrow batches with other rows. Pass them apart.');

const listColumns = (columns: readonly Field[]): string =>
  `(${columns.map(({ name, type }) => `${name} ${typeName(type)}`).join(', ')})`;
