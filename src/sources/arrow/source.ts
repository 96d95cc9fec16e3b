import type * as Arrow from 'apache-arrow';
import { VECTOR_SIZE } from '../../bytecode/machine.ts';
import { MorselError } from '../../errors.ts';
import { type ArrayData, batchData, byteLength } from './array-data.ts';
import { Describer } from './describe.ts';
import { ArrowSource, type ImportOptions } from './import.ts';
import { type ColumnType, columnType, foreignType, isCount } from './schema.ts';

export type ArrowInput = Arrow.Table | Arrow.RecordBatch;

/** Roughly how much is copied at a time. */
export const CHUNK_BYTES = 16 << 20;

/** Whether it is a Table or a RecordBatch, of any copy of apache-arrow. */
export function isArrow(data: unknown): data is ArrowInput {
  const candidate = data as Partial<Arrow.Table & Arrow.RecordBatch> | null | undefined;
  return typeof candidate?.getChildAt === 'function' && Array.isArray(candidate.schema?.fields);
}

/** The struct of each batch. */
const batchesOf = (data: ArrowInput): Arrow.Data[] =>
  ('batches' in data ? data.batches : [data]).map((batch) => batch.data);

function columnsOf(data: ArrowInput, places = [...data.schema.fields.keys()]): ColumnType[] {
  // Where names repeat, apache-arrow gives all of those fields one type, and only the arrays know their own.
  const arrays = batchesOf(data).find(({ length }) => length > 0)?.children;
  return places.map((place) => {
    const { name, type } = data.schema.fields[place];
    return columnType(name ?? '', foreignType(arrays?.[place]?.type ?? type));
  });
}

function describeBatch(
  batch: Arrow.Data,
  columns: Describer[],
  first: number,
  length: number,
  borrow: boolean,
  places?: readonly number[],
): ArrayData {
  if (!isCount(batch.length)) throw new MorselError('INPUT', `An Arrow batch has the length ${batch.length}.`);
  return batchData(
    length,
    columns.map((column, index) => column.describe(batch.children[places?.[index] ?? index], first, length, borrow)),
  );
}

/**
 * A source over all of the data, which is copied at once. With `borrow` it is read where it lies at every query, apart
 * from its dictionaries and the bitmaps of slices that begin within a byte.
 */
export function arrowSource(data: ArrowInput, options: ImportOptions): ArrowSource {
  const columns = columnsOf(data);
  const describers = columns.map((column) => new Describer(column));
  const batches = batchesOf(data)
    .filter(({ length }) => length !== 0)
    .map((batch) => describeBatch(batch, describers, 0, batch.length, options.borrow ?? false));
  return new ArrowSource(columns, batches, options);
}

/**
 * One source or more, each a copy of the next stretch of rows, made when it is asked for. The caller releases them.
 * They hold the columns at `places`, or all.
 */
export function* arrowChunks(
  data: ArrowInput,
  { budget, rowsBefore = 0 }: ImportOptions,
  places?: number[],
): Generator<ArrowSource> {
  const columns = columnsOf(data, places);
  const describers = columns.map((column) => new Describer(column));
  const dictionaries = new WeakSet<ArrayData>();
  let pending: ArrayData[] = [];
  let pendingBytes = 0;
  let rowsDone = rowsBefore;
  const flush = () => {
    const source = new ArrowSource(columns, pending, { budget, rowsBefore: rowsDone });
    rowsDone += source.estimateRows();
    pending = [];
    pendingBytes = 0;
    return source;
  };
  for (const batch of batchesOf(data)) {
    const vectors = (CHUNK_BYTES / (batch.byteLength + 1)) * (batch.length / VECTOR_SIZE);
    const step = Math.max(Math.floor(vectors) || 0, 1) * VECTOR_SIZE;
    for (let first = 0; first !== batch.length; first = Math.min(first + step, batch.length)) {
      const part = describeBatch(batch, describers, first, Math.min(step, batch.length - first), false, places);
      pending.push(part);
      pendingBytes += byteLength(part, dictionaries);
      // Flushing at once leaves nothing described but not yet copied while other code runs.
      if (pendingBytes >= CHUNK_BYTES / 2) yield flush();
    }
  }
  if (pending.length > 0 || rowsDone === rowsBefore) yield flush();
}
