export interface Message {
  readonly role: 'system' | 'user' | 'assistant';
  readonly content: string;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

export interface Reply<Content> {
  readonly content: Content;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Whether the limit on tokens ended it. */
  readonly isCut?: boolean;
}

/** Runs one model. Unless the signal is aborted, it fails with a `MorselError` that holds no credentials. */
export interface Provider {
  /** With a schema, the reply should be JSON that fits it. */
  chat(messages: readonly Message[], schema: JsonSchema | undefined, signal: AbortSignal): Promise<Reply<string>>;
  /** A vector for each text, in order. */
  embed(texts: readonly string[], signal: AbortSignal): Promise<Reply<ArrayLike<number>[]>>;
  close?(): Promise<void>;
}
