import type { Datum } from '../bytecode/program.ts';
import { columnsIn, type Expression, MIRRORED, staysInPlace } from '../plan/expression.ts';
import type { PhysicalOf } from '../plan/physical.ts';
import type { ScanTest, ScanValue } from '../sources/table-source.ts';
import { isIntegral, isNested, machineType } from '../types/sql-type.ts';
import { computeIntoArguments } from './lower.ts';
import type { Generation } from './stream.ts';

const LONGEST_LIST = 1024;

/** A column, and what it is compared with. */
interface Shape {
  readonly subject: Expression;
  readonly operator: ScanTest['operator'];
  readonly operands: readonly Expression[];
}

/** Casts between integer types keep the value, or fail. */
export function withoutWidening(expression: Expression): Expression {
  const widens =
    expression.kind === 'cast' &&
    !expression.orNull &&
    isIntegral(expression.type) &&
    isIntegral(expression.args[0].type);
  return widens ? withoutWidening(expression.args[0]) : expression;
}

export function fixedValue(expression: Expression): ((parameters: readonly Datum[]) => Datum) | undefined {
  if (expression.kind === 'parameter') return (parameters) => parameters[expression.index];
  return expression.kind === 'constant' && expression.value !== null ? () => expression.value : undefined;
}

const shape = (subject: Expression, operator: Shape['operator'], operands: readonly Expression[] = []): Shape => ({
  subject: withoutWidening(subject),
  operator,
  operands: operands.map(withoutWidening),
});

/** An OR of equalities on one column is an IN. */
function shapeOfAlternatives(alternatives: readonly Expression[]): Shape | undefined {
  const shapes = alternatives.map(shapeOf);
  const subject = shapes[0]?.subject;
  if (subject?.kind !== 'column') return undefined;
  const isAlike = (each: Shape | undefined): each is Shape =>
    each?.operator === 'in' && each.subject.kind === 'column' && each.subject.column.id === subject.column.id;
  return shapes.every(isAlike)
    ? { subject, operator: 'in', operands: shapes.flatMap((each) => each.operands) }
    : undefined;
}

function shapeOf(predicate: Expression): Shape | undefined {
  const [first, ...rest] = predicate.args;
  switch (predicate.kind) {
    case 'compare': {
      const isMirrored = columnsIn(first).size === 0;
      const operator = isMirrored ? MIRRORED[predicate.operator] : predicate.operator;
      if (operator === 'is' || operator === 'is not') return undefined;
      return shape(isMirrored ? rest[0] : first, operator === '=' ? 'in' : operator, isMirrored ? [first] : rest);
    }
    case 'in':
      return shape(first, 'in', rest);
    case 'or':
      return shapeOfAlternatives(predicate.args);
    case 'isNull':
      return shape(first, 'null');
    case 'not':
      return first.kind === 'isNull' ? shape(first.args[0], 'not null') : undefined;
    case 'call':
      return predicate.binding.name === 'starts_with' ? shape(first, 'prefix', rest) : undefined;
    default:
      return undefined;
  }
}

/** What a LIKE pattern has before its first wildcard. */
function literalStart(pattern: Datum): Uint8Array {
  const bytes = Buffer.from(pattern as string | Uint8Array);
  const end = bytes.findIndex((byte) => byte === 0x25 || byte === 0x5f);
  return end < 0 ? bytes : bytes.subarray(0, end);
}

function scanValue(generation: Generation, operand: Expression): ScanValue {
  const type = machineType(operand.type);
  const value = fixedValue(operand);
  const argument = generation.program.argument({ type, value: value ?? (() => null) });
  // Where this comes out NULL no row passes through it, so whatever the argument then holds is safe.
  if (!value) computeIntoArguments(generation, operand, argument, false);
  return { argument, type, value };
}

/** What a source can learn from the predicates of its scan. */
export function testsOf(generation: Generation, plan: PhysicalOf<'scan'>): ScanTest[] {
  const indexOf = (subject: Expression) =>
    subject.kind === 'column' && !isNested(subject.type) && subject.type.id !== 'INTERVAL'
      ? plan.indexes[plan.columns.findIndex(({ id }) => id === subject.column.id)]
      : undefined;

  return plan.predicates.flatMap((predicate): ScanTest[] => {
    if (predicate.kind === 'call' && predicate.binding.name === '~~') {
      const [column, pattern] = [indexOf(predicate.args[0]), fixedValue(predicate.args[1])];
      if (column === undefined || !pattern) return [];
      const value = (parameters: readonly Datum[]) => literalStart(pattern(parameters));
      const argument = generation.program.argument({ type: 'str', value });
      return [{ column, operator: 'prefix', values: [{ argument, type: 'str', value }] }];
    }
    const found = shapeOf(predicate);
    const column = found && indexOf(found.subject);
    if (!found || column === undefined || found.operands.length > LONGEST_LIST) return [];
    if (found.operands.some((operand) => columnsIn(operand).size > 0 || staysInPlace(operand))) return [];
    // Working out a later alternative might fail where the query would never reach it.
    if (found.operands.some((operand) => !fixedValue(operand)) && predicate.kind !== 'compare') return [];
    return [{ column, operator: found.operator, values: found.operands.map((each) => scanValue(generation, each)) }];
  });
}
