import { and, type Column, compare, constant, type Expression, expressionKey, reference } from '../plan/expression.ts';
import type { AggregateCall, Assignment, Branch, Plan, PlanContext, PlanOf } from '../plan/logical.ts';
import { canSplit, combine, isCount, splitAggregate } from '../plan/rules/split-aggregate.ts';
import { subqueriesIn } from '../plan/transform.ts';
import {
  assign,
  callAggregate,
  callScalar,
  caseOf,
  cast,
  extend,
  filter,
  freshColumn,
  group,
  join,
  passThrough,
  project,
} from '../plan/transform-build.ts';
import { copyBranch } from '../plan/transform-copy.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import { type Field, isFloating } from '../types/sql-type.ts';
import type { Changes } from './change.ts';
import { asOf, type Delta } from './delta.ts';
import { hasTwins, type Loader, type Staging, Store, scanOf, sumOf, unionOf } from './store.ts';

/** The log is merged once it has doubled, and has grown by this many rows. */
const SPARE_ROWS = 1024;

const isSum = ({ binding }: AggregateCall): boolean => ['sum', 'avg', 'count_if'].includes(binding.name);
/** A sum of floats is not: what a large value rounded away does not come back. */
const isRetractable = (call: AggregateCall): boolean => isCount(call) || (isSum(call) && !isFloating(call.column.type));
const isPositive = (count: Expression): Expression => compare('>', count, constant(count.type, 0n));
const operandsOf = ({ args, filter }: AggregateCall): readonly Expression[] => (filter ? [...args, filter] : args);

export const canKeepGroups = ({ aggregates, groupingSets }: PlanOf<'aggregate'>): boolean =>
  !groupingSets && aggregates.every((call) => canSplit(call) && operandsOf(call).flatMap(subqueriesIn).length === 0);

/** The partial results that a grouping keeps, each once. The first counts the rows. */
class Partials {
  readonly calls: AggregateCall[] = [];
  private readonly places = new Map<string, number>();
  private readonly context: PlanContext;

  constructor(context: PlanContext) {
    this.context = context;
    this.placeOf(callAggregate('count_star', [], context));
  }

  /** Gives what makes the call's value of the combined partial results. */
  add(call: AggregateCall): (combined: readonly Expression[]) => Expression {
    const { partials, finish } = splitAggregate({ ...call, orderBy: undefined }, this.context);
    const places = partials.map((partial) => this.placeOf(partial));
    const value = (combined: readonly Expression[]) => finish(places.map((place) => combined[place]));
    if (!isSum(call)) return value;
    // Once its last value has been taken out, a sum is NULL again and not zero.
    const count = this.placeOf({ ...callAggregate('count', call.args, this.context), filter: call.filter });
    return (combined) => caseOf(isPositive(combined[count]), value(combined), constant(call.column.type, null));
  }

  private placeOf(call: AggregateCall): number {
    const key = `${call.binding.name} ${call.args.length} ${operandsOf(call).map(expressionKey)}`;
    return this.places.getOrInsertComputed(key, () => this.calls.push(call) - 1);
  }
}

/**
 * Keeps a grouping as a log of partial results: each commit appends a row for each group that it touches, and a reader
 * combines them. So a commit costs nothing for the groups that it leaves alone.
 */
export class GroupStore extends Store {
  readonly onRemoval: string;
  readonly tellsRows = false;
  /** Gives the columns of the grouping from the table. */
  readonly reading: Plan;
  private readonly keys: readonly Column[];
  private readonly partials: readonly AggregateCall[];
  private readonly retracts: boolean;
  private mergedRows = 0;

