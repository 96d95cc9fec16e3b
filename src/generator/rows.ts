import type { Builder } from '../bytecode/builder.ts';
import type { Register, StateRef } from '../bytecode/graph.ts';
import { hasRange, hull, isInteger, narrowestStorage, type Storage, WIDTH } from '../bytecode/machine.ts';
import type { Shape } from '../functions/aggregate-binding.ts';
import { machineType, rangeOf, type SqlType } from '../types/sql-type.ts';
import { codedValue, isNullable, sameCoding, type Value } from '../types/value.ts';
import { type Generation, Stream, totalMostRows } from './stream.ts';

/** What holds for a value in each of several pipelines. */
export function shapeOf(values: readonly Value[]): Shape {
  // A constant NULL, as in the padding of an outer join, fits any coding and any range.
  const known = values.some(({ valid }) => valid.constant !== 0n)
    ? values.filter(({ valid }) => valid.constant !== 0n)
    : values;
  const first = known[0].coded?.coding;
  const coding = known.every(({ coded }) => sameCoding(coded?.coding, first)) ? first : undefined;
  const range = known.map(({ coded, data }) => (coding && coded ? coded.code : data).range).reduce(hull);
  return { type: known[0].type, nullable: values.some(isNullable), coding, range };
}

/** The shape of each column, from the values that each pipeline brings. */
export const shapesOf = (rows: readonly (readonly Value[])[]): Shape[] =>
  rows[0].map((_, index) => shapeOf(rows.map((row) => row[index])));

/** A shape that assumes nothing. */
export const anyShape = (type: SqlType): Shape => ({ type, nullable: true, coding: undefined, range: rangeOf(type) });

/** The register that stands for a value under a shape: its code, or else its data. */
export function registerIn(b: Builder, shape: Shape, value: Value): Register {
  return shape.coding ? (value.coded?.code ?? b.constant('i32', 0)) : value.data;
}

export function storageOf(shape: Shape): Storage {
  const machine = machineType(shape.type);
  return shape.coding || isInteger(machine) ? narrowestStorage(shape.range) : machine;
}

interface RowField {
  readonly shape: Shape;
  readonly storage: Storage;
  offset: number;
  validOffset: number;
}

/** Where values lie in a row: coded ones stay coded, and integers take only the bytes that their range needs. */
export class RowLayout {
  readonly end: number;
  private readonly fields: readonly RowField[];

  constructor(shapes: readonly Shape[], start = 0) {
    this.fields = shapes.map((shape) => ({ shape, storage: storageOf(shape), offset: 0, validOffset: -1 }));
    let end = start;
    for (const field of this.fields.toSorted((a, b) => WIDTH[b.storage] - WIDTH[a.storage])) {
      field.offset = end;
      end += WIDTH[field.storage];
    }
    for (const field of this.fields) if (field.shape.nullable) field.validOffset = end++;
    this.end = end;
  }

  store(b: Builder, row: Register, values: readonly Value[]): void {
    const registers = this.fields.map(({ shape }, index) =>
      b.under(values[index].valid, () => b.keep(registerIn(b, shape, values[index]))),
    );
    for (const [index, { storage, offset, validOffset }] of this.fields.entries()) {
      b.store(row, offset, registers[index], storage);
      if (validOffset >= 0) b.store(row, validOffset, values[index].valid);
    }
  }

  /** A row of zeros is safe to load. Where `present` is false, the values are NULL. */
  load(b: Builder, row: Register, present = b.true): Value[] {
    return this.fields.map((_, index) => this.loadField(b, row, index, present));
  }

  loadField(b: Builder, row: Register, index: number, present = b.true): Value {
    const { shape, storage, offset, validOffset } = this.fields[index];
    const { type, coding } = shape;
    const stored = b.load(row, offset, storage, { range: hasRange(storage) ? shape.range : undefined });
    const valid = validOffset < 0 ? present : b.and(present, b.load(row, validOffset, 'bool'));
    return coding
      ? codedValue(b, type, coding, stored, valid)
      : { type, data: b.convert(stored, machineType(type)), valid };
  }
}

export interface StoredRows {
  readonly state: StateRef;
  readonly layout: RowLayout;
  readonly mostRows: bigint | undefined;
}

/** The address of each row that a routine has laid side by side, from the one in its slot on. */
export const rowsFromSlot = (b: Builder, slot: number, width: number): Register =>
  b.address(b.base(slot), b.position(), width);

/** Makes room for the stream's rows, and gives their addresses. */
export function appendRows(b: Builder, state: StateRef, width: number, enough?: number): Register {
  b.compact();
  return rowsFromSlot(b, b.effect('rows.append', { state, options: { enough }, slots: 1 }).firstSlot, width);
}

/** Ends the streams by storing the values that each brings. With `enough`, only the first so many rows are needed. */
export function storeRows(
  streams: readonly Stream[],
  rows: readonly (readonly Value[])[],
  enough?: number,
): StoredRows {
  const layout = new RowLayout(shapesOf(rows));
  const state = streams[0].generation.program.state('rows', { width: layout.end });
  for (const [index, stream] of streams.entries()) {
    stream.b.ordered ||= enough !== undefined;
    layout.store(stream.b, appendRows(stream.b, state, layout.end, enough), rows[index]);
    stream.finish('rows');
  }
  return { state, layout, mostRows: totalMostRows(streams) };
}

export interface RowScan {
  readonly description: string;
  readonly expectedRows: number;
  readonly offset?: number;
  readonly count?: number | undefined;
}

/** Opens a stream over stored rows, and gives their addresses. */
export function scanRows(
  generation: Generation,
  stored: Omit<StoredRows, 'layout'>,
  { description, expectedRows, offset, count }: RowScan,
): [Stream, Register] {
  const stream = new Stream(generation, description, expectedRows);
  stream.mostRows = count === undefined ? stored.mostRows : BigInt(count);
  return [
    stream,
    stream.b.source('rows.scan', { state: stored.state, options: { offset, count }, outputs: ['ptr'] }).outputs[0],
  ];
}
