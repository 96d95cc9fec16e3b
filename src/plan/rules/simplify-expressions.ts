import { BOOLEAN } from '../../types/sql-type.ts';
import {
  and,
  type Comparison,
  conjuncts,
  constant,
  type Expression,
  expressionKey,
  FALSE,
  isTrue,
  mapArguments,
  not,
  or,
  TRUE,
} from '../expression.ts';
import type { Plan } from '../logical.ts';
import { mapExpressions, rewritePlan, update, withoutRepeats } from '../transform.ts';
import { isNullConstant } from '../transform-build.ts';
import { isFixed, isHarmless } from './properties.ts';
import { planRule } from './rule.ts';
import { simplifyComparison, simplifyMembership } from './simplify-comparison.ts';

const NEGATED: Readonly<Record<Comparison, Comparison>> = {
  '=': '<>',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
  is: 'is not',
  'is not': 'is',
};

const isFalse = (expression: Expression): boolean => expression.kind === 'constant' && expression.value === false;

/** Every type is totally ordered, NaN included, so each comparison has an opposite. */
function negate(operand: Expression): Expression {
  switch (operand.kind) {
    case 'constant':
      return operand.value === null ? operand : constant(BOOLEAN, !operand.value);
    case 'not':
      return operand.args[0];
    case 'compare':
      return { ...operand, operator: NEGATED[operand.operator] };
    case 'and':
      return or(operand.args.map(negate));
    case 'or':
      return and(operand.args.map(negate));
    default:
      return not(operand);
  }
}

function simplifyAnd(operands: readonly Expression[]): Expression {
  const parts = operands.flatMap(conjuncts);
  return parts.some(isFalse) ? FALSE : and(withoutRepeats(parts));
}

/** `x = 1 OR x IN (2, 3)` is `x IN (1, 2, 3)`. */
function asMembership(arms: readonly Expression[]): Expression | undefined {
  const [subject] = arms[0].args;
  const fits = (arm: Expression) =>
    (arm.kind === 'in' || (arm.kind === 'compare' && arm.operator === '=')) &&
    arm.args.slice(1).every(isFixed) &&
    expressionKey(arm.args[0]) === expressionKey(subject);
  if (arms.length < 2 || !arms.every(fits)) return undefined;
  return { kind: 'in', type: BOOLEAN, args: [subject, ...withoutRepeats(arms.flatMap((arm) => arm.args.slice(1)))] };
}

/** AND distributes over OR with NULLs too. What can fail stays behind the conjuncts that guard it. */
export function simplifyOr(operands: readonly Expression[]): Expression {
  const flat = operands.flatMap((operand) => (operand.kind === 'or' ? operand.args : [operand]));
  const arms = withoutRepeats(flat.filter((arm) => !isFalse(arm)));
  if (arms.some(isTrue)) return TRUE;
  if (arms.length < 2) return or(arms);
  const isEverywhere = (key: string) => arms.every((arm) => conjuncts(arm).some((part) => expressionKey(part) === key));
  const common = conjuncts(arms[0]).filter((part) => isEverywhere(expressionKey(part)) && isHarmless(part));
  if (common.length === 0) return asMembership(arms) ?? or(arms);
  const keys = new Set(common.map(expressionKey));
  const rest = arms.map((arm) => and(conjuncts(arm).filter((part) => !keys.has(expressionKey(part)))));
  return and([...common, simplifyOr(rest)]);
}

function simplifyCase(expression: Expression): Expression {
  const { args } = expression;
  const kept: Expression[] = [];
  let index = 0;
  for (; index < args.length - 1 && !isTrue(args[index]); index += 2) {
    if (args[index].kind !== 'constant') kept.push(args[index], args[index + 1]);
  }
  kept.push(args[Math.min(index + 1, args.length - 1)]);
  if (kept.length === args.length) return expression;
  return kept.length === 1 ? kept[0] : { ...expression, args: kept };
}

function simplifyCoalesce(expression: Expression): Expression {
  const present = expression.args.filter((argument) => !isNullConstant(argument));
  const last = present.findIndex(isFixed);
  const args = last < 0 ? present : present.slice(0, last + 1);
  if (args.length <= 1) return args[0] ?? constant(expression.type, null);
  return args.length === expression.args.length ? expression : { ...expression, args };
}

function simplifyPart(part: Expression): Expression {
  const { args } = part;
  switch (part.kind) {
    case 'and':
      return simplifyAnd(args);
    case 'or':
      return simplifyOr(args);
    case 'not':
      return negate(args[0]);
    case 'compare':
      return simplifyComparison(part);
    case 'in':
      return simplifyMembership(part);
    case 'isNull':
      return isFixed(args[0]) ? constant(BOOLEAN, isNullConstant(args[0])) : part;
    case 'case':
      return simplifyCase(part);
    case 'coalesce':
      return simplifyCoalesce(part);
    case 'cast':
      return isNullConstant(args[0]) ? constant(part.type, null) : part;
    case 'call':
      return part.binding.strict && args.some(isNullConstant) ? constant(part.type, null) : part;
    case 'subquery':
      return update(part, { plan: simplifyPlan(part.plan) });
    default:
      return part;
  }
}

const simplified = new WeakSet<Expression>();

function simplify(expression: Expression): Expression {
  if (expression.kind === 'column' || isFixed(expression) || simplified.has(expression)) return expression;
  const result = simplifyPart(mapArguments(expression, simplify));
  simplified.add(result);
  return result;
}

const simplifyPlan = (plan: Plan): Plan => rewritePlan(plan, (node) => mapExpressions(node, simplify));

/** Safe because each rewrite gives the same value for every row, NULL included, and fails on no more rows. */
export const simplifyExpressions = planRule({ name: 'simplifyExpressions' }, simplifyPlan);
