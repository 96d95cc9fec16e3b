// What each opcode does to one row, as TypeScript text.
import { isFloat, type Machine, WIDTH } from '../../src/bytecode/machine.ts';
import type { Opcode } from '../../src/bytecode/opcodes.ts';

/**
 * Operands have the names that the opcode table gives them. One that is wider than a JavaScript number comes as 32-bit
 * words, lowest first (`left0`, `left1`), so that no kernel allocates.
 */
export interface Recipe {
  /** Set to see floats as words too, which keeps every bit of a NaN. */
  readonly asWords?: boolean;
  /** Set to see booleans four at a time, as the bytes of a word. Vectors have slack for the rows past the end. */
  readonly packed?: boolean;
  readonly setup?: readonly string[];
  /** One expression for each word of the result. */
  readonly result: readonly string[];
}

/** Gives nothing where a native primitive does the work. `from` is the opcode's `U`. */
type Cook = (type: Machine, from: Machine) => Recipe | undefined;

const WORD = 2 ** 32;
const value = (...result: string[]): Recipe => ({ result });
const flag = (condition: string) => `(${condition} ? 1 : 0)`;
const test = (condition: string): Recipe => value(flag(condition));
const byType = (recipes: Partial<Record<Machine | 'float', Recipe>>): Cook => {
  return (type) => recipes[type] ?? (isFloat(type) ? recipes.float : undefined);
};

/** The suffixes that name the words of a value. */
export function wordsOf(type: Machine, asWords = false): string[] {
  const count = isFloat(type) && !asWords ? 1 : Math.ceil(WIDTH[type] / 4);
  return count === 1 ? [''] : Array.from({ length: count }, (_, word) => String(word));
}

const eachWord = (type: Machine, expression: (word: string) => string): Recipe => ({
  asWords: true,
  result: wordsOf(type, true).map(expression),
});

function bitwise(operator: string): Cook {
  return (type) => {
    if (type === 'i128') return undefined;
    return { ...eachWord(type, (word) => `left${word} ${operator} right${word}`), packed: type === 'bool' };
  };
}

function changeSign(change: string): Cook {
  return (type) => eachWord(type, (word) => (word === '0' ? 'value0' : `value${word} ${change}`));
}

/** Gives 0 or 1. Bitwise operators keep V8 from branching on the data. */
function less(type: Machine, a: string, b: string): string | undefined {
  if (isFloat(type)) return `${flag(`!(${a} >= ${b})`)} & ${flag(`${a} === ${a}`)}`;
  if (type !== 'i64') return type === 'bool' || type === 'i32' ? flag(`${a} < ${b}`) : undefined;
  return `${flag(`${a}1 < ${b}1`)} | (${flag(`${a}1 === ${b}1`)} & ${flag(`${a}0 >>> 0 < ${b}0 >>> 0`)})`;
}

function rightIfLess(a: string, b: string): Cook {
  return (type) => {
    const condition = less(type, a, b);
    const result = wordsOf(type).map((word) => `takeRight ? right${word} : left${word}`);
    return condition ? { setup: [`takeRight = ${condition}`], result } : undefined;
  };
}

const rounding = (goesAway: string): Cook => {
  const setup = ['whole = Math.trunc(value)', 'fraction = Math.abs(value - whole)'];
  return () => ({ setup, result: [`${goesAway} ? whole + Math.sign(value) : whole`] });
};

const WIDE_SUM = ['low = (left0 + right0) | 0', 'high = (left1 + right1 + (low >>> 0 < left0 >>> 0 ? 1 : 0)) | 0'];
const WIDE_DIFFERENCE = ['low = left0 - right0', 'high = (left1 - right1 - (left0 >>> 0 < right0 >>> 0 ? 1 : 0)) | 0'];
// The rounded product of the low words, less its exact low word, is within 2^12 of a multiple of 2^32.
const WIDE_PRODUCT = [
  'low = Math.imul(left0, right0)',
  `carry = ((left0 >>> 0) * (right0 >>> 0) - (low >>> 0)) / ${WORD} + 0.5`,
];

const wideShift = (near: [string, string], far: [string, string]): Recipe =>
  value(...near.map((word, index) => `distance & 32 ? ${far[index]} : ${word}`));
// JavaScript takes distances modulo 32, so two steps are needed to shift by `32 - distance`.
const SHIFTED_DOWN = '(value0 >>> distance) | ((value1 << 1) << ~distance)';
const SHIFTED_UP = '(value1 << distance) | ((value0 >>> 1) >>> ~distance)';

function countOnes(type: Machine): Recipe | undefined {
  if (type === 'i128') return undefined;
  const setup = wordsOf(type).flatMap((word) => [
    `pairs${word} = (value${word} - ((value${word} >>> 1) & 0x55555555)) | 0`,
    `nibbles${word} = (pairs${word} & 0x33333333) + ((pairs${word} >>> 2) & 0x33333333)`,
  ]);
  const bytes = wordsOf(type).map((word) => `((nibbles${word} + (nibbles${word} >>> 4)) & 0x0f0f0f0f)`);
  return { setup, result: [`Math.imul(${bytes.join(' + ')}, 0x01010101) >>> 24`] };
}

