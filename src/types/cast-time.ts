import { MorselError } from '../errors.ts';
import {
  dateOfTimestamp,
  isFiniteTime,
  keepingInfinity,
  midnightOf,
  TIMESTAMP_DATES,
  timeOfTimestamp,
} from '../functions/time/timestamps.ts';
import type { CastFamily } from './cast.ts';
import { machineType, typeName } from './sql-type.ts';

export const castTime: CastFamily = (b, { type: from, data }, to, { orNull }) => {
  if (from.id === 'TIMESTAMPTZ' || to.id === 'TIMESTAMPTZ')
    throw new MorselError('UNSUPPORTED', `A cast from ${typeName(from)} to ${typeName(to)} is not supported`);
  if (to.id === 'VARCHAR') return b.call(`time.print_${from.id.toLowerCase()}`, [data], 'str');
  if (from.id === 'VARCHAR') {
    const [parsed, valid = b.true] = b.callMany(`time.parse_${to.id.toLowerCase()}`, {
      inputs: [data],
      outputs: orNull ? [machineType(to), 'bool'] : [machineType(to)],
      options: { target: typeName(to) },
    });
    return { data: parsed, valid };
  }
  if (to.id === 'DATE') return keepingInfinity(b, data, (finite) => dateOfTimestamp(b, finite));
  const isFinite = isFiniteTime(b, data);
  const fits = to.id === 'TIME' ? isFinite : b.not(b.and(isFinite, b.outside(data, TIMESTAMP_DATES)));
  if (!orNull) b.fail(b.not(fits), 'CONVERSION', `The ${typeName(from)} is out of range for ${typeName(to)}`);
  const converted = b.under(fits, () =>
    to.id === 'TIME' ? timeOfTimestamp(b, data) : keepingInfinity(b, data, (finite) => midnightOf(b, finite)),
  );
  return { data: converted, valid: orNull ? fits : b.true };
};
