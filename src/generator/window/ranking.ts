import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { NavigationFunction, RankingFunction, WindowCall } from '../../plan/logical.ts';
import { constantValue, type Value } from '../../types/value.ts';
import { selectValue } from '../expressions.ts';
import { type Cursor, distanceAt, frameAt, runOf, spanAround } from './frames.ts';
import { EVERY_POSITION, type Marks } from './sorted-input.ts';

/** The tile, from 1, of a row that is counted from 0. */
export function tileAt(b: Builder, row: Register, rows: Register, wanted: Register): Register {
  const tiles = b.min(wanted, rows);
  // The first tiles each take one of the rows that are left over.
  const [size, larger] = [b.divide(rows, tiles), b.remainder(rows, tiles)];
  const inLarger = b.less(row, b.multiply(larger, b.add(size, 1)));
  return b.add(b.select(inLarger, b.divide(row, b.add(size, 1)), b.divide(b.subtract(row, larger), size)), 1);
}

function tileOf(cursor: Cursor, call: WindowCall, row: Register, rows: Register): Pick<Value, 'data' | 'valid'> {
  const { b } = cursor.stream;
  const { distance: wanted, valid } = distanceAt(cursor, call.args[0]);
  b.fail(b.and(valid, b.less(wanted, 1)), 'INPUT', 'The argument of ntile must be greater than zero');
  return { data: tileAt(b, row, rows, wanted), valid };
}

function rank(cursor: Cursor, call: WindowCall, name: RankingFunction): Value {
  const { input, position } = cursor;
  const { b } = cursor.stream;
  const { type } = call.column;
  const partition = spanAround(cursor, input.partitions);
  const offsetOf = (at: Register) => b.convert(b.subtract(at, partition.start), 'i64');
  const ratio = (part: Register, whole: Register) => b.divide(b.convert(part, 'f64'), b.convert(whole, 'f64'));
  const known = (data: Register) => ({ type, data, valid: b.true });
  switch (name) {
    case 'row_number':
      return known(b.add(offsetOf(position), 1));
    case 'rank':
      return known(b.add(offsetOf(spanAround(cursor, input.peers).start), 1));
    case 'dense_rank':
      return known(
        b.add(b.convert(b.subtract(runOf(b, input.peers, position), input.peers.before(b, partition.start)), 'i64'), 1),
      );
    case 'percent_rank':
      return known(
        ratio(offsetOf(spanAround(cursor, input.peers).start), b.max(b.subtract(offsetOf(partition.end), 1), 1)),
      );
    case 'cume_dist':
      return known(ratio(offsetOf(spanAround(cursor, input.peers).end), offsetOf(partition.end)));
    case 'ntile':
      return { type, ...tileOf(cursor, call, offsetOf(position), offsetOf(partition.end)) };
  }
}

/** The first argument at the mark with a number, where `exists`, and otherwise `fallback`. */
function valueOfMark(
  cursor: Cursor,
  call: WindowCall,
  marks: Marks,
  number: Register,
  exists: Register,
  fallback: Value,
): Value {
  const { input, stream, position } = cursor;
  const { b } = stream;
  const found = marks.positionOf(b, b.convert(b.select(exists, number, 0), 'i32'));
  return selectValue(b, exists, input.valueAt(stream, call.args[0], b.select(exists, found, position)), fallback);
}

function shift(cursor: Cursor, call: WindowCall, marks: Marks, forward: boolean): Value {
  const { input, stream, position } = cursor;
  const { b } = stream;
  const { distance, valid } = distanceAt(cursor, call.args[1]);
  const steps = forward ? distance : b.subtract(0, distance);
  const numberAt = (at: Register) => b.convert(marks.before(b, at), 'i64');
  const number = b.add(
    b.select(b.greater(steps, 0), b.subtract(numberAt(b.add(position, 1)), 1), numberAt(position)),
    steps,
  );
  const { start, end } = spanAround(cursor, input.partitions);
  const exists = b.and(b.greaterOrEqual(number, numberAt(start)), b.less(number, numberAt(end)));
  const moved = valueOfMark(cursor, call, marks, number, exists, input.valueAt(stream, call.args[2], position));
  const value =
    marks === EVERY_POSITION
      ? moved
      : selectValue(b, b.equal(steps, 0), input.valueAt(stream, call.args[0], position), moved);
  return { ...value, valid: b.and(valid, value.valid) };
}

function pickFromFrame(cursor: Cursor, call: WindowCall, marks: Marks, name: NavigationFunction): Value {
  const { b } = cursor.stream;
  const spans = frameAt(cursor, call.frame).map(({ start, end }) => {
    const first = b.convert(marks.before(b, start), 'i64');
    return { first, count: b.subtract(b.convert(marks.before(b, end), 'i64'), first) };
  });
  const total = spans.reduce((sum, { count }) => b.add(sum, count), b.constant('i64', 0));
  const nth =
    name === 'nth_value'
      ? distanceAt(cursor, call.args[1]).distance
      : name === 'last_value'
        ? total
        : b.constant('i64', 1);
  let skipped = b.subtract(nth, 1);
  let number = b.constant('i64', 0);
  for (const { first, count } of spans) {
    number = b.select(b.greaterOrEqual(skipped, 0), b.add(first, skipped), number);
    skipped = b.subtract(skipped, count);
  }
  const exists = b.and(b.greater(nth, 0), b.lessOrEqual(nth, total));
  return valueOfMark(cursor, call, marks, number, exists, constantValue(b, call.column.type, null));
}

/** The window functions that are not aggregates. Each is arithmetic on positions. */
export function lowerPositional(cursor: Cursor, call: WindowCall, name: RankingFunction | NavigationFunction): Value {
  const marks = () => (call.ignoreNulls ? cursor.input.notNull(call.args[0]) : EVERY_POSITION);
  if (name === 'lag' || name === 'lead') return shift(cursor, call, marks(), name === 'lead');
  if (name === 'first_value' || name === 'last_value' || name === 'nth_value')
    return pickFromFrame(cursor, call, marks(), name);
  return rank(cursor, call, name);
}
