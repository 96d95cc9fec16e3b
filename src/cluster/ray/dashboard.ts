import { harmless } from '../../control-codes.ts';
import { MorselError } from '../../errors.ts';
import { shownPath } from '../../sources/files/urls.ts';

const REQUEST_MS = 10_000;
const MOST_QUOTED = 300;

/** The head does not answer, or answers that it is broken. */
export class HeadLost extends MorselError {}

/** Ray's REST interface for jobs. */
export class Dashboard {
  /** For messages. */
  readonly name: string;
  private readonly url: string;
  readonly #token: string | undefined;

  constructor(url: string, token: string | undefined) {
    this.url = url.replace(/\/*$/, '/api/jobs/');
    this.name = shownPath(url);
    this.#token = token;
  }

  /** Gives undefined where the head knows no such job. */
  async request<Answer>(
    method: 'GET' | 'POST',
    path: string,
    signal?: AbortSignal,
    body?: object,
  ): Promise<Answer | undefined> {
    const [status, text] = await this.send(method, path, signal, body);
    if (status === 404 && path !== '') return undefined;
    if (status === 401 || status === 403) {
      const remedy = 'Give its token as cluster.token, or in RAY_AUTH_TOKEN';
      throw new MorselError('PERMISSION', `The Ray head at '${this.name}' refuses the request. ${remedy}.`);
    }
    const answer = `it answered ${status}: ${harmless(text.slice(0, MOST_QUOTED))}`;
    if (status >= 500) throw this.lost(answer);
    try {
      if (status === 200) return JSON.parse(text);
    } catch {
      // Some other server is at that address.
    }
    throw new MorselError('IO', `'${this.name}' did not take the request as a Ray dashboard does: ${answer}`);
  }

  private async send(method: string, path: string, signal?: AbortSignal, body?: object): Promise<[number, string]> {
    try {
      const response = await fetch(this.url + path, {
        method,
        headers: { 'content-type': 'application/json', ...(this.#token && { authorization: `Bearer ${this.#token}` }) },
        body: body ? JSON.stringify(body) : null,
        redirect: 'manual',
        signal: AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(signal ? [signal] : [])]),
      });
      return [response.status, await response.text()];
    } catch (error) {
      signal?.throwIfAborted();
      const { name, cause } = error as Error & { cause?: NodeJS.ErrnoException };
      throw this.lost(name === 'TimeoutError' ? 'it does not answer' : (cause?.code ?? cause?.message ?? name));
    }
  }

  private lost(reason: string): HeadLost {
    const message = `The Ray head at '${this.name}' cannot be reached (${reason}). Check that it runs, and try again.`;
    return new HeadLost('IO', message, { detail: { cluster: this.name } });
  }
}
