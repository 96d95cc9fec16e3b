import { MorselError, type Span } from '../../errors.ts';
import { suggestion } from '../../suggestion.ts';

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
  throw new MorselError('CONVERSION', `"${written}" is not a part of a date or time.${suggestion(name, UNITS)}`, { span });
}

export function refuseUnit(unit: Unit, place: string, span: Span | undefined): never {
  throw new MorselError('UNSUPPORTED', `The part "${unit}" is not supported for ${place}`, { span });
}
