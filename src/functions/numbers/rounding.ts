import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { Opcode } from '../../bytecode/opcodes.ts';
import { MorselError } from '../../errors.ts';
import { canCast } from '../../types/coercion.ts';
import { divideRounded, powerOfTen, type Rounding } from '../../types/exact.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  isFloating,
  isIntegral,
  MAX_DECIMAL_PRECISION,
  machineType,
  rangeOf,
  type SqlType,
} from '../../types/sql-type.ts';
import type { Argument } from '../binding.ts';
import { type Lowering, type Overload, type ScalarBody, scalar } from '../define.ts';
import { overflowMessage } from './arithmetic.ts';
import { FLOATS, forEach, INTEGERS, SIGNED, type TypeFamily } from './overloads.ts';

const FLOAT_OPCODES: Readonly<Record<Rounding, Opcode>> = {
  down: 'floor',
  up: 'ceiling',
  zero: 'truncate',
  away: 'round_away',
  even: 'round_even',
};

/** More places than any double has, on either side of the point. */
const MOST_PLACES = 400;

const takesPlaces = (places: Argument): boolean => places.type.id === 'NULL' || isIntegral(places.type);

function constantPlaces(places: Argument): number | undefined {
  const value = places.constant();
  return value === undefined ? undefined : Math.max(-MOST_PLACES, Math.min(Number(value), MOST_PLACES));
}

function roundFloat(b: Builder, x: Register, places: Register, rounding: Rounding): Register {
  const wide = b.convert(x, 'f64');
  const unit =
    places.constant === undefined
      ? b.call('math.pow', [b.constant('f64', 10), b.unary('absolute', b.convert(places, 'f64'))], 'f64')
      : b.constant('f64', Number(`1e${Math.abs(Number(places.constant))}`));
  const round = (value: Register) => b.unary(FLOAT_OPCODES[rounding], value);
  const isFiniteValue = (value: Register) => b.less(b.unary('absolute', value), Infinity);
  const fine = b.divide(round(b.multiply(wide, unit)), unit);
  const coarse = b.select(isFiniteValue(unit), b.multiply(round(b.divide(wide, unit)), unit), 0);
  const isCoarse = b.less(places, 0);
  const keepsValue = b.not(isFiniteValue(b.select(isCoarse, wide, fine)));
  return b.convert(b.select(keepsValue, wide, b.select(isCoarse, coarse, fine)), x.type);
}

/** Rounds away the last `dropped` digits of an integer, and puts `zeros` zeros in their place. */
function roundExact(
  b: Builder,
  x: Register,
  dropped: Register,
  zeros: Register,
  rounding: Rounding,
  type: SqlType,
): Register {
  const unitOf = (digits: Register) => {
    const exponent = b.convert(b.min(b.max(digits, 0), MAX_DECIMAL_PRECISION), 'i32');
    if (exponent.constant !== undefined) return b.constant('i128', powerOfTen(Number(exponent.constant)));
    const table = Array.from({ length: MAX_DECIMAL_PRECISION + 1 }, (_, index) => powerOfTen(index));
    return b.assume(b.call('math.look_up', [exponent], 'i128', table), { min: 1n, max: table[MAX_DECIMAL_PRECISION] });
  };
  const quotient = divideRounded(b, b.convert(x, 'i128'), unitOf(dropped), rounding);
  const kept = b.select(b.greater(dropped, MAX_DECIMAL_PRECISION), 0, quotient);
  const result = b.checked('multiply', kept, unitOf(zeros), overflowMessage('rounding', type), rangeOf(type));
  return b.convert(result, machineType(type));
}

