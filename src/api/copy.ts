import type { Writable } from 'node:stream';
import { MorselError } from '../errors.ts';
import type { Destination, Until } from '../sinks/destinations/destination.ts';
import { openTarget, writeAtomically } from '../sinks/destinations/open.ts';
import { toStream } from '../sinks/destinations/stream.ts';
import type { WriteRequest } from '../sinks/target.ts';
import { isUrl } from '../sources/files/urls.ts';
import type { Run } from '../vm/run.ts';
import type { Activity } from './activity.ts';
import type { PreparedCopy } from './prepare.ts';

/** Where the rows of a query go in the place of its result. With a stream, the path only names it. */
export interface Redirection extends WriteRequest {
  readonly stream?: Writable | undefined;
}

/** Runs a COPY to its end, and only then lets its files be seen. Gives the number of rows. */
export async function executeCopy(activity: Activity, run: Run, { writer }: PreparedCopy, stream?: Writable) {
  const { target } = writer;
  const path = activity.engine.access.permit(target.path);
  if (isUrl(path)) throw new MorselError('UNSUPPORTED', 'COPY cannot write to a URL. Write a file, and upload it.');
  const until: Until = (promise) => activity.until(promise);
  const opening = stream ? Promise.resolve(toStream(stream, until)) : openTarget(path, target, until);
  return writeAtomically(target.path, opening, async (destination: Destination) => {
    try {
      const count = await writer.write(run, destination);
      activity.throwIfCancelled();
      return count;
    } catch (error) {
      activity.hasDelivered ||= destination.hasDelivered;
      throw error;
    }
  });
}
