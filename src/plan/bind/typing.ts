import { bindError, foldName } from '../../catalog/names.ts';
import { type ErrorCode, MorselError, type Span } from '../../errors.ts';
import { bindScalar } from '../../functions/registry.ts';
import type * as ast from '../../sql/ast.ts';
import { canCast, commonType, type Purpose } from '../../types/coercion.ts';
import { typeByName } from '../../types/names.ts';
import {
  BIGINT,
  isIntegral,
  listOf,
  mapOf,
  rangeOf,
  type SqlType,
  sameType,
  structOf,
  typeName,
  VARCHAR,
} from '../../types/sql-type.ts';
import { type Comparison, compare, constant, type Expression } from '../expression.ts';
import type { Binder } from './binder.ts';
import { located, unsupported } from './clause.ts';

/** As in DuckDB. */
const LONGEST_ARRAY = 100_000;

export const bigint = (value: bigint | number): Expression => constant(BIGINT, BigInt(value));
export const text = (binder: Binder, value: string): Expression => binder.literal({ type: 'string', value });

export function bindType(node: ast.TypeName): SqlType {
  const { name, span } = node;
  if (node.children.length === 0) return located(span, () => typeByName(name, node.arguments));
  const children = node.children.map((child) => ({ name: child.name ?? '', type: bindType(child.type) }));
  if (name === 'list') return listOf(children[0].type);
  if (name === 'map') return mapOf(children[0].type, children[1].type);
  if (name === 'array') {
    const problem = "A fixed size is supported only for the whole type of a cast or of a memory table's column.";
    throw unsupported(`${problem} Use a list here, as in INTEGER[].`, span);
  }
  if (name !== 'struct') throw unsupported(`The type ${name.toUpperCase()} is not supported.`, span);
  const repeated = firstRepeat(children.flatMap((child) => child.name || []));
  if (repeated !== undefined) throw bindError(`This struct has two fields named "${repeated}".`, span);
  return structOf(children);
}

/** For the places that take `FLOAT[3]`, which is a list whose length they must check. */
export function bindSizedType(node: ast.TypeName): { type: SqlType; length: number | undefined } {
  if (node.name !== 'array' || node.children.length === 0) return { type: bindType(node), length: undefined };
  const [length] = node.arguments;
  if (length < 1 || length > LONGEST_ARRAY) {
    throw bindError(`An array's size must be from 1 to ${LONGEST_ARRAY}.`, node.span);
  }
  return { type: bindType({ ...node, name: 'list' }), length };
}

export function firstRepeat(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(foldName(name)).size);
}

const scaleOf = (type: SqlType) => (type.id === 'DECIMAL' ? type.scale : isIntegral(type) ? 0 : undefined);

/** A constant that another type holds exactly is relabelled, so that long lists of them cost no casts. */
function relabelled(expression: Expression, type: SqlType): Expression | undefined {
  if (expression.kind !== 'constant') return undefined;
  if (expression.value === null) return constant(type, null);
  const [from, to] = [scaleOf(expression.type), scaleOf(type)];
  if (from === undefined || to === undefined || from > to || typeof expression.value !== 'bigint') return undefined;
  const value = expression.value * 10n ** BigInt(to - from);
  const { min, max } = rangeOf(type);
  return value >= min && value <= max ? constant(type, value) : undefined;
}

const holdsTimestamps = (type: SqlType): boolean =>
  type.id === 'LIST' ? holdsTimestamps(type.element) : type.id === 'TIMESTAMP';

/** Whether the timestamps of an expression all come from Date parameters, which are instants written in UTC. */
export function comesFromDates({ kind, type, args }: Expression): boolean {
  if (!holdsTimestamps(type)) return false;
  const origins = args.filter((argument) => holdsTimestamps(argument.type));
  return kind === 'parameter' || (origins.length > 0 && origins.every(comesFromDates));
}

export function cast(binder: Binder, operand: Expression, type: SqlType, span?: Span, orNull = false): Expression {
  if (sameType(operand.type, type)) return operand;
  binder.castListeners.get(operand)?.(type);
  if (!canCast(operand.type, type, 'explicit')) {
    if (orNull) return constant(type, null);
    throw bindError(`${typeName(operand.type)} cannot be cast to ${typeName(type)}.`, span);
  }
  const settings = comesFromDates(operand) ? { ...binder.settings, timeZone: 'UTC' } : binder.settings;
  return relabelled(operand, type) ?? { kind: 'cast', orNull, settings, type, args: [operand], span };
}

