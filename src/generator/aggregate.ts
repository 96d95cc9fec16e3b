import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { type Expression, expressionKey } from '../plan/expression.ts';
import type { AggregateCall } from '../plan/logical.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import { seemsOrderedBy } from '../plan/physical-order.ts';
import type { Value } from '../types/value.ts';
import { type AggregateInput, AggregateStates, type AggregateUse } from './aggregate-states.ts';
import { truthOf } from './expressions.ts';
import { type KeyColumn, KeyLayout } from './keys.ts';
import { lower, lowerAll } from './lower.ts';
import { anyShape, RowLayout, rowsFromSlot, shapesOf } from './rows.ts';
import { type Generation, Stream, totalMostRows } from './stream.ts';

/** A row of a group table begins with its hash. */
export const GROUP_KEY_OFFSET = 8;
/** An array of states is used up to this size, if there are rows enough to repay setting it up for each task. */
const LARGEST_ARRAY_BYTES = 2 ** 27;
const ALWAYS_ARRAY_BYTES = 2 ** 13;
const ARRAY_BYTES_FOR_ROW = 24;

export const groupKeyColumns = (rows: readonly (readonly Value[])[]): KeyColumn[] =>
  rows[0].map((_, index) => ({
    values: rows.map((row) => row[index]),
    codes: ['dictionary', 'scaled'],
    nullIsValue: true,
  }));

type CallParts = Pick<AggregateCall, 'args' | 'filter' | 'ordinal'>;

function inputsOf(stream: Stream, calls: readonly CallParts[]): AggregateInput[] {
  const { b } = stream;
  let natural: Register | undefined;
  const naturalOrdinal = () => (natural ??= b.effect('ordinal', { outputs: ['i128'] }).outputs[0]);
  return calls.map(({ args, filter, ordinal }) => {
    const passes = filter ? truthOf(b, lower(stream, filter)) : b.true;
    return {
      filter: passes,
      args: b.under(passes, () => lowerAll(stream, args)),
      ordinal: ordinal ? () => b.convert(lower(stream, ordinal).data, 'i128') : naturalOrdinal,
    };
  });
}

/** Describes a call to `AggregateStates`, from the arguments that each pipeline brings. */
export function useOf(
  binding: AggregateUse['binding'],
  { args, filter }: CallParts,
  values: readonly (readonly Value[])[],
): AggregateUse {
  return {
    binding,
    args: shapesOf(values),
    argumentKeys: args.map(expressionKey),
    filterKey: filter && expressionKey(filter),
  };
}

/** Finalising a group that holds its values can take long, so that a few such groups are worth a morsel. */
const scanOptions = ({ holdsValues }: AggregateStates) => ({ holdsValues });

/** What both ways of grouping start from. */
interface Grouping {
  readonly generation: Generation;
  readonly plan: PhysicalOf<'aggregate'>;
  readonly streams: readonly Stream[];
  /** For each stream. */
  readonly keyValues: readonly (readonly Value[])[];
  readonly inputs: readonly (readonly AggregateInput[])[];
  readonly keys: KeyLayout;
  declareStates(start: number): AggregateStates;
}

/** Each task updates an array with a state for every possible key. With no keys, that is one state. */
function groupInArray(grouping: Grouping, states: AggregateStates, bits: number): Stream {
  const { generation, plan, streams, keys } = grouping;
  const exists = plan.keys.length > 0 ? states.existence() : undefined;
  const { width, initial } = states;
  const state = generation.program.state('group_array', { initial, size: 2 ** bits });
  for (const [index, stream] of streams.entries()) {
    const { b } = stream;
    if (states.readsState) b.compact();
    // The mask keeps a row whose key broke its range, in a query that is about to fail, inside the array.
    const slot = b.and(keys.encode(b, grouping.keyValues[index]).parts[0], 2 ** bits - 1);
    states.update(b, b.address(b.bind('group_array.bind', state), slot, width), grouping.inputs[index]);
    stream.finish('group array');
  }

  const merge = new Stream(generation, 'group arrays', 2 ** bits);
  const pair = merge.b.source('group_array.merge', { state, slots: 2 }).firstSlot;
  states.merge(merge.b, rowsFromSlot(merge.b, pair, width), rowsFromSlot(merge.b, pair + 1, width));
  merge.finish('merge');

  const groups = new Stream(generation, 'group array', 2 ** bits);
  const { b } = groups;
  const { firstSlot } = b.source('group_array.scan', { state, slots: 2, options: scanOptions(states) });
  const row = rowsFromSlot(b, firstSlot, width);
  const slot = b.add(b.load(b.base(firstSlot + 1), 0, 'i64'), b.convert(b.position(), 'i64'));
  if (exists) b.filter(exists(b, row));
  b.compact();
  for (const [index, { column }] of plan.keys.entries()) groups.set(column, keys.decode(b, [slot], index));
  groups.setAll(
    plan.aggregates.map(({ column }) => column),
    states.finalize(b, row),
  );
  groups.mostRows = 1n << BigInt(bits);
  if (exists) generation.notes.set(plan.id, `array of ${2 ** bits}`);
  return groups;
}

