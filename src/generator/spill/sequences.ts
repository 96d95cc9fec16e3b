import type { SortKey } from '../../plan/logical.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import { machineType } from '../../types/sql-type.ts';
import type { KeyFilter } from '../key-filters.ts';
import { type KeyColumn, KeyLayout } from '../keys.ts';
import { sortKeyColumns } from '../sort.ts';
import type { Stream } from '../stream.ts';
import { forEachBatch } from './batches.ts';
import { columnsFor } from './columns.ts';
import type { Partitions } from './partitions.ts';
import type { Spiller } from './spiller.ts';

/** A row's entry while it is sorted, and its place in the order. */
export const SORT_BYTES = 32;
/** So many rows take about as much memory as the vectors of a pipeline do. */
const FEW_ROWS = 4096;

/** The parts of a key that keeps the order of its columns: for each stream, and which way each part runs. */
export function orderedKey(streams: readonly Stream[], columns: readonly KeyColumn[]) {
  const builders = streams.map(({ b }) => b);
  const layout = new KeyLayout(builders, columns, 0, { ordered: true, mayBeEmpty: true });
  const valuesIn = (stream: number) => columns.map(({ values }) => values[stream]);
  return {
    parts: builders.map((b, stream) => layout.encode(b, valuesIn(stream)).parts),
    descending: layout.parts.map(({ descending }) => descending),
    hasText: layout.parts.some(({ type }) => type === 'str'),
  };
}

export const keysAsColumns = (spiller: Spiller, streams: readonly Stream[], keys: readonly SortKey[]): SortKey[] =>
  keys.map((key) => ({ ...key, expression: spiller.asColumn(streams, key.expression) }));

/** Rows are cut into ranges of their key, and the ranges are sorted one after another. */
function sortInBatches(spiller: Spiller, plan: PhysicalOf<'slice'>, streams: Stream[], enough?: number): Stream[] {
  const { input, needed } = plan;
  for (const { b } of streams) b.compact();
  const keys = keysAsColumns(spiller, streams, plan.keys);
  const columns = columnsFor(
    input.needed,
    keys.map(({ expression }) => expression),
    [],
    needed,
  );
  const { parts, descending, hasText } = orderedKey(streams, sortKeyColumns(streams, keys));
  const partitions = spiller.partitions(plan, {
    ...{ descending, groupParts: 0, pieces: true, cutsTies: true, enough },
    ...{ rowOverhead: SORT_BYTES, copies: hasText ? 2 : 1 },
  });
  partitions.fill(streams, parts, columns);
  const rows = spiller.batchRows(input.estimatedRows, columns, SORT_BYTES);
  const batch = spiller.batchOf(partitions, columns, rows);
  return forEachBatch(partitions, needed, () =>
    spiller.plainly({ ...plan, keys, input: batch, offset: 0, count: undefined, estimatedRows: rows }),
  );
}

/** Stores rows in their order, to be read any number of times. */
function spool(
  spiller: Spiller,
  plan: PhysicalOf<'slice' | 'share'>,
  streams: readonly Stream[],
  columns: PhysicalOf<'slice'>['needed'],
  enough?: number,
): Partitions {
  const partitions = spiller.partitions(plan, { descending: [], groupParts: 0, rowOverhead: 0, enough });
  for (const { b } of streams) {
    b.compact();
    b.ordered ||= enough !== undefined;
  }
  partitions.fill(
    streams,
    streams.map(() => []),
    columns,
  );
  partitions.take('all');
  return partitions;
}

/** Sort, and limits that are too large to hold. */
export function spillSlice(spiller: Spiller, plan: PhysicalOf<'slice'>): Stream[] | undefined {
  const { generation, policy } = spiller;
  const { input, keys, offset, count, needed } = plan;
  const enough = count === undefined ? undefined : offset + count;
  // A top-N holds on to the texts of rows that were beaten, which is all of them where the input runs against its order.
  const keepsTexts = keys.length > 0 && input.needed.some(({ type }) => machineType(type) === 'str');
  if (enough !== undefined && enough <= (policy.forced || keepsTexts ? 0 : FEW_ROWS)) return undefined;
  const rows = Math.min(input.estimatedRows, enough ?? Number.POSITIVE_INFINITY);
  if (!policy.applies(rows, input.needed, keys.length > 0 ? SORT_BYTES : 0)) return undefined;

  let streams = generation.produce(input);
  if (keys.length > 0) streams = sortInBatches(spiller, plan, streams, enough);
  if (offset === 0 && count === undefined) return streams;
  const { stream, rowNumber } = spool(spiller, plan, streams, needed, enough).scan(0, plan.estimatedRows);
  const { b } = stream;
  b.filter(b.greaterOrEqual(rowNumber, Math.min(offset, Number.MAX_SAFE_INTEGER)));
  if (enough !== undefined) b.filter(b.less(rowNumber, Math.min(enough, Number.MAX_SAFE_INTEGER)));
  b.compact();
  return [stream];
}

export function spillShare(
  spiller: Spiller,
  plan: PhysicalOf<'share'>,
  filters: readonly KeyFilter[],
): Stream[] | undefined {
  const { generation, policy } = spiller;
  const { definition } = plan;
  if (!policy.applies(definition.plan.estimatedRows, definition.sources, 0)) return undefined;
  spiller.shares.set(plan.share, spool(spiller, plan, generation.produce(definition.plan), definition.sources));
  return generation.produce(plan.input, filters);
}
