import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { listOf, machineType } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { StateDeclaration } from '../aggregate-binding.ts';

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
