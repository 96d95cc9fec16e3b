import { MorselError } from '../errors.ts';
import { UsageError } from './usage.ts';

/** The text for a failure. A closed pipe ends the process instead: its reader has all that it wanted. */
export function describeFailure(error: unknown): string {
  if (((error as Error).cause as NodeJS.ErrnoException | undefined)?.code === 'EPIPE') process.exit();
  if (error instanceof MorselError) return `${error.code} error: ${error.message}`;
  return error instanceof UsageError ? error.message : String((error as Error).stack ?? error);
}
