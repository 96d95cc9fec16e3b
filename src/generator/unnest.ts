import { bindScalar } from '../functions/registry.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import { BIGINT } from '../types/sql-type.ts';
import type { Value } from '../types/value.ts';
import { lower } from './lower.ts';
import type { Stream } from './stream.ts';

/** No setting changes the two functions used here. */
const CONTEXT = { settings: { timeZone: 'UTC', integerDivision: false } };

/** Repeats each row once for each element of its longest list. */
export function unnest(stream: Stream, { lists }: PhysicalOf<'unnest'>): void {
  const { b } = stream;
  const call = (name: string, args: readonly Value[]) =>
    bindScalar(
      name,
      args.map(({ type }) => ({ type, constant: () => undefined })),
      CONTEXT,
    ).lower(b, args);
  const values = lists.map(({ expression }) => lower(stream, expression));
  const lengths = values.map((list) => call('array_length', [list])).map(({ data, valid }) => b.select(valid, data, 0));
  const [copy] = b.reshape('repeat', {
    inputs: [lengths.reduce((longest, length) => b.max(longest, length))],
    outputs: ['i64'],
  }).outputs;
  const position: Value = { type: BIGINT, data: b.add(copy, 1), valid: b.true };
  for (const [index, { column }] of lists.entries())
    stream.set(column, call('list_extract', [values[index], position]));
  stream.mostRows = undefined;
}
