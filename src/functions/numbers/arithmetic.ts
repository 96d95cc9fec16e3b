import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { contains, hull, isFloat } from '../../bytecode/machine.ts';
import { MorselError } from '../../errors.ts';
import { asDecimal, canCast } from '../../types/coercion.ts';
import { isExact } from '../../types/exact.ts';
import {
  type DecimalType,
  decimal,
  MAX_DECIMAL_PRECISION,
  machineType,
  rangeOf,
  type SqlType,
  TINYINT,
  typeName,
} from '../../types/sql-type.ts';
import type { CallContext } from '../binding.ts';
import {
  type FixedOverload,
  type Lowering,
  type Overload,
  type ScalarBody,
  type Signature,
  scalar,
} from '../define.ts';
import { FLOATS, forEach, INTEGERS, onDecimal } from './overloads.ts';

type Operation = 'add' | 'subtract' | 'multiply';

const PAIR = ['x', 'y'];
const MOST_DIGITS_IN_64_BITS = 18;

export const overflowMessage = (what: string, type: SqlType): string =>
  `The result of ${what} is out of range for ${typeName(type)}. Cast an operand to a wider type`;

const checked =
  (operation: Operation, symbol: string): Lowering =>
  (b, operands, { returns }) => {
    const [x, y] = operands.map((operand) => b.convert(operand, machineType(returns)));
    return b.checked(operation, x, y, overflowMessage(symbol, returns), rangeOf(returns));
  };

/** An overload for a DECIMAL beside another or beside an integer. */
function onDecimals(
  signatureOf: (x: DecimalType, y: DecimalType, context: CallContext) => Signature | undefined,
  lower: Lowering,
): Overload<ScalarBody> {
  return {
    signature: '(x DECIMAL, y DECIMAL) → DECIMAL',
    resolve(args, context) {
      const known = args.map(({ type }) => type).filter((type) => type.id !== 'NULL');
      if (args.length !== 2 || !known.every(isExact) || !known.some((type) => type.id === 'DECIMAL')) return undefined;
      const signature = signatureOf(asDecimal(known[0]), asDecimal(known[1] ?? known[0]), context);
      return signature && { ...signature, lower };
    },
  };
}

const allOf = (type: SqlType): Signature => ({ parameters: [type, type], returns: type });

function alignedDigits(x: DecimalType, y: DecimalType): { precision: number; scale: number } {
  const scale = Math.max(x.scale, y.scale);
  return { precision: Math.max(x.precision - x.scale, y.precision - y.scale) + scale, scale };
}

function sumSignature(x: DecimalType, y: DecimalType): Signature {
  const { precision, scale } = alignedDigits(x, y);
  return allOf(decimal(Math.min(precision + 1, MAX_DECIMAL_PRECISION), scale));
}

function productSignature(x: DecimalType, y: DecimalType, { span }: CallContext): Signature {
  const scale = x.scale + y.scale;
  if (scale > MAX_DECIMAL_PRECISION) {
    const problem = `The product of ${typeName(x)} and ${typeName(y)} needs ${scale} decimal places`;
    throw new MorselError('OVERFLOW', `${problem}. Cast an operand to DOUBLE, or to fewer places`, { span });
  }
  const staysNarrow = Math.max(x.precision, y.precision) <= MOST_DIGITS_IN_64_BITS && scale < MOST_DIGITS_IN_64_BITS;
  const precision = Math.min(x.precision + y.precision, staysNarrow ? MOST_DIGITS_IN_64_BITS : MAX_DECIMAL_PRECISION);
  return { parameters: [x, y], returns: decimal(precision, scale) };
}

/** Operands too far apart for one DECIMAL are left to the DOUBLE overload. */
function remainderSignature(x: DecimalType, y: DecimalType): Signature | undefined {
  const { precision, scale } = alignedDigits(x, y);
  return precision <= MAX_DECIMAL_PRECISION ? allOf(decimal(precision, scale)) : undefined;
}

function overloadsFor(operation: Operation, symbol: string): Overload<ScalarBody>[] {
  return [
    ...forEach(INTEGERS, PAIR, checked(operation, symbol)),
    ...forEach(FLOATS, PAIR, (b, [x, y]) => b.binary(operation, x, y)),
    onDecimals(operation === 'multiply' ? productSignature : sumSignature, checked(operation, symbol)),
  ];
}

const unaryOverloads = (exact: Lowering, float: Lowering): Overload<ScalarBody>[] => [
  ...forEach(INTEGERS, ['x'], exact),
  ...forEach(FLOATS, ['x'], float),
  onDecimal(exact),
];

function refuseZero(b: Builder, divisor: Register): void {
  b.fail(b.equal(divisor, 0), 'DIVISION_BY_ZERO', 'Division by zero. To get NULL instead, divide by nullif(y, 0)');
}

const EXACT_IN_FLOATS = { min: 1n - 2n ** 53n, max: 2n ** 53n - 1n };

/** Dividing floats is several times faster, and exact once cut. A constant divisor becomes a multiplication anyway. */
function wholeQuotient(b: Builder, x: Register, y: Register): Register {
  const quotient = b.divide(x, y);
  if (y.constant !== undefined || ![x, y].every(({ range }) => contains(EXACT_IN_FLOATS, range))) return quotient;
  const float = b.divide(b.convert(x, 'f64'), b.convert(b.select(b.equal(y, 0), b.constant(y.type, 1), y), 'f64'));
  return b.convert(b.assume(b.convert(float, x.type === 'i32' ? 'i32' : 'i64'), hull(quotient.range, x.range)), x.type);
}

