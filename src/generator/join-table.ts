import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import type { Value } from '../types/value.ts';
import type { KeyColumn } from './keys.ts';
import type { RowLayout, StoredRows } from './rows.ts';
import type { Stream } from './stream.ts';

/** What one pipeline brings to the built side of a join. */
export interface BuildInput {
  readonly stream: Stream;
  readonly keys: readonly Value[];
  readonly payload: readonly Value[];
}

export interface BuildOptions {
  /** For each key, whether NULL matches NULL. */
  readonly nullSafe: readonly boolean[];
  /** Whether rows are wanted even if they can match nothing. */
  readonly keepsUnmatchable?: boolean;
  /** Whether each row has a byte that says whether it found a partner. */
  readonly marksRows?: boolean;
}

/** The options of `Probe` in native/runtime/operators/probe.h. */
export type ProbeOptions = {
  readonly tail?: 'unmatched' | 'matched' | 'all' | undefined;
  readonly firstMatchSettles?: boolean;
  readonly padsInPlace?: boolean;
};

export interface Pairs {
  readonly row: Register;
  /** False where `row` is only padding. */
  readonly isPartner: Register;
  /** The address of the byte that says whether the input row has matched, where there is a tail. */
  readonly hasMatched: Register;
}

/** The built side of a join, whatever finds its rows. */
export interface BuiltTable extends StoredRows {
  /** Where a row's mark lies. */
  readonly markOffset: number;
  readonly layout: RowLayout;
}

export const joinKeyColumns = (inputs: readonly BuildInput[], nullSafe: readonly boolean[]): KeyColumn[] =>
  nullSafe.map((nullIsValue, index) => ({ values: inputs.map(({ keys }) => keys[index]), codes: [], nullIsValue }));

/** Calls a routine that derives from `Probe`. */
export function callProbe(
  b: Builder,
  routine: string,
  table: BuiltTable,
  inputs: readonly Register[],
  options: ProbeOptions,
): Pairs {
  const pads = options.tail !== undefined || options.padsInPlace === true;
  const inputRow = b.position();
  const { outputs, firstSlot } = b.reshape(routine, {
    state: table.state,
    inputs,
    options,
    outputs: pads ? ['ptr', 'bool'] : ['ptr'],
    slots: 1,
  });
  return { row: outputs[0], isPartner: outputs[1] ?? b.true, hasMatched: b.address(b.base(firstSlot), inputRow, 1) };
}
