import type { Expression } from '../ast.ts';
import { isLiteral } from '../literals.ts';
import type { Cursor } from './cursor.ts';
import { call, castTo } from './nodes.ts';
import { parsePrimary, parseValue } from './primary.ts';

interface Unit {
  readonly singular: string;
  readonly plural: string;
  /** The type that `to_<plural>` takes. */
  readonly countType: string;
}

const unitList: readonly Unit[] = [
  { singular: 'millennium', plural: 'millennia', countType: 'integer' },
  { singular: 'century', plural: 'centuries', countType: 'integer' },
  ...regularUnits('integer', 'decade', 'year', 'quarter', 'month', 'week', 'day'),
  ...regularUnits('bigint', 'hour', 'minute', 'microsecond'),
  ...regularUnits('double', 'second', 'millisecond'),
];

function regularUnits(countType: string, ...names: string[]): Unit[] {
  return names.map((singular) => ({ singular, plural: `${singular}s`, countType }));
}

export const timeUnits: ReadonlyMap<string, Unit> = new Map(
  unitList.flatMap((unit) => [unit.singular, unit.plural].map((name) => [name, unit] as const)),
);

/** `INTERVAL '1 day'`, or INTERVAL, a count and a unit. Undefined where the word is a column's name. */
export function parseInterval(cursor: Cursor): Expression | undefined {
  const { start } = cursor;
  const next = cursor.peek();
  const isSigned = (next.key === '-' || next.key === '+') && timeUnits.has(cursor.peek(3).key);
  if (!isLiteral(next.kind) && next.kind !== 'parameter' && next.key !== '(' && !isSigned) return undefined;
  cursor.advance();
  const count = isSigned ? parseSigned(cursor) : parsePrimary(cursor);
  const unit = timeUnits.get(cursor.token.key);
  if (unit === undefined) {
    if (next.kind !== 'string' && next.kind !== 'parameter') throw cursor.expected('a unit such as DAY or HOUR');
    return castTo('interval', count, cursor.spanFrom(start));
  }
  cursor.advance();
  if (cursor.at('to')) throw cursor.unsupported('An interval with a range of units, such as DAY TO HOUR,');
  const span = cursor.spanFrom(start);
  const fractional = castTo('double', count, span);
  const argument =
    unit.countType === 'double'
      ? fractional
      : castTo(unit.countType, call('trunc', [fractional], 'special', span), span);
  return call(`to_${unit.plural}`, [argument], 'special', span);
}

function parseSigned(cursor: Cursor): Expression {
  const { key, start } = cursor.advance();
  return call(key, [parseValue(cursor)], 'operator', cursor.spanFrom(start));
}
