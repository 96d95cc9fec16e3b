import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { MorselError } from '../../../errors.ts';
import { codeOf, unreadable } from '../failures.ts';
import type { HttpOptions } from './options.ts';

/** Asks for a file, or for a range of it such as `bytes=0-99`. It gives a reply of status 200, 206 or 416, or fails. */
export type Transport = (range: string | undefined, signal: AbortSignal) => Promise<Reply>;

export interface Reply {
  readonly status: number;
  readonly contentRange: string | undefined;
  readonly etag: string | undefined;
  readonly lastModified: string | undefined;
  readonly body: IncomingMessage | undefined;
}

/** A failed request, in words that hold no credentials. */
export class RequestFailure extends Error {
  readonly isPassing: boolean;
  readonly patienceMs: number;

  constructor(reason: string, isPassing: boolean, patienceMs = 0) {
    super(reason);
    this.isPassing = isPassing;
    this.patienceMs = patienceMs;
  }
}

const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT_MS = 30_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
const PASSING_STATUSES: ReadonlySet<number> = new Set([408, 429, 500, 502, 503, 504]);
const PASSING_CODES =
  /^(ECONN(RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|EAI_AGAIN|E(HOST|NET)UNREACH|ERR_STREAM_PREMATURE_CLOSE)$/;

export function refusal(status: number, words: string | undefined, retryAfter?: string): RequestFailure {
  const reason = `the server answered ${status}${words ? ` ${words}` : ''}`;
  return new RequestFailure(reason, PASSING_STATUSES.has(status), Number(retryAfter) * 1000 || 0);
}

/** Only an error's code is shown. Its message and its fields may quote the request. */
function asFailure(error: unknown): RequestFailure {
  if (error instanceof RequestFailure) return error;
  const code = codeOf(error) || (error as Error).name;
  return new RequestFailure(`the request failed with ${code}`, PASSING_CODES.test(code));
}

/** One try at a request. */
export interface Attempt {
  /** Aborted also when the server has been silent for too long. */
  readonly signal: AbortSignal;
  /** Says that the server has just been heard from. */
  heard(): void;
}

/** Does the work, and again after a failure that may pass, with growing pauses. */
export async function withRetries<T>(
  path: string,
  { retries = DEFAULT_RETRIES, timeout = DEFAULT_TIMEOUT_MS }: HttpOptions = {},
  signal: AbortSignal,
  work: (attempt: Attempt) => Promise<T>,
  explain = unreadable,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    const control = new AbortController();
    const abort = () => control.abort();
    const timer = setTimeout(abort, timeout);
    signal.addEventListener('abort', abort);
    let failure: RequestFailure;
    try {
      return await work({ signal: control.signal, heard: () => timer.refresh() });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof MorselError) throw error;
      failure = control.signal.aborted
        ? new RequestFailure(`the server was silent for ${timeout} ms`, true)
        : asFailure(error);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
    if (!failure.isPassing || failures >= retries) {
      throw explain(
        path,
        failures > 0 ? `${failure.message}, in the last of ${failures + 1} attempts` : failure.message,
      );
    }
    const pauseMs = Math.max(FIRST_PAUSE_MS * 2 ** failures * (0.5 + Math.random()), failure.patienceMs);
    await sleep(Math.min(pauseMs, LONGEST_PAUSE_MS), undefined, { signal }).catch(() => undefined);
  }
}
