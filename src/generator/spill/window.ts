import type { Plan } from '../../plan/logical.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import { expressionsOf } from '../../plan/transform.ts';
import { groupKeyColumns } from '../aggregate.ts';
import { lowerAll } from '../lower.ts';
import { sortKeyColumns } from '../sort.ts';
import type { Stream } from '../stream.ts';
import { forEachBatch } from './batches.ts';
import { columnsFor } from './columns.ts';
import { keysAsColumns, orderedKey, SORT_BYTES } from './sequences.ts';
import type { Spiller } from './spiller.ts';
import { WindowPieces } from './window-pieces.ts';

/** For each row: the marks of partitions and peers, and the arrays of one aggregate or of another function. */
const MARK_BYTES = 16;
const AGGREGATE_BYTES = 80;
const FUNCTION_BYTES = 8;

/** Rows are cut into ranges of whole window partitions. One that is too large comes in pieces, if its calls allow. */
export function spillWindow(spiller: Spiller, plan: PhysicalOf<'window'>): Stream[] | undefined {
  const { generation, policy } = spiller;
  const { input, calls, needed } = plan;
  const rowOverhead = calls.reduce(
    (sum, call) => sum + (typeof call.function === 'string' ? FUNCTION_BYTES : AGGREGATE_BYTES),
    SORT_BYTES + MARK_BYTES,
  );
  const allowsPieces = WindowPieces.suit(plan);
  if (!allowsPieces && plan.partitionBy.length === 0) return undefined;
  if (!policy.applies(input.estimatedRows, input.needed, rowOverhead)) return undefined;

  const streams = generation.produce(input);
  for (const { b } of streams) b.compact();
  const partitionBy = plan.partitionBy.map((expression) => spiller.asColumn(streams, expression));
  const orderBy = keysAsColumns(spiller, streams, plan.orderBy);
  const keyed = { ...plan, partitionBy, orderBy };
  const keys = [...partitionBy, ...orderBy.map(({ expression }) => expression)];
  const columns = columnsFor(input.needed, keys, expressionsOf(keyed as Plan), needed);
  const pieces = allowsPieces ? new WindowPieces(spiller, keyed) : undefined;

  const group = orderedKey(streams, groupKeyColumns(streams.map((stream) => lowerAll(stream, partitionBy))));
  const order = orderedKey(streams, pieces ? sortKeyColumns(streams, orderBy) : []);
  const partitions = spiller.partitions(plan, {
    ...{ descending: [...group.descending, ...order.descending], groupParts: group.descending.length },
    ...{ rowOverhead, copies: keys.some(({ type }) => type.id === 'VARCHAR') ? 2 : 1 },
    ...pieces?.spec,
  });
  partitions.fill(
    streams,
    group.parts.map((parts, stream) => [...parts, ...order.parts[stream]]),
    columns,
  );

  const rows = spiller.batchRows(input.estimatedRows, columns, rowOverhead);
  const window = { ...keyed, input: spiller.batchOf(partitions, columns, rows), estimatedRows: rows };
  return pieces ? pieces.produce(partitions, window) : forEachBatch(partitions, needed, () => spiller.plainly(window));
}
