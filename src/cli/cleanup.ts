import { rmSync } from 'node:fs';
import { constants } from 'node:os';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

let onStop: (() => void) | undefined;

/** A signal would end the process without running its exit handlers, which remove unfinished files. */
export function exitOnSignals(): void {
  for (const signal of SIGNALS) {
    process.on(signal, () => {
      if (!onStop) process.exit(128 + constants.signals[signal]);
      onStop();
      onStop = undefined;
    });
  }
}

/** Resolves at the next signal, which leaves the process running. One more ends it. */
export const askedToStop = (): Promise<void> =>
  new Promise((resolve) => {
    onStop = resolve;
  });

/** Removes a scratch file or folder once the work ends, however it or the process does. */
export async function removingAfter<T>(path: string, work: () => Promise<T>): Promise<T> {
  const remove = () => rmSync(path, { recursive: true, force: true });
  process.on('exit', remove);
  try {
    return await work();
  } finally {
    remove();
    process.off('exit', remove);
  }
}
