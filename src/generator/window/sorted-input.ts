import type { Builder } from '../../bytecode/builder.ts';
import type { Register, StateRef } from '../../bytecode/graph.ts';
import { type Machine, WIDTH } from '../../bytecode/machine.ts';
import { columnsIn, type Expression, expressionKey, reference, staysInPlace } from '../../plan/expression.ts';
import type { FrameBound, WindowCall } from '../../plan/logical.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import type { Value } from '../../types/value.ts';
import { groupKeyColumns } from '../aggregate.ts';
import { KeyLayout } from '../keys.ts';
import { lower, lowerAll } from '../lower.ts';
import { appendRows, RowLayout, shapesOf } from '../rows.ts';
import { sortKeyColumns, sortStoredRows } from '../sort.ts';
import { type Generation, runNatively, Stream, totalMostRows } from '../stream.ts';

/** The runtime refuses more rows than this. */
export const POSITIONS = { min: 0n, max: 1n << 30n };

/** Some of the positions, numbered in order. */
export interface Marks {
  /** How many lie before a position, which may be the one past the last. */
  before(b: Builder, position: Register): Register;
  /** The position of one, by its number from 0. After the last comes the count of rows. */
  positionOf(b: Builder, number: Register): Register;
}

export const EVERY_POSITION: Marks = { before: (_, position) => position, positionOf: (_, number) => number };

/** An array with entries for the rows, and two more. */
export type RowArray = (b: Builder, index: Register) => Register;

const boundValue = (bound: FrameBound) => ('value' in bound ? [bound.value] : []);
const inputsOf = ({ args, filter, ordinal, code, frame }: WindowCall) => [
  ...args,
  ...[filter, ordinal, code].flatMap((input) => input ?? []),
  ...boundValue(frame.start),
  ...boundValue(frame.end),
];
const isFixed = (expression: Expression) => columnsIn(expression).size === 0 && !staysInPlace(expression);

/** The rows of a window node, sorted by partition and order, which later pipelines reach by position. */
export class SortedInput {
  readonly generation: Generation;
  readonly state: StateRef;
  readonly mostRows: bigint | undefined;
  readonly partitionKeys: KeyLayout;
  readonly orderKeys: KeyLayout;
  private readonly plan: PhysicalOf<'window'>;
  private readonly arrays: { initial: Uint8Array; perRow: number }[] = [];
  private readonly fields = new Map<string, number>();
  private readonly layout: RowLayout;
  private readonly marksByKey = new Map<string, Marks & { arrays: { before: number; positions: number } }>();

  constructor(plan: PhysicalOf<'window'>, streams: readonly Stream[]) {
    const { generation } = streams[0];
    this.generation = generation;
    this.plan = plan;
    this.mostRows = totalMostRows(streams);
    const builders = streams.map(({ b }) => b);
    const partitionColumns = groupKeyColumns(streams.map((stream) => lowerAll(stream, plan.partitionBy)));
    // A RANGE frame looks for values that no row has.
    const searched = plan.calls.some(
      ({ frame }) => frame.unit === 'range' && ('value' in frame.start || 'value' in frame.end),
    );
    const orderColumns = sortKeyColumns(streams, plan.orderBy).map((column) =>
      searched ? { ...column, codes: [], unbounded: true } : column,
    );
    this.partitionKeys = new KeyLayout(builders, partitionColumns, 0, { ordered: true, mayBeEmpty: true });
    const { end } = this.partitionKeys;
    this.orderKeys = new KeyLayout(builders, orderColumns, end, { ordered: true, mayBeEmpty: end > 0 });

    const computed = new Set(plan.calls.map(({ column }) => column.id));
    const passed = plan.needed.filter(({ id }) => !computed.has(id)).map(reference);
    const byKey = new Map(
      [...passed, ...plan.calls.flatMap(inputsOf)]
        .filter((input) => !isFixed(input))
        .map((input) => [expressionKey(input), input]),
    );
    for (const key of byKey.keys()) this.fields.set(key, this.fields.size);
    const rows = streams.map((stream) => lowerAll(stream, [...byKey.values()]));
    this.layout = new RowLayout(shapesOf(rows), this.orderKeys.end);
    const width = this.layout.end;
    this.state = generation.program.state('window', {
      width,
      keys: [...this.partitionKeys.parts, ...this.orderKeys.parts],
      arrays: this.arrays,
      reread: true,
    });

    for (const [index, stream] of streams.entries()) {
      const { b } = stream;
      const row = appendRows(b, this.state, width);
      for (const [keys, columns] of [
        [this.partitionKeys, partitionColumns],
        [this.orderKeys, orderColumns],
      ] as const) {
        keys.store(
          b,
          row,
          keys.encode(
            b,
            columns.map(({ values }) => values[index]),
          ).parts,
        );
      }
      this.layout.store(b, row, rows[index]);
      stream.finish('window rows');
    }
    sortStoredRows(generation, this.state);
  }

