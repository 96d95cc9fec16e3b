import { MorselError, type Span } from '../../errors.ts';
import { suggestion } from '../../suggestion.ts';
import { HOUR, MILLISECOND, MINUTE, SECOND } from './timestamps.ts';

/** The parts of a date or time, and their other names. */
const SPELLINGS = {
  millennium: 'mil mils millennia millenniums millenium',
  century: 'c cent centuries',
  decade: 'dec decs decades',
  year: 'y yr yrs years',
  quarter: 'quarters',
  month: 'mon mons months',
  week: 'w weeks weekofyear',
  day: 'd days dayofmonth',
  hour: 'h hr hrs hours',
  minute: 'm min mins minutes',
  second: 's sec secs seconds',
  millisecond: 'ms msec msecs msecond mseconds milliseconds',
  microsecond: 'us usec usecs usecond useconds microseconds',
  dayofweek: 'dow weekday',
  isodow: '',
  dayofyear: 'doy',
  isoyear: '',
  yearweek: '',
  era: '',
  epoch: '',
  julian: 'jd',
  timezone: '',
  timezone_hour: '',
  timezone_minute: '',
} as const;

export type Unit = keyof typeof SPELLINGS;
export const UNITS = Object.keys(SPELLINGS) as readonly Unit[];

export function unitNamed(written: string, span: Span | undefined): Unit {
  const name = written.toLowerCase();
  const unit = UNITS.find((each) => each === name || (name !== '' && SPELLINGS[each].split(' ').includes(name)));
  if (unit) return unit;
  throw new MorselError('CONVERSION', `"${written}" is not a part of a date or time.${suggestion(name, UNITS)}`, {
    span,
  });
}

export function refuseUnit(unit: Unit, place: string, span: Span | undefined): never {
  throw new MorselError('UNSUPPORTED', `The part "${unit}" is not supported for ${place}`, { span });
}

/** A unit as a length of time. It is counted in one field of an interval. */
export interface Length {
  readonly field: 'months' | 'days' | 'microseconds';
  readonly count: bigint;
}

const months = (count: bigint): Length => ({ field: 'months', count });
const days = (count: bigint): Length => ({ field: 'days', count });
const microseconds = (count: bigint): Length => ({ field: 'microseconds', count });

export const LENGTHS = {
  millennium: months(12_000n),
  century: months(1200n),
  decade: months(120n),
  year: months(12n),
  isoyear: months(12n),
  quarter: months(3n),
  month: months(1n),
  week: days(7n),
  yearweek: days(7n),
  day: days(1n),
  dayofweek: days(1n),
  isodow: days(1n),
  dayofyear: days(1n),
  julian: days(1n),
  hour: microseconds(HOUR),
  minute: microseconds(MINUTE),
  second: microseconds(SECOND),
  epoch: microseconds(SECOND),
  millisecond: microseconds(MILLISECOND),
  microsecond: microseconds(1n),
} as const satisfies Partial<Record<Unit, Length>>;

const hasLength = (unit: Unit): unit is keyof typeof LENGTHS => unit in LENGTHS;

export const lengthOf = (unit: Unit, place: string, span: Span | undefined): Length =>
  hasLength(unit) ? LENGTHS[unit] : refuseUnit(unit, place, span);
