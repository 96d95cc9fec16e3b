import { bindError } from '../../catalog/names.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { BOOLEAN } from '../../types/sql-type.ts';
import { and, type Comparison, compare, type Expression, FALSE, or } from '../expression.ts';
import { binderOf, type Clause, spanOf } from './clause.ts';
import { bindExpression, negateIf, repeatable } from './expression.ts';
import { anyOfList, anyOfQuery } from './subqueries.ts';
import { call, cast, comparison, unify, unifyOrdered } from './typing.ts';

const OPPOSITE: Readonly<Record<ast.ComparisonOperator, ast.ComparisonOperator>> = {
  '=': '<>',
  '<>': '=',
  '<': '>=',
  '<=': '>',
  '>': '<=',
  '>=': '<',
};

/** The arguments of a plain call of the function with this name. */
function argumentsOf(name: string, node: ast.Expression): readonly ast.Expression[] | undefined {
  if (node.kind !== 'call' || node.name !== name) return undefined;
  return node.named.length > 0 || node.distinct || node.orderBy || node.filter || node.over
    ? undefined
    : node.arguments;
}

/** The values in `(a, b)`. */
export const rowValues = (node: ast.Expression) => argumentsOf('row', node);

/** Within a row NULL equals NULL, as within any struct. Comparing field by field lets each be a key of a join. */
function equalRows(clause: Clause, left: readonly Expression[], right: readonly ast.Expression[], node: ast.Node) {
  if (left.length !== right.length) {
    throw bindError(
      `A row of ${counted(left.length, 'value')} cannot be compared with one of ${right.length}.`,
      node.span,
    );
  }
  const span = spanOf(clause, node);
  return and(
    left.map((value, at) => comparison(binderOf(clause), 'is', value, bindExpression(clause, right[at]), span)),
  );
}

export function bindComparison(clause: Clause, node: ast.ComparisonExpression): Expression {
  const written = node.operator;
  const operator: Comparison =
    written === 'is distinct from' ? 'is not' : written === 'is not distinct from' ? 'is' : written;
  const [leftRow, rightRow] = [rowValues(node.left), rowValues(node.right)];
  if (leftRow && rightRow && ['=', '<>', 'is', 'is not'].includes(operator)) {
    const values = leftRow.map((value) => bindExpression(clause, value));
    return negateIf(operator === '<>' || operator === 'is not', equalRows(clause, values, rightRow, node));
  }
  const [left, right] = [bindExpression(clause, node.left), bindExpression(clause, node.right)];
  return comparison(binderOf(clause), operator, left, right, spanOf(clause, node));
}

export function bindBetween(clause: Clause, node: ast.BetweenExpression): Expression {
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const { volatileCount } = binder;
  const operand = repeatable(clause, node.operand);
  const isVolatile = binder.volatileCount > volatileCount;
  const written = [operand(), bindExpression(clause, node.low), bindExpression(clause, node.high)];
  const [value, low, high] = unifyOrdered(binder, written, 'BETWEEN', span);
  if (isVolatile) return call(binder, '$between', [value, low, high], span);
  return and([compare('>=', value, low), compare('<=', cast(binder, operand(), value.type, span), high)]);
}

export function bindIn(clause: Clause, node: Pick<ast.InExpression, 'operand' | 'items' | 'span'>): Expression {
  const row = rowValues(node.operand);
  if (row && node.items.every(rowValues)) {
    const fields = row.map((value) => repeatable(clause, value));
    const values = () => fields.map((field) => field());
    return or(node.items.map((item) => equalRows(clause, values(), rowValues(item) ?? [], item)));
  }
  const written = [node.operand, ...node.items].map((item) => bindExpression(clause, item));
  if (written.length === 1) return FALSE;
  return { kind: 'in', type: BOOLEAN, args: unify(binderOf(clause), written, 'compare', 'IN', spanOf(clause, node)) };
}

/** ALL holds where the opposite comparison holds for none. */
export function bindQuantified(clause: Clause, node: ast.QuantifiedExpression): Expression {
  const { operand, source, span } = node;
  const isAll = node.quantifier === 'all';
  const operator = isAll ? OPPOSITE[node.operator] : node.operator;
  if (source.kind === 'query') return negateIf(isAll, anyOfQuery(clause, operand, operator, source));
  const items = operator === '=' ? argumentsOf('list_value', source) : undefined;
  return negateIf(
    isAll,
    items ? bindIn(clause, { operand, items, span }) : anyOfList(clause, operand, operator, source),
  );
}
