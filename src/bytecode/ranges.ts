import type { Operation } from './graph.ts';
import {
  bitLength,
  contains,
  FULL_RANGE,
  greatest,
  hasRange,
  hull,
  least,
  type Machine,
  type Range,
  WIDTH,
} from './machine.ts';

const exactly = (value: bigint): Range => ({ min: value, max: value });
const ALWAYS = exactly(1n);
const NEVER = exactly(0n);
const magnitude = ({ min, max }: Range): bigint => greatest(-min, max);
const allOnesAbove = (value: bigint): bigint => (value <= 1n ? value : (1n << BigInt(bitLength(value))) - 1n);

function corners(a: Range, b: Range, combine: (x: bigint, y: bigint) => bigint): Range {
  const values = [combine(a.min, b.min), combine(a.min, b.max), combine(a.max, b.min), combine(a.max, b.max)];
  return { min: values.reduce(least), max: values.reduce(greatest) };
}

export const sumRange = (a: Range, b: Range): Range => ({ min: a.min + b.min, max: a.max + b.max });
export const differenceRange = (a: Range, b: Range): Range => ({ min: a.min - b.max, max: a.max - b.min });
export const productRange = (a: Range, b: Range): Range => corners(a, b, (x, y) => x * y);

/** The bounds of an operation's result as if integers never wrapped, where they are known. */
export function unwrappedRange({ opcode, type, operands }: Operation): Range | undefined {
  if (opcode === 'text_length') return { min: 0n, max: FULL_RANGE.i32.max };
  if (!hasRange(type) || operands.some((operand) => !hasRange(operand.type))) return undefined;
  const a = operands[0]?.range ?? NEVER;
  const b = operands[1]?.range ?? NEVER;
  const fits = (range: Range) => (contains(FULL_RANGE[type], range) ? NEVER : undefined);
  const isDistance = b.min >= 0n && b.max < WIDTH[type] * 8;
  switch (opcode) {
    case 'add':
      return sumRange(a, b);
    case 'subtract':
      return differenceRange(a, b);
    case 'multiply':
      return productRange(a, b);
    case 'divide':
      return b.min > 0n || b.max < 0n ? corners(a, b, (x, y) => x / y) : { min: -magnitude(a), max: magnitude(a) };
    case 'remainder': {
      const limit = greatest(magnitude(b) - 1n, 0n);
      return { min: greatest(least(a.min, 0n), -limit), max: least(greatest(a.max, 0n), limit) };
    }
    case 'add_overflows':
      return fits(sumRange(a, b));
    case 'subtract_overflows':
      return fits(differenceRange(a, b));
    case 'multiply_overflows':
      return fits(productRange(a, b));
    case 'and':
      if (a.min < 0n && b.min < 0n) return undefined;
      return { min: 0n, max: a.min < 0n ? b.max : b.min < 0n ? a.max : least(a.max, b.max) };
    case 'or':
    case 'xor':
      return a.min < 0n || b.min < 0n ? undefined : { min: 0n, max: allOnesAbove(greatest(a.max, b.max)) };
    case 'not':
      return type === 'bool' ? undefined : { min: ~a.max, max: ~a.min };
    case 'shift_left':
      return isDistance ? corners(a, b, (x, y) => x << y) : undefined;
    case 'shift_right':
      return isDistance ? corners(a, b, (x, y) => x >> y) : undefined;
    case 'shift_right_unsigned':
      return isDistance && a.min >= 0n ? corners(a, b, (x, y) => x >> y) : undefined;
    case 'count_ones':
      return { min: 0n, max: 128n };
    case 'equal':
      return a.max < b.min || b.max < a.min ? NEVER : undefined;
    case 'less':
      return a.max < b.min ? ALWAYS : a.min >= b.max ? NEVER : undefined;
    case 'min':
      return corners(a, b, least);
    case 'max':
      return corners(a, b, greatest);
    case 'select':
      return hull(b, operands[2].range);
    case 'convert':
      return a;
    default:
      return undefined;
  }
}

/** Range analysis: the bounds of an operation's result, of type `result`. */
export function rangeOfResult(operation: Operation, result: Machine): Range {
  const range = hasRange(result) ? unwrappedRange(operation) : undefined;
  return range && contains(FULL_RANGE[result], range) ? range : FULL_RANGE[result];
}
