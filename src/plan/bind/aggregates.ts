import { bindError } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import { bindAggregate } from '../../functions/registry.ts';
import type * as ast from '../../sql/ast.ts';
import { INTEGER } from '../../types/sql-type.ts';
import { constant, type Expression, expressionKey, reference } from '../expression.ts';
import type { AggregateCall } from '../logical.ts';
import type { Binder } from './binder.ts';
import { bindArguments, expectArguments, refuseModifiers } from './calls.ts';
import { binderOf, type Clause, located, spanOf } from './clause.ts';
import { levelsFrom } from './columns.ts';
import { bindCondition, bindExpression } from './expression.ts';
import { bindSortKeys } from './ordering.ts';
import { call, cast, choose, comparison, unify } from './typing.ts';

export function aggregateCall(
  binder: Binder,
  name: string,
  operands: readonly Expression[],
  span?: Span,
  names?: readonly (string | undefined)[],
): AggregateCall {
  const given = operands.map((operand, at) => binder.argument(operand, names?.[at]));
  const binding = located(span, () => bindAggregate(name, given, { settings: binder.settings, span }));
  const args = operands.map((operand, at) => cast(binder, operand, binding.parameters[at], span));
  return { column: binder.column(name, binding.returns), binding, args };
}

const countsRows = ({ name, arguments: [first, other] }: ast.CallExpression): boolean =>
  name === 'count' && first?.kind === 'star' && !other;

/** A negative fraction counts from the greatest value. There is no negative zero, so 0 becomes 1. */
function fromTop(binder: Binder, fraction: Expression, span: Span): Expression {
  if (fraction.kind === 'call' && fraction.binding.name === 'list_value') {
    return call(
      binder,
      'list_value',
      fraction.args.map((element) => fromTop(binder, element, span)),
      span,
    );
  }
  const [zero, one] = [0n, 1n].map((value) => constant(INTEGER, value));
  const [greatest, negated] = unify(binder, [one, call(binder, '-', [fraction], span)], 'combine', 'A quantile', span);
  return choose(comparison(binder, '=', fraction, zero, span), greatest, negated);
}

/** An aggregate with all that modifies it, for a group or for a window. */
export function resolveAggregate(clause: Clause, written: ast.CallExpression): AggregateCall {
  refuseModifiers(written, ['DISTINCT', 'ORDER BY', 'FILTER']);
  const node = countsRows(written) && !written.distinct ? { ...written, name: 'count_star', arguments: [] } : written;
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const { operands, names } = bindArguments(clause, node);
  const order = bindSortKeys(clause, node.orderBy ?? []);
  const isQuantile = node.name.startsWith('quantile') && order.length > 0;
  if (isQuantile && order[0].descending && operands.length === 2) operands[1] = fromTop(binder, operands[1], span);
  const aggregate = aggregateCall(binder, node.name, operands, span, names);
  const { orderSensitive, ignoresRepeats } = aggregate.binding;
  const orderBy = orderSensitive && order.length > 0 && !isQuantile ? order : undefined;
  const distinct = (node.distinct && !ignoresRepeats) || undefined;
  if (distinct && operands.length === 0) throw bindError('DISTINCT needs a value to tell rows apart by.', node.span);
  if (distinct && orderBy) {
    const keys = new Set(operands.map(expressionKey));
    if (!orderBy.every(({ expression }) => keys.has(expressionKey(expression)))) {
      throw bindError('An aggregate with DISTINCT can be ordered only by its arguments.', node.span);
    }
  }
  return { ...aggregate, distinct, orderBy, filter: node.filter && bindCondition(clause, node.filter) };
}

/** An aggregate belongs to the innermost query whose columns it reads. */
export function bindAggregateCall(clause: Clause, node: ast.CallExpression): Expression {
  const { environment, scope, aliases } = clause;
  const levels = levelsFrom(clause);
  const before = levels.map((level) => ({ reads: level.scope.reads, ungrouped: level.grouping?.ungrouped }));
  const place = 'the arguments of an aggregate';
  const inner = { environment, scope, place, aliases: aliases && { ...aliases, hideUngrouped: false } };
  const aggregate = resolveAggregate(inner, node);
  const owner = levels.find((level, at) => level.scope.reads !== before[at].reads) ?? clause;
  if (!owner.grouping) throw bindError(`An aggregate is not allowed in ${owner.place}.`, node.span);
  if (owner === clause) return reference(owner.grouping.add(aggregate));
  // Seen from the subquery, its arguments were taken for keys of the owner's groups.
  owner.grouping.ungrouped = before[levels.indexOf(owner)].ungrouped;
  return bindAggregateCall(owner, node);
}

const MOST_GROUPING_ARGUMENTS = 63;

/** Like an aggregate, GROUPING may belong to an enclosing query. */
export function bindGroupingCall(clause: Clause, node: ast.CallExpression): Expression {
  expectArguments(node, 1, MOST_GROUPING_ARGUMENTS);
  const values = node.arguments.map((argument) => bindExpression(clause, argument));
  for (const { grouping } of levelsFrom(clause)) {
    const keys = values.flatMap((value) => grouping?.indexOf(value) ?? []);
    if (grouping && keys.length === values.length) return grouping.absentKeys(keys);
  }
  if (!clause.grouping) throw bindError(`GROUPING is not allowed in ${clause.place}.`, node.span);
  throw bindError('Each argument of GROUPING must be a key of GROUP BY.', node.span);
}