function convert(type: Machine, from: Machine): Recipe | undefined {
  // From i64 to f32 by way of a JavaScript number would round twice.
  if (type === 'i128' || from === 'i128' || (from === 'i64' && type === 'f32')) return undefined;
  if (from === 'i64') {
    if (type === 'f64') return value(`value1 * ${WORD} + (value0 >>> 0)`);
    return type === 'i32' ? value('value0') : value('value0', 'value1');
  }
  if (isFloat(type)) return value('value');
  if (!isFloat(from)) return type === 'i32' ? value('value') : value('value', 'value >> 31');
  // A typed array stores NaN as zero, cuts off a fraction, and keeps the low word of the rest.
  if (type === 'i32') return value('Math.max(-0x80000000, Math.min(value, 0x7fffffff))');
  return {
    setup: ['whole = Math.max(Math.trunc(value), -(2 ** 63))', 'tooLarge = whole >= 2 ** 63'],
    result: ['tooLarge ? -1 : whole', `tooLarge ? 0x7fffffff : Math.floor(whole / ${WORD})`],
  };
}

const native: Cook = () => undefined;
const arithmetic = (operator: string, integers: Partial<Record<Machine, Recipe>> = {}) =>
  byType({ float: value(`left ${operator} right`), i32: value(`left ${operator} right`), ...integers });
const math = (name: string) => byType({ float: value(`Math.${name}(value)`) });

/** `read` does nothing, and `fail` has no result, so the interpreter handles those two itself. */
export const RECIPES: Record<Exclude<Opcode, 'read' | 'fail'>, Cook> = {
  // Constants and addresses stand among loads and updates, which can then share one call into the addon.
  constant: native,
  argument: native,
  column: native,
  base: native,
  address: native,
  load: native,
  peek: native,
  store: native,
  update_add: native,
  update_multiply: native,
  update_min: native,
  update_max: native,
  update_and: native,
  update_or: native,
  update_xor: native,

  position: () => value('row'),
  pick: (type) =>
    eachWord(type, (word) => {
      if (type === 'bool') return 'bytes[source + index]';
      return word ? `i32[(source >> 2) + index * ${WIDTH[type] / 4} + ${word}]` : 'i32[(source >> 2) + index]';
    }),

  add: arithmetic('+', { i64: { setup: WIDE_SUM, result: ['low', 'high'] } }),
  subtract: arithmetic('-', { i64: { setup: WIDE_DIFFERENCE, result: ['low', 'high'] } }),
  multiply: arithmetic('*', {
    i32: value('Math.imul(left, right)'),
    i64: { setup: WIDE_PRODUCT, result: ['low', '(carry | 0) + Math.imul(left0, right1) + Math.imul(left1, right0)'] },
  }),
  // A zero divisor gives an infinity or NaN, which an Int32Array stores as zero.
  divide: arithmetic('/'),
  remainder: arithmetic('%'),
  add_overflows: byType({
    i32: test('left + right !== ((left + right) | 0)'),
    i64: { setup: WIDE_SUM, result: ['((left1 ^ high) & (right1 ^ high)) >>> 31'] },
  }),
  subtract_overflows: byType({
    i32: test('left - right !== ((left - right) | 0)'),
    i64: { setup: WIDE_DIFFERENCE, result: ['((left1 ^ right1) & (left1 ^ high)) >>> 31'] },
  }),
  multiply_overflows: byType({ i32: test('left * right !== Math.imul(left, right)') }),
  negate: changeSign('^ 0x80000000'),
  absolute: changeSign('& 0x7fffffff'),
  square_root: math('sqrt'),
  floor: math('floor'),
  ceiling: math('ceil'),
  truncate: math('trunc'),
  round_even: rounding('fraction > 0.5 || (fraction === 0.5 && whole % 2 !== 0)'),
  round_away: rounding('fraction >= 0.5'),

  and: bitwise('&'),
  or: bitwise('|'),
  xor: bitwise('^'),
  not: byType({
    bool: { packed: true, result: ['value ^ 0x01010101'] },
    i32: value('~value'),
    i64: value('~value0', '~value1'),
  }),
  shift_left: byType({
    i32: value('value << distance'),
    i64: wideShift(['value0 << distance', SHIFTED_UP], ['0', 'value0 << distance']),
  }),
  shift_right: byType({
    i32: value('value >> distance'),
    i64: wideShift([SHIFTED_DOWN, 'value1 >> distance'], ['value1 >> distance', 'value1 >> 31']),
  }),
  shift_right_unsigned: byType({
    i32: value('value >>> distance'),
    i64: wideShift([SHIFTED_DOWN, 'value1 >>> distance'], ['value1 >>> distance', '0']),
  }),
  count_ones: countOnes,

  equal: byType({
    bool: test('left === right'),
    i32: test('left === right'),
    i64: test('left0 === right0 && left1 === right1'),
    ptr: test('left0 === right0 && left1 === right1'),
    float: test('left === right || (left !== left && right !== right)'),
  }),
  less: (type) => {
    const condition = less(type, 'left', 'right');
    return condition ? value(condition) : undefined;
  },
  min: rightIfLess('right', 'left'),
  max: rightIfLess('left', 'right'),
  select: (type) => eachWord(type, (word) => `whenFalse${word} ^ ((whenTrue${word} ^ whenFalse${word}) & -condition)`),

  convert,
  reinterpret: (type) => eachWord(type, (word) => `value${word}`),
  text_length: () => value('value0'),
};
