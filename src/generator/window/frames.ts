import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Expression } from '../../plan/expression.ts';
import type { Frame, FrameBound } from '../../plan/logical.ts';
import type { Stream } from '../stream.ts';
import { EVERY_POSITION, type Marks, POSITIONS, type SortedInput } from './sorted-input.ts';

/** The positions from `start` up to `end`, which is never before it. */
export interface Span {
  readonly start: Register;
  readonly end: Register;
}

/** A row of a window's input, in an open pipeline. */
export interface Cursor {
  readonly input: SortedInput;
  readonly stream: Stream;
  readonly position: Register;
}

/** The number, from 0, of the last mark at or before a position. */
export const runOf = (b: Builder, marks: Marks, position: Register): Register =>
  b.assume(b.subtract(marks.before(b, b.add(position, 1)), 1), POSITIONS);

/** The positions between the marks on either side of the cursor. */
export function spanAround({ stream: { b }, position }: Cursor, marks: Marks): Span {
  const run = runOf(b, marks, position);
  return { start: marks.positionOf(b, run), end: marks.positionOf(b, b.add(run, 1)) };
}

/** An `i64` brought within two positions, as an `i32`. */
export function clamp(b: Builder, value: Register, low: Register, high: Register): Register {
  return b.convert(b.max(b.min(b.convert(value, 'i64'), b.convert(high, 'i64')), b.convert(low, 'i64')), 'i32');
}

/** A BIGINT input at the cursor, cut down so that adding it to a position cannot overflow. */
export function distanceAt(
  { input, stream, position }: Cursor,
  expression: Expression,
): { distance: Register; valid: Register } {
  const { b } = stream;
  const { data, valid } = input.valueAt(stream, expression, position);
  return { distance: b.max(b.min(b.select(valid, data, 0), 1n << 32n), -(1n << 32n)), valid };
}

function edgeOf(cursor: Cursor, { unit }: Frame, bound: FrameBound, side: keyof Span, partition: Span): Register {
  const { input, stream, position } = cursor;
  const { b } = stream;
  if (bound.kind === 'unbounded') return partition[side];
  if (unit === 'range' && 'value' in bound) {
    const { parts } = input.orderKeys.encode(b, [input.valueAt(stream, bound.value, position)]);
    const options = { firstPart: input.partitionKeys.parts.length, pastEquals: side === 'end' };
    const inputs = [partition.start, partition.end, ...parts];
    return b.assume(
      b.callMany('window.search', { state: input.state, inputs, outputs: ['i32'], options })[0],
      POSITIONS,
    );
  }
  const steps = unit === 'rows' ? EVERY_POSITION : input.peers;
  if (!('value' in bound)) return spanAround(cursor, steps)[side];
  const { distance, valid } = distanceAt(cursor, bound.value);
  b.fail(b.not(valid), 'INPUT', `The ${unit.toUpperCase()} distance of a window frame is NULL`);
  const own = b.add(b.convert(runOf(b, steps, position), 'i64'), side === 'end' ? 1 : 0);
  const step = bound.kind === 'preceding' ? b.subtract(own, distance) : b.add(own, distance);
  return steps.positionOf(b, clamp(b, step, steps.before(b, partition.start), steps.before(b, partition.end)));
}

/** The rows of the cursor's frame, in order. EXCLUDE cuts it into several spans. */
export function frameAt(cursor: Cursor, frame: Frame): Span[] {
  const { b } = cursor.stream;
  const partition = spanAround(cursor, cursor.input.partitions);
  const start = edgeOf(cursor, frame, frame.start, 'start', partition);
  const end = b.max(edgeOf(cursor, frame, frame.end, 'end', partition), start);
  if (frame.exclude === 'none') return [{ start, end }];
  const inside = (span: Span): Span => ({
    start: clamp(b, span.start, start, end),
    end: clamp(b, span.end, start, end),
  });
  const current = spanAround(cursor, EVERY_POSITION);
  const hole = inside(frame.exclude === 'current' ? current : spanAround(cursor, cursor.input.peers));
  return [{ start, end: hole.start }, ...(frame.exclude === 'ties' ? [inside(current)] : []), { start: hole.end, end }];
}
