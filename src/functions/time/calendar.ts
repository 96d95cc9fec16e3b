// The Gregorian calendar in core opcodes, after Neri and Schneider. Years start in March inside, so that a leap day
// comes last. Everything is in 32 bits and has no branch, and a date's range decides how many of the steps it needs.
import type { Builder } from '../../bytecode/builder.ts';
import type { Register } from '../../bytecode/graph.ts';
import { contains, type Range } from '../../bytecode/machine.ts';
import { floorDivide, floorRemainder } from './division.ts';

/** Year 0 is 1 BC. Months and days count from 1. */
export interface Civil {
  readonly year: Register;
  readonly month: Register;
  readonly day: Register;
}

const DAYS_PER_ERA = 146_097;
const DAYS_PER_FOUR_YEARS = 1461;
const MARCH_OF_YEAR_0 = -719_468;
const MARCH_OF_1900 = -25_508;
const MILLISECONDS_PER_DAY = 86_400_000;

export const between = (min: bigint | number, max: bigint | number): Range => ({ min: BigInt(min), max: BigInt(max) });

/** From March 1900 to February 2100, every fourth year is a leap year. */
const REGULAR_DATES = between(MARCH_OF_1900, 47_540);
const REGULAR_YEARS = between(1900, 2099);
/** Four times their count from year 0 fits in 32 bits. */
const NEAR_DATES = between(MARCH_OF_YEAR_0, 500_000_000);

function yearOfConstant(date: bigint): number {
  const eras = Math.floor(Number(date) / DAYS_PER_ERA);
  return eras * 400 + new Date((Number(date) - eras * DAYS_PER_ERA) * MILLISECONDS_PER_DAY).getUTCFullYear();
}

const quarterDaysSince = (b: Builder, date: Register, start: number): Register =>
  b.add(b.multiply(date, 4), 3 - 4 * start);

/** The first year of a stretch in which leap years are regular, and the quarter days since its March. */
function regularStretch(b: Builder, date: Register): [firstYear: Register, quarterDays: Register] {
  if (contains(REGULAR_DATES, date.range)) return [b.constant('i32', 1900), quarterDaysSince(b, date, MARCH_OF_1900)];
  const eras = contains(NEAR_DATES, date.range) ? b.zero('i32') : b.divide(date, DAYS_PER_ERA);
  const rest = b.subtract(date, b.multiply(eras, DAYS_PER_ERA));
  const near = eras.constant === 0n ? date : b.assume(rest, between(-DAYS_PER_ERA, DAYS_PER_ERA));
  const quarterDays = quarterDaysSince(b, near, MARCH_OF_YEAR_0);
  const centuries = b.add(b.multiply(eras, 4), floorDivide(b, quarterDays, DAYS_PER_ERA));
  return [b.multiply(centuries, 100), b.or(floorRemainder(b, quarterDays, DAYS_PER_ERA), 3)];
}

export function civilOf(b: Builder, date: Register): Civil {
  const [firstYear, quarterDays] = regularStretch(b, date);
  const fromMarch = b.shiftRight(floorRemainder(b, quarterDays, DAYS_PER_FOUR_YEARS), 2);
  const monthAndDay = b.add(b.multiply(fromMarch, 2141), 197_913);
  const isEarly = b.convert(b.greater(fromMarch, 305), 'i32');
  const year = b.add(b.add(firstYear, floorDivide(b, quarterDays, DAYS_PER_FOUR_YEARS)), isEarly);
  return {
    year: b.assume(year, between(yearOfConstant(date.range.min), yearOfConstant(date.range.max))),
    month: b.assume(b.subtract(b.shiftRight(monthAndDay, 16), b.multiply(isEarly, 12)), between(1, 12)),
    day: b.add(floorDivide(b, b.and(monthAndDay, 0xffff), 2141), 1),
  };
}

/** The date of a day that exists. It has the machine type of the year, and wraps if that cannot hold it. */
export function dateOf(b: Builder, { year, month, day }: Civil): Register {
  const isEarly = b.convert(b.less(month, 3), 'i32');
  const fromMarch = b.assume(b.add(month, b.multiply(isEarly, 12)), between(3, 14));
  const inYear = b.add(b.shiftRight(b.subtract(b.multiply(fromMarch, 979), 2919), 5), day);
  const years = b.subtract(year, b.convert(isEarly, year.type));
  const centuries = contains(REGULAR_YEARS, years.range) ? b.constant(year.type, 20) : floorDivide(b, years, 100);
  const leapDays = b.add(b.subtract(b.shiftRight(years, 2), centuries), b.shiftRight(centuries, 2));
  const rest = b.add(b.add(leapDays, MARCH_OF_YEAR_0 - 1), b.convert(inYear, year.type));
  return b.add(b.multiply(years, 365), rest);
}

export const firstOfMonth = (b: Builder, year: Register, month: Register = b.constant('i32', 1)): Register =>
  dateOf(b, { year, month, day: b.constant('i32', 1) });

export function daysInMonth(b: Builder, { year, month }: Omit<Civil, 'day'>): Register {
  const isRegular = contains(between(1901, 2099), year.range);
  const isCentury = isRegular ? b.false : b.equal(floorRemainder(b, year, 100), 0);
  const isLeap = b.equal(b.and(b.convert(year, 'i32'), b.select(isCentury, 15, 3)), 0);
  const usual = b.or(b.xor(month, b.shiftRight(month, 3)), 30);
  return b.assume(b.select(b.equal(month, 2), b.add(b.convert(isLeap, 'i32'), 28), usual), between(28, 31));
}

/** Days since the last `first` day of a week, where Sunday is 0 and Monday is 1. */
export function daysIntoWeek(b: Builder, date: Register, first: 0 | 1): Register {
  const small = contains(NEAR_DATES, date.range) ? date : b.add(b.remainder(date, 7), 7);
  return floorRemainder(b, b.add(small, 4 - first), 7);
}

export const dayOfYear = (b: Builder, date: Register): Register =>
  b.assume(b.add(b.subtract(date, firstOfMonth(b, civilOf(b, date).year)), 1), between(1, 366));

/** ISO 8601's weeks start on Monday, and belong to the year of their Thursday. */
export function isoWeekOf(b: Builder, date: Register): { year: Register; week: Register } {
  const thursday = b.add(date, b.subtract(3, daysIntoWeek(b, date, 1)));
  return { year: civilOf(b, thursday).year, week: floorDivide(b, b.add(dayOfYear(b, thursday), 6), 7) };
}

/** Months since January of year 0. */
export const monthCount = (b: Builder, { year, month }: Civil): Register =>
  b.add(b.multiply(year, 12), b.subtract(month, 1));

export const monthAt = (b: Builder, count: Register): Omit<Civil, 'day'> => ({
  year: floorDivide(b, count, 12),
  month: b.add(b.convert(floorRemainder(b, count, 12), 'i32'), 1),
});
