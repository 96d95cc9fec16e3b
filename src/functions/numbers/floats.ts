import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { BOOLEAN, DOUBLE } from '../../types/sql-type.ts';
import { type Example, type Lowering, routine, scalar } from '../define.ts';
import { FLOATS, forEach } from './overloads.ts';

const ONE = { takes: { x: DOUBLE }, returns: DOUBLE };
const TWO = { takes: { x: DOUBLE, y: DOUBLE }, returns: DOUBLE };

/** A function of one DOUBLE, by default the runtime's of the same name. */
const unary = (name: string, doc: string, example: Example, lower = routine(`math.${name}`)) =>
  scalar(name, { doc, examples: [example], ...ONE, lower });

const predicate = (name: string, doc: string, example: Example, lower: Lowering) =>
  scalar(name, { doc, total: true, examples: [example], overloads: () => forEach(FLOATS, ['x'], lower, BOOLEAN) });

const log10 = (b: Builder, x: Register) => b.call('math.log10', [x], 'f64');
const floorOfQuotient = (b: Builder, x: Register, y: Register) => b.unary('floor', b.divide(x, y));

/** As IEEE 754 has it, an argument outside a function's domain gives NaN or an infinity, and no error. */
export const floats = [
  unary('sqrt', 'The square root.', ['sqrt(2.25)', '1.5'], (b, [x]) => b.unary('square_root', x)),
  unary('cbrt', 'The cube root.', ['cbrt(-8)', '-2.0']),
  scalar('pow', {
    doc: '`x` to the power of `y`.',
    aliases: ['power', '**', '^'],
    examples: [
      ['pow(2, 10)', '1024.0'],
      ['9 ** 0.5', '3.0'],
    ],
    ...TWO,
    lower: routine('math.pow'),
  }),
  unary('exp', 'e to the power of `x`.', ['exp(0)', '1.0']),
  unary('ln', 'The natural logarithm.', ['ln(0)', '-inf']),
  unary('log2', 'The logarithm to base 2.', ['log2(8)', '3.0']),
  unary('log10', 'The logarithm to base 10.', ['log10(1000)', '3.0']),
  scalar('log', {
    doc: 'The logarithm to a base, by default 10.',
    examples: [
      ['log(100)', '2.0'],
      ['log(2, 8)', '3.0'],
    ],
    overloads: [
      { ...ONE, lower: routine('math.log10') },
      {
        takes: { base: DOUBLE, x: DOUBLE },
        returns: DOUBLE,
        lower: (b, [base, x]) => b.divide(log10(b, x), log10(b, base)),
      },
    ],
  }),
  unary('gamma', 'The gamma function.', ['gamma(5)', '24.0']),
  unary('lgamma', 'The natural logarithm of the gamma function.', ['lgamma(2)', '0.0']),
  scalar('pi', {
    doc: 'The number π.',
    examples: [['pi()', '3.141592653589793']],
    takes: {},
    returns: DOUBLE,
    lower: (b) => b.constant('f64', Math.PI),
  }),
  unary('degrees', 'Radians as degrees.', ['degrees(pi())', '180.0'], (b, [x]) => b.multiply(x, 180 / Math.PI)),
  unary('radians', 'Degrees as radians.', ['radians(180) / pi()', '1.0'], (b, [x]) => b.multiply(x, Math.PI / 180)),
  unary('sin', 'The sine of an angle in radians.', ['sin(pi() / 2)', '1.0']),
  unary('cos', 'The cosine of an angle in radians.', ['cos(pi())', '-1.0']),
  unary('tan', 'The tangent of an angle in radians.', ['round(tan(1), 4)', '1.5574']),
  unary('cot', 'The cotangent of an angle in radians.', ['round(cot(1), 4)', '0.6421'], (b, [x]) =>
    b.divide(1, b.call('math.tan', [x], 'f64')),
  ),
  unary('asin', 'The inverse sine.', ['asin(1) / pi()', '0.5']),
  unary('acos', 'The inverse cosine.', ['acos(-1) / pi()', '1.0']),
  unary('atan', 'The inverse tangent.', ['atan(1) / pi()', '0.25']),
  scalar('atan2', {
    doc: 'The angle of the point (`x`, `y`).',
    examples: [['degrees(atan2(1, -1))', '135.0']],
    takes: { y: DOUBLE, x: DOUBLE },
    returns: DOUBLE,
    lower: routine('math.atan2'),
  }),
  unary('sinh', 'The hyperbolic sine.', ['round(sinh(1), 4)', '1.1752']),
  unary('cosh', 'The hyperbolic cosine.', ['round(cosh(1), 4)', '1.5431']),
  unary('tanh', 'The hyperbolic tangent.', ['round(tanh(1), 4)', '0.7616']),
  unary('asinh', 'The inverse hyperbolic sine.', ['round(asinh(1), 4)', '0.8814']),
  unary('acosh', 'The inverse hyperbolic cosine.', ['round(acosh(2), 4)', '1.317']),
  unary('atanh', 'The inverse hyperbolic tangent.', ['round(atanh(0.5), 4)', '0.5493']),
  scalar('fdiv', {
    doc: 'The quotient, rounded down.',
    examples: [['fdiv(-7, 2)', '-4.0']],
    ...TWO,
    lower: (b, [x, y]) => floorOfQuotient(b, x, y),
  }),
  scalar('fmod', {
    doc: 'The remainder, with the sign of `y`.',
    examples: [['fmod(-7, 2)', '1.0']],
    ...TWO,
    lower: (b, [x, y]) => b.subtract(x, b.multiply(y, floorOfQuotient(b, x, y))),
  }),
  scalar('nextafter', {
    doc: 'The next DOUBLE after `x` in the direction of `y`.',
    examples: [['nextafter(1, 2)', '1.0000000000000002']],
    ...TWO,
    lower: routine('math.nextafter'),
  }),
  predicate('isnan', 'Whether `x` is NaN.', ['isnan(0 / 0)', 'true'], (b, [x]) => b.greater(x, Infinity)),
  predicate('isinf', 'Whether `x` is infinite.', ['isinf(-1 / 0)', 'true'], (b, [x]) =>
    b.equal(b.unary('absolute', x), Infinity),
  ),
  predicate('isfinite', 'Whether `x` is neither infinite nor NaN.', ['isfinite(0 / 0)', 'false'], (b, [x]) =>
    b.less(b.unary('absolute', x), Infinity),
  ),
  predicate('signbit', 'Whether `x` has a minus sign, as a negative zero has.', ['signbit(-0e0)', 'true'], (b, [x]) =>
    b.less(b.reinterpret(x, x.type === 'f32' ? 'i32' : 'i64'), 0),
  ),
];
