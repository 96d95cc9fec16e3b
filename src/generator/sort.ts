import type { Builder } from '../bytecode/builder.ts';
import type { Register, StateRef } from '../bytecode/graph.ts';
import { WIDTH } from '../bytecode/machine.ts';
import type { SortKey } from '../plan/logical.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import { INTEGER, VARCHAR } from '../types/sql-type.ts';
import type { DictionaryCoding, Value } from '../types/value.ts';
import { type KeyColumn, KeyLayout } from './keys.ts';
import { lower } from './lower.ts';
import { appendRows, RowLayout, type StoredRows, scanRows, shapeOf, shapesOf, storeRows } from './rows.ts';
import { type Generation, runNatively, Stream, totalMostRows } from './stream.ts';

/** Beyond this many rows, keeping the best of them costs as much as sorting all. */
const LARGEST_TOP = 2 ** 20;

/** Sorting a dictionary pays from about this many rows, and this many rows for each entry. */
const FEWEST_ROWS = 8192;
const FEWEST_ROWS_FOR_ENTRY = 4;

/** Sorts a dictionary in pipelines of its own, and gives what reads the rank of a code. */
function rankEntries(generation: Generation, dictionary: DictionaryCoding): (b: Builder, code: Register) => Register {
  const { capacity } = dictionary;
  const entries = new Stream(generation, 'dictionary', capacity);
  const { code, text } = dictionary.scan(entries.b);
  const valid = entries.b.true;
  const byText = { values: [{ type: VARCHAR, data: text, valid }], codes: [], nullIsValue: true };
  const { state, layout } = sortRows([entries], [byText], [[{ type: INTEGER, data: code, valid }]], undefined);

  const ranks = generation.program.state('block', { bytes: capacity * WIDTH.i32 });
  const rankAt = (b: Builder, index: Register) => b.address(b.bind('block.bind', ranks), index, WIDTH.i32);
  const sorted = new Stream(generation, 'sorted dictionary', capacity);
  const [row, position] = sorted.b.source('rows.scan', { state, outputs: ['ptr', 'i64'] }).outputs;
  sorted.b.store(rankAt(sorted.b, layout.loadField(sorted.b, row, 0).data), 0, position, 'i32');
  sorted.finish('ranks');
  return (b, index) =>
    b.load(rankAt(b, b.convert(index, 'i32')), 0, 'i32', { range: { min: 0n, max: BigInt(capacity - 1) } });
}

/** The values, or small integers in the same order where they are texts of one dictionary. */
function rankedIfCoded(streams: readonly Stream[], values: Value[]): Value[] {
  const { coding } = shapeOf(values);
  const rows = streams.reduce((sum, { expectedRows }) => sum + expectedRows, 0);
  if (coding?.kind !== 'dictionary' || rows < Math.max(FEWEST_ROWS, coding.capacity * FEWEST_ROWS_FOR_ENTRY))
    return values;
  const rankOf = rankEntries(streams[0].generation, coding);
  return streams.map(({ b }, index) => {
    const { coded, valid } = values[index];
    return { type: INTEGER, data: rankOf(b, coded?.code ?? b.constant('i32', 0)), valid };
  });
}

export function sortKeyColumns(streams: readonly Stream[], keys: readonly SortKey[]): KeyColumn[] {
  return keys.map(({ expression, descending, nullsFirst }) => ({
    values: rankedIfCoded(
      streams,
      streams.map((stream) => lower(stream, expression)),
    ),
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
  columns: readonly KeyColumn[],
  rows: readonly (readonly Value[])[],
  enough: number | undefined,
): StoredRows {
  const { generation } = streams[0];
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
  const stored =
    keys.length > 0 ? sortRows(streams, sortKeyColumns(streams, keys), rows, enough) : storeRows(streams, rows, enough);
  const description = keys.length > 0 ? 'sorted rows' : 'rows';
  const [stream, row] = scanRows(generation, stored, { description, expectedRows: plan.estimatedRows, offset, count });
  stream.setAll(needed, stored.layout.load(stream.b, row));
  return stream;
}
