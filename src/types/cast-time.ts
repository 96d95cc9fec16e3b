import type { Builder } from '../bytecode/builder.ts';
import type { Register } from '../bytecode/graph.ts';
import { between } from '../functions/time/calendar.ts';
import {
  DAY,
  dateOfTimestamp,
  finiteRange,
  isFiniteTime,
  keepingInfinity,
  midnightOf,
  TIMESTAMP_DATES,
  timeOfTimestamp,
} from '../functions/time/timestamps.ts';
import { Zone } from '../functions/time/zone.ts';
import type { CastFamily } from './cast.ts';
import { machineType, type SqlType, typeName } from './sql-type.ts';

function print(b: Builder, type: SqlType, data: Register, zone: Zone): Register {
  if (type.id !== 'TIMESTAMPTZ') return b.call(`time.print_${type.id.toLowerCase()}`, [data], 'str');
  return b.call('time.print_with_offset', [data, zone.offsetAt(data)], 'str');
}

/** Casts from and to DATE, TIME, TIMESTAMP, TIMESTAMPTZ and INTERVAL. */
export const castTime: CastFamily = (b, { type: from, data }, to, { orNull, settings }) => {
  const [source, target] = [from, to].map((type) => Zone.of(b, type, settings));
  if (to.id === 'VARCHAR') return print(b, from, data, source);
  if (from.id === 'VARCHAR') {
    const [parsed, valid = b.true] = b.callMany(`time.parse_${to.id.toLowerCase()}`, {
      inputs: to.id === 'TIMESTAMPTZ' ? target.parserInputs(data) : [data],
      outputs: orNull ? [machineType(to), 'bool'] : [machineType(to)],
      options: { target: typeName(to) },
    });
    return { data: parsed, valid };
  }

  // A zone's offset must not carry a value past either end of the timestamps.
  const margin = source.isUtc && target.isUtc ? 0n : 1n;
  const dates = between(TIMESTAMP_DATES.min + margin, TIMESTAMP_DATES.max - margin);
  const safe = from.id === 'DATE' ? dates : margin ? between(dates.min * DAY, dates.max * DAY) : finiteRange('i64');
  const isOutside = b.outside(data, safe);
  const fits = b.not(to.id === 'TIME' ? isOutside : b.and(isOutside, isFiniteTime(b, data)));
  if (!orNull) b.fail(b.not(fits), 'CONVERSION', `The ${typeName(from)} is out of range for ${typeName(to)}`);
  const convert = (finite: Register) => {
    const value = b.assume(finite, safe);
    const local = from.id === 'DATE' ? midnightOf(b, value) : source.localOf(value);
    if (to.id === 'DATE') return dateOfTimestamp(b, local);
    return to.id === 'TIME' ? timeOfTimestamp(b, local) : target.instantOf(local);
  };
  const converted = b.under(fits, () => (to.id === 'TIME' ? convert(data) : keepingInfinity(b, data, convert)));
  return { data: converted, valid: orNull ? fits : b.true };
};
