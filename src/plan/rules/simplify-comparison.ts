import { BOOLEAN, rangeOf, type SqlType } from '../../types/sql-type.ts';
import { compare, constant, type Expression, type ExpressionOf, isNull, MIRRORED, not } from '../expression.ts';
import { isNullConstant } from '../transform-build.ts';
import { isFixed, wideningFactor } from './properties.ts';

const MICROSECONDS_PER_DAY = 86_400_000_000n;

/** What a cast multiplies its operand's machine value by, if that is all it does. */
function factorOf(expression: Expression): bigint | undefined {
  if (expression.kind !== 'cast') return undefined;
  const from = expression.args[0].type;
  if (from.id === 'DATE' && expression.type.id === 'TIMESTAMP') return MICROSECONDS_PER_DAY;
  return wideningFactor(from, expression.type);
}

/** The greatest value of the type that the cast takes to `value` or less, unless that is at the type's ends. */
function quotientOf(value: Expression, factor: bigint, type: SqlType): { floor: bigint; exact: boolean } | undefined {
  if (value.kind !== 'constant' || typeof value.value !== 'bigint') return undefined;
  // Infinite timestamps are the ends of their range, and are no multiple of a day.
  if (type.id === 'DATE' && (value.value >= rangeOf(value.type).max || value.value <= -rangeOf(value.type).max)) {
    return undefined;
  }
  const remainder = ((value.value % factor) + factor) % factor;
  const floor = (value.value - remainder) / factor;
  const { min, max } = rangeOf(type);
  return floor >= min && floor <= max ? { floor, exact: remainder === 0n } : undefined;
}

/**
 * Puts constants on the right, and moves a cast from the other side onto them, which gives scans their bounds. Safe
 * because such a cast keeps order and maps no two values to one: `CAST(n AS DECIMAL) < 2.5` is `n <= 2`.
 */
export function simplifyComparison(comparison: ExpressionOf<'compare'>): Expression {
  const { operator, args } = comparison;
  const [left, right] = args;
  if (isFixed(left) && !isFixed(right)) {
    return simplifyComparison({ ...comparison, operator: MIRRORED[operator], args: [right, left] });
  }
  if (isNullConstant(right)) {
    if (operator === 'is') return isNull(left);
    return operator === 'is not' ? not(isNull(left)) : constant(BOOLEAN, null);
  }
  const factor = right.kind === 'constant' ? factorOf(left) : undefined;
  if (factor === undefined) return comparison;
  const [operand] = left.args;
  const quotient = quotientOf(right, factor, operand.type);
  if (!quotient) return comparison;
  const bound = constant(operand.type, quotient.floor);
  if (quotient.exact) return simplifyComparison({ ...comparison, args: [operand, bound] });
  if (operator === '<' || operator === '<=') return compare('<=', operand, bound);
  return operator === '>' || operator === '>=' ? compare('>', operand, bound) : comparison;
}

export function simplifyMembership(membership: Expression): Expression {
  const [subject, ...items] = membership.args;
  if (items.length === 1) {
    return simplifyComparison({ kind: 'compare', operator: '=', type: BOOLEAN, args: membership.args });
  }
  const factor = factorOf(subject);
  if (factor === undefined) return membership;
  const [operand] = subject.args;
  const args = [operand];
  for (const item of items) {
    const quotient = quotientOf(item, factor, operand.type);
    if (!quotient?.exact) return membership;
    args.push(constant(operand.type, quotient.floor));
  }
  return { ...membership, args };
}
