import type { Machine } from './machine.ts';

/** `T` is the instruction's type, and `U` is any type that the opcode's manual allows. */
export type OperandType = Machine | 'T' | 'U';

export interface OpcodeDefinition {
  readonly doc: string;
  /** What `T` may be. */
  readonly types: readonly Machine[];
  readonly operands: Readonly<Record<string, OperandType>>;
  /** Whole numbers in the instruction. One named `storage` is an index into STORAGE_TYPES. */
  readonly immediates: readonly string[];
  readonly result: OperandType | undefined;
  /** An effect keeps its place among effects and calls. Everything else may be moved, shared or dropped. */
  readonly effect: boolean;
}

const INTEGERS = ['i32', 'i64', 'i128'] as const;
const FLOATS = ['f32', 'f64'] as const;
const NUMBERS = [...INTEGERS, ...FLOATS] as const;
const BITS = ['bool', ...INTEGERS] as const;
const ORDERED = ['bool', ...NUMBERS, 'str'] as const;
const ANY = [...ORDERED, 'ptr'] as const;

function opcode(
  types: readonly Machine[],
  doc: string,
  parts: Partial<Omit<OpcodeDefinition, 'doc' | 'types'>> = {},
): OpcodeDefinition {
  return { doc, types, operands: {}, immediates: [], result: 'T', effect: false, ...parts };
}

const unary = (types: readonly Machine[], doc: string) => opcode(types, doc, { operands: { value: 'T' } });
const binary = (types: readonly Machine[], doc: string, result: OperandType = 'T') =>
  opcode(types, doc, { operands: { left: 'T', right: 'T' }, result });
const shift = (doc: string) =>
  opcode(INTEGERS, `${doc} The distance is taken modulo the width.`, { operands: { value: 'T', distance: 'i32' } });
const update = (types: readonly Machine[], combine: string) =>
  opcode(
    types,
    `Where the guard holds, combines the field with the value by \`${combine}\`, row after row. Gives the field as it was before that row, or zero where the guard is false.`,
    {
      operands: { address: 'ptr', value: 'T', guard: 'bool' },
      immediates: ['offset'],
      effect: true,
    },
  );

/**
 * The core opcodes. The C++ enum, the interpreter's kernels, the verifier, the printer and the reference page all
 * derive from this table. Every opcode is defined for all operand values, because it also runs on rows that are NULL
 * or filtered out. Fields in memory may lie at any alignment.
 */
