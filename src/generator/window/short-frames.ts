import type { Builder } from '../../bytecode/builder.ts';
import { floatOf, orderedBits } from '../../bytecode/float-order.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, isFloat } from '../../bytecode/machine.ts';
import type { RankedValues } from '../../functions/aggregate-binding.ts';
import type { Expression } from '../../plan/expression.ts';
import type { WindowCall } from '../../plan/logical.ts';
import { machineType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import { type Cursor, frameAt } from './frames.ts';

/** Quantiles of a short frame, whose `numbers` the runtime keeps sorted as it moves. */
export function rankInShortFrame(
  cursor: Cursor,
  call: WindowCall,
  numbers: Expression,
  compute: (b: Builder, values: RankedValues) => Register,
): Value {
  const { input } = cursor;
  const { b } = cursor.stream;
  const machine = machineType(numbers.type);
  // NULLs lie past every rank that is asked for.
  const keys = input.integers(numbers, 'i64', (b, { data, valid }) =>
    b.select(valid, b.convert(isFloat(machine) ? orderedBits(b, data) : data, 'i64'), FULL_RANGE.i64.max),
  );
  const numberOf = (key: Register) => (isFloat(machine) ? floatOf(b, key, machine) : b.convert(key, machine));

  const counted = input.notNull(numbers);
  const [{ start, end }] = frameAt(cursor, call.frame);
  const count = b.convert(b.subtract(counted.before(b, end), counted.before(b, start)), 'i64');
  const atRanks = (ranks: readonly Register[]) => {
    const request = { state: input.state, options: { keys }, inputs: [start, end, ...ranks] };
    return b.callMany('window.select', { ...request, outputs: ranks.map(() => 'i64') }).map(numberOf);
  };
  const valid = b.greater(count, 0);
  return { type: call.column.type, data: b.under(valid, () => compute(b, { count, atRanks })), valid };
}
