import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { FULL_RANGE, hasRange, isFloat, type Machine, narrowestMachine, type Scalar } from '../../bytecode/machine.ts';
import { comparable } from '../../types/compare.ts';
import { isNested, machineType } from '../../types/sql-type.ts';
import { codedValue, type Value } from '../../types/value.ts';
import type { AggregateRow, StateDeclaration } from '../aggregate-binding.ts';
import { type AggregateBody, type AggregateEntry, aggregate, type GenericOverload } from '../define.ts';

type Direction = 'min' | 'max';
type Finalizer = ReturnType<AggregateBody['declare']>;

/** What every value beats or equals. */
function worstOf(direction: Direction, type: Machine): Scalar {
  if (isFloat(type)) return direction === 'min' ? Number.NaN : Number.NEGATIVE_INFINITY;
  return direction === 'min' ? FULL_RANGE[type].max : FULL_RANGE[type].min;
}

/** Numbers take one field, and codes of doubles stay codes. */
function declareNumber(state: StateDeclaration, direction: Direction): Finalizer {
  const [{ type, coding, range }] = state.args;
  const machine = machineType(type);
  const field = coding || (hasRange(machine) && machine !== 'bool') ? narrowestMachine(range) : machine;
  const input = (b: Builder, { args: [value] }: AggregateRow) =>
    b.convert(coding ? (value.coded?.code ?? b.false) : value.data, field);
  const read = state.accumulate({
    name: direction,
    combine: direction,
    type: field,
    initial: worstOf(direction, field),
    input,
  });
  const seen = state.seen();
  return (b, source) => {
    const [best, valid] = [b.assume(read(b, source), range), seen(b, source)];
    return coding ? codedValue(b, type, coding, best, valid) : { type, data: b.convert(best, machine), valid };
  };
}

export interface Contest {
  readonly direction: Direction;
  /** The machine type of the rank. */
  readonly rankType: Machine;
  rank(b: Builder, row: AggregateRow): Register;
  /** Whether the first argument is the rank itself, and so needs no field of its own. */
  readonly valueIsRank?: boolean;
}

/**
 * Keeps the first argument of the row with the best rank; of rows that tie, the first that a task sees. An update gives
 * the field as it was before its row, which is what lets each row know that it won, in any tier.
 */
export function declareWinner(state: StateDeclaration, { direction, rankType, rank, valueIsRank }: Contest): Finalizer {
  const [{ type }] = state.args;
  const machine = machineType(type);
  const bestOffset = state.field(rankType);
  const valueOffset = valueIsRank ? bestOffset : state.field(machine);
  const rooms = new Map<number, number>();
  if (rankType === 'str') rooms.set(bestOffset, state.field('i64'));
  if (machine === 'str' && !valueIsRank) rooms.set(valueOffset, state.field('i64'));
  const own = (b: Builder, target: Register, offset: number) =>
    b.effect('text.own', { inputs: [target], options: { offset, room: rooms.get(offset) } });
  const [validOffset, takenOffset] = [state.field('bool'), state.field('bool')];
  const beats = (b: Builder, challenger: Register, holder: Register) =>
    direction === 'min' ? b.less(challenger, holder) : b.less(holder, challenger);

  const offer = (b: Builder, target: Register, offered: Register, value: Pick<Value, 'data' | 'valid'>) => {
    const isFirst = b.not(b.update('or', target, takenOffset, b.true));
    b.under(isFirst, () => b.store(target, bestOffset, offered));
    const wins = b.or(isFirst, beats(b, offered, b.update(direction, target, bestOffset, offered)));
    b.under(wins, () => {
      if (!valueIsRank) b.store(target, valueOffset, value.data);
      b.store(target, validOffset, value.valid);
      if (offered.transient) own(b, target, bestOffset);
      if (!valueIsRank && value.data.transient) own(b, target, valueOffset);
    });
  };
  const load = (b: Builder, source: Register) => ({
    type,
    data: b.load(source, valueOffset, machine),
    valid: b.load(source, validOffset, 'bool'),
  });
  state.onUpdate((b, target, row) => offer(b, target, rank(b, row), row.args[0]));
  state.onMerge((b, target, source) =>
    b.under(b.load(source, takenOffset, 'bool'), () =>
      offer(b, target, b.load(source, bestOffset, rankType), load(b, source)),
    ),
  );
  return load;
}

