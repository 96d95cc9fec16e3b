import type { AggregateCall, Plan } from '../../plan/logical.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import { expressionsOf } from '../../plan/transform.ts';
import { groupKeyColumns } from '../aggregate.ts';
import { AggregateStates } from '../aggregate-states.ts';
import { type KeyFilter, splitFilters } from '../key-filters.ts';
import { KeyLayout } from '../keys.ts';
import { lowerAll } from '../lower.ts';
import { anyShape } from '../rows.ts';
import type { Stream } from '../stream.ts';
import { forEachBatch } from './batches.ts';
import { columnsFor, hashOf } from './columns.ts';
import type { Spiller } from './spiller.ts';

/** A group's hash and its entries in the directories, and the link and ordinal of a value that an aggregate collects. */
const GROUP_BYTES = 40;
const COLLECTED_BYTES = 32;
/** With keys of so few bits, the states are small whatever the input. */
const FEW_BITS = 12;

function widestStates(calls: readonly AggregateCall[]): AggregateStates {
  const uses = calls.map(({ binding, args }, index) => ({
    binding,
    args: args.map(({ type }) => anyShape(type)),
    argumentKeys: [String(index)],
    filterKey: undefined,
  }));
  return new AggregateStates(uses, { start: 0, mostRows: undefined, neverEmpty: true });
}

/** Rows are partitioned by the hash of their key, so each group lies in one batch. */
export function spillAggregate(
  spiller: Spiller,
  plan: PhysicalOf<'aggregate'>,
  filters: readonly KeyFilter[],
): Stream[] | undefined {
  const { generation, policy } = spiller;
  const { aggregates, input } = plan;
  const keyColumns = plan.keys.map(({ column }) => column);
  if (keyColumns.length === 0) return undefined;
  const { width, holdsValues: collects } = widestStates(aggregates);
  const rowOverhead = GROUP_BYTES + width + (collects ? aggregates.length * COLLECTED_BYTES : 0);
  if (!policy.applies(collects ? input.estimatedRows : plan.estimatedRows, keyColumns, rowOverhead)) return undefined;

  const { passed, stopped } = splitFilters(filters, (column) => {
    const source = plan.keys.find((key) => key.column.id === column.id)?.expression;
    return source?.kind === 'column' ? source.column : undefined;
  });
  const streams = generation.produce(input, passed);
  const keys = plan.keys.map((key) => ({ ...key, expression: spiller.asColumn(streams, key.expression) }));
  const keyExpressions = keys.map(({ expression }) => expression);
  const keyValues = streams.map((stream) => lowerAll(stream, keyExpressions));
  const columns = columnsFor(input.needed, keyExpressions, expressionsOf({ ...plan, keys } as Plan));

  const builders = streams.map(({ b }) => b);
  const { bits = Number.POSITIVE_INFINITY } = new KeyLayout(builders, groupKeyColumns(keyValues), 0);
  if (bits <= FEW_BITS && !collects && !policy.forced)
    return spiller.plainly(
      { ...plan, keys, input: spiller.standIn(columns, input.estimatedRows, () => streams) },
      stopped,
    );

  const rows = spiller.batchRows(input.estimatedRows, columns, rowOverhead);
  const followsOrder = aggregates.some(({ binding, ordinal }) => binding.orderSensitive && !ordinal);
  const partitions = spiller.partitions(plan, {
    descending: [false],
    groupParts: 1,
    scatters: followsOrder ? undefined : input.estimatedRows / Math.max(rows, 1),
    rowOverhead,
  });
  for (const b of builders) b.compact();
  partitions.fill(
    streams,
    builders.map((b, index) => [hashOf(b, keyValues[index])]),
    columns,
  );
  const batch = spiller.batchOf(partitions, columns, rows);
  return forEachBatch(partitions, plan.needed, () =>
    spiller.plainly({ ...plan, keys, input: batch, estimatedRows: Math.min(plan.estimatedRows, rows) }, stopped),
  );
}
