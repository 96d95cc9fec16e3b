import type { Writable } from 'node:stream';
import { MorselError } from '../errors.ts';
import type { Destination, Until } from '../sinks/destinations/destination.ts';
import { openTarget, writeAtomically } from '../sinks/destinations/open.ts';
import { toStream } from '../sinks/destinations/stream.ts';
import type { WriteRequest } from '../sinks/target.ts';
import { isFlight, isS3, isUrl, shownPath } from '../sources/files/urls.ts';
import type { Run } from '../vm/run.ts';
import type { Activity } from './activity.ts';
import type { PreparedCopy } from './prepare.ts';

/** Where the rows of a query go in the place of its result. With a stream, the path only names it. */
export interface Redirection extends WriteRequest {
  readonly stream?: Writable | undefined;
}

/** Runs a COPY to its end, and only then lets its files be seen. Gives the number of rows. */
export async function executeCopy(
  activity: Activity,
  run: Run,
  { writer, distribution }: PreparedCopy,
  stream?: Writable,
) {
  const { target } = writer;
  const path = stream ? target.path : activity.access.permit(target.path);
  if (isUrl(path) && (!(isS3(path) || isFlight(path)) || target.partitioning)) {
    throw new MorselError(
      'UNSUPPORTED',
      'COPY can write to a URL only as one S3 object or one Flight stream. Write files, and upload them.',
    );
  }
  const until: Until = (promise) => activity.until(promise);
  const open = async () => {
    if (stream) return toStream(stream, until);
    const { options } = activity.engine.files;
    if (isFlight(path)) return (await import('../flight/target.ts')).toFlight(target, options, activity.signal);
    if (!isS3(path)) return openTarget(path, target, until);
    return (await import('../sinks/destinations/s3.ts')).toS3(path, options, activity.signal);
  };
  return writeAtomically(shownPath(target.path), open(), async (destination: Destination) => {
    try {
      const delegated = distribution?.delegate(run, destination.workshop);
      const count = (await writer.write(run, destination)) + (delegated?.() ?? 0);
      activity.throwIfCancelled();
      return count;
    } catch (error) {
      activity.hasDelivered ||= destination.hasDelivered;
      throw error;
    }
  });
}
