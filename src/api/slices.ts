import { MorselError } from '../errors.ts';
import type { Activity } from './activity.ts';
import { show } from './options.ts';
import { blameInput } from './tables.ts';

/**
 * Cuts a stream into slices, each of which ends `milliseconds` after its first item, and has `consume` read them in turn.
 * Nothing is read ahead, so the stream is held back meanwhile and may refill a buffer that it has given.
 */
export async function inSlices(
  activity: Activity,
  data: unknown,
  milliseconds: number,
  consume: (slice: AsyncIterable<unknown>) => Promise<void>,
): Promise<void> {
  if (!(Symbol.asyncIterator in Object(data))) {
    throw new MorselError('INPUT', `With the option commitEvery, data must be an async iterable, not ${show(data)}.`);
  }
  const items = (data as AsyncIterable<unknown>)[Symbol.asyncIterator]();
  /** The request that was open as the last slice ended. */
  let pending: Promise<IteratorResult<unknown>> | undefined;

  async function* sliceFrom(first: unknown) {
    const expiry = Promise.withResolvers<undefined>();
    using _ = setTimeout(() => expiry.resolve(undefined), milliseconds);
    const deadline = performance.now() + milliseconds;
    yield first;
    // A stream that never waits gives the timer no turn.
    while (performance.now() < deadline) {
      pending = items.next();
      const step = await Promise.race([pending, expiry.promise]);
      if (!step || step.done) return;
      pending = undefined;
      yield step.value;
    }
  }

  const next = async () => pending ?? items.next();
  try {
    for (;;) {
      const step = await activity.until(next().catch(blameInput));
      pending = undefined;
      if (step.done) return;
      await consume(sliceFrom(step.value));
      activity.releaseRun();
    }
  } catch (error) {
    // The caller's stream may never answer again, so nothing waits for it to close.
    Promise.try(() => items.return?.()).catch(() => undefined);
    throw error;
  }
}
