import type { Builder } from '../bytecode/builder.ts';
import type { StateRef } from '../bytecode/graph.ts';
import { isNullable, type Value } from '../types/value.ts';

export type Sink = (b: Builder, values: readonly Value[]) => void;

/** Ends pipelines in a state of kind `result`. */
export function resultSink(state: StateRef): Sink {
  return (b, values) => {
    b.ordered = true;
    b.compact();
    const inputs = values.flatMap((value) => (isNullable(value) ? [value.data, value.valid] : [value.data]));
    b.effect('result.write', { state, inputs, options: { nullable: values.map(isNullable) } });
  };
}
