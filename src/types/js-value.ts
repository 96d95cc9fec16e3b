/** How SQL values appear in JavaScript. */
export interface ValueOptions {
  /** For integers of 64 bits and more. With `'auto'` they are numbers, and bigints only beyond 2^53. */
  readonly bigints?: 'auto' | 'always' | 'string' | undefined;
  readonly decimals?: 'string' | 'number' | undefined;
  /** A Date holds milliseconds, and a string microseconds. */
  readonly timestamps?: 'date' | 'string' | undefined;
}

/** Up to here, a number holds every integer. */
export const LARGEST_EXACT_INTEGER = 2 ** 53;

/** An integer as a number where that is exact, which is far cheaper than a bigint. */
export type Integer = number | bigint;

export function narrowInteger(value: bigint): Integer {
  return value >= -LARGEST_EXACT_INTEGER && value <= LARGEST_EXACT_INTEGER ? Number(value) : value;
}

export function decimalText(scaled: Integer, scale: number): string {
  if (scale === 0) return String(scaled);
  const digits = String(scaled < 0 ? -scaled : scaled).padStart(scale + 1, '0');
  return `${scaled < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** Exact as doubles. They are parsed because `10 ** n` may be off in the last place. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** The nearest double. */
export function decimalNumber(scaled: Integer, scale: number): number {
  const isExact = typeof scaled === 'number' && scale < POWERS_OF_TEN.length;
  return isExact ? scaled / POWERS_OF_TEN[scale] : Number(`${scaled}e-${scale}`);
}