/** The address of each row's group. */
export function lookUpGroups(b: Builder, state: { index: number }, parts: readonly Register[]): Register {
  b.compact();
  return b.effect('group_table.look_up', { state, inputs: parts, outputs: ['ptr'] }).outputs[0];
}

/** Each task fills a hash table of its own, and then the tables are merged partition by partition. */
function groupInTable(grouping: Grouping): Stream {
  const { generation, plan, streams, keys } = grouping;
  // A key that only compares like its value, as an interval's length does, has the value stored beside it.
  const beside = [...plan.keys.keys()].filter((index) => !keys.isReversible(index));
  const originals = new RowLayout(
    beside.map((index) => anyShape(plan.keys[index].column.type)),
    keys.end,
  );
  const states = grouping.declareStates(originals.end);
  const parts = streams.map(({ b }, index) => keys.encode(b, grouping.keyValues[index]).parts);
  const stableText = !parts.flat().some((part) => part.transient);
  const state = generation.program.state('group_table', { keys: keys.parts, initial: states.initial, stableText });
  for (const [index, stream] of streams.entries()) {
    const row = lookUpGroups(stream.b, state, parts[index]);
    originals.store(
      stream.b,
      row,
      beside.map((key) => grouping.keyValues[index][key]),
    );
    states.update(stream.b, row, grouping.inputs[index]);
    stream.finish('group table');
  }

  const merge = new Stream(generation, 'group tables', plan.estimatedRows);
  const [target, source] = merge.b.source('group_table.merge', { state, outputs: ['ptr', 'ptr'] }).outputs;
  states.merge(merge.b, target, source);
  merge.finish('merge');

  const groups = new Stream(generation, 'group table', plan.estimatedRows);
  const { b } = groups;
  const [row] = b.source('group_table.scan', { state, outputs: ['ptr'], options: scanOptions(states) }).outputs;
  const stored = keys.load(b, row);
  for (const [index, { column }] of plan.keys.entries()) {
    groups.set(
      column,
      keys.isReversible(index) ? keys.decode(b, stored, index) : originals.loadField(b, row, beside.indexOf(index)),
    );
  }
  groups.setAll(
    plan.aggregates.map(({ column }) => column),
    states.finalize(b, row),
  );
  groups.mostRows = totalMostRows(streams);
  generation.notes.set(plan.id, 'hash table');
  return groups;
}

export function produceAggregate(
  generation: Generation,
  plan: PhysicalOf<'aggregate'>,
  streams: readonly Stream[],
): Stream {
  const keyExpressions: readonly Expression[] = plan.keys.map(({ expression }) => expression);
  const keyValues = streams.map((stream) => lowerAll(stream, keyExpressions));
  const inputs = streams.map((stream) => inputsOf(stream, plan.aggregates));
  const uses = plan.aggregates.map((call, index) =>
    useOf(
      call.binding,
      call,
      inputs.map((input) => input[index].args),
    ),
  );
  const keys = new KeyLayout(
    streams.map(({ b }) => b),
    groupKeyColumns(keyValues),
    GROUP_KEY_OFFSET,
  );
  const declareStates = (start: number) =>
    new AggregateStates(uses, { start, mostRows: totalMostRows(streams), neverEmpty: plan.keys.length > 0 });
  const grouping = { generation, plan, streams, keyValues, inputs, keys, declareStates };

  const { bits } = keys;
  if (bits !== undefined && bits < 31 && plan.keys.every((_, index) => keys.isReversible(index))) {
    const states = declareStates(0);
    const bytes = 2 ** bits * (states.width + 1);
    const repaid = Math.min(plan.input.estimatedRows, plan.estimatedRows * 16) * ARRAY_BYTES_FOR_ROW;
    const fitsCache = bytes <= Math.min(2 ** 21, plan.input.estimatedRows * 4);
    if (bits === 0 || fitsCache || bytes <= ALWAYS_ARRAY_BYTES) return groupInArray(grouping, states, bits);
    // A table needs no hashing for keys that come in order, and no room for those that never come.
    const comesInOrder = keyExpressions.length === 1 && seemsOrderedBy(plan.input, keyExpressions[0]);
    if (!comesInOrder && bytes <= Math.min(repaid, LARGEST_ARRAY_BYTES)) return groupInArray(grouping, states, bits);
  }
  return groupInTable(grouping);
}
