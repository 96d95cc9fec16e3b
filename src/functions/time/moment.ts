import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import type { SqlType } from '../../types/sql-type.ts';
import type { FunctionSettings } from '../binding.ts';
import { dateOfTimestamp, timeOfTimestamp } from './timestamps.ts';
import { Zone } from './zone.ts';

/** What the calendar and the clock show for a finite value of any type but INTERVAL. */
export interface Moment {
  readonly date: Register;
  /** Microseconds since midnight. */
  readonly time: Register;
  /** Seconds east of UTC. */
  readonly offset: Register;
  /** The value itself, where it counts microseconds. */
  readonly instant?: Register;
}

export function momentOf(b: Builder, type: SqlType, value: Register, settings: FunctionSettings): Moment {
  const zero = b.zero('i32');
  if (type.id === 'DATE') return { date: value, time: b.zero('i64'), offset: zero };
  if (type.id === 'TIME') return { date: zero, time: value, offset: zero, instant: value };
  const zone = Zone.of(b, type, settings);
  const local = zone.localOf(value);
  return {
    date: dateOfTimestamp(b, local),
    time: timeOfTimestamp(b, local),
    offset: zone.offsetAt(value),
    instant: value,
  };
}
