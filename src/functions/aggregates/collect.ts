import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { listOf, machineType, type SqlType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { StateDeclaration } from '../aggregate-binding.ts';
import type { AggregateBody } from '../define.ts';

/** Keeps every value of an argument, and gives them as a list, which is NULL if there were none. */
export function collect(
  state: StateDeclaration,
  options: { ordered: boolean; argument?: number },
): (b: Builder, source: Register) => Value {
  const { ordered, argument = 0 } = options;
  const { type } = state.args[argument];
  const offset = state.field('ptr');
  state.onUpdate((b, target, row) => {
    const { data, valid } = row.args[argument];
    b.effect('collect.add', {
      inputs: [target, data, valid, ...(ordered ? [row.ordinal()] : [])],
      options: { offset },
    });
  });
  state.onMerge((b, target, source) =>
    b.effect('collect.merge', { inputs: [target, b.load(source, offset, 'ptr')], options: { offset } }),
  );
  return (b, source) => ({
    type: listOf(type),
    data: b.call('collect.list', [b.load(source, offset, 'ptr')], 'str', { type: machineType(type), ordered }),
    valid: b.notEqual(b.load(source, offset, 'i64'), 0),
  });
}

/** An aggregate that is a function of the list of its first argument's values, and NULL where there are none. */
export function overList(
  type: SqlType,
  compute: (b: Builder, list: Value) => Register,
  { ordered } = { ordered: false },
): AggregateBody {
  return {
    orderSensitive: ordered,
    declare(state) {
      const read = collect(state, { ordered });
      return (b, source) => {
        const list = read(b, source);
        return { type, data: b.under(list.valid, () => compute(b, list)), valid: list.valid };
      };
    },
  };
}
