import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE } from '../../bytecode/machine.ts';
import type { Spec } from '../../bytecode/program.ts';

/** The lengths that a text can have. */
export const LENGTHS = { min: 0n, max: FULL_RANGE.i32.max };

/** Calls a routine whose result is a piece of its first input, and so lasts as long. */
export function callForPiece(b: Builder, routine: string, inputs: readonly Register[], options?: Spec): Register {
  return b.callMany(routine, { inputs, outputs: ['str'], options, stableText: !inputs[0].transient })[0];
}

/** The length in characters, as an `i64`. */
export function characterCount(b: Builder, text: Register): Register {
  return b.convert(b.assume(b.call('text.length', [text], 'i32'), LENGTHS), 'i64');
}

/** The characters from `begin` up to `end`, which are `i64` places from 0 that may lie outside the text. */
export function sliceCharacters(b: Builder, text: Register, begin: Register, end: Register): Register {
  const clamp = (place: Register) => b.convert(b.min(b.max(place, 0), LENGTHS.max), 'i32');
  return callForPiece(b, 'text.slice', [text, clamp(begin), clamp(end)]);
}