  constructor(plan: PlanOf<'aggregate'>, context: PlanContext, newTable: (fields: readonly Field[]) => MemoryTable) {
    const keys = plan.keys.map(({ column, expression }) => ({ column: freshColumn(column, context), expression }));
    const partials = new Partials(context);
    const finishes = plan.aggregates.map((call) => partials.add(call));
    const stored = [...keys, ...partials.calls.map((call) => combine(call, context))];
    super(newTable(stored.map(({ column: { name, type } }) => ({ name, type }))), extend(plan.input, keys), plan);
    this.keys = keys.map(({ column }) => column);
    this.partials = partials.calls;
    // A group could go on under the spelling that a removed row gave its key.
    this.retracts = this.partials.every(isRetractable) && !this.keys.some(({ type }) => hasTwins(type));
    this.onRemoval = this.retracts ? 'incremental' : 'their groups are recomputed';

    const groups = this.combined(scanOf(this.table, context), context);
    const values = groups.sources.map(reference);
    this.reading = project(groups.plan, [
      ...plan.keys.map(({ column }, at) => ({ column, expression: values[at] })),
      ...plan.aggregates.map(({ column }, at) => ({ column, expression: finishes[at](values.slice(keys.length)) })),
    ]);
  }

  recompute(changes: Changes, loader: Loader): Promise<Staging> {
    return this.replace('all', loader, (context) => this.grouped(asOf('after', this.input, changes), context));
  }

  async follow(delta: Delta, changes: Changes, loader: Loader): Promise<Staging> {
    if (delta.removed.length > 0 && !this.retracts) {
      if (this.keys.length === 0) return this.recompute(changes, loader);
      return this.replace('regroup', loader, (context) => this.regrouped(delta, changes, context));
    }
    const entries = (context: PlanContext) => [
      ...delta.added.map((term) => this.grouped(term, context)),
      ...delta.removed.map((term) => this.grouped(term, context, true)),
    ];
    if (this.table.rowCount <= 2 * this.mergedRows + SPARE_ROWS) {
      return {
        staged: await loader.load('log', this.table, 'append', (context) => unionOf(entries(context), context)),
      };
    }
    return this.replace('merge', loader, (context) =>
      this.combined(unionOf([scanOf(this.table, context), ...entries(context)], context), context),
    );
  }

  private async replace(name: string, loader: Loader, plan: (context: PlanContext) => Branch): Promise<Staging> {
    const staged = await loader.load(name, this.table, 'replace', plan);
    this.mergedRows = staged.rowCount;
    return { staged };
  }

  /** Rows of the table for rows of the input, in a copy of its plan. */
  private grouped(rows: Plan, context: PlanContext, isNegated = false): Branch {
    const results = this.partials.map(({ column }, at): Assignment => {
      const value = cast(reference(column), this.table.columns[this.keys.length + at].type, context);
      return assign(isNegated ? callScalar('-', [value], context) : value, column.name, context);
    });
    const keys = this.keys.map((key) => assign(reference(key), key.name, context));
    const outputs = [...keys.map(({ column }) => passThrough(column)), ...results];
    const plan = project(group(rows, keys, this.partials), outputs);
    return copyBranch({ plan, sources: outputs.map(({ column }) => column) }, context);
  }

  /** One row of the table for each group that has rows, from any number. */
  private combined({ plan, sources }: Branch, context: PlanContext): Branch {
    const keys = this.keys.map(({ name }, at) => assign(reference(sources[at]), name, context));
    const calls = this.partials.map((call, at) => combine(call, context, sources[keys.length + at]));
    const hasRows = keys.length > 0 ? [isPositive(reference(calls[0].column))] : [];
    return {
      plan: filter(group(plan, keys, calls), hasRows),
      sources: [...keys, ...calls].map(({ column }) => column),
    };
  }

  /** The table, with the groups that the delta touches computed anew. */
  private regrouped({ added, removed }: Delta, changes: Changes, context: PlanContext): Branch {
    const byTouch = (type: 'semi' | 'anti', rows: Plan, keys: readonly Column[]) => {
      const touched = sumOf([...added, ...removed], this.keys, context);
      const isAlike = touched.sources.map((key, at) => compare('is', reference(keys[at]), reference(key)));
      return join(type, rows, touched.plan, and(isAlike));
    };
    const stored = scanOf(this.table, context);
    const kept = this.combined({ ...stored, plan: byTouch('anti', stored.plan, stored.sources) }, context);
    const renewed = this.grouped(byTouch('semi', asOf('after', this.input, changes), this.keys), context);
    return unionOf([kept, renewed], context);
  }
}
