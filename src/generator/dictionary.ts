import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { type Column, columnsIn, type Expression, staysInPlace } from '../plan/expression.ts';
import { constantValue, type DictionaryCoding, isNullable, type Value } from '../types/value.ts';
import { lowerIn, selectValue } from './expressions.ts';
import { lower } from './lower.ts';
import { RowLayout, shapeOf } from './rows.ts';
import { Stream } from './stream.ts';
import { traitsOf } from './traits.ts';

/** One more pipeline pays from about this many rows, and this many rows for each entry. */
const FEWEST_ROWS = 8192;
const FEWEST_ROWS_FOR_ENTRY = 2;

type LookUp = (b: Builder, code: Register) => Value;

function findColumn(expression: Expression): Column {
  return expression.kind === 'column'
    ? expression.column
    : findColumn(expression.args.find((part) => columnsIn(part).size > 0) ?? expression);
}

/** Whether at most one entry passes an equality, or fails an inequality. */
function singlesOut(expression: Expression): boolean | undefined {
  if (expression.kind !== 'compare' || (expression.operator !== '=' && expression.operator !== '<>')) return undefined;
  const sides = expression.args.filter((side) => columnsIn(side).size > 0);
  return sides.length === 1 && sides[0].kind === 'column' ? expression.operator === '=' : undefined;
}

/** Stores the result for each entry. A test of one code or of one word's bits vectorises, where a table would gather. */
function tabulate(entries: Stream, expression: Expression, entry: Register, capacity: number): LookUp {
  const { b } = entries;
  const result = lower(entries, expression);
  const { type } = result;
  const block = (bytes: number) => b.program.state('block', { bytes });
  const isPlainTest = type.id === 'BOOLEAN' && !isNullable(result);
  const equals = singlesOut(expression);

  if (isPlainTest && equals !== undefined) {
    const state = block(4);
    b.serial = true;
    b.under(equals ? result.data : b.not(result.data), () =>
      b.store(b.bind('block.bind', state), 0, b.add(b.convert(entry, 'i32'), 1)),
    );
    return (b, code) => {
      const isThatEntry = b.equal(code, b.subtract(b.load(b.bind('block.bind', state), 0, 'i32'), 1));
      return { type, data: equals ? isThatEntry : b.not(isThatEntry), valid: b.true };
    };
  }
  if (isPlainTest && capacity <= 64) {
    const word = capacity <= 32 ? 'i32' : 'i64';
    const state = block(8);
    b.serial = true;
    b.update('or', b.bind('block.bind', state), 0, b.shiftLeft(b.convert(result.data, word), b.convert(entry, 'i32')));
    return (b, code) => {
      const bit = b.and(b.shiftRightUnsigned(b.load(b.bind('block.bind', state), 0, word), code), 1);
      return { type, data: b.notEqual(bit, 0), valid: b.true };
    };
  }
  const layout = new RowLayout([shapeOf([result])]);
  const state = block(capacity * layout.end);
  layout.store(b, b.address(b.bind('block.bind', state), entry, layout.end), [result]);
  return (b, code) => layout.load(b, b.address(b.bind('block.bind', state), code, layout.end))[0];
}

/**
 * An expression over one dictionary column runs once for each entry, in a pipeline of its own, and rows look their
 * result up. It must not be able to fail, since it also sees entries that no row brings.
 */
export function evaluatePerEntry(stream: Stream, expression: Expression, columnId: number): Value | undefined {
  const input = stream.find(columnId);
  if (input?.coded?.coding.kind !== 'dictionary') return undefined;
  const dictionary: DictionaryCoding = input.coded.coding;
  if (
    stream.expectedRows < Math.max(FEWEST_ROWS, dictionary.capacity * FEWEST_ROWS_FOR_ENTRY) ||
    staysInPlace(expression)
  )
    return undefined;
  const { costly, mayFail } = traitsOf(stream, expression);
  if (!costly || mayFail) return undefined;

  const column = findColumn(expression);
  const entries = new Stream(stream.generation, `dictionary of ${column.name}`, dictionary.capacity);
  const { code, text } = dictionary.scan(entries.b);
  entries.set(column, { type: column.type, data: text, valid: entries.b.true });
  const lookUp = tabulate(entries, expression, code, dictionary.capacity);
  entries.finish('results');

  const { b } = stream;
  const found = lookUp(b, b.convert(input.coded.code, 'i32'));
  if (!isNullable(input)) return found;
  // The result is remembered for the whole pipeline, so it must not depend on the guard of this use.
  const guard = b.guard;
  b.guard = b.true;
  const forNull = lowerIn({ b, column: () => constantValue(b, column.type, null) }, expression);
  b.guard = guard;
  return selectValue(b, input.valid, found, forNull);
}
