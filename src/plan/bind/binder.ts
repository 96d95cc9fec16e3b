import type { Datum } from '../../bytecode/program.ts';
import { bindError } from '../../catalog/names.ts';
import type { FileRequest } from '../../catalog/relation.ts';
import type { SettingValues } from '../../catalog/settings.ts';
import { exert } from '../../effort.ts';
import { MorselError, type Span } from '../../errors.ts';
import type { Argument } from '../../functions/binding.ts';
import type { TableSource } from '../../sources/table-source.ts';
import type * as ast from '../../sql/ast.ts';
import { isIntegral, type SqlType } from '../../types/sql-type.ts';
import type { MaterializedView } from '../../views/view.ts';
import { type Column, constant, type Expression, someExpression } from '../expression.ts';
import type { BindContext, ParameterId, ParameterSlot } from './bound.ts';
import type { SharedTable } from './common-tables.ts';
import { literalValue } from './literals.ts';

/** Later stages recurse as deeply as the plan goes, so this keeps all of them within the stack. */
const MAX_DEPTH = 1000;
/** Aliases and views are expanded at each use, so a short text can stand for a huge plan. */
const MAX_WORK = 1_000_000;

/** Thrown where binding meets a file that is not open yet. Binding starts again once it is. */
export class FileNeeded {
  readonly request: FileRequest;

  constructor(request: FileRequest) {
    this.request = request;
  }
}

/** How opening each file ended, by `fileKey`. */
export type OpenFiles = ReadonlyMap<string, PromiseSettledResult<TableSource>>;
export const fileKey = (request: FileRequest): string => JSON.stringify(request);

const changesBetweenRuns = (part: Expression): boolean =>
  part.kind === 'column' || part.kind === 'subquery' || (part.kind === 'call' && part.binding.varies !== undefined);

/** What is shared while one statement is bound: its parameters, the values that it depends on, and its limits. */
export class Binder {
  readonly context: BindContext;
  readonly settings: SettingValues;
  readonly slots: ParameterSlot[] = [];
  readonly pinnedLiterals = new Set<number>();
  readonly pinnedParameters = new Set<ParameterId>();
  /** These counts grow as binding goes on, so that one can tell what some stretch of the statement holds. */
  subqueryCount = 0;
  volatileCount = 0;
  parameterCount = 0;
  work = 0;
  depth = 0;
  /** The value that each slot has now. */
  readonly examples: Datum[] = [];
  /** The tables in use of each WITH clause that is being bound, outermost first. */
  readonly openShares: (readonly SharedTable[])[] = [];
  /** How many recursive steps are being bound. */
  recursions = 0;
  /** What this statement's probes have found, in the order in which binding meets them. */
  readonly probed: (string | null)[][] = [];
  hasProbed = false;
  /** What each file that was read was opened for. */
  readonly requests = new Map<TableSource, FileRequest>();
  /** The files that were read by a name in the catalog. */
  readonly registered = new Set<FileRequest>();
  /** The materialized views that were read, with their names. */
  readonly materialized = new Map<MaterializedView, string>();
  /** How many of the catalog's relations are being read. Their owner wrote them, so they are not confined. */
  openRelations = 0;
  /** The `onCast` of parameters, by the expression that stands for each. */
  readonly castListeners = new Map<Expression, (type: SqlType) => void>();
  private readonly files: OpenFiles;
  private readonly slotIndexes = new Map<string, number>();
  /** The expressions that take their type from their surroundings. */
  private readonly untyped = new Set<Expression>();

  constructor(context: BindContext, files: OpenFiles = new Map()) {
    this.context = context;
    this.settings = context.settings.values;
    this.files = files;
  }

  column(name: string, type: SqlType): Column {
    return this.context.plan.newColumn(name, type);
  }

  /** Goes deeper, until the caller takes `levels` from `depth` again. */
  descend(levels: number, span: Span): void {
    this.depth += levels;
    if (this.depth > MAX_DEPTH) {
      const message = 'This statement has too long a chain of operators, joins or queries. Split it into steps.';
      throw new MorselError('LIMIT', message, { span });
    }
    this.charge(1, span);
  }

  charge(work: number, span: Span): void {
    this.work += work;
    exert(work);
    if (this.work > MAX_WORK) {
      const message = 'This statement is too large once its aliases and views are written out. Split it into steps.';
      throw new MorselError('LIMIT', message, { span });
    }
  }

