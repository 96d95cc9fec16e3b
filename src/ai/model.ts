import { MorselError } from '../errors.ts';
import { Turns } from '../functions/javascript/turns.ts';
import type { ModelMeter } from './meter.ts';
import type { ModelOptions } from './options.ts';
import type { JsonSchema, Message, Provider, Reply } from './provider.ts';
import { restored } from './quoting.ts';

const DEFAULT_CONCURRENCY = 8;
const DEFAULT_BATCH_SIZE = 32;

export type Role = 'chat' | 'embed';

/** On whose account a model is called. */
export interface Caller {
  readonly signal: AbortSignal;
  readonly meter: ModelMeter;
}

export function cutShort(): MorselError {
  const advice = 'Ask for less, or raise models.chat.maxTokens.';
  return new MorselError('LIMIT', `The model's reply was cut at its limit on tokens. ${advice}`);
}

/** One model for all queries of a database. Its provider is loaded at the first call. */
export class Model {
  readonly batchSize: number;
  readonly #turns: Turns;
  readonly #options: ModelOptions;
  readonly #role: Role;
  #provider: Promise<Provider> | undefined;

  constructor(options: ModelOptions, role: Role) {
    this.#options = { ...options };
    this.#role = role;
    this.#turns = new Turns('url' in options && options.url ? (options.concurrency ?? DEFAULT_CONCURRENCY) : 1);
    this.batchSize = options.batchSize ?? DEFAULT_BATCH_SIZE;
  }

  get concurrency(): number {
    return this.#turns.limit;
  }

  async chat(caller: Caller, messages: readonly Message[], schema?: JsonSchema): Promise<Reply<string>> {
    const reply = await this.#call(caller, (provider) => provider.chat(messages, schema, caller.signal));
    return { ...reply, content: restored(reply.content) };
  }

  async embed(caller: Caller, texts: readonly string[]): Promise<ArrayLike<number>[]> {
    return (await this.#call(caller, (provider) => provider.embed(texts, caller.signal))).content;
  }

  /** Frees a local model, once its call has stopped. It does not wait for one that is still loading. */
  close(): void {
    const closing = this.#provider?.then(async (provider) => {
      await this.#turns.take();
      await provider.close?.().finally(() => this.#turns.end());
    });
    closing?.catch(() => undefined);
  }

  async #call<T>({ signal, meter }: Caller, request: (provider: Provider) => Promise<Reply<T>>): Promise<Reply<T>> {
    await this.#turns.take();
    try {
      signal.throwIfAborted();
      meter.countCall();
      this.#provider ??= this.#load().catch((error) => {
        this.#provider = undefined;
        throw error;
      });
      const reply = await request(await this.#provider);
      meter.countTokens(reply.inputTokens, reply.outputTokens);
      return reply;
    } finally {
      this.#turns.end();
    }
  }

  async #load(): Promise<Provider> {
    const options = this.#options;
    if ('url' in options && options.url) return (await import('./remote.ts')).openRemote(options);
    return (await import('./local.ts')).openLocal(options as Exclude<ModelOptions, { url: string }>, this.#role);
  }
}