export const OPCODES = {
  constant: opcode(['bool', ...NUMBERS], 'The same value in every row.'),
  argument: opcode(ANY, 'One of the 16-byte arguments of the run, which slot 0 points at.', { immediates: ['index'] }),
  position: opcode(['i32'], 'The number of the row within the vector.'),
  read: opcode(ANY, 'A vector that an earlier stage left in the frame.'),
  pick: opcode(ANY, 'Row `index` of the vector at frame offset `source`.', {
    operands: { index: 'i32' },
    immediates: ['source'],
  }),
  column: opcode(ANY, 'The dense array that a slot points at, sign-extended from its storage type.', {
    immediates: ['slot', 'storage'],
  }),

  base: opcode(['ptr'], 'The address in a slot.', { immediates: ['slot'] }),
  address: opcode(['ptr'], '`base + index * stride`, for a signed index of 32 or 64 bits.', {
    operands: { base: 'ptr', index: 'U' },
    immediates: ['stride'],
  }),
  load: opcode(ANY, 'A field that no longer changes, sign-extended from its storage type.', {
    operands: { address: 'ptr' },
    immediates: ['offset', 'storage'],
  }),
  peek: opcode(ANY, 'Like `load`, for a field that this pipeline also writes.', {
    operands: { address: 'ptr' },
    immediates: ['offset', 'storage'],
    effect: true,
  }),
  store: opcode(ANY, 'Where the guard holds, writes the value, cut to its storage type. The last row wins.', {
    operands: { address: 'ptr', value: 'T', guard: 'bool' },
    immediates: ['offset', 'storage'],
    result: undefined,
    effect: true,
  }),
  update_add: update(NUMBERS, 'add'),
  update_multiply: update(['f64'], 'multiply'),
  update_min: update(ORDERED, 'min'),
  update_max: update(ORDERED, 'max'),
  update_and: update(BITS, 'and'),
  update_or: update(BITS, 'or'),
  update_xor: update(BITS, 'xor'),
  fail: opcode(
    ['bool'],
    'Fails the query after this vector if the condition holds in any row. The lowest check wins.',
    {
      operands: { condition: 'bool' },
      immediates: ['check'],
      result: undefined,
      effect: true,
    },
  ),

  add: binary(NUMBERS, 'The sum. Integers wrap.'),
  subtract: binary(NUMBERS, 'The difference. Integers wrap.'),
  multiply: binary(NUMBERS, 'The product. Integers wrap.'),
  divide: binary(NUMBERS, 'The quotient. Integers round toward zero and wrap, and give 0 for a zero divisor.'),
  remainder: binary(NUMBERS, 'The remainder, with the sign of `left`. Integers give 0 for a zero divisor.'),
  add_overflows: binary(INTEGERS, 'Whether `add` wraps.', 'bool'),
  subtract_overflows: binary(INTEGERS, 'Whether `subtract` wraps.', 'bool'),
  multiply_overflows: binary(INTEGERS, 'Whether `multiply` wraps.', 'bool'),
  negate: unary(FLOATS, 'Flips the sign.'),
  absolute: unary(FLOATS, 'Clears the sign.'),
  square_root: unary(FLOATS, 'The square root; NaN below zero.'),
  floor: unary(FLOATS, 'Rounds down.'),
  ceiling: unary(FLOATS, 'Rounds up.'),
  truncate: unary(FLOATS, 'Rounds toward zero.'),
  round_even: unary(FLOATS, 'Rounds to the nearest whole number, and halves to the even one.'),
  round_away: unary(FLOATS, 'Rounds to the nearest whole number, and halves away from zero.'),

  and: binary(BITS, 'Bitwise and.'),
  or: binary(BITS, 'Bitwise or.'),
  xor: binary(BITS, 'Bitwise exclusive or.'),
  not: unary(BITS, 'Flips every bit.'),
  shift_left: shift('Shifts left.'),
  shift_right: shift('Shifts right, copying the sign.'),
  shift_right_unsigned: shift('Shifts right, filling with zeros.'),
  count_ones: opcode(INTEGERS, 'The number of set bits.', { operands: { value: 'T' }, result: 'i32' }),

  equal: binary([...ORDERED, 'ptr'], 'Equality. NaN equals NaN, and the two zeros are equal.', 'bool'),
  less: binary(ORDERED, 'Signed order. NaN is above everything, and text compares by unsigned bytes.', 'bool'),
  min: binary(ORDERED, '`right` if it is less than `left`, and otherwise `left`.'),
  max: binary(ORDERED, '`right` if `left` is less than it, and otherwise `left`.'),
  select: opcode(ANY, '`whenTrue` or `whenFalse`, by the condition.', {
    operands: { condition: 'bool', whenTrue: 'T', whenFalse: 'T' },
  }),

  convert: opcode(
    NUMBERS,
    'From a boolean or another number. Integers wrap or sign-extend. Floats round to the nearest float, and toward zero to an integer, saturating, with NaN as 0.',
    {
      operands: { value: 'U' },
    },
  ),
  reinterpret: opcode(['i32', 'i64', 'f32', 'f64'], 'The same bits, between an integer and a float of one width.', {
    operands: { value: 'U' },
  }),
  text_length: opcode(['i32'], 'The length in bytes.', { operands: { value: 'str' } }),
} as const satisfies Record<string, OpcodeDefinition>;

export type Opcode = keyof typeof OPCODES;
export const OPCODE_NAMES = Object.keys(OPCODES) as readonly Opcode[];
