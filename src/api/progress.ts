import { MorselError } from '../errors.ts';
import type { Run } from '../vm/run.ts';

/** How far the statement that is running has come. */
export interface Progress {
  /** An estimate, from 0 to below 1. Undefined before the statement runs, and while it reads an input of unknown length. */
  readonly fraction: number | undefined;
  /** Since the query started. */
  readonly elapsedMs: number;
  readonly bytesRead: number;
  readonly peakMemoryBytes: number;
  readonly spilledBytes: number;
}

export type ProgressListener = (progress: Progress) => void;

interface Watched {
  readonly run: Run | undefined;
  cancel(reason: MorselError): void;
}

const INTERVAL_MS = 100;
const NEARLY_DONE = 0.99;
const NO_USAGE = { bytesRead: 0, peakMemoryBytes: 0, spilledBytes: 0 };

/** Calls the listener at intervals, until the timer is cleared. */
export function reportProgress(watched: Watched, listener: ProgressListener): NodeJS.Timeout {
  const started = performance.now();
  const timer = setInterval(() => {
    const { run } = watched;
    const fraction = run?.fractionDone();
    const { bytesRead, peakMemoryBytes, spilledBytes } = run?.statistics ?? NO_USAGE;
    try {
      listener({
        fraction: fraction && Math.min(fraction, NEARLY_DONE),
        elapsedMs: performance.now() - started,
        ...{ bytesRead, peakMemoryBytes, spilledBytes },
      });
    } catch (cause) {
      // Thrown from a timer, it would end the process.
      clearInterval(timer);
      watched.cancel(new MorselError('FUNCTION', 'The onProgress listener threw an error.', { cause }));
    }
  }, INTERVAL_MS);
  return timer.unref();
}
