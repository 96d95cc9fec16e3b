import { type Expression, reference, TRUE } from '../plan/expression.ts';
import type { Branch, Plan, PlanContext } from '../plan/logical.ts';
import { columnsOf, renaming, substitute } from '../plan/transform.ts';
import { assign, callAggregate, extend, group, join } from '../plan/transform-build.ts';
import { copyBranch } from '../plan/transform-copy.ts';
import type { MemoryTable } from '../sources/memory-table.ts';
import type { Field } from '../types/sql-type.ts';
import type { Changes } from './change.ts';
import { asOf, type Delta, markAsAnswers } from './delta.ts';
import { alike, hasTwins, type Loader, type Staging, Store, scanOf, sumOf, unionOf, withIdentity } from './store.ts';

/**
 * Keeps the value of an expression that calls a slow function, once for each combination of the columns that it reads.
 * The stores after it look the value up, so they take a row out with the answer that it came in with.
 */
export class AnswerStore extends Store {
  readonly onRemoval = 'incremental';
  readonly tellsRows = false;
  private readonly expression: Expression;
  /** The columns that the expression reads, and then whatever else tells their values apart. */
  private readonly keys: Branch['sources'];

  constructor(
    input: Plan,
    expression: Expression,
    context: PlanContext,
    newTable: (fields: readonly Field[]) => MemoryTable,
  ) {
    const { plan, sources } = AnswerStore.keyed(input, expression, context);
    super(newTable([...sources, { name: 'answer', type: expression.type }]), plan, plan);
    this.expression = expression;
    this.keys = sources;
    markAsAnswers(this.table);
  }

  /** A table needs a column, and a grouping with no key would give a row for no input. */
  private static keyed(input: Plan, expression: Expression, context: PlanContext): Branch {
    const sources = columnsOf([expression]);
    if (sources.length > 0) return withIdentity({ plan: input, sources }, context);
    const constant = assign(TRUE, 'any', context);
    return { plan: extend(input, [constant]), sources: [constant.column] };
  }

  /** Adds the answer to rows that are among those of its input. */
  lookUp(rows: Plan, context: PlanContext): { plan: Plan; answer: Expression } {
    const keyed = AnswerStore.keyed(rows, this.expression, context);
    const stored = scanOf(this.table, context);
    const plan = join('inner', keyed.plan, stored.plan, alike(keyed.sources, stored.sources));
    return { plan, answer: reference(stored.sources[this.keys.length]) };
  }

  async recompute(changes: Changes, loader: Loader): Promise<Staging> {
    const all = [asOf('after', this.input, changes)];
    if (!loader.isAfresh) return this.exchange(all, changes, loader);
    const rows = (context: PlanContext) => this.answered(this.distinct(all, context), context);
    return { staged: await loader.load('afresh', this.table, 'replace', rows) };
  }

  async follow({ added, removed }: Delta, changes: Changes, loader: Loader): Promise<Staging> {
    if (removed.length > 0) return this.exchange(added, changes, loader);
    return { staged: await loader.load('append', this.table, 'append', (context) => this.unknown(added, context)) };
  }

  /** Drops the answers that no row needs any more, and adds those that the terms lack. */
  private async exchange(terms: readonly Plan[], changes: Changes, loader: Loader): Promise<Staging> {
    const rows = (context: PlanContext) => {
      const stored = scanOf(this.table, context);
      const present = copyBranch({ plan: asOf('after', this.input, changes), sources: this.keys }, context);
      const plan = join('semi', stored.plan, present.plan, alike(present.sources, stored.sources));
      return unionOf([{ ...stored, plan }, ...(terms.length > 0 ? [this.unknown(terms, context)] : [])], context);
    };
    return { staged: await loader.load('exchange', this.table, 'replace', rows) };
  }

  /** Rows of the table for the keys in the terms that it does not have. */
  private unknown(terms: readonly Plan[], context: PlanContext): Branch {
    const { plan, sources } = this.distinct(terms, context);
    const stored = scanOf(this.table, context);
    return this.answered({ plan: join('anti', plan, stored.plan, alike(sources, stored.sources)), sources }, context);
  }

  private distinct(terms: readonly Plan[], context: PlanContext): Branch {
    const { plan, sources } = sumOf(terms, this.keys, context);
    const keys = sources.map((column) => assign(reference(column), column.name, context));
    // A group's key may be the twin of the value that its rows have.
    const exact = sources.map((column) =>
      hasTwins(column.type) ? callAggregate('any_value', [reference(column)], context) : undefined,
    );
    const calls = exact.filter((call) => call !== undefined);
    return { plan: group(plan, keys, calls), sources: keys.map((key, at) => (exact[at] ?? key).column) };
  }

  private answered({ plan, sources }: Branch, context: PlanContext): Branch {
    const answer = assign(substitute(this.expression, renaming(this.keys, sources)), 'answer', context);
    return { plan: extend(plan, [answer]), sources: [...sources, answer.column] };
  }
}
