import type { Sample } from '../ast.ts';
import type { Cursor } from './cursor.ts';
import { parseValue } from './primary.ts';

const METHODS = ['reservoir', 'bernoulli', 'system'] as const;

/** What follows USING SAMPLE or TABLESAMPLE. A method that picks each row by chance takes a percentage. */
export function parseSample(cursor: Cursor): Sample {
  const { start } = cursor;
  let method = cursor.acceptOneOf(...METHODS);
  const isEnclosed = cursor.accept('(');
  const size = parseValue(cursor);
  const written = cursor.acceptOneOf('%', 'percent', 'rows');
  if (isEnclosed) cursor.expect(')');
  if (!method && cursor.accept('(')) {
    method = cursor.expectOneOf(...METHODS);
    if (cursor.at(',')) throw cursor.unsupported('A sample with a seed');
    cursor.expect(')');
  }
  cursor.refuse('repeatable');
  const span = cursor.spanFrom(start);
  const isByChance = method === 'bernoulli' || method === 'system';
  const unit = (written ? written !== 'rows' : isByChance) ? 'percent' : 'rows';
  if (method && isByChance !== (unit === 'percent')) {
    throw cursor.unsupported(`A ${method.toUpperCase()} sample counted in ${unit}`, span);
  }
  return { size, unit, span };
}
