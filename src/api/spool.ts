import { cannotWrite, MorselError } from '../errors.ts';
import { locationOf, openNameless } from '../sources/files/nameless.ts';
import type { Activity } from './activity.ts';
import { show } from './options.ts';
import { blameInput } from './tables.ts';

type Chunks = Iterable<unknown> | AsyncIterable<unknown>;

async function* bytesOf(data: unknown): AsyncGenerator<Uint8Array, void> {
  const isIterable = Symbol.asyncIterator in Object(data) || Symbol.iterator in Object(data);
  for await (const chunk of (isIterable && !(data instanceof Uint8Array) ? data : [data]) as Chunks) {
    if (typeof chunk !== 'string' && !(chunk instanceof Uint8Array)) {
      throw new MorselError('INPUT', `With the option format, data must be bytes or text, not ${show(chunk)}.`);
    }
    yield typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
  }
}

/** Lends `use` the bytes as a file, which can be read twice where a guessed type proves wrong, or from its end. */
export async function withSpooled<T>(activity: Activity, data: unknown, use: (path: string) => Promise<T>): Promise<T> {
  const { tempDirectory } = activity.engine;
  const blameDisk = (error: unknown) => Promise.reject(cannotWrite(tempDirectory, error));
  await using file = await openNameless(tempDirectory).catch(blameDisk);
  const path = locationOf(file);
  const chunks = bytesOf(data);
  const next = async () => (await activity.until(chunks.next().catch(blameInput))).value;
  try {
    for (let bytes = await next(); bytes; bytes = await next()) await file.appendFile(bytes).catch(blameDisk);
    return await use(path);
  } catch (error) {
    if (!(error instanceof MorselError) || error.detail.file !== path) throw error;
    throw new MorselError(error.code, error.message.replaceAll(`'${path}'`, 'the data'), { detail: error.detail });
  } finally {
    // The caller's stream may never answer again, so nothing waits for it to close.
    chunks.return().catch(() => undefined);
  }
}
