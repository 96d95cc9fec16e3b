import { setTimeout as sleep } from 'node:timers/promises';
import type * as Sdk from 'openai';
import { MorselError } from '../errors.ts';
import { required } from '../optional-package.ts';
import type { RemoteModelOptions } from './options.ts';
import type { JsonSchema, Message, Provider } from './provider.ts';

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_RETRIES = 4;
const LONGEST_REASON = 400;

const tokens = (count: unknown): number => (Number.isSafeInteger(count) ? (count as number) : 0);
const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);

function innermost(error: unknown): string {
  const { cause, message, code } = Object(error);
  return cause ? innermost(cause) : String(message || code || error);
}

/** A model behind an OpenAI-compatible API. The client library times out, backs off and retries. */
class RemoteProvider implements Provider {
  readonly #options: RemoteModelOptions;
  readonly #sdk: typeof Sdk;
  readonly #client: Sdk.OpenAI;
  #lastStart = Number.NEGATIVE_INFINITY;

  constructor(sdk: typeof Sdk, options: RemoteModelOptions) {
    const { url, apiKey, timeout = DEFAULT_TIMEOUT_MS, retries = DEFAULT_RETRIES } = options;
    const headers = new Headers(options.headers);
    headers.set('content-type', 'application/json');
    if (apiKey) headers.set('authorization', `Bearer ${apiKey}`);
    const { origin, pathname, searchParams } = new URL(url);
    this.#options = options;
    this.#sdk = sdk;
    this.#client = new sdk.OpenAI({
      baseURL: origin + pathname,
      defaultQuery: Object.fromEntries(searchParams),
      apiKey: 'unused',
      timeout,
      maxRetries: retries,
      logLevel: 'off',
      // The library's own headers take keys from the environment. A redirect would take rows to another address.
      fetch: (address, request) => fetch(address, { ...request, headers, redirect: 'manual' }),
    });
  }

  async chat(messages: readonly Message[], schema: JsonSchema | undefined, signal: AbortSignal) {
    const { model, maxTokens, parameters } = this.#options;
    const format = schema && ({ type: 'json_schema', json_schema: { name: 'answer', strict: true, schema } } as const);
    const body = { temperature: 0, max_completion_tokens: maxTokens, response_format: format, ...parameters };
    const reply = await this.#send(signal, () =>
      this.#client.chat.completions.create({ ...body, model, messages: [...messages], stream: false }, { signal }),
    );
    const choice = reply?.choices?.[0];
    const isCut = choice?.finish_reason === 'length';
    const content = choice?.message?.content ?? (isCut ? '' : undefined);
    if (typeof content !== 'string') {
      const refusal = choice?.message?.refusal;
      throw this.#failure(refusal ? `it refused: ${refusal}` : 'its reply has no message.');
    }
    const { prompt_tokens, completion_tokens } = reply.usage ?? {};
    return { content, isCut, inputTokens: tokens(prompt_tokens), outputTokens: tokens(completion_tokens) };
  }

  async embed(texts: readonly string[], signal: AbortSignal) {
    const { model, parameters } = this.#options;
    const reply = await this.#send(signal, () =>
      this.#client.embeddings.create({ ...parameters, model, input: [...texts], encoding_format: 'float' }, { signal }),
    );
    const items = Array.isArray(reply?.data) ? reply.data : [];
    const byIndex = new Map(items.map((item, place) => [item?.index ?? place, item?.embedding]));
    const content = texts.map((_, index) => byIndex.get(index));
    if (items.length !== texts.length || !content.every(isVector)) {
      throw this.#failure('its reply does not have one vector for each text.');
    }
    return { content, inputTokens: tokens(reply.usage?.prompt_tokens), outputTokens: 0 };
  }

  async #send<T>(signal: AbortSignal, request: () => Promise<T>): Promise<T> {
    const gapMs = 60_000 / (this.#options.requestsPerMinute ?? Number.POSITIVE_INFINITY);
    const remainingMs = () => this.#lastStart + gapMs - performance.now();
    // No place is booked ahead, so a cancelled query leaves no wait behind.
    while (remainingMs() > 0) await sleep(remainingMs(), undefined, { signal });
    this.#lastStart = performance.now();
    try {
      return await request();
    } catch (error) {
      signal.throwIfAborted();
      const { APIConnectionTimeoutError, APIError } = this.#sdk;
      if (error instanceof APIConnectionTimeoutError) {
        throw this.#failure(`it gave no answer within ${this.#client.timeout} ms.`);
      }
      // The parser quotes a few characters of the body, which may be a part of a key.
      if (error instanceof SyntaxError) throw this.#failure('its reply is not JSON.');
      throw this.#failure(innermost(error), error instanceof APIError ? error.status : undefined);
    }
  }

  /** It has no cause, since the library's errors hold the response, and servers repeat keys in those. */
  #failure(reason: string, status?: number): MorselError {
    const { url, model, apiKey, headers = {} } = this.#options;
    const { origin, searchParams } = new URL(url);
    const secrets = [apiKey ?? '', ...Object.values(headers), ...searchParams.values()]
      .flatMap((secret) => [secret, ...secret.split(' ').slice(-1)])
      .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
      .filter(Boolean)
      // A short value, such as a version, may be a part of a key, which would then no longer be found.
      .sort((a, b) => b.length - a.length);
    const shown = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), reason);
    // The text of this status tends to have the start and end of the key.
    const told = status === 401 ? '401. Check its apiKey.' : shown.slice(0, LONGEST_REASON);
    const detail = { model, ...(status && { status: String(status) }) };
    return new MorselError('IO', `The model "${model}" at ${origin} failed: ${told}`, { detail });
  }
}

export const openRemote = async (options: RemoteModelOptions): Promise<Provider> =>
  new RemoteProvider(await required(import('openai'), 'A model behind a URL', 'openai'), options);
