import { isNumeric } from '../../types/sql-type.ts';
import { type Expression, reference } from '../expression.ts';
import type { AggregateCall, PlanContext } from '../logical.ts';
import { bigint, callAggregate, callScalar, cast, coalesce, freshColumn } from '../transform-build.ts';

/** An aggregate in two steps: over parts of a group, and then over the parts' results. */
export interface SplitAggregate {
  readonly partials: readonly AggregateCall[];
  /** The aggregate's value, from the combined result of each partial. */
  finish(combined: readonly Expression[]): Expression;
}

/** The aggregate that combines the results of each. */
const COMBINERS: ReadonlyMap<string, string> = new Map([
  ['sum', 'sum'],
  ['count', 'sum'],
  ['count_star', 'sum'],
  ['count_if', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
  ['bool_and', 'bool_and'],
  ['bool_or', 'bool_or'],
]);

export const isCount = ({ binding }: AggregateCall): boolean =>
  binding.name === 'count' || binding.name === 'count_star';

export function canSplit({ binding, args, distinct }: AggregateCall): boolean {
  if (distinct || args.length > 1) return false;
  return COMBINERS.has(binding.name) || (binding.name === 'avg' && isNumeric(args[0].type));
}

export function splitAggregate(call: AggregateCall, context: PlanContext): SplitAggregate {
  const { column, binding, args, filter } = call;
  if (binding.name === 'avg') {
    return {
      partials: ['sum', 'count'].map((name) => ({ ...callAggregate(name, args, context), filter })),
      finish: (combined) => callScalar('$mean', combined, context),
    };
  }
  return {
    partials: [{ ...call, column: freshColumn(column, context) }],
    finish: ([combined]) => {
      const value = cast(combined, column.type, context);
      return isCount(call) ? coalesce(value, bigint(0)) : value;
    },
  };
}

/** Combines results of `partial`. What it gives can be combined again in the same way. */
export function combine(partial: AggregateCall, context: PlanContext, results = partial.column): AggregateCall {
  return callAggregate(COMBINERS.get(partial.binding.name) ?? partial.binding.name, [reference(results)], context);
}

/** Splits each of the calls. `outputs` gives their columns from the columns of `finals`. */
export function splitAggregates(calls: readonly AggregateCall[], context: PlanContext) {
  const splits = calls.map((call) => splitAggregate(call, context));
  const finals = splits.map(({ partials }) => partials.map((partial) => combine(partial, context)));
  const outputs = calls.map(({ column }, index) => ({
    column,
    expression: splits[index].finish(finals[index].map((final) => reference(final.column))),
  }));
  return { partials: splits.flatMap(({ partials }) => partials), finals: finals.flat(), outputs };
}