  /** Opens a stream of all positions. With `wholePartitions`, each partition goes to one task, in order. */
  scan(wholePartitions = false): [Stream, Register] {
    return this.open('window.scan', wholePartitions ? this.partitionMarks().arrays : {});
  }

  open(routine: string, options: Record<string, number>): [Stream, Register] {
    const stream = new Stream(this.generation, 'window rows', this.plan.estimatedRows);
    const { b } = stream;
    stream.mostRows = this.mostRows;
    return [
      stream,
      b.assume(b.source(routine, { state: this.state, options, outputs: ['i32'] }).outputs[0], POSITIONS),
    ];
  }

  count(b: Builder): Register {
    return b.load(b.bind('window.count', this.state), 0, 'i32', { range: POSITIONS });
  }

  /** The value of a call's input in the row at a position. */
  valueAt(stream: Stream, expression: Expression, position: Register): Value {
    const field = this.fields.get(expressionKey(expression));
    return field === undefined
      ? lower(stream, expression)
      : this.layout.loadField(stream.b, this.rowAt(stream.b, position), field);
  }

  array(initial: Uint8Array, perRow = 1): RowArray {
    return this.arrayAt(this.arrays.push({ initial, perRow }) - 1);
  }

  /** Stores an integer made from an input in an array for routines to read, and gives the array's number. */
  integers(expression: Expression, type: Machine, integerOf: (b: Builder, value: Value) => Register): number {
    const array = this.arrays.push({ initial: new Uint8Array(WIDTH[type]), perRow: 1 }) - 1;
    const [stream, position] = this.scan();
    const { b } = stream;
    const integer = integerOf(b, this.valueAt(stream, expression, position));
    b.store(this.arrayAt(array)(b, position), 0, b.convert(integer, type));
    stream.finish('codes');
    return array;
  }

  /** The first row of each partition. */
  get partitions(): Marks {
    return this.partitionMarks();
  }

  /** The first row of each run of peers. */
  get peers(): Marks {
    if (this.plan.orderBy.length === 0) return this.partitions;
    return this.marks('peers', ({ b }, position) =>
      this.differsFromPrevious(b, position, [this.partitionKeys, this.orderKeys]),
    );
  }

  /** The rows in which an input is not NULL. */
  notNull(expression: Expression): Marks {
    return this.marks(
      `not null ${expressionKey(expression)}`,
      (stream, position) => this.valueAt(stream, expression, position).valid,
    );
  }

  private partitionMarks() {
    return this.marks('partitions', ({ b }, position) => this.differsFromPrevious(b, position, [this.partitionKeys]));
  }

  private arrayAt(array: number): RowArray {
    return (b, index) =>
      b.address(b.bind('window.array', this.state, { array }), index, this.arrays[array].initial.length);
  }

  private rowAt(b: Builder, position: Register): Register {
    return b.load(b.address(b.bind('window.order', this.state), position, 8), 0, 'ptr');
  }

  private differsFromPrevious(b: Builder, position: Register, layouts: readonly KeyLayout[]): Register {
    const [these, previous] = [position, b.max(b.subtract(position, 1), 0)].map((at) =>
      layouts.flatMap((keys) => keys.load(b, this.rowAt(b, at))),
    );
    return b.any([b.equal(position, 0), ...these.map((part, index) => b.notEqual(part, previous[index]))]);
  }

  /** Adds the pipelines that find and number the marks, the first time that they are asked for. */
  private marks(key: string, isMarked: (stream: Stream, position: Register) => Register) {
    const known = this.marksByKey.get(key);
    if (known) return known;
    const [before, positions] = [0, 1].map(() => this.arrays.push({ initial: new Uint8Array(4), perRow: 1 }) - 1);
    const [stream, position] = this.scan();
    stream.b.store(this.arrayAt(before)(stream.b, position), 0, stream.b.convert(isMarked(stream, position), 'i32'));
    stream.finish('marks');
    runNatively(this.generation, 'window.number', this.state, 'marks → numbers', { before, positions });
    const reader = (array: number) => (b: Builder, index: Register) =>
      b.load(this.arrayAt(array)(b, index), 0, 'i32', { range: POSITIONS });
    const marks = { before: reader(before), positionOf: reader(positions), arrays: { before, positions } };
    this.marksByKey.set(key, marks);
    return marks;
  }
}
