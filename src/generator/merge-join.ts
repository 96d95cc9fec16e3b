import type { JoinBound, JoinRange } from '../plan/physical.ts';
import type { Value } from '../types/value.ts';
import {
  type BuildInput,
  type BuildOptions,
  type BuiltTable,
  callProbe,
  joinKeyColumns,
  type Pairs,
  type ProbeOptions,
} from './join-table.ts';
import { type KeyColumn, KeyLayout } from './keys.ts';
import { lower } from './lower.ts';
import { appendRows, RowLayout, shapesOf } from './rows.ts';
import { sortStoredRows } from './sort.ts';
import { type Stream, totalMostRows } from './stream.ts';

export interface SortedTable extends BuiltTable {
  probe(stream: Stream, key: readonly Value[], options: ProbeOptions): Pairs;
}

/**
 * Ends the inputs' pipelines in rows that are sorted by the join's keys and then by its range. A probe searches onward
 * from where the last one stopped, so ordered input is merged, and other input pays a binary search.
 *
 * A row's first word is 1 if it can match nothing, which sorts it past every probe.
 */
export function buildSortedTable(
  inputs: readonly BuildInput[],
  range: JoinRange | undefined,
  options: BuildOptions,
): SortedTable {
  const streams = inputs.map(({ stream }) => stream);
  const builders = streams.map(({ b }) => b);
  const { generation } = streams[0];
  const keys = new KeyLayout(builders, joinKeyColumns(inputs, options.nullSafe), 8, {
    ordered: true,
    mayBeEmpty: true,
  });
  const ranged = streams.map((stream) => (range ? [lower(stream, range.build)] : []));
  const rangeColumns: KeyColumn[] = range
    ? [{ values: ranged.flat(), codes: [], nullIsValue: false, unbounded: true }]
    : [];
  const rangeKey = new KeyLayout(builders, rangeColumns, keys.end, { ordered: true, mayBeEmpty: true });
  const layout = new RowLayout(shapesOf(inputs.map(({ payload }) => payload)), rangeKey.end);
  const width = layout.end + (options.marksRows ? 1 : 0);
  const parts = [{ type: 'i64', offset: 0, descending: false }, ...keys.parts, ...rangeKey.parts];
  const state = generation.program.state('sorted_rows', { width, keys: parts, reread: true });

  for (const [index, { stream, keys: keyValues, payload }] of inputs.entries()) {
    const { b } = stream;
    const [equal, within] = [keys.encode(b, keyValues), rangeKey.encode(b, ranged[index])];
    const possible = b.and(equal.possible, within.possible);
    if (!options.keepsUnmatchable) b.filter(possible);
    const row = appendRows(b, state, width);
    b.store(row, 0, b.convert(b.not(possible), 'i64'));
    keys.store(b, row, equal.parts);
    rangeKey.store(b, row, within.parts);
    layout.store(b, row, payload);
    if (options.marksRows) b.store(row, layout.end, b.false);
    stream.finish('sorted table');
  }
  sortStoredRows(generation, state);

  const table: SortedTable = {
    ...{ state, layout },
    markOffset: layout.end,
    mostRows: totalMostRows(streams),
    probe(stream, key, probeOptions) {
      const { b } = stream;
      const equal = keys.encode(b, key);
      const bounds = [range?.lower, range?.upper].flatMap((bound) =>
        bound ? [rangeKey.encode(b, [lower(stream, bound.probe)])] : [],
      );
      const kindOf = (bound: JoinBound | undefined) => bound && (bound.inclusive ? 'inclusive' : 'exclusive');
      const search = {
        equalParts: 1 + keys.parts.length,
        lower: kindOf(range?.lower),
        upper: kindOf(range?.upper),
        nearest: range?.nearest,
      };
      const possible = b.all([equal, ...bounds].map((part) => part.possible));
      const registers = [b.constant('i64', 0), ...equal.parts, ...bounds.flatMap((bound) => bound.parts), possible];
      return callProbe(b, 'sorted_rows.probe', table, registers, { ...probeOptions, ...search });
    },
  };
  return table;
}
