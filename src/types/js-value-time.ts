import { MorselError } from '../errors.ts';
import type { Integer } from './js-value.ts';

const MICROS_PER_SECOND = 1e6;
const MICROS_PER_HOUR = 3600 * MICROS_PER_SECOND;
const MICROS_PER_DAY = 24 * MICROS_PER_HOUR;
const DAYS_PER_400_YEARS = 146097;
const LATEST_DATE_MILLIS = 8.64e15;
const INFINITE_DATE = 2 ** 31 - 1;
const INFINITE_TIMESTAMP = 2n ** 63n - 1n;

const TWO_DIGITS = Array.from({ length: 100 }, (_, value) => String(value).padStart(2, '0'));

/** Rounds down, so that the remainder is never negative. */
function divide(value: Integer, divisor: number): [quotient: number, remainder: number] {
  const signed = typeof value === 'number' ? value % divisor : Number(value % BigInt(divisor));
  const truncated = typeof value === 'number' ? (value - signed) / divisor : Number(value / BigInt(divisor));
  return signed < 0 ? [truncated - 1, signed + divisor] : [truncated, signed];
}

function fractionText(micros: number): string {
  return micros === 0
    ? ''
    : `.${String(MICROS_PER_SECOND + micros)
        .slice(1)
        .replace(/0+$/, '')}`;
}

/** Years outside 0 to 9999 have a sign and at least six digits, as in `Date.prototype.toISOString`. */
export function dateText(days: number): string {
  if (Math.abs(days) === INFINITE_DATE) return days < 0 ? '-infinity' : 'infinity';
  // Years that begin in March have their leap day last. The first of them here is year 0.
  const shifted = days + 719468;
  const era = Math.floor(shifted / DAYS_PER_400_YEARS);
  const dayOfEra = shifted - era * DAYS_PER_400_YEARS;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36524) | 0) + ((dayOfEra / 146096) | 0);
  const yearOfEra = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - (365 * yearOfEra + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const monthFromMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const day = dayOfYear - (((153 * monthFromMarch + 2) / 5) | 0) + 1;
  const month = ((monthFromMarch + 2) % 12) + 1;
  const year = era * 400 + yearOfEra + (month <= 2 ? 1 : 0);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${String(Math.abs(year)).padStart(sign ? 6 : 4, '0')}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`;
}

export function timeText(micros: number): string {
  const seconds = Math.floor(micros / MICROS_PER_SECOND);
  const minutes = (seconds / 60) | 0;
  const clock = `${TWO_DIGITS[(minutes / 60) | 0]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return clock + fractionText(micros - seconds * MICROS_PER_SECOND);
}

export function timestampText(micros: Integer, zone: '' | 'Z'): string {
  if (micros === INFINITE_TIMESTAMP) return 'infinity';
  if (micros === -INFINITE_TIMESTAMP) return '-infinity';
  const [days, time] = divide(micros, MICROS_PER_DAY);
  return `${dateText(days)}T${timeText(time)}${zone}`;
}

export function timestampDate(micros: Integer): Date {
  // Below 2^53, the quotient never rounds up to the next whole number.
  if (typeof micros === 'number') return new Date(Math.floor(micros / 1000));
  const [millis] = divide(micros, 1000);
  if (Math.abs(millis) <= LATEST_DATE_MILLIS) return new Date(millis);
  const problem = `A Date cannot hold the timestamp ${timestampText(micros, '')}`;
  throw new MorselError('CONVERSION', `${problem}. Use the option timestamps: 'string'.`);
}

/** Each part has its own sign, as in PostgreSQL's ISO 8601 style. */
export function intervalText(months: number, days: number, micros: Integer): string {
  const part = (count: number, unit: string, sign = '') => (count === 0 ? '' : `${sign}${count}${unit}`);
  const date = part(Math.trunc(months / 12), 'Y') + part(months % 12, 'M') + part(days, 'D');
  const sign = micros < 0 ? '-' : '';
  const [hours, withinHour] = divide(micros < 0 ? -micros : micros, MICROS_PER_HOUR);
  const [minutes, withinMinute] = divide(withinHour, 60 * MICROS_PER_SECOND);
  const [seconds, fraction] = divide(withinMinute, MICROS_PER_SECOND);
  const secondsText = withinMinute === 0 ? '' : `${sign}${seconds}${fractionText(fraction)}S`;
  const time = part(hours, 'H', sign) + part(minutes, 'M', sign) + secondsText;
  return time ? `P${date}T${time}` : date ? `P${date}` : 'PT0S';
}
