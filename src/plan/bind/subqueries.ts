import { bindError } from '../../catalog/names.ts';
import type { Span } from '../../errors.ts';
import { counted } from '../../quantities.ts';
import type * as ast from '../../sql/ast.ts';
import { BOOLEAN, listOf, typeName } from '../../types/sql-type.ts';
import { type Comparison, type Expression, reference } from '../expression.ts';
import type { Branch, Plan } from '../logical.ts';
import { aggregateCall } from './aggregates.ts';
import type { Binder } from './binder.ts';
import { binderOf, type Clause, spanOf, unsupported } from './clause.ts';
import { bindExpression } from './expression.ts';
import { evaluate, ONE_ROW, type Rows } from './plans.ts';
import { rowValues } from './predicates.ts';
import { bindQuery } from './query.ts';
import { call, cast, coalesce, comesFromDates, unify, unifyOrdered } from './typing.ts';
import { asList, Unnests } from './unnest.ts';

function bindNested(clause: Clause, query: ast.Query, columnCount?: number): Rows {
  binderOf(clause).subqueryCount++;
  const rows = bindQuery({ ...clause.environment, outer: clause, namesUnseen: true }, query);
  if (columnCount !== undefined && rows.sources.length !== columnCount) {
    const found = counted(rows.sources.length, 'column');
    throw bindError(`This subquery gives ${found}, where it must give ${columnCount}.`, query.span);
  }
  return rows;
}

function scalar({ plan, sources }: Branch, span: Span): Expression {
  return { kind: 'subquery', form: 'scalar', plan, outputs: sources, type: sources[0].type, args: [], span };
}

export function bindSubquery(clause: Clause, node: ast.SubqueryExpression): Expression {
  const span = spanOf(clause, node);
  if (node.form === 'exists') {
    const { plan } = bindNested(clause, node.query);
    return { kind: 'subquery', form: 'exists', plan, outputs: [], type: BOOLEAN, args: [], span };
  }
  const rows = bindNested(clause, node.query, 1);
  return node.form === 'scalar' ? scalar(rows, span) : collectList(binderOf(clause), rows, span);
}

/** The keys that a plan's rows are sorted by. */
function orderOf(plan: Plan) {
  let top = plan;
  while (top.kind === 'limit' || top.kind === 'share') top = top.input;
  return top.kind === 'sort' ? top.keys : undefined;
}

/** `ARRAY(query)`. */
function collectList(binder: Binder, { plan, sources }: Branch, span: Span): Expression {
  const list = { ...aggregateCall(binder, 'list', [reference(sources[0])], span), orderBy: orderOf(plan) };
  const collected: Plan = { kind: 'aggregate', input: plan, keys: [], aggregates: [list] };
  const empty = cast(binder, call(binder, 'list_value', [], span), list.column.type, span);
  return coalesce([scalar({ plan: collected, sources: [list.column] }, span), empty]);
}

function any(
  binder: Binder,
  operator: Comparison,
  pairs: readonly Expression[][],
  rows: Branch,
  span: Span,
): Expression {
  const args = pairs.map(([value]) => value);
  const candidates = pairs.map(([, candidate]) => candidate);
  const { plan, sources } = evaluate(binder, rows, candidates);
  return { kind: 'subquery', form: 'any', plan, outputs: sources, operator, type: BOOLEAN, args, span };
}

export function anyOfQuery(
  clause: Clause,
  operand: ast.Expression,
  operator: Comparison,
  query: ast.Query,
): Expression {
  const binder = binderOf(clause);
  const span = spanOf(clause, query);
  const row = rowValues(operand);
  const rows = bindNested(clause, query, row ? undefined : 1);
  const isOneStruct = rows.sources.length === 1 && rows.sources[0].type.id === 'STRUCT';
  const values = (row && !isOneStruct ? row : [operand]).map((value) => bindExpression(clause, value));
  if (values.length !== rows.sources.length) {
    const found = counted(rows.sources.length, 'column');
    throw bindError(`This subquery gives ${found}, where it must give ${values.length}.`, query.span);
  }
  if (values.length > 1 && operator !== '=') {
    throw unsupported('Rows can be compared with a subquery only by IN, NOT IN, = ANY and <> ALL.', operand.span);
  }
  const pairs = values.map((value, at) =>
    unifyOrdered(binder, [value, reference(rows.sources[at])], 'A comparison with a subquery', span),
  );
  return any(binder, operator, pairs, rows, span);
}

export function anyOfList(clause: Clause, operand: ast.Expression, operator: Comparison, source: ast.Expression) {
  const binder = binderOf(clause);
  const span = spanOf(clause, source);
  const value = bindExpression(clause, operand);
  const written = bindExpression(clause, source);
  const list = asList(clause.grouping?.lift(written) ?? written);
  if (!list)
    throw bindError(`ANY and ALL take a list or a subquery, and this is ${typeName(written.type)}.`, source.span);
  binder.subqueryCount++;
  const unnests = new Unnests(binder);
  const areInstants = value.type.id === 'TIMESTAMPTZ' && comesFromDates(list);
  const element = unnests.add(areInstants ? cast(binder, list, listOf(value.type), span) : list);
  const pair = unify(binder, [value, reference(element)], 'compare', 'A comparison with a list', span);
  return any(binder, operator, [pair], { plan: unnests.over(ONE_ROW), sources: [element] }, span);
}
