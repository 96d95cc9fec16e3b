import { isFloating, isIntegral, isNumeric, rangeOf, type SqlType } from '../../types/sql-type.ts';
import { type Expression, type ExpressionOf, isExternal, isVolatile, someExpression } from '../expression.ts';
import type { Plan } from '../logical.ts';
import { expressionsOf, somePlan, usesAny, usesOnly } from '../transform.ts';

const DIVISIONS: ReadonlySet<string> = new Set(['//', '%']);

export const isExact = (type: SqlType): boolean => isIntegral(type) || type.id === 'DECIMAL';
export const scaleOf = (type: SqlType): number => (type.id === 'DECIMAL' ? type.scale : 0);

/** For a cast between exact numbers that loses nothing: what it multiplies the machine value by. */
export function wideningFactor(from: SqlType, to: SqlType): bigint | undefined {
  if (!isExact(from) || !isExact(to) || scaleOf(to) < scaleOf(from)) return undefined;
  const factor = 10n ** BigInt(scaleOf(to) - scaleOf(from));
  const [source, target] = [rangeOf(from), rangeOf(to)];
  return source.min * factor >= target.min && source.max * factor <= target.max ? factor : undefined;
}

const isInstant = ({ id }: SqlType): boolean => id === 'DATE' || id === 'TIMESTAMP' || id === 'TIMESTAMPTZ';

function castCanFail({ args: [{ type: from }], type: to, orNull }: ExpressionOf<'cast'>): boolean {
  if (orNull || from.id === 'NULL' || to.id === 'VARCHAR' || (isInstant(from) && isInstant(to))) return false;
  if (isNumeric(from) && (to.id === 'DOUBLE' || (isFloating(to) && isExact(from)))) return false;
  // The widest DECIMAL is where arithmetic ends up, and a cast to it fails only as overflow does.
  if (isExact(from) && to.id === 'DECIMAL' && to.precision === 38) return false;
  return wideningFactor(from, to) === undefined;
}

function failsItself(expression: Expression): boolean {
  if (expression.kind === 'cast') return castCanFail(expression);
  if (expression.kind !== 'call') return false;
  const { name, total } = expression.binding;
  if (!DIVISIONS.has(name) && !(name === '/' && !isFloating(expression.type))) return !total;
  const divisor = expression.args[1];
  return divisor.kind === 'constant' ? divisor.value === 0n : divisor.kind !== 'parameter';
}

/** Such as `CAST($1 AS DATE)`, which fails for all rows or for none, so that no filter is its guard. */
function isOfRun(expression: Expression): boolean {
  const varies = (part: Expression) =>
    part.kind === 'parameter' || (part.kind === 'call' && part.binding.varies === 'run');
  const raises = expression.kind === 'call' && expression.binding.name === 'error';
  return !raises && !hasColumns(expression) && someExpression(expression, varies);
}

/** Whether some rows make it raise an error, so that it must not see rows that were removed before it. */
export const canFail = (expression: Expression): boolean =>
  someExpression(expression, (part) => failsItself(part) && (!isOfRun(part) || isExternal(part)));

/** Whether it may be evaluated anywhere, on any rows, any number of times. */
export const isHarmless = (expression: Expression): boolean => !isVolatile(expression) && !canFail(expression);

export const hasVolatile = (plan: Plan): boolean => somePlan(plan, (node) => expressionsOf(node).some(isVolatile));

/** A constant or a parameter. */
export const isFixed = ({ kind }: Expression): boolean => kind === 'constant' || kind === 'parameter';

export const hasColumns = (expression: Expression): boolean =>
  someExpression(expression, ({ kind }) => kind === 'column');

export function isEquality(expression: Expression): expression is ExpressionOf<'compare'> {
  return expression.kind === 'compare' && (expression.operator === '=' || expression.operator === 'is');
}

/** An equality that a join could hash. It may go wherever the join goes, even if it can fail. */
export const isJoinKey = (predicate: Expression): boolean =>
  isEquality(predicate) && predicate.args.every(hasColumns) && !isVolatile(predicate);

/** For an equality of something of these columns with something of others: those two, in that order. */
export function keySides(predicate: Expression, ids: ReadonlySet<number>): [Expression, Expression] | undefined {
  if (!isEquality(predicate) || !isJoinKey(predicate)) return undefined;
  const [first, second] = predicate.args;
  if (usesOnly(first, ids) && !usesAny(second, ids)) return [first, second];
  return usesOnly(second, ids) && !usesAny(first, ids) ? [second, first] : undefined;
}

/** Whether the expression is NULL when all these columns are. */
export function propagatesNull(expression: Expression, ids: ReadonlySet<number>): boolean {
  const propagates = (part: Expression) => propagatesNull(part, ids);
  const { args } = expression;
  switch (expression.kind) {
    case 'column':
      return ids.has(expression.column.id);
    case 'constant':
      return expression.value === null;
    case 'call':
      return expression.binding.strict && args.some(propagates);
    case 'compare':
      return expression.operator !== 'is' && expression.operator !== 'is not' && args.some(propagates);
    case 'cast':
    case 'not':
    case 'in':
      return propagates(args[0]);
    case 'and':
    case 'or':
    case 'coalesce':
      return args.every(propagates);
    case 'case':
      return args.every((part, index) => (index % 2 === 0 && index < args.length - 1) || propagates(part));
    default:
      return false;
  }
}

/** Whether the predicate cannot be true when all these columns are NULL. */
export function rejectsNull(predicate: Expression, ids: ReadonlySet<number>): boolean {
  const { kind, args } = predicate;
  if (kind === 'and') return args.some((part) => rejectsNull(part, ids));
  if (kind === 'or') return args.every((part) => rejectsNull(part, ids));
  if (kind === 'not' && args[0].kind === 'isNull') return propagatesNull(args[0].args[0], ids);
  return propagatesNull(predicate, ids);
}

/** Whether the plan never gives two rows. */
export function hasAtMostOneRow(plan: Plan): boolean {
  switch (plan.kind) {
    case 'values':
      return plan.rows.length <= 1;
    case 'aggregate':
      return plan.keys.length === 0 || hasAtMostOneRow(plan.input);
    case 'limit':
      return (plan.count !== undefined && plan.count <= 1) || hasAtMostOneRow(plan.input);
    case 'filter':
    case 'project':
    case 'sort':
    case 'window':
    case 'share':
      return hasAtMostOneRow(plan.input);
    default:
      return false;
  }
}
