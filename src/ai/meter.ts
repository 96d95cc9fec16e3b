import { MorselError } from '../errors.ts';
import { counted } from '../quantities.ts';

export interface ModelUsage {
  /** One for each prompt, and for each batch of texts to embed. Retries of a request do not count. */
  readonly calls: number;
  /** As the model reports them. */
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** Counts what one statement asks of models, and holds it to its budget. */
export class ModelMeter {
  usage: ModelUsage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  private readonly maxCalls: number;

  constructor(maxCalls: number) {
    this.maxCalls = maxCalls;
  }

  /** Call it before anything is sent. */
  countCall(): void {
    if (this.usage.calls >= this.maxCalls) {
      const problem = `The statement needs more than its budget of ${counted(this.maxCalls, 'model call')}`;
      throw new MorselError('LIMIT', `${problem}. Filter or limit its rows, or raise models.maxCalls.`);
    }
    this.usage = { ...this.usage, calls: this.usage.calls + 1 };
  }

  countTokens(input: number, output: number): void {
    const { calls, inputTokens, outputTokens } = this.usage;
    this.usage = { calls, inputTokens: inputTokens + input, outputTokens: outputTokens + output };
  }
}