  /** `subject` starts the sentence of the error. */
  refuseIfConfined(subject: string, span?: Span): void {
    if (!this.context.confinement || this.openRelations > 0) return;
    const message = `${subject} is not allowed here. Only a query of the registered tables is.`;
    throw new MorselError('PERMISSION', message, { span });
  }

  file(request: FileRequest): TableSource {
    this.refuseIfConfined('Reading a file');
    const opened = this.files.get(fileKey(request));
    if (!opened) throw new FileNeeded(request);
    if (opened.status === 'rejected') throw opened.reason;
    this.requests.set(opened.value, request);
    return opened.value;
  }

  /** `index` is the literal's place in the statement's own text, if it has one. */
  literal(literal: ast.Literal, index?: number, negated = false): Expression {
    const { type, value } = literalValue(literal, negated);
    const isOpen = index !== undefined && this.context.openLiterals.has(index);
    if (!isOpen) return this.adaptable(constant(type, value));
    const slot = { kind: 'literal', index, negated, type, conditions: [] } satisfies ParameterSlot;
    return this.adaptable(this.slot(`${negated ? '-' : '+'}${index}`, slot, value));
  }

  parameter({ id, span }: ast.ParameterExpression): Expression {
    const given = this.context.parameter(id);
    if (!given) throw bindError(`No value was given for the parameter $${id}.`, span);
    this.parameterCount++;
    const { type, value } = given;
    if (value !== null)
      return this.adaptable(this.slot(`$${id}`, { kind: 'parameter', id, type, conditions: [] }, value));
    this.pinnedParameters.add(id);
    const unknown = constant(type, null);
    if (given.onCast) this.castListeners.set(unknown, given.onCast);
    return unknown;
  }

  isUntyped(expression: Expression): boolean {
    return this.untyped.has(expression);
  }

  argument(expression: Expression, name?: string): Argument {
    return new BoundArgument(this, expression, name);
  }

  /** The value of an expression that is the same in every row and run. The plan then holds only for that value. */
  constantOf(expression: Expression): Datum | undefined {
    if (expression.kind === 'constant') return expression.value;
    if (someExpression(expression, changesBetweenRuns)) return undefined;
    this.pin(expression);
    if (expression.kind === 'parameter') return expression.example;
    const columns = [this.column('value', expression.type)];
    return this.context.plan.run({ plan: { kind: 'values', columns, rows: [[expression]] }, sources: columns })[0][0];
  }

  private pin(expression: Expression): void {
    for (const argument of expression.args) this.pin(argument);
    if (expression.kind !== 'parameter') return;
    const slot = this.slots[expression.index];
    if (slot.kind === 'literal') this.pinnedLiterals.add(slot.index);
    else this.pinnedParameters.add(slot.id);
  }

  private adaptable(expression: Expression): Expression {
    if (expression.type.id === 'VARCHAR' || isIntegral(expression.type)) this.untyped.add(expression);
    return expression;
  }

  private slot(key: string, slot: ParameterSlot, example: Datum): Expression {
    const index = this.slotIndexes.get(key) ?? this.slots.push(slot) - 1;
    this.slotIndexes.set(key, index);
    this.examples[index] = example;
    return { kind: 'parameter', index, example, type: slot.type, args: [] };
  }
}

class BoundArgument implements Argument {
  readonly type: SqlType;
  readonly literal: Argument['literal'];
  readonly name: string | undefined;
  private readonly binder: Binder;
  private readonly expression: Expression;

  constructor(binder: Binder, expression: Expression, name: string | undefined) {
    this.binder = binder;
    this.expression = expression;
    this.type = expression.type;
    this.name = name;
    this.literal = !binder.isUntyped(expression) ? undefined : this.type.id === 'VARCHAR' ? 'string' : 'integer';
  }

  // These are properties, so that they survive a spread of the argument.
  readonly constant = (): Datum | undefined => this.binder.constantOf(this.expression);

  readonly satisfies = (test: (value: Datum) => boolean): boolean => {
    const { binder, expression } = this;
    if (expression.kind !== 'parameter') return test(this.constant() ?? null);
    const answer = test(expression.example);
    binder.slots[expression.index].conditions.push((value) => test(value) === answer);
    return answer;
  };
}