function onDecimal(rounding: Rounding, mostArguments: number): Overload<ScalarBody> {
  return {
    signature: `(x DECIMAL${mostArguments > 1 ? '[, places constant]' : ''}) → DECIMAL`,
    resolve(args, { span }) {
      const [x, placesArgument] = args;
      if (x?.type.id !== 'DECIMAL' || args.length > mostArguments) return undefined;
      if (placesArgument && !takesPlaces(placesArgument)) return undefined;
      const places = placesArgument ? constantPlaces(placesArgument) : 0;
      if (places === undefined) {
        throw new MorselError(
          'BIND',
          'A DECIMAL is rounded to a constant number of places. Cast it to DOUBLE to vary them',
          { span },
        );
      }
      const { precision, scale } = x.type;
      const carries = rounding !== 'zero' && scale === 0 && places < 0;
      const returns = decimal(
        Math.min(precision + Number(carries), MAX_DECIMAL_PRECISION),
        Math.max(0, Math.min(places, scale)),
      );
      return {
        parameters: [x.type, BIGINT].slice(0, args.length),
        returns,
        lower: (b, [value]) =>
          roundExact(b, value, b.constant('i32', scale - places), b.constant('i32', -places), rounding, returns),
      };
    },
  };
}

function toPlaces(family: TypeFamily, rounding: Rounding): Overload<ScalarBody>[] {
  return family.types.map((type) => ({
    signature: `(x ${family.label}, places BIGINT) → ${family.label}`,
    resolve(args) {
      if (args.length !== 2 || !canCast(args[0].type, type, 'implicit') || !takesPlaces(args[1])) return undefined;
      const known = constantPlaces(args[1]);
      const lower: Lowering = (b, [x, given]) => {
        const places = known === undefined ? b.min(b.max(given, -MOST_PLACES), MOST_PLACES) : b.constant('i64', known);
        if (isFloating(type)) return roundFloat(b, x, places, rounding);
        return roundExact(b, x, b.subtract(0, places), b.subtract(0, places), rounding, type);
      };
      return { parameters: [type, BIGINT], returns: type, lower };
    },
  }));
}

const toWhole = (rounding: Rounding) => forEach(FLOATS, ['x'], (b, [x]) => b.unary(FLOAT_OPCODES[rounding], x));

const withPlaces = (integers: TypeFamily, rounding: Rounding): Overload<ScalarBody>[] => [
  ...forEach(integers, ['x'], (_b, [x]) => x),
  ...toWhole(rounding),
  onDecimal(rounding, 2),
  ...toPlaces(integers, rounding),
  ...toPlaces(FLOATS, rounding),
];

export const rounding = [
  scalar('round', {
    total: true,
    doc: 'Rounds to `places` decimal places, by default none, with halves away from zero. Below zero, to tens and so on.',
    examples: [
      ['round(2.5)', '3'],
      ['round(2.567, 2)', '2.57'],
      ['round(1250, -2)', '1300'],
      ['round(2 / 3, 3)', '0.667'],
    ],
    overloads: () => withPlaces(SIGNED, 'away'),
  }),
  scalar('round_even', {
    doc: 'Like `round`, with halves going to the even neighbour.',
    aliases: ['roundbankers'],
    examples: [
      ['round_even(2.5, 0)', '2'],
      ['round_even(0.135, 2)', '0.14'],
    ],
    overloads: () => withPlaces(SIGNED, 'even'),
  }),
  scalar('trunc', {
    total: true,
    doc: 'Rounds toward zero, to `places` decimal places.',
    examples: [
      ['trunc(-2.7)', '-2'],
      ['trunc(2.567, 2)', '2.56'],
    ],
    overloads: () => withPlaces(INTEGERS, 'zero'),
  }),
  scalar('floor', {
    total: true,
    doc: 'Rounds down.',
    examples: [['floor(-9.5)', '-10']],
    overloads: () => [...toWhole('down'), onDecimal('down', 1)],
  }),
  scalar('ceil', {
    total: true,
    doc: 'Rounds up.',
    aliases: ['ceiling'],
    examples: [['ceil(9.1)', '10']],
    overloads: () => [...toWhole('up'), onDecimal('up', 1)],
  }),
  scalar('even', {
    doc: 'Rounds away from zero to an even number.',
    examples: [['even(2.1)', '4.0']],
    takes: { x: DOUBLE },
    returns: DOUBLE,
    lower(b, [x]) {
      const away = (value: Register) => b.select(b.less(x, 0), b.unary('floor', value), b.unary('ceiling', value));
      return b.multiply(away(b.multiply(away(x), 0.5)), 2);
    },
  }),
];
