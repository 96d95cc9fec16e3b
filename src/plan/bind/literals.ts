import type { Datum } from '../../bytecode/program.ts';
import { MorselError } from '../../errors.ts';
import type { Literal } from '../../sql/ast.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  HUGEINT,
  INTEGER,
  MAX_DECIMAL_PRECISION,
  rangeOf,
  sameType,
  VARCHAR,
} from '../../types/sql-type.ts';
import type { ParameterId, ParameterSlot, TypedValue } from './bound.ts';

const INTEGER_TYPES = [INTEGER, BIGINT, HUGEINT].map((type) => ({ type, ...rangeOf(type) }));

/** A literal's type and machine value. A minus sign counts as part of a number. */
export function literalValue({ type, value: digits }: Literal, negated = false): TypedValue {
  if (type === 'string') return { type: VARCHAR, value: digits };
  const signed = (magnitude: bigint) => (negated ? -magnitude : magnitude);
  if (type === 'integer') {
    const value = signed(BigInt(digits));
    const fitting = INTEGER_TYPES.find(({ min, max }) => value >= min && value <= max);
    if (fitting) return { type: fitting.type, value };
    const message = 'This integer is too large for HUGEINT, the widest type. Add e0 to it for the nearest DOUBLE.';
    throw new MorselError('OVERFLOW', message);
  }
  if (type === 'decimal' && digits.length - 1 <= MAX_DECIMAL_PRECISION) {
    const [whole, fraction] = digits.split('.');
    return { type: decimal(digits.length - 1, fraction.length), value: signed(BigInt(whole + fraction)) };
  }
  return { type: DOUBLE, value: negated ? -Number(digits) : Number(digits) };
}

/** The parameters of one run, or undefined where a value is not of the kind that the plan was made for. */
export function slotValues(
  slots: readonly ParameterSlot[],
  literals: readonly Literal[],
  parameter: (id: ParameterId) => TypedValue | undefined,
): Datum[] | undefined {
  const values: Datum[] = [];
  for (const slot of slots) {
    const given = slot.kind === 'literal' ? literalValue(literals[slot.index], slot.negated) : parameter(slot.id);
    if (!given || given.value === null || !sameType(given.type, slot.type)) return undefined;
    if (!slot.conditions.every((holds) => holds(given.value))) return undefined;
    values.push(given.value);
  }
  return values;
}
