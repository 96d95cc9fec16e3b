import { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { machineType, type SqlType } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { GROUP_KEY_OFFSET, groupKeyColumns, lookUpGroups } from './aggregate.ts';
import { KeyLayout } from './keys.ts';
import type { Generation } from './stream.ts';

/** Gives a test for whether a row's values are new, over all pipelines that use it. Each of those runs on one task. */
export function firstOccurrences(
  { program }: Generation,
  types: readonly SqlType[],
): (b: Builder, values: readonly Value[]) => Register {
  const any = new Builder(program);
  const anyValues = types.map((type, slot) => ({
    type,
    data: any.column(slot, machineType(type)),
    valid: any.column(types.length, 'bool'),
  }));
  const keys = new KeyLayout([any], groupKeyColumns([anyValues]), GROUP_KEY_OFFSET);
  const state = program.state('group_table', { keys: keys.parts, initial: new Uint8Array(keys.end + 8), exact: true });
  return (b, values) => {
    b.serial = true;
    return b.not(b.update('or', lookUpGroups(b, state, keys.encode(b, values).parts), keys.end, b.true));
  };
}
