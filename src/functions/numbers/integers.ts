import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { bitLength } from '../../bytecode/machine.ts';
import { BIGINT, HUGEINT, INTEGER, rangeOf, SMALLINT, type SqlType, TINYINT } from '../../types/sql-type.ts';
import { type Example, type Lowering, scalar } from '../define.ts';
import { absolute, overflowMessage } from './arithmetic.ts';
import { forEach, INTEGERS, type TypeFamily } from './overloads.ts';

const PAIR = ['x', 'y'];
const WIDE: TypeFamily = { label: 'integer', types: [BIGINT, HUGEINT] };
const NARROW: TypeFamily = { label: 'integer', types: [TINYINT, SMALLINT, INTEGER, BIGINT] };
const LARGEST_FACTORIAL = 33;

function bitsOf(type: SqlType): number {
  const { min, max } = rangeOf(type);
  return bitLength(max - min);
}

const bitwise = (name: string, opcode: 'and' | 'or' | 'xor', doc: string, example: Example) =>
  scalar(name, {
    doc,
    examples: [example],
    overloads: () =>
      forEach(INTEGERS, PAIR, (b, [x, y], { returns }) => b.assume(b.binary(opcode, x, y), rangeOf(returns))),
  });

function shiftRight(b: Builder, x: Register, distance: Register, type: SqlType): Register {
  const within = { min: 0n, max: BigInt(bitsOf(type) - 1) };
  return b.select(b.outside(distance, within), 0, b.shiftRight(x, b.convert(b.assume(distance, within), 'i32')));
}

const shiftLeft: Lowering = (b, [x, distance], { returns }) => {
  const { max } = rangeOf(returns);
  b.fail(b.or(b.less(x, 0), b.less(distance, 0)), 'OVERFLOW', 'The operands of << must not be negative');
  b.fail(
    b.greater(x, shiftRight(b, b.constant(x.type, max), distance, returns)),
    'OVERFLOW',
    overflowMessage('<<', returns),
  );
  return b.assume(b.shiftLeft(x, b.convert(distance, 'i32')), { min: 0n, max });
};

const countBits: Lowering = (b, [x], { parameters: [type] }) => {
  const bits = bitsOf(type);
  return b.assume(b.unary('count_ones', bits < 32 ? b.and(x, 2 ** bits - 1) : x), { min: 0n, max: BigInt(bits) });
};

function factorials(): bigint[] {
  const table = [1n];
  for (let n = 1; n <= LARGEST_FACTORIAL; n++) table.push(table[n - 1] * BigInt(n));
  return table;
}

export const integers = [
  scalar('gcd', {
    doc: 'The greatest common divisor.',
    aliases: ['greatest_common_divisor'],
    examples: [['gcd(-4, 6)', '2']],
    overloads: () =>
      forEach(WIDE, PAIR, (b, args, { returns }) =>
        absolute(b, b.call('math.gcd', args, args[0].type), returns, 'gcd'),
      ),
  }),
  scalar('lcm', {
    doc: 'The least common multiple.',
    aliases: ['least_common_multiple'],
    examples: [['lcm(-4, 6)', '12']],
    overloads: () =>
      forEach(WIDE, PAIR, (b, [x, y], { returns }) => {
        const share = b.divide(y, b.call('math.gcd', [x, y], x.type));
        return absolute(b, b.checked('multiply', x, share, overflowMessage('lcm', returns)), returns, 'lcm');
      }),
  }),
  scalar('factorial', {
    doc: `The product of the numbers from 1 to \`n\`, which is from 0 to ${LARGEST_FACTORIAL}.`,
    examples: [['factorial(20)', '2432902008176640000']],
    takes: { n: BIGINT },
    returns: HUGEINT,
    lower(b, [n]) {
      const isOutside = b.outside(n, { min: 0n, max: BigInt(LARGEST_FACTORIAL) });
      b.fail(isOutside, 'OVERFLOW', `factorial takes a number from 0 to ${LARGEST_FACTORIAL}. Use gamma(n + 1) beyond`);
      return b.call('math.look_up', [b.convert(n, 'i32')], 'i128', factorials());
    },
  }),
  bitwise('&', 'and', 'Bitwise and.', ['12 & 10', '8']),
  bitwise('|', 'or', 'Bitwise or.', ['12 | 10', '14']),
  bitwise('xor', 'xor', 'Bitwise exclusive or.', ['xor(12, 10)', '6']),
  scalar('~', {
    doc: 'Flips every bit.',
    examples: [
      ['~5', '-6'],
      ['~(5::UTINYINT)', '250'],
    ],
    overloads: () =>
      forEach(INTEGERS, ['x'], (b, [x], { returns }) =>
        rangeOf(returns).min < 0n ? b.not(x) : b.subtract(rangeOf(returns).max, x),
      ),
  }),
  scalar('<<', {
    doc: 'Shifts left. A negative operand or an overflow is an error.',
    examples: [['1 << 10', '1024']],
    overloads: () => forEach(INTEGERS, ['x', 'distance'], shiftLeft),
  }),
  scalar('>>', {
    doc: "Shifts right, keeping the sign. A distance below zero or beyond the type's width gives 0.",
    examples: [['-8 >> 1', '-4']],
    overloads: () =>
      forEach(INTEGERS, ['x', 'distance'], (b, [x, distance], { returns }) => shiftRight(b, x, distance, returns)),
  }),
  scalar('bit_count', {
    doc: 'The number of set bits.',
    examples: [
      ['bit_count(255)', '8'],
      ['bit_count(-1::HUGEINT)', '128', 'DuckDB wraps to -128'],
    ],
    overloads: () => [
      ...forEach(NARROW, ['x'], countBits, TINYINT),
      { takes: { x: HUGEINT }, returns: SMALLINT, lower: countBits },
    ],
  }),
];
