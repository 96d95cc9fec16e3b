import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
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
    const [status, content] = await this.send(method, path, signal, body);
    if (status === 404 && path !== '') return undefined;
    if (status === 401 || status === 403) {
      const remedy = 'Give its token as cluster.token, or in RAY_AUTH_TOKEN';
      throw new MorselError('PERMISSION', `The Ray head at '${this.name}' refuses the request. ${remedy}.`);
    }
    const answer = `it answered ${status}: ${harmless(content.slice(0, MOST_QUOTED))}`;
    if (status >= 500) throw this.lost(answer);
    try {
      if (status === 200) return JSON.parse(content);
    } catch {
      // Some other server is at that address.
    }
    throw new MorselError('IO', `'${this.name}' did not take the request as a Ray dashboard does: ${answer}`);
  }

  /** Not `fetch`, whose headers are a browser's. Ray takes no jobs from those. */
  private async send(method: string, path: string, signal?: AbortSignal, body?: object): Promise<[number, string]> {
    const url = new URL(this.url + path);
    const timeout = AbortSignal.timeout(REQUEST_MS);
    const request = (url.protocol === 'https:' ? https : http).request(url, {
      method,
      headers: { 'content-type': 'application/json', ...(this.#token && { authorization: `Bearer ${this.#token}` }) },
      signal: AbortSignal.any([timeout, ...(signal ? [signal] : [])]),
      // A connection that was kept open may be closed by the server just as it is used.
      agent: false,
    });
    try {
      // What breaks after the response has begun fails the reading of its body.
      request.on('error', () => undefined).end(body && JSON.stringify(body));
      const [response] = await once(request, 'response');
      return [response.statusCode, await text(response)];
    } catch (error) {
      signal?.throwIfAborted();
      const { code, message } = error as NodeJS.ErrnoException;
      throw this.lost(timeout.aborted ? 'it does not answer' : (code ?? message));
    }
  }

  private lost(reason: string): HeadLost {
    const message = `The Ray head at '${this.name}' cannot be reached (${reason}). Check that it runs, and try again.`;
    return new HeadLost('IO', message, { detail: { cluster: this.name } });
  }
}
