import { operationOf, type Register } from '../bytecode/graph.ts';
import { ARGUMENT_SLOT, ARGUMENT_WIDTH } from '../bytecode/program.ts';
import { columnsIn, type Expression, expressionKey, staysInPlace } from '../plan/expression.ts';
import { machineType } from '../types/sql-type.ts';
import { isNullable, type Value } from '../types/value.ts';
import { evaluatePerEntry } from './dictionary.ts';
import { lowerIn } from './expressions.ts';
import { isLongList, lookUpInList } from './in-list.ts';
import { type Generation, Stream } from './stream.ts';
import { traitsOf } from './traits.ts';

/** Has the set-up pipeline work out a value, and leave it in two arguments: its data, and after that its validity. */
export function computeIntoArguments(
  generation: Generation,
  expression: Expression,
  argument: number,
  withValidity: boolean,
): Value {
  generation.setup ??= Stream.ofRows(generation, 'constants', 1)[0];
  const { setup } = generation;
  const { b } = setup;
  const value = lowerIn({ b, column: ({ column }) => setup.get(column) }, expression);
  b.store(b.base(ARGUMENT_SLOT), argument * ARGUMENT_WIDTH, b.keep(value.data));
  if (withValidity) b.store(b.base(ARGUMENT_SLOT), (argument + 1) * ARGUMENT_WIDTH, value.valid);
  return value;
}

/** Calls on parameters alone run once, and not for each row. */
function computeOnce({ b, generation }: Stream, expression: Expression): Value {
  const { type } = expression;
  const [data, valid] = ([machineType(type), 'bool'] as const).map((machine) =>
    generation.program.argument({ type: machine, value: () => null }),
  );
  const value = computeIntoArguments(generation, expression, data, true);
  return {
    type,
    data: b.emit('argument', machineType(type), [], [data]),
    valid: isNullable(value) ? b.emit('argument', 'bool', [], [valid]) : b.true,
  };
}

function precompute(stream: Stream, expression: Expression, conditional: boolean): Value | undefined {
  const columns = columnsIn(expression);
  if (columns.size === 1) return evaluatePerEntry(stream, expression, [...columns][0]);
  const repeats = stream.mostRows === undefined || stream.mostRows > 1n;
  if (columns.size > 0 || !repeats || staysInPlace(expression)) return undefined;
  const { calls, mayFail } = traitsOf(stream, expression);
  return calls && !(conditional && mayFail) ? computeOnce(stream, expression) : undefined;
}

const keyUnder = (guard: Register, call: Expression) => `${guard.id} ${expressionKey(call)}`;

/** The result of an equal external call that was made for all the rows that count now. */
function recall({ b, precomputed }: Stream, call: Expression): Value | undefined {
  const guards = new Set([b.true, b.guard]);
  for (const guard of guards) {
    const known = precomputed.get(keyUnder(guard, call));
    if (known) return known;
    const operation = operationOf(guard);
    if (operation?.opcode === 'and') for (const wider of operation.operands) guards.add(wider);
  }
  return undefined;
}

/** The value of an expression for the rows of a stream. */
export function lower(stream: Stream, expression: Expression): Value {
  return lowerIn(
    {
      b: stream.b,
      column: ({ column }) => stream.get(column),
      remember: (call, value) => stream.precomputed.set(keyUnder(stream.b.guard, call), value),
      shortcut(part, conditional) {
        if (part.kind === 'call' && part.binding.external) return recall(stream, part);
        const known = stream.precomputed.size > 0 ? stream.precomputed.get(expressionKey(part)) : undefined;
        const value = known ?? precompute(stream, part, conditional);
        if (value && !known) stream.precomputed.set(expressionKey(part), value);
        return (
          value ??
          (isLongList(part) ? lookUpInList(stream, lower(stream, part.args[0]), part.args.slice(1)) : undefined)
        );
      },
    },
    expression,
  );
}

export const lowerAll = (stream: Stream, expressions: readonly Expression[]): Value[] =>
  expressions.map((expression) => lower(stream, expression));