export function commonTypeOf(binder: Binder, operands: readonly Expression[], purpose: Purpose): SqlType | undefined {
  const first = operands[0].type;
  if (operands.every((operand) => operand.type === first)) return first;
  return commonType(
    operands.map((operand) => binder.argument(operand)),
    purpose,
  );
}

function mismatch(operands: readonly Expression[], place: string, span: Span | undefined) {
  const names = new Set(operands.flatMap(({ type }) => (type.id === 'NULL' ? [] : typeName(type))));
  return bindError(`${place} cannot mix ${[...names].join(' and ')}. Cast them to one type.`, span);
}

/** The operands, cast to one type. `place` starts the sentence of the error. */
export function unify(
  binder: Binder,
  operands: readonly Expression[],
  purpose: Purpose,
  place: string,
  span: Span | undefined,
): Expression[] {
  const type = commonTypeOf(binder, operands, purpose);
  if (!type) throw mismatch(operands, place, span);
  return operands.map((operand) => cast(binder, operand, type, span));
}

/** `unify` for comparisons in which only literal text is read as another type, since text has an order of its own. */
export function unifyOrdered(binder: Binder, operands: readonly Expression[], place: string, span: Span | undefined) {
  const hasText = operands.some((operand) => operand.type.id === 'VARCHAR' && !binder.isUntyped(operand));
  if (hasText && operands.some(({ type }) => type.id !== 'VARCHAR' && type.id !== 'NULL')) {
    throw mismatch(operands, place, span);
  }
  return unify(binder, operands, 'compare', place, span);
}

export function comparison(binder: Binder, operator: Comparison, left: Expression, right: Expression, span?: Span) {
  const isOrdering = operator !== '<>' && (operator[0] === '<' || operator[0] === '>');
  const [first, second] = isOrdering
    ? unifyOrdered(binder, [left, right], 'A comparison', span)
    : unify(binder, [left, right], 'compare', 'A comparison', span);
  return compare(operator, first, second);
}

/** A struct of two copies of a value doubles its type, so a short text can ask for a huge one. */
const MOST_TYPE_PARTS = 100_000;

function partsOf(type: SqlType): number {
  if (type.id === 'STRUCT') return type.fields.reduce((parts, field) => parts + partsOf(field.type), 1);
  if (type.id === 'MAP') return 1 + partsOf(type.key) + partsOf(type.value);
  return type.id === 'LIST' ? 1 + partsOf(type.element) : 1;
}

/** A call of a scalar function. `names` are those of its arguments, where they have any. */
export function call(
  binder: Binder,
  name: string,
  operands: readonly Expression[],
  span?: Span,
  names?: readonly (string | undefined)[],
): Expression {
  const given = operands.map((operand, at) => binder.argument(operand, names?.[at]));
  const ownNames = () => binder.context.catalog.functions.scalar.names();
  const binding = located(span, () => bindScalar(name, given, { settings: binder.settings, span, ownNames }));
  if (partsOf(binding.returns) > MOST_TYPE_PARTS) {
    throw new MorselError('LIMIT', `This value's type has more than the limit of ${MOST_TYPE_PARTS} parts.`, { span });
  }
  const args = operands.map((operand, at) => cast(binder, operand, binding.parameters[at], span));
  if (binding.varies === 'row') binder.volatileCount++;
  return { kind: 'call', binding, type: binding.returns, args, span };
}

/** Pairs of a condition and its result, and last the result otherwise. The results have one type. */
export const choose = (...args: Expression[]): Expression => ({ kind: 'case', type: args[1].type, args });

export const coalesce = (args: readonly Expression[]): Expression => ({ kind: 'coalesce', type: args[0].type, args });

/** JSON is kept as VARCHAR, but a cast to it checks a text, and prints any other value. */
export function castToJson(binder: Binder, operand: Expression, span: Span | undefined, orNull: boolean): Expression {
  if (operand.type.id !== 'VARCHAR') return call(binder, 'to_json', [operand], span);
  if (!orNull) return call(binder, '$json_check', [operand], span);
  return choose(call(binder, 'json_valid', [operand], span), operand, constant(VARCHAR, null));
}

/** The list, where it has this length. Another fails with the message, or is NULL if there is none. */
export function sized(binder: Binder, list: Expression, length: number, message: string | null, span?: Span) {
  return call(binder, '$sized', [list, bigint(length), constant(VARCHAR, message)], span);
}

export interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
  readonly span?: Span | undefined;
}

/** The value, which fails the query in a row where `failing` is true. */
export function checked(binder: Binder, value: Expression, failing: Expression, failure: Failure): Expression {
  const { code, message, span } = failure;
  return call(binder, '$fail_if', [failing, value, constant(VARCHAR, code), constant(VARCHAR, message)], span);
}
