import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { FULL_RANGE } from '../bytecode/machine.ts';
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
import type { KeyFilter } from './key-filters.ts';
import { KeyLayout } from './keys.ts';
import { RowLayout, rowsFromSlot, shapesOf } from './rows.ts';
import { runNatively, totalMostRows } from './stream.ts';

/** A row begins with the address of the next in its chain. */
const KEY_OFFSET = 8;
/** A bitmap may span this many keys for each built row, or for each probing row up to a size that stays in the cache. */
const SPAN_FOR_BUILT_ROW = 256;
const SPAN_FOR_PROBE_ROW = 8;
const LARGEST_CACHED_SPAN = 2 ** 26;

export interface HashOptions extends BuildOptions {
  readonly probeRows: number;
  /** Whether only `contains` will be asked. */
  readonly keysOnly?: boolean;
  /** Whether `filter` will be used. */
  readonly filters?: boolean;
}

export interface HashTable extends BuiltTable {
  readonly bounds: KeyFilter['bounds'];
  contains(b: Builder, key: readonly Value[]): Register;
  /** Drops rows whose key is not there, though perhaps not all. */
  filter(b: Builder, key: readonly Value[]): void;
  probe(b: Builder, key: readonly Value[], options: ProbeOptions): Pairs;
}

/** Ends the inputs' pipelines in a hash table. */
export function buildHashTable(inputs: readonly BuildInput[], options: HashOptions): HashTable {
  const streams = inputs.map(({ stream }) => stream);
  const { generation } = streams[0];
  const { program } = generation;
  const keys = new KeyLayout(
    streams.map(({ b }) => b),
    joinKeyColumns(inputs, options.nullSafe),
    KEY_OFFSET,
  );
  const layout = new RowLayout(shapesOf(inputs.map(({ payload }) => payload)), keys.end);
  const width = layout.end + (options.marksRows ? 1 : 0);
  const state = program.state('join_table', {
    width,
    keys: keys.parts,
    filter: options.filters,
    bitmapSpan: Math.min(1024 + Math.round(options.probeRows) * SPAN_FOR_PROBE_ROW, LARGEST_CACHED_SPAN),
    bitmapSpanPerRow: SPAN_FOR_BUILT_ROW,
  });
  // Until a key arrives, the bounds let nothing through.
  const bound = (initial: bigint) => program.argument({ type: 'i128', value: () => initial });
  const { bias } = keys;
  const bounds =
    options.filters && bias !== undefined
      ? { min: bound(FULL_RANGE.i128.max), max: bound(FULL_RANGE.i128.min), bias }
      : undefined;

  for (const { stream, keys: keyValues, payload } of inputs) {
    const { b } = stream;
    const { parts, possible } = keys.encode(b, keyValues);
    if (!options.keepsUnmatchable) b.filter(possible);
    b.compact();
    const stored = [...parts.map((part) => b.keep(part)), options.keepsUnmatchable ? possible : b.true];
    const row = rowsFromSlot(
      b,
      b.effect('join_table.append', { state, inputs: stored, options: { bounds }, slots: 1 }).firstSlot,
      width,
    );
    layout.store(b, row, payload);
    if (options.marksRows) b.store(row, layout.end, b.false);
    stream.finish('join table');
  }
  runNatively(generation, 'join_table.mark', state, 'join table → bitmap');
  runNatively(generation, 'join_table.link', state, 'join table → chains', { keysOnly: options.keysOnly });

  const table: HashTable = {
    ...{ state, layout, bounds },
    markOffset: layout.end,
    mostRows: totalMostRows(streams),
    contains(b, key) {
      const { parts, possible } = keys.encode(b, key);
      return b.and(possible, b.callMany('join_table.contains', { state, inputs: parts, outputs: ['bool'] })[0]);
    },
    filter(b, key) {
      const { parts, possible } = keys.encode(b, key);
      // A key of one integer that is out of range stays so in its word, where the table's own bounds catch it.
      b.filter(bias !== undefined && key[0].data.type !== 'i128' ? key[0].valid : possible);
      b.reshape('join_table.filter', { state, inputs: parts, once: true });
    },
    probe(b, key, probeOptions) {
      const { parts, possible } = keys.encode(b, key);
      return callProbe(b, 'join_table.probe', table, [...parts, possible], probeOptions);
    },
  };
  return table;
}
