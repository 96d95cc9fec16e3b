import { bindError } from '../../catalog/names.ts';
import { INTEGER } from '../../types/sql-type.ts';
import {
  type Column,
  compare,
  constant,
  type Expression,
  type ExpressionOf,
  expressionKey,
  mapArguments,
  reference,
} from '../expression.ts';
import type { AggregateCall, Assignment, Plan, SortKey } from '../logical.ts';
import type { Binder } from './binder.ts';
import { assign } from './plans.ts';
import type { Scope } from './scope.ts';
import { bigint } from './typing.ts';
import { Unnests } from './unnest.ts';

export const sortKeysKey = (keys: readonly SortKey[] = []): string =>
  keys
    .map(({ expression, descending, nullsFirst }) => `${expressionKey(expression)} ${descending} ${nullsFirst}`)
    .join();

/** The keys and aggregates of one SELECT, which is grouped if it has GROUP BY, HAVING or any aggregate. */
export class Grouping {
  readonly keys: Assignment[] = [];
  /** What the keys unnest, before rows are grouped. */
  readonly unnests: Unnests;
  /** The first column that was used outside a key or an aggregate: an error if the query is grouped. */
  ungrouped: ExpressionOf<'column'> | undefined;
  private sets: { readonly sets: readonly (readonly number[])[]; readonly column: Column } | undefined;
  private isDeclared = false;
  private hasComputedKey = false;
  private readonly binder: Binder;
  private readonly scope: Scope;
  private readonly keyIndexes = new Map<string, number>();
  private readonly aggregates = new Map<string, AggregateCall>();

  constructor(binder: Binder, scope: Scope) {
    this.binder = binder;
    this.scope = scope;
    this.unnests = new Unnests(binder);
  }

  get hasAggregates(): boolean {
    return this.aggregates.size > 0;
  }

  /** Makes the query a grouped one, by all of its keys unless several sets of them are given. */
  declare(sets: readonly (readonly number[])[] = []): void {
    this.isDeclared = true;
    if (sets.length > 1) this.sets = { sets, column: this.binder.column('grouping_set', INTEGER) };
  }

  /** Gives the key's index. */
  addKey(expression: Expression): number {
    const known = this.indexOf(expression);
    if (known !== undefined) return known;
    const key = assign(this.binder, expression);
    const index = this.keys.push(key) - 1;
    this.keyIndexes.set(expressionKey(expression), index).set(expressionKey(reference(key.column)), index);
    this.hasComputedKey ||= expression.kind !== 'column';
    return index;
  }

  indexOf(expression: Expression): number | undefined {
    return this.keyIndexes.get(expressionKey(expression));
  }

  isKey(expression: Expression): boolean {
    return this.indexOf(expression) !== undefined;
  }

  add(call: AggregateCall): Column {
    const { binding, args, distinct, filter, orderBy } = call;
    const modifiers = `${distinct} ${filter && expressionKey(filter)} ${sortKeysKey(orderBy)}`;
    const key = `${binding.name}(${args.map(expressionKey)}) ${modifiers}`;
    const known = this.aggregates.get(key) ?? call;
    this.aggregates.set(key, known);
    return known.column;
  }

  /** The expression over groups: each part of it that is a key reads that key's column. */
  lift(expression: Expression): Expression {
    if (expression.kind === 'constant' || expression.kind === 'parameter') return expression;
    if (expression.kind === 'column' ? this.keys.length > 0 : this.hasComputedKey) {
      const index = this.indexOf(expression);
      if (index !== undefined) return reference(this.keys[index].column);
    }
    if (expression.kind === 'column' && (this.scope.gave(expression.column) || this.unnests.gave(expression.column))) {
      this.ungrouped ??= expression;
    }
    return mapArguments(expression, (argument) => this.lift(argument));
  }

  /** One bit for each of the keys, the first highest, which is set in the rows whose grouping set lacks that key. */
  absentKeys(keys: readonly number[]): Expression {
    if (!this.sets) return bigint(0);
    const { sets, column } = this.sets;
    const masks = sets.map((set) => bigint(keys.reduce((mask, key) => mask * 2n + (set.includes(key) ? 0n : 1n), 0n)));
    const isSet = (index: number) => compare('=', reference(column), constant(INTEGER, BigInt(index)));
    const args = masks.flatMap((mask, index) => (index < masks.length - 1 ? [isSet(index), mask] : mask));
    return { kind: 'case', type: masks[0].type, args };
  }

  over(input: Plan): Plan {
    if (!this.isDeclared && !this.hasAggregates) return input;
    if (this.ungrouped) {
      const { column, span } = this.ungrouped;
      const remedy = `Add it to GROUP BY, or use an aggregate such as any_value(${column.name}).`;
      throw bindError(`Column "${column.name}" has no single value in a group. ${remedy}`, span);
    }
    const aggregates = [...this.aggregates.values()];
    return { kind: 'aggregate', input: this.unnests.over(input), keys: this.keys, aggregates, groupingSets: this.sets };
  }
}
