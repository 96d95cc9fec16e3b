/** The command was called wrongly. */
export class UsageError extends Error {}

/** Turns any failure of `work` into a wrong call. */
export function asUsage<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

export function wholeNumber(option: string, text: string): number {
  const value = /^\d[\d_]*(e\d+)?$/.test(text) ? Number(text.replaceAll('_', '')) : 0;
  if (value >= 1 && Number.isSafeInteger(value)) return value;
  throw new UsageError(`${option} takes a whole number from 1, not '${text}'.`);
}
