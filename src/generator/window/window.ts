import { reference } from '../../plan/expression.ts';
import type { PhysicalOf } from '../../plan/physical.ts';
import type { Stream } from '../stream.ts';
import { lowerWindowAggregate } from './aggregates.ts';
import { lowerPositional } from './ranking.ts';
import { SortedInput } from './sorted-input.ts';

/** Sorts the rows, and gives them in that order with the value of each call. */
export function produceWindow(plan: PhysicalOf<'window'>, streams: readonly Stream[]): Stream {
  const input = new SortedInput(plan, streams);
  const [stream, position] = input.scan();
  const cursor = { input, stream, position };
  for (const column of plan.needed) {
    const call = plan.calls.find((each) => each.column.id === column.id);
    if (!call) stream.set(column, input.valueAt(stream, reference(column), position));
    else if (typeof call.function === 'string') stream.set(column, lowerPositional(cursor, call, call.function));
    else stream.set(column, lowerWindowAggregate(cursor, call, call.function));
  }
  return stream;
}
