import { types } from 'node:util';
import type { Builder } from '../../bytecode/builder.ts';
import type { RunContext } from '../../bytecode/program.ts';
import { MorselError, type Span } from '../../errors.ts';
import type { ArrowLoader } from '../../results/arrow-library.ts';
import type { Batch } from '../../results/batch.ts';
import { fieldsDecoder } from '../../results/decode.ts';
import { toRecordBatch, toSchema } from '../../results/record-batch.ts';
import type { ValueOptions } from '../../types/js-value.ts';
import { UnfitValue } from '../../types/js-value-shape.ts';
import { type SqlType, sameType, typeName } from '../../types/sql-type.ts';
import type { Value } from '../../types/value.ts';
import type { CallContext, ScalarBinding } from '../binding.ts';
import type { Signature } from '../define.ts';
import { type Answer, callJavaScript } from './call.ts';
import { type Conformer, conformerOf } from './conform.ts';
import type { FunctionContext, FunctionOptions, Implementation } from './definition.ts';
import { functionFailure } from './failure.ts';
import { conformBatch, expectLength, Invoker, type Spare } from './invoker.ts';
import { Memo } from './memo.ts';
import { Recent } from './recent.ts';
import { fromCarrier, importVector, isVector, typeOfVector } from './results.ts';

/** What a function needs of its database. */
export interface Host {
  readonly valueOptions: ValueOptions;
  readonly loadArrow: ArrowLoader;
  /** Remembers its results along with those of other functions, in the place of a `cacheSize`. */
  readonly results?: Recent | undefined;
}

/** A scalar function that a user wrote. Programs keep the definition that they were planned with. */
export class ScalarFunction implements Signature {
  readonly kind = 'scalar';
  readonly name: string;
  readonly parameters: readonly SqlType[];
  readonly returns: SqlType;
  private readonly options: FunctionOptions;
  private readonly loadArrow: ArrowLoader;
  private readonly decode: ReturnType<typeof fieldsDecoder>;
  private readonly conformer: Conformer;
  private readonly invoker: Invoker;
  private readonly evaluator: Pick<Invoker, 'evaluate'>;
  /** The types that results may come in: the carrier, and then the declared one if Arrow can bring that. */
  private readonly forms: readonly SqlType[];
  private readonly cost: ScalarBinding['external'];

  constructor(name: string, signature: Signature, options: FunctionOptions, body: Implementation, host: Host) {
    const { by, cacheSize, concurrency } = options;
    this.name = name;
    this.parameters = signature.parameters;
    this.returns = signature.returns;
    this.options = { ...options };
    this.loadArrow = host.loadArrow;
    this.decode = fieldsDecoder(this.parameters, host.valueOptions);
    this.conformer = conformerOf(this.returns, host.valueOptions);
    this.invoker = new Invoker(body, options, this.conformer);
    if (host.results) this.evaluator = new Memo(this.invoker, host.results, `${name} ${typeName(this.returns)} `);
    else this.evaluator = cacheSize ? new Memo(this.invoker, new Recent(cacheSize)) : this.invoker;
    const { carrier } = this.conformer;
    this.forms = by === 'vector' && !sameType(carrier, this.returns) ? [carrier, this.returns] : [carrier];
    this.cost = by === 'batch' || concurrency !== undefined || types.isAsyncFunction(body) ? 'waits' : 'computes';
  }

  bind(context: CallContext): ScalarBinding {
    const { name, parameters, returns, options } = this;
    return {
      ...{ name, parameters, returns },
      strict: !options.callOnNull,
      total: false,
      varies: options.volatile ? 'row' : 'run',
      external: this.cost,
      lower: (b, args) => this.lower(b, args, context),
    };
  }

  /** The `this` of its calls in a run. */
  protected contextOf({ signal }: RunContext): FunctionContext {
    return { signal };
  }

  protected failure(error: unknown, span: Span | undefined): MorselError {
    return functionFailure(this.name, error, span);
  }

  private lower(b: Builder, args: readonly Value[], { settings, span }: CallContext): Value {
    const { name, returns: type } = this;
    const isCalled = this.options.callOnNull ? b.true : b.all(args.map(({ valid }) => valid));
    const [carried, direct] = b.under(isCalled, () =>
      callJavaScript(b, args, {
        name,
        forms: this.forms,
        waits: this.cost === 'waits',
        keepsArguments: this.options.by === 'vector',
        answer: (run, batch, spare) => this.answer(run, batch, spare, span),
      }),
    );
    const { data, valid } = fromCarrier(b, carried, name, { name: '', type }, settings);
    if (!direct) return { type, data, valid };
    return { type, data: b.select(direct.valid, direct.data, data), valid: b.or(direct.valid, valid) };
  }

  private answer(run: RunContext, batch: Batch, spare: Spare, span: Span | undefined): Promise<Answer> {
    const blame = (error: unknown): never => {
      throw this.failure(error, span);
    };
    if (this.options.by === 'vector') return this.answerByVector(run, batch, blame);
    return this.evaluator.evaluate(this.contextOf(run), this.decode(batch, 0), batch.length(0), spare).catch(blame);
  }

  private async answerByVector(run: RunContext, batch: Batch, blame: (error: unknown) => never): Promise<Answer> {
    const arrow = await this.loadArrow();
    const fields = this.parameters.map((type, place) => ({ name: String(place), type }));
    const { data } = toRecordBatch(arrow, toSchema(arrow, fields), batch);
    const vectors = data.children.map((child) => new arrow.Vector([child]));
    const take = (given: unknown) => {
      try {
        return this.takeVector(run, given, data.length);
      } catch (error) {
        // A lack of memory is no fault of the function.
        if (error instanceof MorselError && error.code === 'OUT_OF_MEMORY') run.cancel(error);
        throw error;
      }
    };
    return this.invoker.call(this.contextOf(run), vectors, take).catch(blame);
  }

  private takeVector(run: RunContext, given: unknown, count: number): Answer {
    if (!isVector(given)) return conformBatch(given, count, this.conformer);
    expectLength(given, count);
    const type = typeOfVector(given);
    if (type.id === 'NULL') return new Array(count).fill(null);
    const form = this.forms.findIndex((candidate) => sameType(candidate, type));
    if (form < 0) throw new UnfitValue('', `the Vector holds ${typeName(type)}, and not ${typeName(this.returns)}`);
    return { column: importVector(given, run.budget), form };
  }
}
