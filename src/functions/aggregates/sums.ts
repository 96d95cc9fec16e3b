import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { contains, FULL_RANGE, hull, type Range } from '../../bytecode/machine.ts';
import { productRange } from '../../bytecode/ranges.ts';
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimal,
  HUGEINT,
  isFloating,
  isIntegral,
  MAX_DECIMAL_PRECISION,
  rangeOf,
  type SqlType,
  typeName,
} from '../../types/sql-type.ts';
import { scaledInteger, type Value } from '../../types/value.ts';
import type { AggregateRow, FieldReader, StateDeclaration } from '../aggregate-binding.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type Signature, scalar } from '../define.ts';

type Input = (b: Builder, row: AggregateRow) => Register;

/** A sum that could leave 128 bits checks every addition. */
function checkedSum(state: StateDeclaration, input: Input): FieldReader {
  const offset = state.field('i128');
  const add = (b: Builder, target: Register, value: Register) => {
    b.fail(
      b.binary('add_overflows', b.update('add', target, offset, value), value),
      'OVERFLOW',
      'A sum does not fit in 128 bits; cast its argument to DOUBLE',
    );
  };
  state.onUpdate((b, target, row) => add(b, target, b.convert(input(b, row), 'i128')));
  state.onMerge((b, target, source) => add(b, target, b.load(source, offset, 'i128')));
  return (b, source) => b.load(source, offset, 'i128');
}

/** The exact sum of integers in a range, kept in 64 bits where the number of rows proves that enough. */
function exactSum(state: StateDeclaration, range: Range, input: Input): FieldReader {
  const total = productRange(range, { min: 0n, max: state.mostRows });
  if (!contains(FULL_RANGE.i128, total)) return checkedSum(state, input);
  const type = contains(FULL_RANGE.i64, total) ? 'i64' : 'i128';
  const read = state.accumulate({
    name: 'sum',
    combine: 'add',
    type,
    input: (b, row) => b.convert(input(b, row), type),
  });
  return (b, source) => b.assume(read(b, source), total);
}

/** The sum of the first argument, and the power of ten to divide it by. Doubles that are coded stay integers. */
function sumOf(state: StateDeclaration): { read: FieldReader; scale: number } {
  const [{ type, coding, range }] = state.args;
  if (coding?.kind === 'scaled') {
    const input: Input = (b, { args: [{ coded }] }) => (coded ? scaledInteger(b, coded.code) : b.constant('i32', 0));
    return { read: exactSum(state, hull(range, { min: 0n, max: 0n }), input), scale: coding.scale };
  }
  const input: Input = (_, { args }) => args[0].data;
  if (isFloating(type))
    return { read: state.accumulate({ name: 'sum', combine: 'add', type: 'f64', input }), scale: 0 };
  return { read: exactSum(state, range, input), scale: type.id === 'DECIMAL' ? type.scale : 0 };
}

/** Exact types are summed as they are, and everything else as DOUBLE. */
function summandType(type: SqlType): SqlType {
  return isIntegral(type) || type.id === 'DECIMAL' || type.id === 'BOOLEAN'
    ? type
    : type.id === 'NULL'
      ? BIGINT
      : DOUBLE;
}

function sumBody(type: SqlType): Signature & AggregateBody {
  const returns =
    type.id === 'DOUBLE' ? DOUBLE : type.id === 'DECIMAL' ? decimal(MAX_DECIMAL_PRECISION, type.scale) : HUGEINT;
  return {
    parameters: [type],
    returns,
    declare(state) {
      const { read, scale } = sumOf(state);
      const seen = state.seen();
      return (b, source): Value => {
        const [sum, valid] = [read(b, source), seen(b, source)];
        if (returns.id === 'DOUBLE')
          return {
            type: returns,
            data: scale === 0 ? b.convert(sum, 'f64') : b.divide(b.convert(sum, 'f64'), 10 ** scale),
            valid,
          };
        const wide = b.convert(sum, 'i128');
        b.fail(
          b.outside(wide, rangeOf(returns)),
          'OVERFLOW',
          `A sum does not fit in ${typeName(returns)}; cast its argument to DOUBLE`,
        );
        return { type: returns, data: b.assume(wide, rangeOf(returns)), valid };
      };
    },
  };
}

function mean(b: Builder, sum: Register, count: Register, scale: number): Register {
  return b.divide(b.convert(sum, 'f64'), b.multiply(b.convert(count, 'f64'), 10 ** scale));
}

export const meanOfSum = scalar('$mean', {
  total: true,
  doc: 'Gives what `avg` would, to the last bit, from a sum and a count.',
  examples: [],
  signature: '(sum number, count HUGEINT) → DOUBLE',
  resolve: ([{ type }]) => ({
    parameters: [type, HUGEINT],
    returns: DOUBLE,
    lower: (b, [sum, count]) => mean(b, sum, count, type.id === 'DECIMAL' ? type.scale : 0),
  }),
});

function averageBody(type: SqlType): Signature & AggregateBody {
  return {
    parameters: [type],
    returns: DOUBLE,
    declare(state) {
      const { read, scale } = sumOf(state);
      const [count, seen] = [state.count(), state.seen()];
      return (b, source) => ({
        type: DOUBLE,
        data: mean(b, read(b, source), count(b, source), scale),
        valid: seen(b, source),
      });
    },
  };
}

const declareCount: AggregateBody['declare'] = (state) => {
  const count = state.count();
  return (b, source) => ({ type: BIGINT, data: count(b, source), valid: b.true });
};

export const sums: readonly AggregateEntry[] = [
  aggregate('count_star', {
    doc: 'The number of rows. `count(*)` is its usual spelling.',
    examples: [['count(*) FROM (VALUES (1), (NULL)) t(x)', '2']],
    takes: {},
    returns: BIGINT,
    declare: declareCount,
  }),
  aggregate('count', {
    doc: 'The number of values that are not NULL.',
    examples: [['count(x) FROM (VALUES (1), (NULL)) t(x)', '1']],
    signature: '(value ANY) → BIGINT',
    resolve: (args) =>
      args.length <= 1
        ? { parameters: args.map(({ type }) => type), returns: BIGINT, declare: declareCount }
        : undefined,
  }),
  aggregate('count_if', {
    doc: 'The number of true values.',
    aliases: ['countif'],
    examples: [['count_if(x > 1) FROM (VALUES (1), (2), (NULL)) t(x)', '1']],
    takes: { condition: BOOLEAN },
    returns: HUGEINT,
    declare: (state) => sumBody(BOOLEAN).declare(state),
  }),
  aggregate('sum', {
    doc: 'The sum, which is exact for integers and decimals.',
    examples: [
      ['sum(x) FROM (VALUES (9223372036854775807), (1)) t(x)', '9223372036854775808'],
      ['sum(x) FROM (VALUES (1.5), (2.25)) t(x)', '3.75'],
      ['sum(x) FROM (VALUES (1)) t(x) WHERE x > 1', null],
    ],
    signature: '(value number) → HUGEINT, DECIMAL or DOUBLE',
    resolve: (args) => (args.length === 1 ? sumBody(summandType(args[0].type)) : undefined),
  }),
  aggregate('avg', {
    doc: 'The mean.',
    aliases: ['mean'],
    examples: [['avg(x) FROM (VALUES (1), (2), (NULL)) t(x)', '1.5']],
    signature: '(value number) → DOUBLE',
    resolve: (args) => (args.length === 1 ? averageBody(summandType(args[0].type)) : undefined),
  }),
];
