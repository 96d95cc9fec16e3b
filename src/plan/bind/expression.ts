import { bindError } from '../../catalog/names.ts';
import type * as ast from '../../sql/ast.ts';
import { printType } from '../../sql/print/names.ts';
import { BOOLEAN, NULL } from '../../types/sql-type.ts';
import { compare, constant, type Expression, isNull, not } from '../expression.ts';
import { bindCall } from './calls.ts';
import { binderOf, type Clause, located, spanOf } from './clause.ts';
import { bindColumn } from './columns.ts';
import { bindBetween, bindComparison, bindIn, bindQuantified } from './predicates.ts';
import { bindSubquery } from './subqueries.ts';
import { bindSizedType, cast, castToJson, comparison, sized, unify } from './typing.ts';

export function bindExpression(clause: Clause, node: ast.Expression): Expression {
  const binder = binderOf(clause);
  binder.descend(1, node.span);
  const expression = bindNode(clause, node);
  binder.depth--;
  return expression;
}

export function bindCondition(clause: Clause, node: ast.Expression): Expression {
  return cast(binderOf(clause), bindExpression(clause, node), BOOLEAN, spanOf(clause, node));
}

/** For an operand that the plan holds several times. A subquery is bound for each, since it defines columns. */
export function repeatable(clause: Clause, node: ast.Expression): () => Expression {
  const binder = binderOf(clause);
  const { subqueryCount, work } = binder;
  const expression = bindExpression(clause, node);
  const size = binder.work - work;
  const hasSubquery = binder.subqueryCount !== subqueryCount;
  let uses = 0;
  return () => {
    if (uses++ === 0) return expression;
    if (hasSubquery) return bindExpression(clause, node);
    binder.charge(size, node.span);
    return expression;
  };
}

/** A literal, with the minus signs before it if it is a number. */
export function bindLiteral(clause: Clause, node: ast.Expression): Expression | undefined {
  let operand = node;
  let negated = false;
  while (operand.kind === 'call' && operand.name === '-' && operand.arguments.length === 1) {
    operand = operand.arguments[0];
    negated = !negated;
  }
  if (operand.kind !== 'literal' || (operand !== node && operand.type === 'string')) return undefined;
  return bindSigned(clause, operand, negated);
}

function bindSigned(clause: Clause, node: Extract<ast.Expression, { kind: 'literal' }>, negated = false): Expression {
  const index = clause.environment.origin ? undefined : node.index;
  return located(spanOf(clause, node), () => binderOf(clause).literal(node, index, negated));
}

function bindNode(clause: Clause, node: ast.Expression): Expression {
  const binder = binderOf(clause);
  switch (node.kind) {
    case 'literal':
      return bindSigned(clause, node);
    case 'constant':
      return constant(node.value === null ? NULL : BOOLEAN, node.value);
    case 'parameter':
      return binder.parameter(node);
    case 'column':
      return bindColumn(clause, node).expression;
    case 'star':
      throw bindError('* is allowed only as a whole item of a select list.', node.span);
    case 'columns':
      throw bindError(`COLUMNS is not allowed here in ${clause.place}.`, node.span);
    case 'lambda':
      throw bindError('A lambda is allowed only in list_transform, list_filter and COLUMNS.', node.span);
    case 'default':
      throw bindError('DEFAULT is allowed only as a whole value of an INSERT or an UPDATE.', node.span);
    case 'call':
      return bindLiteral(clause, node) ?? bindCall(clause, node);
    case 'and':
    case 'or':
      return { kind: node.kind, type: BOOLEAN, args: node.operands.map((operand) => bindCondition(clause, operand)) };
    case 'not':
      return not(bindCondition(clause, node.operand));
    case 'comparison':
      return bindComparison(clause, node);
    case 'is':
      return bindIs(clause, node);
    case 'between':
      return negateIf(node.negated, bindBetween(clause, node));
    case 'in':
      return negateIf(node.negated, bindIn(clause, node));
    case 'quantified':
      return bindQuantified(clause, node);
    case 'case':
      return bindCase(clause, node);
    case 'cast':
      return bindCast(clause, node);
    case 'subquery':
      return bindSubquery(clause, node);
  }
}

function bindCast(clause: Clause, node: ast.CastExpression): Expression {
  const binder = binderOf(clause);
  const span = spanOf(clause, node);
  const operand = bindExpression(clause, node.operand);
  if (node.type.name === 'json') return castToJson(binder, operand, span, node.isTry);
  const { type, length } = bindSizedType(node.type);
  // The copy has the type for good, even where the operand was a literal that could take another.
  const value = { ...cast(binder, operand, type, span, node.isTry) };
  if (length === undefined) return value;
  const message = node.isTry ? null : `A list of another length cannot be cast to ${printType(node.type)}.`;
  return sized(binder, value, length, message, span);
}

export const negateIf = (negated: boolean, condition: Expression): Expression => (negated ? not(condition) : condition);

function bindIs(clause: Clause, { operand, value, negated }: ast.IsExpression): Expression {
  if (value === null) return negateIf(negated, isNull(bindExpression(clause, operand)));
  return compare(negated ? 'is not' : 'is', bindCondition(clause, operand), constant(BOOLEAN, value));
}

export function bindCase(clause: Clause, node: ast.CaseExpression): Expression {
  const binder = binderOf(clause);
  const operand = node.operand && repeatable(clause, node.operand);
  const conditions = node.arms.map(({ when }) =>
    operand
      ? comparison(binder, '=', operand(), bindExpression(clause, when), spanOf(clause, when))
      : bindCondition(clause, when),
  );
  const written = node.arms.map(({ result }) => bindExpression(clause, result));
  written.push(node.otherwise ? bindExpression(clause, node.otherwise) : constant(NULL, null));
  const results = unify(binder, written, 'combine', 'CASE', spanOf(clause, node));
  const args = results.flatMap((result, at) => (at < conditions.length ? [conditions[at], result] : result));
  return { kind: 'case', type: results[0].type, args };
}
