import type { ModelUsage } from './meter.ts';

interface SharedModelOptions {
  /** The most tokens in a chat model's reply. By default, 512 for a local model, and the server's own limit otherwise. */
  readonly maxTokens?: number | undefined;
  /** The most texts in one call of an embedding model. By default, 32. */
  readonly batchSize?: number | undefined;
}

/** A model behind an OpenAI-compatible API. */
export interface RemoteModelOptions extends SharedModelOptions {
  /** The base of the API, such as `http://localhost:8080/v1`. */
  readonly url: string;
  readonly model: string;
  /** Sent as a bearer token. By default none is, whatever the environment holds. */
  readonly apiKey?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** More fields for the body of each request, such as `dimensions`. `temperature: undefined` leaves that one out. */
  readonly parameters?: Readonly<Record<string, unknown>> | undefined;
  /** Milliseconds for each try of a request. By default, 60,000. */
  readonly timeout?: number | undefined;
  /** Further tries after a timeout, a lost connection or a status such as 429 or 503. By default, 4. */
  readonly retries?: number | undefined;
  /** The most requests at once, over all queries. By default, 8. */
  readonly concurrency?: number | undefined;
  /** Spaces calls evenly, over all queries. By default, they are not held back. */
  readonly requestsPerMinute?: number | undefined;
}

/** A model that runs in this process, through `@huggingface/transformers`. */
export interface LocalModelOptions extends SharedModelOptions {
  /** The name of an ONNX model on Hugging Face, or the path of its folder. */
  readonly local: string;
  /** Which of its files of weights to use, such as `'q8'`. By default, `'fp32'`. */
  readonly dtype?: string | undefined;
  /** How an embedding model's tokens become one vector, as its card says. By default, `'mean'`. */
  readonly pooling?: 'mean' | 'cls' | 'last_token' | undefined;
  /** Where downloaded weights are kept. By default, where the library keeps them. */
  readonly cacheDirectory?: string | undefined;
}

export type ModelOptions = RemoteModelOptions | LocalModelOptions;

export interface ModelsOptions {
  /** For `ai_complete`, `ai_classify`, `ai_filter`, `ai_extract` and `ask`. */
  readonly chat?: ModelOptions | undefined;
  /** For `ai_embed`. */
  readonly embed?: ModelOptions | undefined;
  /** The most calls that one statement may make. By default, 10,000. */
  readonly maxCalls?: number | undefined;
  /** About how much memory remembered answers may take: bytes, or a size such as `'64MB'`, the default. */
  readonly cacheLimit?: number | string | undefined;
}

export interface AskOptions {
  /** Aborting it fails the question with `CANCELLED`. */
  readonly signal?: AbortSignal | undefined;
  /** Milliseconds for the whole question, after which it fails with `TIMEOUT`. */
  readonly timeout?: number | undefined;
  /** How many queries the model may try. By default, 3. */
  readonly attempts?: number | undefined;
  /** Above 0, lets the model see values: this many rows of each table, and those in error messages. By default, 0. */
  readonly sampleRows?: number | undefined;
}

export interface AskResult<T> {
  /** The query that the model wrote. */
  readonly sql: string;
  readonly rows: T[];
  /** It has one call for each attempt. */
  readonly usage: ModelUsage;
}
