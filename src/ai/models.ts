import { byteSize } from '../api/options.ts';
import type { RunContext } from '../bytecode/program.ts';
import { internal, MorselError, type Span } from '../errors.ts';
import type { CallContext, ScalarBinding } from '../functions/binding.ts';
import type { Implementation } from '../functions/javascript/definition.ts';
import { Recent } from '../functions/javascript/recent.ts';
import { ScalarFunction } from '../functions/javascript/scalar.ts';
import { loadArrow } from '../results/arrow-library.ts';
import { BOOLEAN, FLOAT, listOf, type SqlType, typeName, VARCHAR } from '../types/sql-type.ts';
import { ModelMeter } from './meter.ts';
import { type Caller, Model, type Role } from './model.ts';
import type { ModelsOptions } from './options.ts';

const DEFAULT_MAX_CALLS = 10_000;
const DEFAULT_CACHE_BYTES = 64e6;
const BYTES_FOR_ENTRY = 100;

/** `ai_extract` gets its type from its call. */
const SIGNATURES = {
  ai_embed: { parameters: [VARCHAR], returns: listOf(FLOAT) },
  ai_complete: { parameters: [VARCHAR, VARCHAR], returns: VARCHAR },
  ai_classify: { parameters: [VARCHAR, listOf(VARCHAR)], returns: VARCHAR },
  ai_filter: { parameters: [VARCHAR, VARCHAR], returns: BOOLEAN },
  ai_extract: { parameters: [VARCHAR, VARCHAR], returns: VARCHAR },
};

export type TaskName = keyof typeof SIGNATURES;

export const roleOf = (name: TaskName): Role => (name === 'ai_embed' ? 'embed' : 'chat');

/** `subject` starts the sentence. */
export function noModel(role: Role, subject: string, span?: Span): MorselError {
  const advice = `Give open() the option models.${role}, or the command --${role}-model.`;
  return new MorselError('BIND', `${subject} needs a model, and none is configured. ${advice}`, { span });
}

function bytesOf(value: unknown): number {
  if (typeof value === 'string') return 2 * value.length;
  if (typeof value !== 'object' || value === null) return 8;
  return Object.values(value).reduce((bytes: number, part) => bytes + bytesOf(part), 16);
}

/** A JavaScript function whose calls go on its statement's account. */
class ModelFunction extends ScalarFunction {
  override bind(context: CallContext): ScalarBinding {
    return { ...super.bind(context), mayRunAhead: true };
  }

  protected override contextOf({ signal, modelMeter }: RunContext): Caller {
    return { signal, meter: modelMeter ?? internal('A model was called outside a statement') };
  }

  protected override failure(error: unknown, span: Span | undefined): MorselError {
    if (!(error instanceof MorselError)) return super.failure(error, span);
    const cause = 'cause' in error && { cause: error.cause };
    return new MorselError(error.code, error.message, {
      span,
      detail: { ...error.detail, function: this.name },
      ...cause,
    });
  }
}

/** The models of a database, and the functions over them. */
export class Models {
  readonly #models: Partial<Record<Role, Model>>;
  readonly #maxCalls: number;
  readonly #results: Recent;
  /** By name and result type. Each is shared by the calls of a query, so that those ask once for equal inputs. */
  readonly #functions = new Map<string, ScalarFunction>();

  constructor({ chat, embed, maxCalls = DEFAULT_MAX_CALLS, cacheLimit }: ModelsOptions) {
    this.#models = { chat: chat && new Model(chat, 'chat'), embed: embed && new Model(embed, 'embed') };
    this.#maxCalls = maxCalls;
    const weigh = (key: string, value: unknown) => BYTES_FOR_ENTRY + bytesOf(key) + bytesOf(value);
    this.#results = new Recent(byteSize(cacheLimit) ?? DEFAULT_CACHE_BYTES, weigh);
  }

  get(role: Role): Model | undefined {
    return this.#models[role];
  }

  newMeter(maxCalls = this.#maxCalls): ModelMeter {
    return new ModelMeter(maxCalls);
  }

  functionOf(name: TaskName, type: SqlType | undefined, span: Span): ScalarFunction {
    const model = this.get(roleOf(name));
    if (!model) throw noModel(roleOf(name), name, span);
    const returns = type ?? SIGNATURES[name].returns;
    return this.#functions.getOrInsertComputed(`${name} ${typeName(returns)}`, () => {
      const { parameters } = SIGNATURES[name];
      const body: Implementation = async function (...args) {
        const { TASKS } = await import('./tasks.ts');
        return TASKS[name]({ model, caller: this as Caller, returns }, ...(args as never[]));
      };
      const options = {
        args: parameters.map(typeName),
        returns: typeName(returns),
        concurrency: model.concurrency,
        ...(name === 'ai_embed' && ({ by: 'batch', batchSize: model.batchSize } as const)),
      };
      const host = { valueOptions: { timestamps: 'string' } as const, loadArrow, results: this.#results };
      return new ModelFunction(name, { parameters, returns }, options, body, host);
    });
  }

  close(): void {
    for (const model of Object.values(this.#models)) model?.close();
  }
}
