import { setImmediate as nextTurn } from 'node:timers/promises';
import type * as Transformers from '@huggingface/transformers';
import { MorselError } from '../errors.ts';
import { required } from '../optional-package.ts';
import type { LocalModelOptions } from './options.ts';
import type { JsonSchema, Message, Provider } from './provider.ts';

const DEFAULT_MAX_TOKENS = 512;

type Library = typeof Transformers;
type Pipeline = Transformers.TextGenerationPipeline | Transformers.FeatureExtractionPipeline;

/** Makes a reply fit the schema, by ruling out every token that would break it. */
async function constraintFor(tokenizer: Transformers.PreTrainedTokenizer, schema: JsonSchema) {
  const { StructuredOutputProcessor } = await required(
    import('@huggingface/transformers-structured-output'),
    'A typed answer from a local model',
    '@huggingface/transformers-structured-output',
  );
  // Left to choose its own spacing, a small model may go on with it for ever.
  const spacing = { item_separator: ', ', key_separator: ': ', whitespace_flexible: false };
  const json_schema = { ...schema, 'x-guidance': spacing };
  return new StructuredOutputProcessor(tokenizer, { type: 'json_schema', json_schema });
}

/** A model in this process. It gets one call at a time. */
class LocalProvider implements Provider {
  private readonly library: Library;
  private readonly pipeline: Pipeline;
  private readonly options: LocalModelOptions;

  constructor(library: Library, pipeline: Pipeline, options: LocalModelOptions) {
    this.library = library;
    this.pipeline = pipeline;
    this.options = options;
  }

  chat(messages: readonly Message[], schema: JsonSchema | undefined, signal: AbortSignal) {
    return this.attempt(signal, async () => {
      const { tokenizer, model } = this.pipeline;
      const { maxTokens = DEFAULT_MAX_TOKENS } = this.options;
      const prompt = tokenizer.apply_chat_template([...messages], { add_generation_prompt: true, return_dict: true });
      const inputTokens = prompt.input_ids.size;
      const constraint = schema && (await constraintFor(tokenizer, schema));
      const stopping = new this.library.InterruptableStoppingCriteria();
      const stop = () => stopping.interrupt();
      signal.throwIfAborted();
      signal.addEventListener('abort', stop);
      const settings = { max_new_tokens: maxTokens + 1, do_sample: false };
      const output = await model
        .generate({ ...prompt, ...settings, stopping_criteria: stopping, logits_processor: constraint })
        .finally(() => signal.removeEventListener('abort', stop));
      // What an interrupted model has said so far is no answer.
      signal.throwIfAborted();
      const written = Array.from((output as Transformers.Tensor).data.slice(inputTokens), Number);
      const content = tokenizer.decode(written, { skip_special_tokens: true, clean_up_tokenization_spaces: false });
      return { content, isCut: written.length > maxTokens, inputTokens, outputTokens: written.length };
    });
  }

  embed(texts: readonly string[], signal: AbortSignal) {
    return this.attempt(signal, async () => {
      const pipeline = this.pipeline as Transformers.FeatureExtractionPipeline;
      const { tokenizer } = pipeline;
      const vectors = await pipeline([...texts], { pooling: this.options.pooling ?? 'mean', normalize: true });
      const read = texts.map((text) => Math.min(tokenizer.encode(text).length, tokenizer.model_max_length));
      return { content: vectors.tolist(), inputTokens: read.reduce((sum, count) => sum + count), outputTokens: 0 };
    });
  }

  async close(): Promise<void> {
    await this.pipeline.dispose();
  }

  private async attempt<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    await nextTurn(undefined, { signal });
    return work().catch((error) => {
      throw signal.aborted || error instanceof MorselError ? error : failure(this.options, 'failed', error);
    });
  }
}

const failure = ({ local }: LocalModelOptions, what: string, cause: unknown) =>
  new MorselError('IO', `The model "${local}" ${what}: ${Object(cause).message ?? cause}`, {
    cause,
    detail: { model: local },
  });

export async function openLocal(options: LocalModelOptions, role: 'chat' | 'embed'): Promise<Provider> {
  const library = await required(import('@huggingface/transformers'), 'A local model', '@huggingface/transformers');
  const { local, dtype = 'fp32', cacheDirectory } = options;
  const task = role === 'chat' ? 'text-generation' : 'feature-extraction';
  const settings = { dtype: dtype as Transformers.DataType, cache_dir: cacheDirectory };
  const pipeline = await library.pipeline(task, local, settings).catch((error) => {
    throw failure(options, 'cannot be loaded', error);
  });
  return new LocalProvider(library, pipeline, options);
}