const divideIntegers: Lowering = (b, [x, y], { returns }) => {
  const range = rangeOf(returns);
  refuseZero(b, y);
  if (range.min < 0n) b.fail(b.and(b.equal(x, range.min), b.equal(y, -1)), 'OVERFLOW', overflowMessage('//', returns));
  return b.assume(wholeQuotient(b, x, y), range);
};

const divideFloats: Lowering = (b, [x, y]) => {
  refuseZero(b, y);
  return b.divide(x, y);
};

const exactRemainder: Lowering = (b, [x, y]) => {
  refuseZero(b, y);
  return b.remainder(x, y);
};

export function absolute(b: Builder, x: Register, type: SqlType, what: string): Register {
  if (x.range.min >= 0n) return x;
  const { max } = rangeOf(type);
  b.fail(b.less(x, -max), 'OVERFLOW', overflowMessage(what, type));
  const negatable = b.assume(x, { min: -max, max });
  return b.assume(b.max(negatable, b.subtract(0, negatable)), { min: 0n, max });
}

/** Makes an overload apply only under `SET integer_division`. */
const underIntegerDivision = (overload: FixedOverload<ScalarBody>): Overload<ScalarBody> => ({
  signature: '(x integer, y integer) → integer, under integer_division',
  resolve: (args, { settings }) =>
    settings.integerDivision &&
    args.length === 2 &&
    args.every(({ type, literal }) => literal === 'integer' || canCast(type, overload.returns, 'implicit'))
      ? { ...overload, ...allOf(overload.returns) }
      : undefined,
});

const sign: Lowering = (b, [x]) => {
  // NaN is greater than everything, but has no sign.
  const positive = b.and(b.greater(x, 0), isFloat(x.type) ? b.lessOrEqual(x, Infinity) : b.true);
  return b.subtract(b.convert(positive, 'i32'), b.convert(b.less(x, 0), 'i32'));
};

export const arithmetic = [
  scalar('+', {
    total: true,
    doc: 'The sum. Integers and decimals fail on overflow.',
    aliases: ['add'],
    examples: [
      ['1 + 2', '3'],
      ['0.1 + 0.25', '0.35'],
      ['+1.5', '1.5'],
    ],
    overloads: () => [
      ...overloadsFor('add', '+'),
      ...unaryOverloads(
        (_b, [x]) => x,
        (_b, [x]) => x,
      ),
    ],
  }),
  scalar('-', {
    total: true,
    doc: 'The difference, or the negation. Integers and decimals fail on overflow.',
    aliases: ['subtract'],
    examples: [
      ['1 - 2.5', '-1.5'],
      ['-(1 + 2)', '-3'],
    ],
    overloads: () => [
      ...overloadsFor('subtract', '-'),
      ...unaryOverloads(
        (b, [x], { returns }) => b.checked('subtract', 0, x, overflowMessage('-', returns), rangeOf(returns)),
        (b, [x]) => b.unary('negate', x),
      ),
    ],
  }),
  scalar('*', {
    total: true,
    doc: 'The product. Decimals add their scales, and stay within 18 digits if both operands do. Overflow is an error.',
    aliases: ['multiply'],
    examples: [
      ['6 * 7', '42'],
      ['1.5 * 0.25', '0.375'],
    ],
    overloads: () => overloadsFor('multiply', '*'),
  }),
  scalar('/', {
    total: true,
    doc: 'The quotient as a float: infinite or NaN for a zero divisor. Under `SET integer_division` it is `//`.',
    examples: [
      ['7 / 2', '3.5'],
      ['1 / 0', 'inf'],
    ],
    overloads: () => [
      ...forEach(FLOATS, PAIR, (b, args, call) =>
        call.settings.integerDivision ? divideFloats(b, args, call) : b.divide(args[0], args[1]),
      ),
      ...forEach(INTEGERS, PAIR, divideIntegers).map(underIntegerDivision),
    ],
  }),
  scalar('//', {
    doc: 'The quotient, rounded toward zero for integers. A zero divisor is an error.',
    aliases: ['divide'],
    examples: [
      ['-7 // 2', '-3'],
      ['7.5 // 2', '3.75'],
    ],
    overloads: () => [...forEach(INTEGERS, PAIR, divideIntegers), ...forEach(FLOATS, PAIR, divideFloats)],
  }),
  scalar('%', {
    doc: 'The remainder, with the sign of `x`. A zero divisor is an error, or gives NaN for floats.',
    aliases: ['mod'],
    examples: [
      ['-7 % 3', '-1'],
      ['mod(7.55, 2.1)', '1.25'],
    ],
    overloads: () => [
      ...forEach(INTEGERS, PAIR, exactRemainder),
      ...forEach(FLOATS, PAIR, (b, [x, y]) => b.remainder(x, y)),
      onDecimals(remainderSignature, exactRemainder),
    ],
  }),
  scalar('abs', {
    total: true,
    doc: 'The absolute value.',
    aliases: ['@'],
    examples: [['abs(-1.50)', '1.50']],
    overloads: () =>
      unaryOverloads(
        (b, [x], { returns }) => absolute(b, x, returns, 'abs'),
        (b, [x]) => b.unary('absolute', x),
      ),
  }),
  scalar('sign', {
    total: true,
    doc: '-1, 0 or 1. It is 0 for NaN.',
    examples: [['sign(-2.5)', '-1']],
    overloads: () => [...forEach(INTEGERS, ['x'], sign, TINYINT), ...forEach(FLOATS, ['x'], sign, TINYINT)],
  }),
];