function extreme(direction: Direction): GenericOverload<AggregateBody> {
  return {
    signature: '(value T) → T',
    resolve(args) {
      if (args.length !== 1) return undefined;
      const [{ type }] = args;
      const valueIsRank = type.id !== 'INTERVAL' && !isNested(type);
      const contest: Contest = {
        direction,
        valueIsRank,
        rankType: machineType(type),
        rank: (b, row) => comparable(b, row.args[0]),
      };
      const isNumber = valueIsRank && machineType(type) !== 'str';
      return {
        parameters: [type],
        returns: type,
        ignoresRepeats: true,
        declare: (state) => (isNumber ? declareNumber(state, direction) : declareWinner(state, contest)),
      };
    },
  };
}

function byArgument(direction: Direction, skipsNullIn: readonly number[]): GenericOverload<AggregateBody> {
  return {
    signature: '(value T, rank ANY) → T',
    resolve(args) {
      if (args.length !== 2) return undefined;
      const contest: Contest = {
        direction,
        rankType: machineType(args[1].type),
        rank: (b, row) => comparable(b, row.args[1]),
      };
      return {
        parameters: args.map(({ type }) => type),
        returns: args[0].type,
        skipsNullIn,
        ignoresRepeats: true,
        declare: (state) => declareWinner(state, contest),
      };
    },
  };
}

function byPosition(direction: Direction, skipsNullIn: readonly number[]): GenericOverload<AggregateBody> {
  const contest: Contest = { direction, rankType: 'i128', rank: (_, row) => row.ordinal() };
  return {
    signature: '(value T) → T',
    resolve: (args) =>
      args.length === 1
        ? {
            parameters: [args[0].type],
            returns: args[0].type,
            skipsNullIn,
            orderSensitive: true,
            declare: (state) => declareWinner(state, contest),
          }
        : undefined,
  };
}

const PAIRS = "FROM (VALUES ('a', 2), ('b', 1), (NULL, 0), ('c', 3)) t(x, y)";
const GAPS = 'FROM (VALUES (NULL), (2), (3), (NULL)) t(x)';

export const extremes: readonly AggregateEntry[] = [
  aggregate('min', {
    doc: 'The least value.',
    examples: [
      [`min(x) ${PAIRS}`, 'a'],
      [`min(x) ${GAPS}`, '2'],
    ],
    ...extreme('min'),
  }),
  aggregate('max', {
    doc: 'The greatest value.',
    examples: [
      [`max(x) ${PAIRS}`, 'c'],
      [`max(x) ${GAPS}`, '3'],
    ],
    ...extreme('max'),
  }),
  aggregate('arg_min', {
    doc: 'The value in the row with the least rank, of the rows where neither is NULL.',
    aliases: ['argmin', 'min_by'],
    examples: [[`arg_min(x, y) ${PAIRS}`, 'b']],
    ...byArgument('min', [0, 1]),
  }),
  aggregate('arg_max', {
    doc: 'The value in the row with the greatest rank, of the rows where neither is NULL.',
    aliases: ['argmax', 'max_by'],
    examples: [[`arg_max(x, y) ${PAIRS}`, 'c']],
    ...byArgument('max', [0, 1]),
  }),
  aggregate('arg_min_null', {
    doc: 'Like `arg_min`, but the value may be NULL.',
    examples: [[`arg_min_null(x, y) ${PAIRS}`, null]],
    ...byArgument('min', [1]),
  }),
  aggregate('arg_max_null', {
    doc: 'Like `arg_max`, but the value may be NULL.',
    examples: [[`arg_max_null(x, y) ${PAIRS}`, 'c']],
    ...byArgument('max', [1]),
  }),
  aggregate('first', {
    doc: 'The first value, NULL or not.',
    aliases: ['arbitrary'],
    examples: [
      [`first(x) ${GAPS}`, null],
      [`first(x ORDER BY y DESC) ${PAIRS}`, 'c'],
    ],
    ...byPosition('min', []),
  }),
  aggregate('last', {
    doc: 'The last value, NULL or not.',
    examples: [[`last(x) ${PAIRS}`, 'c']],
    ...byPosition('max', []),
  }),
  aggregate('any_value', {
    doc: 'The first value that is not NULL.',
    examples: [[`any_value(x) ${GAPS}`, '2']],
    ...byPosition('min', [0]),
  }),
];
