import type { UpdateKind } from '../../bytecode/builder.ts';
import { orderedBits } from '../../bytecode/float-order.ts';
import { isFloat, type Scalar } from '../../bytecode/machine.ts';
import { comparable } from '../../types/compare.ts';
import { BIGINT, BOOLEAN, DOUBLE, isIntegral, machineType, rangeOf, type SqlType } from '../../types/sql-type.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type GenericOverload } from '../define.ts';

/** An aggregate that one opcode folds, from its identity. */
function fold(type: SqlType, combine: UpdateKind, initial: Scalar): AggregateBody {
  return {
    ignoresRepeats: combine === 'and' || combine === 'or',
    declare(state) {
      const read = state.accumulate({
        name: combine,
        combine,
        type: machineType(type),
        initial,
        input: (_, { args }) => args[0].data,
      });
      const seen = state.seen();
      return (b, source) => ({ type, data: b.assume(read(b, source), rangeOf(type)), valid: seen(b, source) });
    },
  };
}

function bitwise(combine: UpdateKind, initial: bigint): GenericOverload<AggregateBody> {
  return {
    signature: '(value integer) → integer',
    resolve(args) {
      const type = args.length === 1 && isIntegral(args[0].type) ? args[0].type : BIGINT;
      return { parameters: [type], returns: type, ...fold(type, combine, initial) };
    },
  };
}

/** The size of `Sketch` in native/runtime/sketch.h, in 16-byte fields. */
const SKETCH_FIELDS = 16;

const declareSketch: AggregateBody['declare'] = (state) => {
  const [offset] = Array.from({ length: SKETCH_FIELDS }, () => state.field('i128'));
  const options = { offset };
  state.onUpdate((b, target, { args }) => {
    const key = comparable(b, args[0]);
    const value = key.type === 'str' ? key : b.convert(isFloat(key.type) ? orderedBits(b, key) : key, 'i128');
    b.effect('sketch.add', { inputs: [target, value], options });
  });
  state.onMerge((b, target, source) => b.effect('sketch.merge', { inputs: [target, source], options }));
  return (b, source) => ({ type: BIGINT, data: b.call('sketch.estimate', [source], 'i64', options), valid: b.true });
};

const NUMBERS = 'FROM (VALUES (6), (3), (NULL)) t(x)';

export const folds: readonly AggregateEntry[] = [
  aggregate('bool_and', {
    doc: 'Whether every value is true.',
    examples: [[`bool_and(x > 3) ${NUMBERS}`, 'false']],
    takes: { value: BOOLEAN },
    returns: BOOLEAN,
    ...fold(BOOLEAN, 'and', 1n),
  }),
  aggregate('bool_or', {
    doc: 'Whether any value is true.',
    examples: [[`bool_or(x > 3) ${NUMBERS}`, 'true']],
    takes: { value: BOOLEAN },
    returns: BOOLEAN,
    ...fold(BOOLEAN, 'or', 0n),
  }),
  aggregate('bit_and', {
    doc: 'The bits that are set in every value.',
    examples: [[`bit_and(x) ${NUMBERS}`, '2']],
    ...bitwise('and', -1n),
  }),
  aggregate('bit_or', {
    doc: 'The bits that are set in any value.',
    examples: [[`bit_or(x) ${NUMBERS}`, '7']],
    ...bitwise('or', 0n),
  }),
  aggregate('bit_xor', {
    doc: 'The bits that are set in an odd number of values.',
    examples: [[`bit_xor(x) ${NUMBERS}`, '5']],
    ...bitwise('xor', 0n),
  }),
  aggregate('product', {
    doc: 'The product.',
    examples: [[`product(x) ${NUMBERS}`, '18.0']],
    takes: { value: DOUBLE },
    returns: DOUBLE,
    ...fold(DOUBLE, 'multiply', 1),
  }),
  aggregate('approx_count_distinct', {
    doc: 'The number of distinct values, to about 6%, in 256 bytes for each group.',
    examples: [[`approx_count_distinct(x) ${NUMBERS}`, '2']],
    signature: '(value ANY) → BIGINT',
    resolve: (args) =>
      args.length === 1
        ? { parameters: [args[0].type], returns: BIGINT, ignoresRepeats: true, declare: declareSketch }
        : undefined,
  }),
];
