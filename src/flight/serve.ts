import { Activity } from '../api/activity.ts';
import type { Engine } from '../api/engine.ts';
import { checkOptions, wholeNumber } from '../api/options.ts';
import { listen } from './listener.ts';
import { type FlightServer, type ServeOptions, settle } from './options.ts';
import { Service } from './service.ts';

const DRAIN_MS = 30_000;

/** The server is one of the database's activities, so closing the database closes it too. */
export async function serve(engine: Engine, options: ServeOptions): Promise<FlightServer> {
  const settings = settle(options);
  const service = new Service(engine, settings);
  const activity = new Activity(engine);
  const { signal } = activity;
  activity.begin();
  const listener = await listen(service.handlers, settings).catch((error) => {
    activity.end();
    throw error;
  });
  const close: FlightServer['close'] = async (given = {}) => {
    checkOptions('close()', given, { timeout: wholeNumber(0, 2 ** 31 - 1) });
    await listener.close(given.timeout ?? DRAIN_MS);
    service.clear();
    signal.removeEventListener('abort', closeNow);
    activity.end();
  };
  const closeNow = () => close({ timeout: 0 });
  signal.addEventListener('abort', closeNow);
  if (signal.aborted) await closeNow().then(() => engine.throwIfClosed());
  return {
    url: listener.url,
    port: listener.port,
    // A getter stays out of logs.
    get token() {
      return settings.token;
    },
    close,
    [Symbol.asyncDispose]: () => close(),
  };
}
