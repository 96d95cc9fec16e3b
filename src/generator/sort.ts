import type { StateRef } from '../bytecode/graph.ts';
import type { SortKey } from '../plan/logical.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import type { Value } from '../types/value.ts';
import { type KeyColumn, KeyLayout } from './keys.ts';
import { lower } from './lower.ts';
import { appendRows, RowLayout, type StoredRows, scanRows, shapesOf, storeRows } from './rows.ts';
import { type Generation, runNatively, type Stream, totalMostRows } from './stream.ts';

/** Beyond this many rows, keeping the best of them costs as much as sorting all. */
const LARGEST_TOP = 2 ** 20;

export function sortKeyColumns(streams: readonly Stream[], keys: readonly SortKey[]): KeyColumn[] {
  return keys.map(({ expression, descending, nullsFirst }) => ({
    values: streams.map((stream) => lower(stream, expression)),
    codes: ['scaled'],
    nullIsValue: true,
    descending,
    nullsFirst,
  }));
}

export function sortStoredRows(generation: Generation, state: StateRef): void {
  runNatively(generation, 'sorted_rows.split', state, 'rows → buckets');
  runNatively(generation, 'sorted_rows.sort', state, 'buckets → sorted rows');
}

function sortRows(
  streams: readonly Stream[],
  sortKeys: readonly SortKey[],
  rows: readonly (readonly Value[])[],
  enough: number | undefined,
): StoredRows {
  const { generation } = streams[0];
  const columns = sortKeyColumns(streams, sortKeys);
  const keys = new KeyLayout(
    streams.map(({ b }) => b),
    columns,
    0,
    { ordered: true },
  );
  const layout = new RowLayout(shapesOf(rows), keys.end);
  const state = generation.program.state('sorted_rows', { width: layout.end, keys: keys.parts });
  const keepsBest = enough !== undefined && enough <= LARGEST_TOP;
  for (const [index, stream] of streams.entries()) {
    const { b } = stream;
    const { parts } = keys.encode(
      b,
      columns.map(({ values }) => values[index]),
    );
    if (keepsBest) {
      // Of rows that tie, the earliest stay.
      b.ordered = true;
      const options = { enough: Math.max(enough, 1), stableText: !parts.some((part) => part.transient) };
      layout.store(
        b,
        b.reshape('sorted_rows.admit', { state, inputs: parts, outputs: ['ptr'], options, once: true }).outputs[0],
        rows[index],
      );
    } else {
      const row = appendRows(b, state, layout.end);
      keys.store(b, row, parts);
      layout.store(b, row, rows[index]);
    }
    stream.finish(keepsBest ? 'top rows' : 'rows to sort');
  }
  sortStoredRows(generation, state);
  return { state, layout, mostRows: totalMostRows(streams) };
}

/** Sort, top-N and limit. */
export function produceSlice(generation: Generation, plan: PhysicalOf<'slice'>, streams: readonly Stream[]): Stream {
  const { keys, offset, count, needed } = plan;
  const rows = streams.map((stream) => needed.map((column) => stream.get(column)));
  const enough = count === undefined ? undefined : offset + count;
  const stored = keys.length > 0 ? sortRows(streams, keys, rows, enough) : storeRows(streams, rows, enough);
  const description = keys.length > 0 ? 'sorted rows' : 'rows';
  const [stream, row] = scanRows(generation, stored, { description, expectedRows: plan.estimatedRows, offset, count });
  stream.setAll(needed, stored.layout.load(stream.b, row));
  return stream;
}
