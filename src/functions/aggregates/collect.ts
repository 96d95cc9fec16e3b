import type { Builder } from '../../bytecode/builder.ts';
import { floatOf, orderedBits } from '../../bytecode/float-order.ts';
import type { Register } from '../../bytecode/graph.ts';
import { isFloat, isNarrowNumber, narrowestMachine } from '../../bytecode/machine.ts';
import type { Spec } from '../../bytecode/program.ts';
import { listOf, machineType, type SqlType } from '../../types/sql-type.ts';
import { codedValue, type Value } from '../../types/value.ts';
import type { AggregateRow, StateDeclaration } from '../aggregate-binding.ts';
import type { AggregateBody } from '../define.ts';

interface CollectOptions {
  readonly ordered: boolean;
  readonly argument?: number;
  /** Set where only so many of the least or greatest values are wanted. The others may then be left out. */
  readonly best?: { readonly limit: bigint; readonly descending: boolean } | undefined;
  /** Set to get the texts joined, in place of their list. */
  readonly separator?: string;
}

/** Up to this many best values are kept by insertion. */
const MOST_BEST = 64n;

/** The field of a state that holds a `Collection` of native/runtime/operators/collection.h. */
function declareCollection(
  state: StateDeclaration,
  routine: string,
  options: Record<string, Spec>,
  inputsOf: (b: Builder, row: AggregateRow) => Register[],
): number {
  const offset = state.field('ptr');
  state.onUpdate((b, target, row) => {
    const inputs = inputsOf(b, row);
    b.effect(routine, { inputs: [target, ...inputs], options: { ...options, offset, stable: !inputs[0].transient } });
  });
  state.onMerge((b, target, source) =>
    b.effect('collect.merge', { inputs: [target, b.load(source, offset, 'ptr')], options: { offset } }),
  );
  return offset;
}

/** Keeps every value of an argument, and gives them as a list, which is NULL if there were none. */
export function collect(state: StateDeclaration, options: CollectOptions): (b: Builder, source: Register) => Value {
  const { ordered, argument = 0, best, separator } = options;
  const { type, nullable } = state.args[argument];
  const machine = machineType(type);
  const keepsBest = best !== undefined && best.limit <= MOST_BEST && (isNarrowNumber(machine) || type.id === 'VARCHAR');
  const layout = { type: machine, ordered, nullable: nullable && !keepsBest };
  const offset = declareCollection(
    state,
    keepsBest ? 'collect.add_best' : 'collect.add',
    { ...layout, ...best },
    (_, row) => {
      const { data, valid } = row.args[argument];
      return [data, valid, ...(ordered ? [row.ordinal()] : [])];
    },
  );
  return (b, source) => ({
    type: separator === undefined ? listOf(type) : type,
    data: b.call('collect.list', [b.load(source, offset, 'ptr')], 'str', { ...layout, separator }),
    valid: b.notEqual(b.load(source, offset, 'i64'), 0),
  });
}

/**
 * Keeps the first argument, a narrow number, as an integer of the same order, and finds the values at `i64` ranks from
 * 0. All aggregates of that argument share the one copy.
 */
export function collectRanks(
  state: StateDeclaration,
): (b: Builder, source: Register, ranks: readonly Register[]) => Register[] {
  const [{ type, coding, range }] = state.args;
  const machine = machineType(type);
  const isBits = isFloat(machine) && !coding;
  const key = isBits ? (machine === 'f32' ? 'i32' : 'i64') : narrowestMachine(range);
  const offset = state.shared('ranks', () =>
    declareCollection(state, 'collect.add', { type: key }, (b, { args: [{ data, coded }] }) => [
      isBits ? orderedBits(b, data) : b.convert(coding ? (coded?.code ?? b.false) : data, key),
      b.true,
    ]),
  );
  return (b, source, ranks) =>
    b
      .callMany('collect.select', { inputs: [b.load(source, offset, 'ptr'), ...ranks], outputs: ranks.map(() => key) })
      .map((found) => {
        if (coding) return codedValue(b, type, coding, found, b.true).data;
        return isBits ? floatOf(b, found, machine) : b.convert(found, machine);
      });
}

/** An aggregate that is a function of the list of its first argument's values, and NULL where there are none. */
export function overList(
  type: SqlType,
  compute: (b: Builder, list: Value) => Register,
  { ordered = false, best }: Partial<CollectOptions> = {},
): AggregateBody {
  return {
    orderSensitive: ordered,
    declare(state) {
      const read = collect(state, { ordered, best });
      return (b, source) => {
        const list = read(b, source);
        return { type, data: b.under(list.valid, () => compute(b, list)), valid: list.valid };
      };
    },
  };
}
